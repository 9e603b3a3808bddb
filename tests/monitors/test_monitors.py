import pytest

from tests.monitors.support import HOUSE, Monitor, cases, ok, refused

OPTIONS = {"network": "burglary-earthquake"}


def test_a_pipeline_can_put_its_monitor_on_every_run(client):
    path = Monitor.create(client).path
    ok(client.patch(path, json={"min_effect": 0.05}))
    assert ok(client.put(path, json=OPTIONS), 200)["min_effect"] == 0.05
    assert "warmup" in refused(client.put(path, json=OPTIONS | {"warmup": 3}), 409)
    assert "warmup" in refused(client.patch(path, json={"warmup": 3}), 422)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"network": "nowhere"}, "'nowhere'"),
        ({"false_alarms": 0.1}, "false_alarms"),
        ({"prior": {"alpha": 0.5}}, "prior.alpha"),
        ({"hidden": ["Fire"]}, "'Fire'"),
        ({"edges": [{"parent": "Alarm", "child": "Burglary"}]}, "no edge"),
        ({"edges": [{"parent": "Burglary", "child": "Alarm"}], "hidden": ["Alarm"]}, "hidden end"),
        ({"baseline": "data", "warmup": 0}, "warmup"),
        ({"expect_every": "daily"}, "expect_every"),
    ],
)
def test_bad_options_are_named(client, options, cause):
    assert cause in refused(client.put("/v1/monitors/m", json=OPTIONS | options), 422)
    assert ok(client.get("/v1/monitors"))["items"] == []


def test_columns_may_have_other_names(client):
    table = cases()
    table["siren"] = table.pop("Alarm")
    result = ok(Monitor.create(client, columns={"Alarm": "siren"}).post(table), 201)
    assert {node["cases"] for node in result["nodes"]} == {1000}


def test_history_is_deleted_only_on_purpose(client):
    monitor = Monitor.create(client)
    monitor.send(HOUSE, 1)
    assert "purge=true" in refused(client.delete(monitor.path), 409)
    ok(client.delete(monitor.path, params={"purge": True}), 204)
    refused(client.get(monitor.path), 404)
    assert Monitor.create(client).items("batches") == []
