"""From a raw table to a working monitor, over HTTP."""

import re

import pandas as pd
import pytest

from tests.networks.test_learning import as_csv, policies
from tests.tables.conftest import desk  # noqa: F401

RATE = 0.01


@pytest.fixture(scope="module")
def service(desk):  # noqa: F811
    """With the network `learned`, and `copy`: its export, uploaded again."""
    client = desk.client
    made = client.post(
        "/v1/networks/learned/learn", content=as_csv(policies(0)), params={"edge": "age->premium"}
    )
    assert made.status_code == 201, made.text
    client.put("/v1/networks/copy", content=client.get("/v1/networks/learned/file").content)
    return client


def monitor(service, name, network):
    service.put(f"/v1/monitors/{name}", json={"network": network, "false_alarm_rate": RATE})
    return f"/v1/monitors/{name}"


def test_the_copy_has_the_same_ranges_and_pools(service):
    learned, copy = (service.get(f"/v1/networks/{name}").json() for name in ("learned", "copy"))
    assert learned["nodes"] == copy["nodes"]
    skipped = [column["name"] for column in learned["skipped_columns"]]
    assert skipped == ["policy_id", "signed", "note", "blank"]


def test_like_refits_the_tables_under_a_new_name(service):
    refit = service.post("/v1/networks/refit/learn?like=copy", content=as_csv(policies(1)))
    assert refit.json()["nodes"] == service.get("/v1/networks/copy").json()["nodes"]
    assert service.get("/v1/networks/refit/file").text != service.get("/v1/networks/copy/file").text


@pytest.mark.parametrize("network", ["learned", "copy"])
def test_fresh_data_stays_within_the_false_alarm_rate(service, network):
    days = pd.date_range("2024-01-01", periods=200).repeat(500)
    fresh = policies(2, len(days)).assign(signed=days).drop(columns="note")
    url = monitor(service, f"quiet-{network}", network)
    made = service.post(f"{url}/backfill?time_column=signed&period=day", content=fresh.to_parquet())
    assert made.json()["batches"] == 200
    assert made.json()["alerts"] <= RATE * 200


@pytest.mark.parametrize("network", ["learned", "copy"])
@pytest.mark.parametrize(
    ("column", "factor"), [("age", 12), ("age", 0.1), ("premium", 100), ("premium", 0.001)]
)
def test_a_column_that_changes_its_units_is_named_first(service, network, column, factor):
    url, changed = monitor(service, f"{network}-{column}-{factor}", network), policies(3, 1000)
    changed[column] *= factor
    result = service.post(f"{url}/batches", content=as_csv(changed)).json()
    assert result["drifted"][0] == column
    summaries = [service.get(f"/v1/alerts/{id}").json()["summary"] for id in result["opened"]]
    assert any(re.match(rf"{column} in \(\S+, \S+[\])]", summary) for summary in summaries)


@pytest.mark.parametrize("network", ["learned", "copy"])
def test_a_first_batch_with_more_gaps_than_were_learned_is_an_alert(service, network):
    url, gappy = monitor(service, f"gappy-{network}", network), policies(4, 1000)
    gappy.loc[::2, "age"] = None
    result = service.post(f"{url}/batches", content=as_csv(gappy)).json()
    alerts = [service.get(f"/v1/alerts/{id}").json() for id in result["opened"]]
    assert [(alert["node"], alert["kind"]) for alert in alerts] == [("age", "missing")]
