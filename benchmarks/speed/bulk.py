"""Work on a whole file: a backfill, and learning a network."""

import gzip
import itertools
from collections.abc import Iterator

import httpx
import pandas as pd

from benchmarks import inputs, peers
from benchmarks.speed import payloads
from benchmarks.speed.batches import new_monitor, read_csv
from benchmarks.speed.timing import in_turns, once

_WARMUP_DAYS = 28


def backfill(http: httpx.Client) -> Iterator[tuple]:
    year = gzip.decompress(inputs.FLIGHTS.read_bytes())

    def ours() -> None:
        path = new_monitor(http, "flights", baseline="data", warmup=_WARMUP_DAYS)
        http.post(f"{path}/backfill?time_column=date&period=day", content=year)

    def day_by_day() -> None:
        days = [cases.drop(columns="date") for _, cases in read_csv(year).groupby("date")]
        check = peers.frouros(pd.concat(days[:_WARMUP_DAYS]))
        for cases in days[_WARMUP_DAYS:]:
            check(cases)

    yield _row("Backfill of the flights' 365 days", "Frouros", *in_turns(ours, day_by_day, least=3))


def learning(http: httpx.Client) -> Iterator[tuple]:
    from pgmpy.causal_discovery import HillClimbSearch

    body = payloads.FORMATS["CSV"](payloads.frame(inputs.network("alarm"), 20_000, seed=0))
    names = (f"learned{number}" for number in itertools.count())
    search = HillClimbSearch(scoring_method="bic-d", return_type="dag", show_progress=False)
    theirs = once(lambda: search.fit(read_csv(body).astype("category")))
    for work in ("Learning from 20,000 rows of alarm", "The same, once the child process is up"):
        ours = once(lambda: http.post(f"/v1/networks/{next(names)}/learn", content=body))
        yield _row(work, "pgmpy's hill climbing", ours, theirs)


def _row(work: str, peer: str, ours: float, theirs: float) -> tuple:
    return work, f"{ours / 1000:.2f}", f"{theirs / 1000:.2f}", peer, f"{theirs / ours:.1f}×"
