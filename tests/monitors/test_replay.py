"""History is a function of the record, however the record came about."""

from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.monitors.support import (
    FALSE_ALARMS,
    HOUSE,
    SILENT_JOHN,
    Monitor,
    cases,
    ok,
    refused,
)

NAMES = (f"m{number}" for number in count())


def table(kind, seed):
    columns = cases({"noisy": FALSE_ALARMS, "silent": SILENT_JOHN}.get(kind, HOUSE), 400, seed)
    if kind in ("gaps", "unknown"):
        columns["Alarm"][:60] = ["maybe" if kind == "unknown" else None] * 60
    return columns


KINDS = st.sampled_from(["calm", "calm", "noisy", "silent", "gaps", "unknown", "delete"])


@settings(max_examples=12)
@given(
    steps=st.lists(st.tuples(st.integers(1, 9), KINDS), min_size=6, max_size=16),
    baseline=st.sampled_from(["network", "data"]),
)
def test_any_order_with_repeats_corrections_and_deletions(client, steps, baseline):
    messy, clean = (Monitor.create(client, next(NAMES), baseline=baseline, warmup=2) for _ in "ab")
    standing = {}
    for number, kind in steps:
        if kind != "delete":
            result = ok(messy.post(table(kind, number), number, replace=True))
            assert ok(messy.post(table(kind, number), number), 200) == result
            standing[number] = kind, result["id"]
        elif number in standing:
            ok(client.delete(f"{messy.path}/batches/{standing.pop(number)[1]}"), 204)
    for number, (kind, _) in sorted(standing.items()):
        ok(clean.post(table(kind, number), number), 201)
    assert messy.story() == clean.story()


def test_restarts_and_late_batches_across_checkpoints_change_nothing(start):
    def send(monitor, numbers):
        for number in numbers:
            monitor.send(FALSE_ALARMS if 30 <= number < 40 else HOUSE, number, size=200)

    with start() as client:
        send(steady := Monitor.create(client, "steady"), range(1, 71))
        expected = steady.story()
        send(Monitor.create(client), [n for n in range(1, 38) if n != 35])
    with start() as client:
        send(Monitor(client), [*range(38, 69), 35])
    with start() as client:
        send(Monitor(client), [69, 70])
        assert Monitor(client).story() == expected
    assert [alert["resolution"] for alert in expected["alerts"]] == ["returned"]


def test_two_services_on_one_database_take_turns(start):
    with start() as first, start() as second:
        alone, shared = Monitor.create(first, "alone"), Monitor.create(first)
        for turn, number in enumerate([1, 2, 4, 5, 3, 6, 7]):
            network = FALSE_ALARMS if number in (3, 4) else HOUSE
            alone.send(network, number)
            Monitor([first, second][turn % 2]).send(network, number)
        assert shared.story() == alone.story()


def test_an_alert_keeps_its_id_and_notes_until_it_no_longer_stands(client):
    monitor = Monitor.create(client)
    monitor.send(HOUSE, 1)
    (alert_id,) = (later := monitor.send(FALSE_ALARMS, 3))["opened"]
    ok(client.post(f"/v1/alerts/{alert_id}/acknowledge", json={"note": "looking"}))
    earlier = monitor.send(FALSE_ALARMS, 2)
    (alert,) = monitor.alerts()
    assert (alert["id"], alert["opened_batch"]) == (alert_id, earlier["id"])
    assert [note["note"] for note in alert["notes"]] == ["looking"]
    for batch in (earlier, later):
        ok(client.delete(f"{monitor.path}/batches/{batch['id']}"), 204)
    assert [alert["resolution"] for alert in monitor.alerts()] == ["withdrawn"]
    assert monitor.info()["status"] == "ok"


def test_accepts_and_changes_of_options_hold_under_replay(client):
    def live_through(monitor, numbers):
        for number in numbers:
            monitor.send(FALSE_ALARMS if number >= 3 else HOUSE, number)
            if number == 4:
                ok(client.post(f"/v1/alerts/{monitor.alerts()[0]['id']}/accept"))
                ok(client.patch(monitor.path, json={"false_alarm_rate": 1e-6}))
        return monitor.story()

    in_order = live_through(Monitor.create(client, "a"), [1, 2, 3, 4, 5, 6])
    assert live_through(Monitor.create(client, "b"), [1, 3, 4, 5, 6, 2]) == in_order
    assert [alert["resolution"] for alert in in_order["alerts"]] == ["accepted"]
    thresholds = [batch["nodes"][0]["threshold"] for batch in in_order["batches"]]
    assert thresholds[0] == thresholds[3] < thresholds[4]


def test_a_reset_starts_afresh_and_closes_the_past(client):
    monitor = Monitor.create(client)
    old = monitor.send(FALSE_ALARMS, 2)
    info = ok(client.post(f"{monitor.path}/reset", json={"baseline": "data", "warmup": 2}))
    assert (info["batches"], info["latent_nodes"][0]["cases"]) == (1, 0)
    assert [alert["resolution"] for alert in monitor.alerts()] == ["accepted"]
    statuses = [monitor.send(FALSE_ALARMS, number)["status"] for number in (3, 4, 5)]
    assert statuses == ["warming_up", "warming_up", "ok"]
    assert ok(monitor.post(cases(FALSE_ALARMS, seed=2), 2), 200)["id"] == old["id"]
    refused(monitor.post(cases(), 1), 409)
    refused(monitor.post(cases(), 2, replace=True), 409)
    refused(client.delete(f"{monitor.path}/batches/{old['id']}"), 409)
    assert len(monitor.items("batches")) == 4
