"""One batch, in each way in, against the libraries on the same bytes."""

import io
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from http.client import HTTPConnection
from pathlib import Path

import httpx
import orjson
import pandas as pd

from benchmarks import inputs, peers
from benchmarks.speed import payloads
from benchmarks.speed.timing import in_turns
from bndrift import Client

# Frouros counts its reference anew for each batch, so its time grows with this.
_REFERENCE_ROWS = 5000
_SIZES = (1000, 100_000)
_NAMES = (f"m{number}" for number in itertools.count())


def read_csv(body: bytes) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(body), dtype=str, na_filter=False)


_PEERS = {
    "Frouros": (peers.frouros, "CSV", read_csv),
    "Evidently": (peers.evidently, "CSV", read_csv),
    "pandas": (peers.pandas_with_scipy, "CSV", read_csv),
    "pandas, JSON": (peers.pandas_with_scipy, "JSON", lambda b: pd.DataFrame(orjson.loads(b))),
}
HEADER = ("Way in", "Network", "Rows", "bndrift, ms", "Peer, ms", "Peer", "Faster")


def new_monitor(http: httpx.Client, network: str, **options: object) -> str:
    """The monitor's path. `network` is uploaded unless it is there."""
    file = inputs.FLIGHTS_NETWORK if network == "flights" else inputs.network_file(network)
    http.put(f"/v1/networks/{network}", content=file.read_bytes())
    path = f"/v1/monitors/{next(_NAMES)}"
    http.put(path, json={"network": network, **options})
    return path


@cache
def bodies(network: str, rows: int, form: str, many: int | None = None) -> list[bytes]:
    """Many different ones, since a batch that is sent over and over looks like drift."""
    model, many = inputs.network(network), many or (3 if rows > 10_000 else 300)
    write = partial(payloads.counts, model) if form == "counts" else payloads.FORMATS[form]
    return [write(payloads.frame(model, rows, seed)) for seed in range(many)]


def sender(http: httpx.Client, path: str, some: list[bytes]) -> Callable[[], object]:
    """Through the standard library: httpx copies the rest of a large body after each write."""
    turns, connection = itertools.cycle(some), HTTPConnection(http.base_url.netloc.decode())

    def send() -> None:
        connection.request("POST", path, next(turns))
        answer = connection.getresponse()
        result = orjson.loads(answer.read())
        assert answer.status == 201, result

    return send


def _row(
    work: str,
    network: str,
    rows: int,
    job: Callable[[], object],
    peer: str = "Frouros",
    reference: int = _REFERENCE_ROWS,
) -> tuple:
    make, form, read = _PEERS[peer]
    check = make(payloads.frame(inputs.network(network), reference, seed=1000))
    turns = itertools.cycle(bodies(network, rows, form))
    ours, theirs = in_turns(job, lambda: check(read(next(turns))), seconds=2)
    return work, network, f"{rows:,}", f"{ours:.1f}", f"{theirs:.1f}", peer, f"{theirs / ours:.1f}×"


def over_http(
    http: httpx.Client,
    network: str,
    forms: list[str],
    sizes: tuple[int, ...] = _SIZES,
    reference: int = _REFERENCE_ROWS,
) -> Iterator[tuple]:
    for form, rows in itertools.product(forms, sizes):
        path = f"{new_monitor(http, network)}/{'counts' if form == 'counts' else 'batches'}"
        send = sender(http, path, bodies(network, rows, form))
        # Windows are added as the history grows, and the steady cost is the one that counts.
        for _ in range(150 if rows == 1000 else 0):
            send()
        peer = "pandas, JSON" if form == "JSON" else "Frouros"
        yield _row(form, network, rows, send, peer, reference)


def other_ways(http: httpx.Client, network: str) -> Iterator[tuple]:
    """The client, the command, and CSV against the other libraries."""
    url = str(http.base_url)
    for rows in _SIZES:
        path, files = new_monitor(http, network), bodies(network, rows, "CSV")
        name, frames = Path(path).name, itertools.cycle([read_csv(body) for body in files])
        monitor = Client(url).monitor(name)
        yield _row("Client", network, rows, lambda m=monitor, f=frames: m.send(next(f)))
        yield _row("`bndrift send`", network, rows, partial(_command, url, name, files[0]))
        for peer in ("pandas", "Evidently"):
            yield _row("CSV", network, rows, sender(http, f"{path}/batches", files), peer)


def _command(url: str, monitor: str, body: bytes) -> None:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        Path(file.name).write_bytes(body)
        options = ["--url", url, "--key", next(_NAMES), "--fail-on", "never"]
        command = [sys.executable, "-m", "bndrift", "send", monitor, file.name, *options]
        subprocess.run(command, check=True, capture_output=True)
