import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats

from bndrift.limits import Limits
from tests.monitors.support import FALSE_ALARMS, HOUSE, Monitor, cases, day, ok, refused


@pytest.fixture
def monitor(client):
    return Monitor.create(client)


def test_a_rerun_counts_once_and_other_counts_need_a_decision(monitor):
    first = ok(monitor.post(cases(), 1), 201)
    shuffled = {column: values[::-1] for column, values in cases().items()}
    assert ok(monitor.post(shuffled, 1), 200) == first
    detail = refused(monitor.post(cases(seed=1), 1), 422)
    assert "replace=true" in detail
    assert "Idempotency-Key" in detail
    assert ok(monitor.post(cases(seed=1), 1, key="second"), 201)["id"] != first["id"]
    assert ok(monitor.post(cases(seed=1), 1, key='"second"'), 200)
    assert ok(monitor.post(cases(size=10), 1, replace=True))["id"] == first["id"]
    assert (monitor.info()["batches"], monitor.info()["cases"]) == (2, 1010)


def test_batches_with_no_time_keep_their_order_of_arrival(monitor):
    soon = datetime.now(UTC) + timedelta(hours=5)
    sent = [ok(monitor.post(cases(size=5), time=soon.isoformat()), 201)["id"]]
    sent += [ok(monitor.post(cases(size=5)), 201)["id"] for _ in range(2)]
    assert [batch["id"] for batch in monitor.items("batches")] == sent


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"time": "2999-01-01"}, "over a day ahead"),
        ({"time": "yesterday"}, "ISO 8601"),
        ({"tme": "2026-01-01"}, "'tme'"),
        ({"replace": "true"}, "which batch"),
        ({"count_column": "n"}, "'n'"),
    ],
)
def test_a_refused_batch_names_the_cause_and_stores_nothing(monitor, query, cause):
    assert cause in refused(monitor.post(cases(size=5), **query), 422)
    assert monitor.items("batches") == []


def test_an_absent_column_is_refused_at_first_and_an_alert_later(monitor):
    partial = {column: values for column, values in cases().items() if column != "MaryCalls"}
    assert "`hidden`" in refused(monitor.post(partial, 1), 422)
    monitor.send(HOUSE, 1)
    result = ok(monitor.post(partial | {"id": list(range(1000))}, 2), 201)
    assert (result["absent_columns"], result["ignored_columns"]) == (["MaryCalls"], ["id"])
    assert {n["node"]: n["status"] for n in result["nodes"]}["MaryCalls"] == "no_data"
    assert [(a["node"], a["kind"]) for a in monitor.alerts()] == [("MaryCalls", "missing")]


def test_an_empty_batch_is_no_data_and_resolves_nothing(client, monitor):
    def empty():
        return ok(client.post(f"{monitor.path}/batches", content=",".join(cases(size=0))), 201)

    monitor.send(HOUSE, 1)
    assert (empty()["status"], monitor.info()["status"]) == ("no_data", "no_data")
    ok(monitor.post(cases(FALSE_ALARMS)), 201)
    result = empty()
    assert (result["status"], result["resolved"]) == ("drift", [])
    assert {node["status"] for node in result["nodes"]} == {"no_data"}


def test_mu_and_psi_are_the_mean_and_peak_of_the_posteriors(client):
    edges = [{"parent": "Alarm", "child": "JohnCalls", "prior": {"alpha": 2, "beta": 5}}]
    monitor = Monitor.create(client, edges=edges)
    table = cases()
    table["Burglary"][:100], table["JohnCalls"][50:200] = [None] * 100, [None] * 150
    for number in (1, 2):
        ok(monitor.post(table, number), 201)
    points = monitor.items("latent", batch=monitor.items("batches")[-1]["id"])
    totals = np.array([2 * point["count"] for point in points])
    assert totals.sum() == monitor.info()["latent_nodes"][0]["cases"] == 1700
    dirichlet = stats.dirichlet(2 + totals)
    for point, q, mean in zip(points, totals, dirichlet.mean(), strict=True):
        beta = stats.beta(2 + q, 5 + 1700 - q)
        assert point["mu"] == pytest.approx(beta.mean())
        assert point["psi"] == pytest.approx(beta.pdf((1 + q) / 1705))
        assert point["dirichlet_mu"] == pytest.approx(mean)
        assert point["dirichlet_log_psi"] == pytest.approx(dirichlet.logpdf((1 + totals) / 1704))


def dated(networks):
    days = [
        pa.table(cases(network, seed=number) | {"at": [f"{day(number)}T13:00"] * 1000})
        for number, network in enumerate(networks, 1)
    ]
    file = io.BytesIO()
    pq.write_table(pa.concat_tables(days[::-1]), file)
    return file.getvalue()


def backfill(monitor, body, period="day"):
    query = {"time_column": "at", "period": period}
    return monitor.client.post(f"{monitor.path}/backfill", content=body, params=query)


def test_a_backfill_equals_its_days_sent_one_by_one(client, monitor):
    networks = [HOUSE, HOUSE, FALSE_ALARMS, HOUSE, HOUSE]
    other = Monitor.create(client, "other")
    for number, network in enumerate(networks, 1):
        other.send(network, number)
    totals = {"batches": 5, "cases": 5000, "alerts": 1}
    assert ok(backfill(monitor, dated(networks)), 201) == totals
    assert monitor.story() == other.story()
    assert ok(backfill(other, dated(networks)), 200) == totals


def test_weeks_start_on_monday(monitor):
    ok(backfill(monitor, dated([HOUSE] * 5), "week"), 201)
    weeks = [(batch["time"][:10], batch["cases"]) for batch in monitor.items("batches")]
    assert weeks == [("2025-12-29", 4000), ("2026-01-05", 1000)]


def test_weeks_can_replace_weeks_but_not_days(client, monitor):
    table, other = dated([HOUSE] * 7), Monitor.create(client, "other")
    ok(backfill(monitor, table), 201)
    ok(backfill(other, table, "week"), 201)
    query = {"time_column": "at", "period": "week", "replace": True}
    answer = client.post(f"{monitor.path}/backfill", content=table, params=query)
    assert "already has several batches" in refused(answer, 422)
    assert monitor.info()["cases"] == 7000
    ok(client.post(f"{other.path}/backfill", content=dated([FALSE_ALARMS] * 7), params=query), 201)
    assert other.info()["cases"] == 7000


def test_replacing_corrects_the_name_of_an_unknown_value(monitor):
    table = cases(size=10)
    for value in ("maybe", "refused"):
        table["Alarm"][0] = value
        result = ok(monitor.post(table, 1, replace=True), 201)
    assert [n["unknown_values"] for n in result["nodes"] if n["unknown"]] == [{"refused": 1}]


def test_a_backfill_is_all_or_nothing(monitor):
    monitor.send(FALSE_ALARMS, 3)
    assert "other counts" in refused(backfill(monitor, dated([HOUSE] * 4)), 422)
    assert monitor.info()["batches"] == len(monitor.items("batches")) == 1


def test_too_much_work_is_refused(start):
    with start(limits=Limits(replay_work=300)) as client:
        monitor = Monitor.create(client)
        assert "BNDRIFT_MAX_REPLAY_WORK" in refused(backfill(monitor, dated([HOUSE] * 4)), 413)
        for number in range(2, 6):
            monitor.send(HOUSE, number, size=10)
        refused(monitor.post(cases(), 1), 413)
        assert monitor.info()["batches"] == 4
