"""The Grafana dashboards' queries, run as Grafana would fill them in, and the container files."""

import json
import re
from pathlib import Path

import psycopg
import pytest
import yaml

from bndrift.limits import Limits
from bndrift.settings import Settings
from tests.monitors.support import FALSE_ALARMS, Monitor, ok
from tests.operations.support import sqlite_only

ROOT = Path(__file__).parents[2]
VALUES = {
    "monitor": "house",
    "parent": "Burglary",
    "child": "Alarm",
    "__timeFrom": "1700000000000",
    "__timeTo": "4000000000000",
}


def queries(uid):
    dashboard = json.loads((ROOT / f"examples/grafana/dashboards/{uid}.json").read_text("utf-8"))
    sources = (ROOT / "examples/grafana/provisioning/datasources/bndrift.yaml").read_text()
    types = {source["uid"]: source["type"] for source in yaml.safe_load(sources)["datasources"]}
    variables, panels = dashboard["templating"]["list"], dashboard["panels"]
    assert all(p["datasource"] == {"uid": uid, "type": types[uid]} for p in variables + panels)
    return [v["query"] for v in variables], [panel["targets"][0] for panel in panels]


def filled(text):
    text = re.sub(r"\$__timeFilter\((\w+)\)", r"\1 BETWEEN '2020-01-01' AND '2100-01-01'", text)
    text = re.sub(r"\$\{(\w+):sqlstring\}", lambda found: f"'{VALUES[found[1]]}'", text)
    return re.sub(r"\$\{(\w+)(:percentencode)?\}", lambda found: VALUES[found[1]], text)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_the_sql_dashboard_finds_rows_with_the_documented_rights(client, database_url):
    Monitor.create(client).send(FALSE_ALARMS, 1)
    variables, targets = queries("bndrift-sql")
    grant = re.search(r"GRANT SELECT.*;", (ROOT / "docs/operations.md").read_text("utf-8"))[0]
    with psycopg.connect(database_url) as connection, connection.transaction(force_rollback=True):
        connection.execute(f"CREATE ROLE grafana; {grant} SET LOCAL ROLE grafana")
        for query in variables + [target["rawSql"] for target in targets]:
            assert connection.execute(filled(query)).fetchall(), query


@sqlite_only
def test_the_api_dashboard_finds_its_columns(client):
    Monitor.create(client).send(FALSE_ALARMS, 1)
    variables, targets = queries("bndrift-api")
    for query in [variable["infinityQuery"] for variable in variables] + targets:
        row = ok(client.get(filled(query["url"])))[query["root_selector"]][0]
        assert {column["selector"] for column in query["columns"]} <= row.keys()


def test_compose_publishes_on_loopback_only_and_has_no_built_in_secret():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)
    given = {name: value for s in services.values() for name, value in s["environment"].items()}
    for name in ("BNDRIFT_ADMIN_TOKEN", "PGPASSWORD", "POSTGRES_PASSWORD"):
        assert re.fullmatch(r"\$\{\w+:\?.*\}", given[name])


def test_every_setting_is_documented():
    names = [f"BNDRIFT_{name.upper()}" for name in Settings.model_fields if name != "limits"]
    for name, field in Limits.model_fields.items():
        names.append(field.validation_alias or f"BNDRIFT_MAX_{name.upper()}")
    pages = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in names if name not in pages] == []
