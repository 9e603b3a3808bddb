from datetime import datetime, timedelta

import pytest
from standardwebhooks import Webhook

from bndrift.notify import transport
from bndrift.service import delivery
from tests.monitors.support import (
    FALSE_ALARMS,
    HOUSE,
    Monitor,
    cases,
    changed,
    day,
    ok,
    refused,
)
from tests.operations.support import SECRET, Channel, Receiver, eventually, sqlite_only


def accept(client, alert_id):
    ok(client.post(f"/v1/alerts/{alert_id}/accept"))


def waits(item):
    last = datetime.fromisoformat(item["recent_attempts"][-1]["time"])
    return (datetime.fromisoformat(item["next_attempt_at"]) - last).total_seconds()


def test_a_webhook_gets_the_alert_signed(client, receiver):
    Channel(client, receiver.url, secret=SECRET)
    monitor = Monitor.create(client)
    monitor.send(FALSE_ALARMS, 1)
    receiver.wait_for(1)
    (request,), (alert,) = receiver.received, monitor.alerts()
    event = Webhook(SECRET).verify(request.body, request.headers)
    assert (event["type"], event["data"]) == ("alert.opened", alert)
    assert alert["impact"] and event["timestamp"].endswith("Z")


def test_retries_back_off_and_keep_each_alert_in_order(client, receiver, clock):
    receiver.replies += [(500, {}, b""), (404, {}, b"")]
    receiver.answering.clear()
    channel, monitor = Channel(client, receiver.url), Monitor.create(client)
    accept(client, *monitor.send(FALSE_ALARMS, 1)["opened"])
    receiver.answering.set()
    opened, resolved = channel.after_attempts(1)
    assert (opened["error"], resolved["attempts"]) == ("the receiver answered 500", 0)
    assert 0 < waits(opened) <= 2
    assert "purge=true" in refused(client.delete(channel.path), 409)
    clock.ahead += timedelta(seconds=2)
    assert 2 < waits(channel.after_attempts(2)[0]) <= 4
    clock.ahead += timedelta(seconds=4)
    opened, resolved = channel.after_attempts(4)
    assert [attempt["status"] for attempt in opened["recent_attempts"]] == [500, 404, 200]
    assert [(event["type"], event["data"]["state"]) for event in receiver.wait_for(4)] == [
        *[("alert.opened", "firing")] * 3,
        ("alert.resolved", "resolved"),
    ]
    ids = [request.headers["webhook-id"] for request in receiver.received]
    assert ids == [opened["message_id"]] * 3 + [resolved["message_id"]]


def test_several_processes_send_each_message_once(start, receiver):
    with start() as one, start() as other, start():
        channel = Channel(one, receiver.url)
        for number in range(6):
            monitor = Monitor.create((one, other)[number % 2], f"m{number}")
            accept(one, *monitor.send(FALSE_ALARMS, 1)["opened"])
        channel.after_attempts(12)
    for number in range(6):
        events = [e for e in receiver.wait_for(12) if e["data"]["monitor"] == f"m{number}"]
        assert [event["type"] for event in events] == ["alert.opened", "alert.resolved"]


def test_the_claim_of_a_process_that_hangs_runs_out(start, receiver, clock):
    receiver.answering.clear()
    with start() as client, start():
        channel = Channel(client, receiver.url)
        Monitor.create(client).send(FALSE_ALARMS, 1)
        receiver.wait_for(1)
        clock.ahead += delivery.CLAIM
        receiver.wait_for(2)
        receiver.answering.set()
        assert channel.after_attempts(1)[0]["state"] == "delivered"
    assert len({request.headers["webhook-id"] for request in receiver.received}) == 1


@sqlite_only
def test_a_receiver_that_hangs_delays_no_other_and_times_out(client, receiver, monkeypatch):
    receiver.answering.clear()
    quick = Receiver().start()
    slow = Channel(client, receiver.url, name="slow")
    Channel(client, quick.url, name="quick")
    Monitor.create(client).send(FALSE_ALARMS, 1)
    receiver.wait_for(1), quick.wait_for(1)
    assert slow.deliveries()[0]["attempts"] == 0
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.1)
    assert "did not answer in time" in slow.trial()["error"]
    receiver.answering.set()
    quick.stop()


def test_a_backfill_or_replay_tells_only_of_what_still_fires(client, receiver):
    channel, monitor = Channel(client, receiver.url), Monitor.create(client)
    days = [HOUSE, FALSE_ALARMS, FALSE_ALARMS, *[HOUSE] * 8]
    tables = [
        cases(network, seed=n) | {"day": [day(n + 1)] * 1000} for n, network in enumerate(days)
    ]
    table = {name: [value for t in tables for value in t[name]] for name in tables[0]}
    ok(client.post(f"{monitor.path}/backfill?time_column=day&period=day", json=table))
    assert [alert["resolution"] for alert in monitor.alerts()] == ["returned"]
    monitor.send(FALSE_ALARMS, 1, replace=True)
    assert channel.deliveries() == []

    batch = monitor.send(FALSE_ALARMS, 20)
    ok(client.delete(f"{monitor.path}/batches/{batch['id']}"))
    assert [e["data"]["resolution"] for e in receiver.wait_for(2)] == [None, "withdrawn"]


def test_filters_choose_and_a_deleted_monitor_resolves_its_alerts(client, receiver):
    Channel(client, receiver.url, monitors=["house"], kinds=["mechanism"])
    other_kind = Channel(client, receiver.url, name="stale", kinds=["stale"])
    Monitor.create(client, "other").send(FALSE_ALARMS, 1)
    monitor = Monitor.create(client)
    monitor.send(FALSE_ALARMS, 1)
    ok(client.delete(f"{monitor.path}?purge=true"))
    told = [(e["data"]["monitor"], e["data"]["resolution"]) for e in receiver.wait_for(2)]
    assert told == [("house", None), ("house", "withdrawn")]
    assert other_kind.deliveries() == []


def test_retry_after_gone_and_giving_up(client, receiver, clock):
    receiver.replies += [(429, {"retry-after": "600"}, b""), (410, {}, b""), (500, {}, b"")]
    channel, monitor = Channel(client, receiver.url), Monitor.create(client)
    (alert_id,) = monitor.send(FALSE_ALARMS, 1)["opened"]
    assert waits(channel.after_attempts(1)[0]) == pytest.approx(600)
    clock.ahead += timedelta(seconds=600)
    assert channel.after_attempts(2)[0]["state"] == "failed"
    accept(client, alert_id)
    assert [channel.info()[field] for field in ("disabled", "pending", "failed")] == [True, 1, 1]
    clock.ahead += timedelta(days=8)
    assert not ok(client.patch(channel.path, json={}))["disabled"]
    assert channel.after_attempts(3)[1]["state"] == "failed"

    clock.ahead += timedelta(days=29)
    delivery.forget_finished(client.app.state.service)
    assert [item["type"] for item in channel.deliveries()] == ["alert.resolved"]


def test_a_disabled_channel_gives_up_its_old_messages(client, receiver, clock):
    receiver.replies.append((410, {}, b""))
    channel = Channel(client, receiver.url)
    (alert_id,) = Monitor.create(client).send(FALSE_ALARMS, 1)["opened"]
    channel.after_attempts(1)
    accept(client, alert_id)
    for days, states in [(6, ["failed", "pending"]), (2, ["failed", "failed"]), (31, [])]:
        clock.ahead += timedelta(days=days)
        delivery.forget_finished(client.app.state.service)
        assert [item["state"] for item in channel.deliveries()] == states


@sqlite_only
def test_slack_gets_one_message_a_batch_in_which_users_text_is_text(client, receiver):
    bif = client.get("/v1/networks/burglary-earthquake/file").text
    ok(client.put("/v1/networks/loud", content=bif.replace("Alarm", '"<!channel> & co"')))
    channel = Channel(client, receiver.url, "slack")
    monitor = Monitor.create(client, network="loud", columns={"<!channel> & co": "Alarm"})
    result = monitor.send(changed(FALSE_ALARMS, "Earthquake", 0, [0.3, 0.7]), 1)
    (message,) = receiver.wait_for(1)
    assert sorted(channel.after_attempts(1)[0]["alerts"]) == sorted(result["opened"])
    assert message["text"].startswith("bndrift alerts on house: 2 opened\n")
    assert "&lt;!channel&gt; &amp; co" in message["text"] and "<!" not in message["text"]
    assert all(f"<{alert['url']}>" in message["text"] for alert in monitor.alerts())

    receiver.replies.append((404, {}, b"channel_not_found"))
    accept(client, result["opened"][0])
    eventually(lambda: channel.info()["failed"])
    assert channel.deliveries()[1]["error"] == "the receiver answered 404: channel_not_found"
