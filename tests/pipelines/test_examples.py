"""The examples, and the snippets of the docs page, against a real server."""

import csv
import json
import os
import re
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.pipelines.house import CALM, RINGING, write_csv

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


@pytest.fixture
def run_example(server, monkeypatch):
    """In this process, so that a Spark job finds the session that is already running."""
    monkeypatch.setenv("BNDRIFT_URL", server.url)

    def run(file, *arguments):
        monkeypatch.setattr(sys, "argv", [file, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / file))

    return run


def test_the_cron_job_speaks_only_of_alerts_and_errors(server, house, tmp_path):
    def cron(file, day):
        command = [EXAMPLES / "cron.sh", house.name, file, day]
        environment = {"PATH": os.environ["PATH"], "BNDRIFT_URL": server.url}
        ran = subprocess.run(command, env=environment, capture_output=True, text=True)
        return ran.returncode, ran.stdout + ran.stderr

    calm = write_csv(tmp_path / "a calm day.csv", CALM)
    ringing = write_csv(tmp_path / "ringing.csv", RINGING)
    assert [cron(calm, "2025-03-01") for _ in range(2)] == [(0, "")] * 2
    status, mail = cron(ringing, "2025-03-02")
    assert status == 3 and '"drifted":["Alarm"]' in mail
    status, mail = cron(ringing, "2025-03-01")
    assert status == 1 and "replace" in mail
    assert cron(tmp_path / "absent.csv", "2025-03-03")[0] == 1
    assert house.info().batches == 2


def test_the_query_gives_the_counts_of_its_day(bndrift, server, house):
    day = [*CALM, CALM[0] | {"Alarm": None}]
    events = [(*row.values(), "2025-03-01 23:59") for row in day]
    events += [(*row.values(), "2025-03-02 00:00") for row in RINGING]
    with closing(sqlite3.connect(":memory:")) as database, Path("day.csv").open("w") as file:
        columns = "burglary, earthquake, alarm, john_called, mary_called, happened_at"
        database.execute(f"CREATE TABLE events ({columns})")
        database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", events)
        groups = database.execute((EXAMPLES / "group_by.sql").read_text())
        csv.writer(file).writerows([[column[0] for column in groups.description], *groups])
    sent = json.loads(bndrift("send", house.name, "day.csv", "--count-column=n", "--json").output)
    raw = house.send(day)
    assert server.stored_counts(house.name, sent["id"]) == server.stored_counts(house.name, raw.id)


@pytest.mark.usefixtures("spark")
def test_the_spark_job_sends_the_counts_of_its_day(run_example, server, house, tmp_path, capsys):
    for day, rows in {"2025-03-01": CALM, "2025-03-02": RINGING}.items():
        pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path / f"day={day}")
    with pytest.raises(SystemExit, match="3"):
        run_example("spark_job.py", house.name, tmp_path, "2025-03-02")
    assert capsys.readouterr().out == "2025-03-02: drift (300 cases) Alarm\n"
    assert server.requests[-1][1].endswith("/counts")


def test_the_flights_show_the_blizzard(run_example, capsys):
    run_example("flights.py")
    assert re.search("^2013-02-08  cancelled = true rose", capsys.readouterr().out, re.M | re.I)


def test_the_counts_in_the_docs_are_a_batch(house):
    (body,) = re.findall("```json(.*?)```", (ROOT / "docs/pipelines.md").read_text(), re.S)
    result = house.send_counts(**json.loads(body))
    assert (result.cases, sum(node.missing for node in result.nodes)) == (1000, 5)
