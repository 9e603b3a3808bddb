"""The manual's commands, run as a reader would type them, and its links."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.serving import serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These install, start a server or take minutes. Other tests cover what they do.
NOT_RUN = re.compile(r"^(make|pip|bndrift serve|python -m benchmarks)\b.*$", re.MULTILINE)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text("utf-8"), re.M | re.S)
    return [(language, text) for language, text in found if language in languages]


@pytest.fixture
def follow(tmp_path):
    """Runs a page's commands in order. A plain block holds lines that the last one printed."""
    with serving(database=f"sqlite:///{tmp_path}/bndrift.db") as url:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "BNDRIFT_URL": url, "NO_PROXY": "127.0.0.1"}

        def run(language, code):
            code = re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", url, NOT_RUN.sub("", code))
            strict = 'curl() { command curl -sS --fail-with-body "$@"; }\n'
            command = {
                "sh": ["bash", "-eo", "pipefail", "-c", strict + code],
                "python": [sys.executable, "-c", code],
            }[language]
            done = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
            return done.stdout

        def follow(page):
            for language, text in blocks(page, "sh", "python", ""):
                if language:
                    printed = run(language, text)
                else:
                    assert [line for line in text.splitlines() if line not in printed] == []

        follow.run = run
        yield follow


def test_the_readme_leads_to_an_alert_that_sql_can_read(follow, tmp_path):
    days = (f"2026-01-{day:02},{'ab'[case % 2]}" for day in range(1, 31) for case in range(40))
    (tmp_path / "cases.csv").write_text("\n".join(["date,plan", *days]))
    follow("README.md")
    with closing(sqlite3.connect(tmp_path / "bndrift.db")) as database:
        assert database.execute("SELECT node FROM alerts").fetchall() == [("Alarm",)]
        for _, query in blocks("docs/sql.md", "sql"):
            assert database.execute(query).fetchall(), query


def test_the_first_steps_end_in_an_accepted_alert(follow):
    follow("docs/start.md")
    assert '"resolution":"accepted"' in follow.run("sh", "curl localhost:8000/v1/alerts/1")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
