"""What a long history and a large network cost."""

from collections.abc import Callable, Iterator
from functools import partial

import httpx
import numpy as np
import pandas as pd
from sqlalchemy import create_engine, make_url, text

from benchmarks import inputs
from benchmarks.speed import payloads
from benchmarks.speed.batches import bodies, new_monitor, sender
from benchmarks.speed.timing import in_turns

_CASES_A_BATCH, _BATCHES_A_BACKFILL = 200, 1000
_SIZE = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    "postgresql": "SELECT pg_database_size(current_database())",
}


def _filled(http: httpx.Client, batches: int) -> str:
    """A monitor on alarm in which one node changes for 5 batches in each 100."""
    path, network = new_monitor(http, "alarm"), inputs.network("alarm")
    for first in range(0, batches, _BATCHES_A_BACKFILL):
        hours = np.arange(first, min(first + _BATCHES_A_BACKFILL, batches)).repeat(_CASES_A_BATCH)
        cases = payloads.frame(network, len(hours), seed=1000 + first)
        cases.loc[hours % 100 // 5 == 10, "HISTORY"] = "TRUE"
        cases["hour"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, "h")
        http.post(f"{path}/backfill?time_column=hour&period=hour", content=cases.to_parquet())
    return path


def _work_on(http: httpx.Client, path: str) -> dict[str, Callable[[], object]]:
    alerts = f"/v1/alerts?monitor={path.rpartition('/')[2]}"
    reads = {
        "Latest 100 batches": f"{path}/batches?order=desc",
        "Latest 100 μ and ψ of an edge": f"{path}/latent?order=desc&child=HISTORY",
        "Latest 100 scores of a node": f"{path}/scores?order=desc&node=HISTORY",
        "Firing alerts": f"{alerts}&state=firing",
        "Latest alert": f"{alerts}&limit=1",
        "Dashboard's heat map, whole history": f"{path}/score-series",
    }
    work = {name: partial(http.get, url) for name, url in reads.items()}
    return work | {"Ingest": sender(http, f"{path}/batches", bodies("alarm", 1000, "CSV"))}


def history(http: httpx.Client) -> Iterator[tuple]:
    short, long = (_work_on(http, _filled(http, batches)) for batches in (100, 10_000))
    for name in short:
        few, many = in_turns(short[name], long[name], seconds=0.6)
        yield name, f"{few:.1f}", f"{many:.1f}", f"{many / few:.2f}×"


def per_node(http: httpx.Client) -> Iterator[tuple]:
    sizes = {name: len(inputs.network(name).nodes) for name in ("alarm", "munin")}
    jobs = [
        sender(http, f"{new_monitor(http, n)}/batches", bodies(n, 1000, "CSV", 60)) for n in sizes
    ]
    for (name, nodes), taken in zip(sizes.items(), in_turns(*jobs, least=55), strict=True):
        yield name, f"{nodes:,}", f"{taken:.1f}", f"{taken / nodes:.3f}"


def stored_bytes(http: httpx.Client, database: str, network: str, batches: int) -> int:
    """Per batch of 1,000 cases."""
    url = make_url(database.replace("postgresql:", "postgresql+psycopg:"))
    send = sender(
        http, f"{new_monitor(http, network)}/batches", bodies(network, 1000, "CSV", batches)
    )

    def size() -> int:
        with create_engine(url).connect() as connection:
            return connection.scalar(text(_SIZE[url.get_backend_name()]))

    before = size()
    for _ in range(batches):
        send()
    return (size() - before) // batches
