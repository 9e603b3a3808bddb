"""The wheel, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

from benchmarks.serving import serving
from tests.monitors.support import FALSE_ALARMS, Monitor

ROOT = Path(__file__).parents[1]
FOLDERS = {"app/bndrift": "bndrift", "migrations": "bndrift/migrations", "models": "bndrift/models"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, so that nothing is left in the checkout or taken from an older build."""
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with ZipFile(next((source / "dist").iterdir())) as built:
        yield built


def test_the_wheel_holds_every_file(wheel):
    files = {
        f"{package}/{file.relative_to(ROOT / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for file in (ROOT / folder).rglob("[!.]*")
        if file.is_file() and file.suffix != ".pyc"
    }
    assert files - set(wheel.namelist()) == set()


def test_the_wheel_serves_alerts_and_the_dashboard(wheel, tmp_path, monkeypatch):
    wheel.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    where = subprocess.check_output([sys.executable, "-c", "import bndrift; print(bndrift)"])
    assert str(tmp_path).encode() in where
    with serving() as url, httpx.Client(base_url=url, trust_env=False) as http:
        assert Monitor.create(http).send(FALSE_ALARMS, 1)["drifted"] == ["Alarm"]
        assert http.get("/").is_success
