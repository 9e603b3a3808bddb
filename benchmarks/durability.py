"""Kills the service or its database under load, and checks that nothing is lost or doubled.

python -m benchmarks.durability
"""

import argparse
import os
import random
import signal
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

import httpx

from benchmarks.serving import PostgreSQL, free_port, kill_service, start_service, workers_of

CLIENTS = 6
MONITOR, CLASSIFIER = "/v1/monitors/house", "/v1/classifiers/calls"
NODES = ("Burglary", "Earthquake", "Alarm", "JohnCalls", "MaryCalls")
_PATIENCE_SECONDS = 120

Rows = list[dict[str, str]]


class Site:
    """A service with two workers, which always comes back on the same port."""

    def __init__(self, database: str, folder: str) -> None:
        self._database, self._folder, self._port = database, folder, free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self._start()

    def kill_all(self) -> None:
        self.close()
        self._start()

    def kill_worker(self) -> None:
        os.kill(random.choice(workers_of(self._process)), signal.SIGKILL)

    def close(self) -> None:
        kill_service(self._process)

    def _start(self) -> None:
        self._process = start_service(
            self._port, self._database, "--workers", "2", TMPDIR=self._folder
        )


@dataclass
class Load:
    """What the clients were told is stored."""

    batches: dict[int, Rows] = field(default_factory=dict)
    trainings: dict[int, Rows] = field(default_factory=dict)
    retried: list[int] = field(default_factory=list)
    """The final status of each request that had to be sent again. 200: it had been stored."""
    stopping: threading.Event = field(default_factory=threading.Event)

    def send_until_stopped(self, url: str, client: int) -> None:
        rng = random.Random(client)
        with httpx.Client(base_url=url, timeout=_PATIENCE_SECONDS, trust_env=False) as http:
            for number in count():
                if self.stopping.is_set():
                    return
                rows, key = _rows(rng), f"{client}-{number}"
                if number % 3 == 2:
                    answer = self._post(http, f"{CLASSIFIER}/train", rows, key)
                    _note(self.trainings, answer["version"], rows)
                else:
                    # Some batches are late, so that kills also fall within replays.
                    late = datetime.now(UTC) - timedelta(seconds=0.2)
                    query = {"time": late.isoformat()} if number % 9 == 0 else {}
                    answer = self._post(http, f"{MONITOR}/batches", rows, key, query)
                    _note(self.batches, answer["id"], rows)

    def _post(self, http: httpx.Client, path: str, rows: Rows, key: str, query=None) -> dict:
        deadline, is_retry = time.monotonic() + _PATIENCE_SECONDS, False
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                answer = http.post(path, json=rows, params=query, headers={"Idempotency-Key": key})
                if answer.status_code != 503:
                    assert answer.status_code in ((200, 201) if is_retry else (201,)), answer.text
                    self.retried += [answer.status_code] * is_retry
                    return answer.json()
                assert "retry-after" in answer.headers
            is_retry = True
            time.sleep(0.1)
        raise TimeoutError(f"{path} never came back")


def _rows(rng: random.Random) -> Rows:
    size = rng.randint(20, 60)
    return [{node: rng.choice(["True", "False"]) for node in NODES} for _ in range(size)]


def _note(confirmed: dict[int, Rows], number: int, rows: Rows) -> None:
    assert confirmed.setdefault(number, rows) is rows, f"{number} was confirmed twice"


def survive(site: Site, blows: Sequence[Callable[[], None]], longest_pause: float) -> Load:
    """Strike each blow at a random moment under load, and then check what is stored."""
    load = Load()
    with httpx.Client(base_url=site.url, timeout=_PATIENCE_SECONDS, trust_env=False) as http:
        http.put(MONITOR, json={"network": "burglary-earthquake"}).raise_for_status()
        http.put(CLASSIFIER, json={"label": "JohnCalls", "period": 100}).raise_for_status()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(load.send_until_stopped, site.url, n) for n in range(CLIENTS)]
        try:
            for blow in blows:
                enough = len(load.trainings) + CLIENTS
                while len(load.trainings) < enough and not any(c.done() for c in clients):
                    time.sleep(0.02)
                time.sleep(random.uniform(0, longest_pause))
                blow()
        finally:
            load.stopping.set()
        for client in clients:
            client.result()
    with httpx.Client(base_url=site.url, timeout=_PATIENCE_SECONDS, trust_env=False) as http:
        _check_monitor(http, load.batches)
        _check_classifier(http, load.trainings)
    return load


def _items(http: httpx.Client, path: str) -> Iterator[dict]:
    following = f"{path}?limit=50000"
    while following:
        page = http.get(following).raise_for_status().json()
        yield from page["items"]
        following = page["next"]


def _check_monitor(http: httpx.Client, confirmed: dict[int, Rows]) -> None:
    stored = [(batch["id"], batch["cases"]) for batch in _items(http, f"{MONITOR}/batches")]
    assert sorted(stored) == sorted((id_, len(rows)) for id_, rows in confirmed.items())
    monitor = http.get(MONITOR).json()
    assert monitor["batches"] == len(stored)
    assert monitor["cases"] == sum(map(len, confirmed.values()))
    totals, cases, points = Counter(), Counter(), 0
    for point in _items(http, f"{MONITOR}/latent"):
        cell = parent, child, *states = tuple(
            point[name] for name in ("parent", "child", "parent_state", "child_state")
        )
        rows = confirmed[point["batch"]]
        totals[cell] += sum([row[parent], row[child]] == states for row in rows)
        cases[cell] += len(rows)
        points += 1
        assert (point["total"], point["edge_cases"]) == (totals[cell], cases[cell]), point
        assert abs(point["mu"] - (1 + totals[cell]) / (2 + cases[cell])) < 1e-12, point
    assert points == len(totals) * len(stored) > 0


def _check_classifier(http: httpx.Client, confirmed: dict[int, Rows]) -> None:
    stored = [(item["version"], item["cases"]) for item in _items(http, f"{CLASSIFIER}/history")]
    assert sorted(stored) == sorted((version, len(rows)) for version, rows in confirmed.items())
    classifier = http.get(CLASSIFIER).json()
    assert classifier["batches"] == classifier["version"] == len(stored) > 0
    assert classifier["cases"] == sum(map(len, confirmed.values()))
    http.post(f"{CLASSIFIER}/predict", json=confirmed[1]).raise_for_status()


@contextmanager
def site_on(database: str | None) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(database or f"sqlite:///{folder}/bndrift.db", folder)
        try:
            yield site
        finally:
            site.close()


def restart(server: PostgreSQL) -> None:
    server.stop()
    server.start()


def _report(title: str, site: Site, blows: Sequence[Callable[[], None]]) -> None:
    load = survive(site, blows, longest_pause=1.5)
    print(
        f"{title}: {len(load.batches):,} batches and {len(load.trainings):,} trainings confirmed;"
        f" {len(load.retried)} were sent again, of which {load.retried.count(200)} had been"
        " stored. None lost, none doubled, sums exact.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--restarts", type=int, default=5, help="of PostgreSQL")
    options = parser.parse_args()

    def kills(site: Site) -> list[Callable[[], None]]:
        return [(site.kill_all, site.kill_worker)[n % 2] for n in range(options.kills)]

    with site_on(None) as site:
        _report(f"SQLite, {options.kills} kills", site, kills(site))
    with PostgreSQL() as server, site_on(server.url) as site:
        _report(f"PostgreSQL, {options.kills} kills", site, kills(site))
    with PostgreSQL() as server, site_on(server.url) as site:
        blows = [lambda: restart(server)] * options.restarts
        _report(f"PostgreSQL, {options.restarts} crashes of the database", site, blows)


if __name__ == "__main__":
    main()
