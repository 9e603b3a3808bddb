import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from bndrift.api import lanes
from bndrift.service import ingest, monitors
from tests.monitors.support import FALSE_ALARMS, HOUSE, Monitor, cases, ok, refused
from tests.operations.support import Channel, eventually, sqlite_only


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (sample.name.removeprefix("bndrift_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_follow_the_database(client, receiver, clock):
    receiver.stop()
    Channel(client, receiver.url)
    monitor = Monitor.create(client)
    monitor.send(FALSE_ALARMS, 1)
    client.get("/made/up"), client.request("MADEUP", "/v1/alerts")
    found, now = scrape(client), pytest.approx(clock().timestamp(), abs=600)
    assert found["alerts_firing", "mechanism", "house"] == 1
    assert found["alerts_firing", "stale", "house"] == 0
    assert (found["monitor_batches", "house"], found["monitor_cases", "house"]) == (1, 1000)
    assert found["monitor_last_arrival_timestamp_seconds", "house"] == now
    assert (found["deliveries_pending", "team"], found["deliveries_failed", "team"]) == (1, 0)
    assert found["deliveries_oldest_pending_timestamp_seconds", "team"] == now
    assert found["http_requests_total", "POST", "/v1/monitors/{name}/batches", "201"] == 1
    assert "made" not in str(found).lower()
    ok(client.delete(f"{monitor.path}?purge=true"))
    assert not [key for key in scrape(client) if "house" in key]


@sqlite_only
def test_each_request_has_an_id_and_one_line_in_the_log(client, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "bndrift")
    given = client.get("/v1/alerts?node=private", headers={"X-Request-ID": "run-7"})
    made = client.get("/two%0Alines", headers={"X-Request-ID": "not usable"})
    client.get("/healthz")
    first, second = caplog.messages
    assert given.headers["x-request-id"] == "run-7"
    assert first.startswith("id=run-7 method=GET path=/v1/alerts status=200 ms=")
    assert second.startswith(f"id={made.headers['x-request-id']} method=GET path=/two%0Alines ")
    assert "private" not in first and "usable" not in second

    monkeypatch.setattr(monitors, "page", None)
    tolerant = TestClient(client.app, str(client.base_url), raise_server_exceptions=False)
    fault = tolerant.get("/v1/monitors")
    assert fault.headers["x-request-id"] in refused(fault, 500)


@sqlite_only
def test_heavy_work_is_bounded_and_blocks_neither_health_nor_polling(client, monkeypatch):
    senders, table = [Monitor.create(client, f"m{n}") for n in range(8)], cases(HOUSE, 10)
    go, running = threading.Event(), []

    def held(work):
        def when_let(*arguments, **options):
            running.append(work)
            go.wait()
            return work(*arguments, **options)

        return when_let

    monkeypatch.setattr(ingest, "add_batch", held(ingest.add_batch))
    monkeypatch.setattr(monitors, "page", held(monitors.page))
    monkeypatch.setattr(lanes, "_MOST_WAITING", 3)
    with ThreadPoolExecutor(30) as pool:
        try:
            posts = [pool.submit(monitor.post, table) for monitor in senders]
            reads = [pool.submit(client.get, "/v1/monitors") for _ in range(20)]
            turned_away = eventually(lambda: [post.result() for post in posts if post.done()])
            eventually(lambda: len(running) == 4 + 12)
            for path in ("/healthz", "/v1/alerts", "/metrics"):
                assert client.get(path).status_code == 200
        finally:
            go.set()
    assert "too many" in refused(turned_away[0], 503) and turned_away[0].headers["retry-after"]
    assert sorted(post.result().status_code for post in posts) == [201] * 7 + [503]
    assert all(read.result().is_success for read in reads)


@sqlite_only
def test_a_database_that_hangs_is_unhealthy(client, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(client.app.state.service.database, "check", over.wait)
    monkeypatch.setattr(lanes, "_PROMPT_SECONDS", 0.05)
    answer = client.get("/healthz")
    over.set()
    assert "does not answer" in refused(answer, 503)
