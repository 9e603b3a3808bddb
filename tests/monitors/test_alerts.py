import pytest

from bndrift.limits import Limits
from bndrift.networks.formats import read_network
from tests.monitors.support import (
    CLINIC,
    FALSE_ALARMS,
    HOUSE,
    Monitor,
    cases,
    changed,
    ok,
    refused,
)


def test_an_alert_names_the_node_that_changed_and_explains(client):
    monitor = Monitor.create(client)
    monitor.send(HOUSE, 1)
    result = monitor.send(FALSE_ALARMS, 2)
    (alert,) = monitor.alerts()
    assert (result["drifted"], result["opened"]) == (["Alarm"], [alert["id"]])
    assert alert["onset_batch"] == alert["opened_batch"] == result["id"]
    change = alert["changes"][0]
    assert alert["summary"] == (
        f"Alarm = True rose from 0.1% to {change['after']:.1%}"
        f" where Burglary = False and Earthquake = False ({change['cases']} cases)."
    )
    assert change["after"] == pytest.approx(0.12, abs=0.03)
    assert [edge["parent"] for edge in alert["edges"]] == ["Burglary", "Earthquake"]
    assert all(edge["mu_after"] > edge["mu_before"] for edge in alert["edges"])
    john = alert["impact"][0]
    assert (john["node"], john["state"]) == ("JohnCalls", "True")
    assert john["before"] == pytest.approx(0.064, abs=0.005)
    assert john["after"] == pytest.approx(0.064 + 0.85 * 0.97 * change["after"], abs=0.01)
    assert ok(client.get(f"/v1/alerts/{alert['id']}")) == alert


def test_impact_is_on_the_targets(client):
    monitor = Monitor.create(client, targets=["MaryCalls"])
    monitor.send(FALSE_ALARMS, 1)
    impact = [(item["node"], item["state"]) for item in monitor.alerts()[0]["impact"]]
    assert impact == [("MaryCalls", "True"), ("MaryCalls", "False")]


def test_one_alert_lasts_as_long_as_the_change_and_hides_no_further_one(client):
    worse = changed(HOUSE, "Alarm", 3, [0.5, 0.5])
    monitor = Monitor.create(client)
    for number, network in enumerate([HOUSE, *[FALSE_ALARMS] * 5, worse, worse, HOUSE], 1):
        monitor.send(network, number)
    spans = [
        (a["opened_at"][8:10], a["resolved_at"][8:10], a["resolution"]) for a in monitor.alerts()
    ]
    assert spans == [("02", "07", "superseded"), ("07", "09", "returned")]


def test_accept_makes_the_change_normal_and_can_be_taken_back(client):
    monitor = Monitor.create(client)
    path = f"/v1/alerts/{monitor.send(FALSE_ALARMS, 1)['opened'][0]}"
    for _ in range(2):
        alert = ok(client.post(f"{path}/accept", json={"note": "new sensor"}))
    assert (alert["resolution"], len(alert["notes"])) == ("accepted", 1)
    assert monitor.send(FALSE_ALARMS, 2)["status"] == "ok"
    normal = read_network(client.get(f"{monitor.path}/network").content, Limits())
    assert normal["Alarm"].table[3, 0] == pytest.approx(0.12, abs=0.03)
    ok(client.delete(f"{path}/accept"), 204)
    assert [alert["state"] for alert in monitor.alerts()] == ["firing"]
    assert [batch["status"] for batch in monitor.items("batches")] == ["drift", "drift"]
    monitor.send(HOUSE, 3)
    assert "already resolved" in refused(client.post(f"{path}/accept"), 409)


def test_after_an_accept_the_old_normal_is_a_change(client):
    monitor = Monitor.create(client)
    ok(client.post(f"/v1/alerts/{monitor.send(FALSE_ALARMS, 1)['opened'][0]}/accept"))
    assert monitor.send(HOUSE, 2)["drifted"] == ["Alarm"]


def test_a_renamed_state_is_reported_from_the_first_batch(client):
    monitor = Monitor.create(client, baseline="data")
    table = cases()
    table["MaryCalls"] = [value.replace("True", "called") for value in table["MaryCalls"]]
    ok(monitor.post(table, 1), 201)
    (alert,) = monitor.alerts()
    assert (alert["node"], alert["kind"]) == ("MaryCalls", "unknown_values")
    assert "'called'" in alert["summary"]


def test_a_change_at_a_hidden_node_names_it_as_a_suspect(client):
    monitor = Monitor.create(client, "clinic", "chest-clinic", hidden=["bronc", "either"])
    assert monitor.send(CLINIC, 1, 5000)["status"] == "ok"
    assert monitor.send(changed(CLINIC, "bronc", 0, [0.95, 0.05]), 2, 5000)["drifted"] == ["dysp"]
    assert "bronc" in monitor.alerts()[0]["suspects"]
    untested = monitor.info()["untested"]
    assert [item["node"] for item in untested if item["node"]] == ["bronc", "either"]
    assert ("smoke", "bronc") in [(item["parent"], item["child"]) for item in untested]


def test_context_is_conditioned_on_and_never_alerts(client):
    monitor = Monitor.create(client, context=["Burglary"])
    assert monitor.send(changed(HOUSE, "Burglary", 0, [0.5, 0.5]), 1)["status"] == "ok"
    assert monitor.send(FALSE_ALARMS, 2)["drifted"] == ["Alarm"]


def test_a_spell_as_context_does_not_accept_a_change(client):
    monitor = Monitor.create(client)
    monitor.send(FALSE_ALARMS, 1)
    ok(client.patch(monitor.path, json={"context": ["Alarm"]}))
    assert monitor.send(FALSE_ALARMS, 2)["status"] == "ok"
    ok(client.patch(monitor.path, json={"context": []}))
    assert monitor.send(FALSE_ALARMS, 3)["drifted"] == ["Alarm"]
    assert [alert["resolution"] for alert in monitor.alerts()] == ["withdrawn", None]


def test_mending_a_fault_that_filled_the_gaps_is_no_alert(client):
    monitor = Monitor.create(client, baseline="data", warmup=4)
    for number in range(1, 25):
        table, is_faulty = cases(seed=number), 6 <= number < 18
        table["MaryCalls"][:100] = ["True" if is_faulty else None] * 100
        ok(monitor.post(table, number))
    found = [(alert["node"], alert["kind"], alert["resolution"]) for alert in monitor.alerts()]
    assert found == [("MaryCalls", "mechanism", "returned")]


def test_polling_filters_and_is_cheap_while_nothing_changes(client):
    monitor = Monitor.create(client)
    for number, network in enumerate([FALSE_ALARMS, HOUSE, FALSE_ALARMS], 1):
        monitor.send(network, number)
    old, new = monitor.alerts()
    page = client.get("/v1/alerts")
    assert page.json()["items"] == [new, old]
    assert monitor.alerts(state="firing") == [new]
    assert monitor.alerts(updated_since=new["updated_at"]) == [new]
    assert monitor.alerts(node="Burglary") == monitor.alerts(kind="missing") == []
    known = {"If-None-Match": page.headers["etag"]}
    assert client.get("/v1/alerts", headers=known).status_code == 304
    assert ok(client.post(f"/v1/alerts/{new['id']}/acknowledge"))["state"] == "firing"
    assert client.get("/v1/alerts", headers=known).json()["items"][0]["acknowledged"]
