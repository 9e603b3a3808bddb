from datetime import timedelta

from bndrift.service import stale
from tests.monitors.support import HOUSE, Monitor, cases, day, ok, refused
from tests.operations.support import Channel, eventually


def test_a_quiet_pipeline_opens_one_alert_which_a_batch_resolves(start, clock, receiver):
    with start() as client, start():
        Channel(client, receiver.url)
        monitor, unwatched = Monitor.create(client, expect_every="1d"), Monitor.create(client, "b")
        monitor.send(HOUSE, 1)
        clock.ahead += timedelta(hours=29.9)
        stale.open_overdue(client.app.state.service)
        assert monitor.alerts() == []

        clock.ahead += timedelta(hours=0.2)
        (alert,) = eventually(monitor.alerts)
        assert (alert["kind"], alert["node"], monitor.info()["status"]) == ("stale", None, "stale")
        assert "expected every 1d" in alert["summary"]
        refused(client.post(f"/v1/alerts/{alert['id']}/accept"), 409)

        result = monitor.send(HOUSE, 2)
        (alert,) = monitor.alerts()
        assert (alert["resolution"], alert["resolved_batch"]) == ("returned", result["id"])
        assert result["resolved"] == [alert["id"]]
        assert ok(client.get(f"{monitor.path}/batches/{result['id']}")) == result
        assert [batch["resolved"] for batch in monitor.items("batches")] == [[], [alert["id"]]]
        assert result["status"] == monitor.info()["status"] == "ok"
        assert [e["type"] for e in receiver.wait_for(2)] == ["alert.opened", "alert.resolved"]
        assert unwatched.alerts() == []


def test_a_backfill_does_not_count_the_stale_alert_that_it_ends(client, clock):
    monitor = Monitor.create(client, expect_every="1h")
    clock.ahead += timedelta(hours=2)
    eventually(monitor.alerts)
    table = cases(HOUSE, 10) | {"day": [day(1)] * 10}
    done = ok(client.post(f"{monitor.path}/backfill?time_column=day&period=day", json=table))
    assert (done["alerts"], monitor.alerts(state="firing")) == (0, [])


def test_changing_or_clearing_the_expectation_withdraws_the_alert(client, clock):
    monitor = Monitor.create(client, expect_every="1h")
    for change in (
        lambda: client.patch(monitor.path, json={"expect_every": "1d"}),
        lambda: client.post(f"{monitor.path}/reset", json={"expect_every": "1w"}),
        lambda: client.patch(monitor.path, json={"expect_every": None}),
    ):
        clock.ahead = clock.ahead * 7 + timedelta(hours=5)
        firing = eventually(lambda: monitor.alerts(state="firing"))
        ok(client.patch(monitor.path, json={"min_effect": firing[0]["id"] / 10}))
        assert monitor.alerts(state="firing") == firing
        assert ok(change())["status"] == "no_data"
    assert [alert["resolution"] for alert in monitor.alerts()] == ["withdrawn"] * 3
