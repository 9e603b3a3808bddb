"""The manual's commands, run as a reader would type them, and its links."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.serving import serving
from tests.monitors.support import cases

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


@pytest.fixture
def files(tmp_path):
    """The reader's own files, which the reference pages name."""
    days = pd.date_range("2024-06-01", periods=12).repeat(100)
    table = pd.DataFrame(cases(size=len(days))).assign(date=days, agent=range(len(days)))
    table = table.assign(income=table.agent % 97 / 2, home="own", repaid="yes", claim="no")
    for name in ("flights", "today", "monday", "policies"):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    for name in ("today", "training", "2024"):
        table.to_parquet(tmp_path / f"{name}.parquet")
    table.to_excel(tmp_path / "monday.xlsx", index=False)
    (tmp_path / "plant.xdsl").write_text(
        '<smile id="plant"><nodes><cpt id="pump"><state id="on"/><state id="off"/>'
        "<probabilities>0.9 0.1</probabilities></cpt></nodes></smile>"
    )


@pytest.mark.usefixtures("files")
def test_the_commands_of_the_reference_pages_work(follow):
    pages = ["cli", "data-formats", "networks", "classifiers", "dashboard", "notifications"]
    for page in [*pages, "access"]:
        for language, code in blocks(f"docs/{page}.md", "sh"):
            # The trial message goes to our own service in place of Slack.
            follow.run(language, re.sub(r"https://[^\s\"]+", "localhost:8000/slack", code))


@pytest.mark.usefixtures("files")
def test_the_clients_snippets_work(follow):
    given = "import bndrift, pandas; frame = training = pandas.read_parquet('training.parquet')"
    given += "; bndrift.Client().monitor('house').create('burglary-earthquake')"
    snippets = [code for _, code in blocks("docs/pipelines.md", "python") if "airflow" not in code]
    assert follow.run("python", "\n".join([given, *snippets, "print(len(scores))"])) != "0\n"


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
