"""One batch, in each way in, against the libraries on the same bytes."""

import io
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx
import orjson
import pandas as pd

from benchmarks import inputs, peers
from benchmarks.speed import payloads
from benchmarks.speed.timing import in_turns
from bndrift import Client

# A small reference is the libraries' quickest case, as Frouros counts it anew for each batch.
_REFERENCE_ROWS = 1000
_NAMES = (f"m{number}" for number in itertools.count())


def read_csv(body: bytes) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(body), dtype=str, na_filter=False)


_READERS = {"CSV": read_csv, "JSON": lambda body: pd.DataFrame(orjson.loads(body))}


def new_monitor(http: httpx.Client, network: str, **options: object) -> str:
    """The monitor's path. `network` is uploaded unless it is there."""
    file = inputs.FLIGHTS_NETWORK if network == "flights" else inputs.network_file(network)
    http.put(f"/v1/networks/{network}", content=file.read_bytes())
    path = f"/v1/monitors/{next(_NAMES)}"
    http.put(path, json={"network": network, **options})
    return path


def bodies(network: str, rows: int, form: str) -> list[bytes]:
    """Several different ones, since a batch that is sent over and over looks like drift."""
    model, many = inputs.network(network), 2 if rows > 10_000 else 40
    write = partial(payloads.counts, model) if form == "counts" else payloads.FORMATS[form]
    return [write(payloads.frame(model, rows, seed)) for seed in range(many)]


def sender(http: httpx.Client, path: str, some: list[bytes]) -> Callable[[], object]:
    turns = itertools.cycle(some)
    return lambda: http.post(path, content=next(turns))


def _peer(network: str, rows: int, form: str) -> tuple[str, Callable[[], object]]:
    """Frouros from CSV is the yardstick, but for JSON, which pandas with SciPy does faster."""
    form = form if form in _READERS else "CSV"
    name, make = ("Frouros", peers.frouros)
    if form == "JSON":
        name, make = ("pandas with SciPy", peers.pandas_with_scipy)
    check = make(payloads.frame(inputs.network(network), _REFERENCE_ROWS, seed=1000))
    turns = itertools.cycle(bodies(network, rows, form))
    return name, lambda: check(_READERS[form](next(turns)))


def _row(work: str, network: str, rows: int, form: str, job: Callable[[], object]) -> tuple:
    peer, theirs = _peer(network, rows, form)
    ours_ms, theirs_ms = in_turns(job, theirs, seconds=2)
    times = f"{ours_ms:.1f}", f"{theirs_ms:.1f}"
    return work, network, f"{rows:,}", *times, peer, f"{theirs_ms / ours_ms:.1f}×"


HEADER = ("Way in", "Network", "Rows", "bndrift, ms", "Peer, ms", "Peer", "Faster")


def over_http(http: httpx.Client, network: str, forms: list[str]) -> Iterator[tuple]:
    for form, rows in itertools.product(forms, (1000, 100_000)):
        path = f"{new_monitor(http, network)}/{'counts' if form == 'counts' else 'batches'}"
        send = sender(http, path, bodies(network, rows, form))
        # Windows and the state grow for a while, and the steady cost is the one that counts.
        for _ in range(100 if rows == 1000 else 0):
            send()
        yield _row(form, network, rows, form, send)


def through_client_and_command(http: httpx.Client, network: str) -> Iterator[tuple]:
    url = str(http.base_url)
    for rows in (1000, 100_000):
        name, cases = Path(new_monitor(http, network)).name, bodies(network, rows, "CSV")[0]
        send = partial(Client(url).monitor(name).send, read_csv(cases))
        yield _row("Client, pandas frame", network, rows, "CSV", send)
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            Path(file.name).write_bytes(cases)
            command = [sys.executable, "-m", "bndrift", "send", name, file.name, "--url", url]

            def run(command: list[str] = command) -> None:
                arguments = [*command, "--key", next(_NAMES), "--fail-on", "never"]
                subprocess.run(arguments, check=True, capture_output=True)

            yield _row("`bndrift send`, start included", network, rows, "CSV", run)
