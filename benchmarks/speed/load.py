"""The service as a process: its start, its memory, and many requests at once. Linux only."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from benchmarks.serving import free_port, kill_service, serving, start_service
from benchmarks.speed.batches import bodies, new_monitor, sender
from benchmarks.speed.timing import connect, once

_SECONDS = 8
_CLIENTS = 4


def _megabytes(process: subprocess.Popen) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) // 1024


@contextmanager
def _started() -> Iterator[tuple[subprocess.Popen, str]]:
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        process = start_service(port, f"sqlite:///{folder}/bndrift.db")
        try:
            yield process, f"http://127.0.0.1:{port}"
        finally:
            kill_service(process)


def start() -> Iterator[tuple]:
    seconds, megabytes = [], []
    for _ in range(5):
        begun = time.perf_counter()
        with _started() as (process, _):
            seconds.append(time.perf_counter() - begun)
            time.sleep(1)
            megabytes.append(_megabytes(process))
    yield "Ready, on a new database", f"{median(seconds):.2f} s"
    yield "Idle memory", f"{median(megabytes)} MB"


def _repeat(job: Callable[[], object], pause: float = 0) -> list[float]:
    times, end = [], time.monotonic() + _SECONDS
    while time.monotonic() < end:
        times.append(once(job))
        time.sleep(pause)
    return times


def _senders(url: str, clients: int, rows: int) -> list[Callable[[], object]]:
    some = bodies("alarm", rows, "CSV")
    connections = [connect(url) for _ in range(clients)]
    return [sender(http, f"{new_monitor(http, 'alarm')}/batches", some) for http in connections]


def polling(http: httpx.Client) -> Iterator[tuple]:
    with ThreadPoolExecutor() as pool:
        sending = pool.map(_repeat, _senders(str(http.base_url), 2, 100_000))
        times = _repeat(lambda: http.get("/v1/alerts?state=firing"), pause=0.01)
        list(sending)
    figure = f"{np.percentile(times, 99):.0f} ms"
    yield "Alert polling while two clients send 100,000 rows at a time, 99th percentile", figure


def sustained(database: str, workers: int) -> str:
    """Batches of 1,000 rows a second, from clients that each have a monitor."""
    with serving("--workers", str(workers), database=database) as url, ThreadPoolExecutor() as pool:
        sent = sum(map(len, pool.map(_repeat, _senders(url, _CLIENTS, 1000))))
    return f"{sent / _SECONDS:.0f}"


def memory() -> Iterator[tuple]:
    with _started() as (process, url), connect(url) as http:
        send = sender(
            http, f"{new_monitor(http, 'asia')}/batches", bodies("asia", 100, "CSV", 2000)
        )
        for number in range(1, 100_001):
            send()
            if number in (1000, 10_000, 50_000, 100_000):
                yield f"{number:,}", _megabytes(process)
