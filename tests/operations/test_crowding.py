"""What waits for one monitor, sender or impact delays nothing else."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from bndrift.api import bodies, lanes
from bndrift.service import alerts, impacts, prediction
from tests.classifiers.endpoint import Endpoint, loans
from tests.monitors.support import FALSE_ALARMS, HOUSE, SILENT_JOHN, Monitor, cases, ok, refused
from tests.operations.support import Channel, eventually, sqlite_only

pytestmark = sqlite_only
PATIENCE = 20


@pytest.fixture
def pool(client):
    with ThreadPoolExecutor(30) as pool:
        yield pool


@pytest.fixture
def hold(pool, monkeypatch):
    """Makes a function wait, if `when` its arguments say so, until `hold.go` is set."""

    def hold(owner, name, when=lambda *_: True):
        work, calls = getattr(owner, name), []

        def when_let(*arguments):
            if when(*arguments):
                calls.append(arguments)
                hold.go.wait()
            return work(*arguments)

        monkeypatch.setattr(owner, name, when_let)
        return calls

    hold.go = threading.Event()
    yield hold
    hold.go.set()


def first_done(requests):
    return eventually(lambda: [r.result() for r in requests if r.done()], PATIENCE)[0]


@pytest.mark.parametrize("large", [False, True])
def test_a_busy_monitor_delays_no_other(client, pool, monkeypatch, large):
    busy, other, table = Monitor.create(client), Monitor.create(client, "other"), cases(HOUSE, 10)
    monkeypatch.setattr(lanes, "_MOST_WAITING", 10)
    if large:
        monkeypatch.setattr(bodies, "_SMALL_BODY_BYTES", 0)
    room = 18 if large else 12
    with client.app.state.service.locks["monitor", busy.name]:
        posts = [pool.submit(busy.post, table) for _ in range(room + 1)]
        assert "too many" in refused(first_done(posts), 503)
        ok(pool.submit(other.post, table).result(PATIENCE), 201)
    assert sorted(post.result().status_code for post in posts) == [201] * room + [503]


def test_a_crowd_of_predictions_is_turned_away(client, pool, hold, monkeypatch):
    model = Endpoint(client).create(profile="paper", period=10)
    model.train(loans(20))
    hold(prediction, "predict")
    monkeypatch.setattr(lanes, "_MOST_WAITING", 1)
    posts = [pool.submit(model.send, "predict", loans(5)) for _ in range(6)]
    assert "too many" in refused(first_done(posts), 503)
    hold.go.set()
    assert sorted(post.result().status_code for post in posts) == [200] * 5 + [503]


@pytest.mark.parametrize("route", ["train", "predict"])
def test_a_silent_sender_loses_its_place(client, monkeypatch, route):
    monkeypatch.setattr(bodies, "_SILENT_SENDER_SECONDS", 0.05)

    async def stalled():
        yield b"income,class\n"
        await asyncio.sleep(PATIENCE)

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(client.app)) as sender:
            url = f"{client.base_url}/v1/classifiers/model/{route}"
            return await sender.post(url, content=stalled())

    assert "cut off" in refused(client.portal.call(post), 400)


def test_the_impacts_of_a_list_delay_no_message_and_no_single_alert(
    client, hold, receiver, monkeypatch
):
    monkeypatch.setattr(alerts, "_LIST_WAIT_SECONDS", 0)
    listed = Monitor.create(client, "listed")
    listed.send(SILENT_JOHN, 1)
    hold(impacts._Worker, "_compute", lambda _, __, alert: alert.monitor == listed.name)
    assert [alert["impact"] for alert in listed.alerts()] == [None]
    Channel(client, receiver.url)
    (alert_id,) = Monitor.create(client).send(FALSE_ALARMS, 1)["opened"]
    assert receiver.wait_for(1)[0]["data"]["impact"]
    assert ok(client.get(f"/v1/alerts/{alert_id}"))["impact"]


def test_answers_that_wait_for_an_impact_delay_no_batch(client, pool, hold):
    monitor = Monitor.create(client)
    (alert_id,) = monitor.send(FALSE_ALARMS, 1)["opened"]
    waiting = hold(alerts, "impact_of")
    routes = ["acknowledge", "accept"] * 2
    answers = [pool.submit(client.post, f"/v1/alerts/{alert_id}/{route}") for route in routes]
    eventually(lambda: len(waiting) == len(routes), PATIENCE)
    ok(pool.submit(monitor.post, cases(HOUSE, 10)).result(PATIENCE), 201)
    hold.go.set()
    assert all(ok(answer.result())["impact"] for answer in answers)
