"""`python -m benchmarks.speed [PART…]`. Run it on a machine that does nothing else."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import httpx

from benchmarks.report import table
from benchmarks.serving import PostgreSQL, serving
from benchmarks.speed import batches, bulk, growth, load
from benchmarks.speed.timing import connect

DATABASES = ("SQLite", "PostgreSQL")


@contextmanager
def _database(kind: str) -> Iterator[str]:
    if kind == "PostgreSQL":
        with PostgreSQL() as server:
            yield server.url
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield f"sqlite:///{folder}/bndrift.db"


@contextmanager
def _service(kind: str = "SQLite") -> Iterator[httpx.Client]:
    with _database(kind) as database, serving(database=database) as url, connect(url) as http:
        yield http


def formats() -> None:
    with _service() as http:
        rows = batches.over_http(http, "alarm", ["CSV", "Parquet", "Arrow", "JSON", "counts"])
        table("One batch", batches.HEADER, chain(rows, batches.other_ways(http, "alarm")))
    with _service("PostgreSQL") as http:
        rows = batches.over_http(http, "alarm", ["CSV", "Parquet"])
        table("One batch, on PostgreSQL", batches.HEADER, rows)


def networks() -> None:
    with _service() as http:
        names, forms = ("insurance", "hailfinder", "hepar2"), ["CSV", "Parquet", "JSON"]
        rows = chain.from_iterable(batches.over_http(http, name, forms) for name in names)
        table("One batch, other networks", batches.HEADER, rows)
        table("Network size", ("Network", "Nodes", "ms", "ms a node"), growth.per_node(http))


def reference() -> None:
    with _service() as http:
        rows = chain.from_iterable(
            batches.over_http(http, name, ["CSV", "Parquet"], (1000,), reference=10_000)
            for name in ("insurance", "alarm", "hepar2")
        )
        table("Small batches, 10,000 reference rows", batches.HEADER, rows)


def files() -> None:
    with _service() as http:
        header = ("Work", "bndrift, s", "Peer, s", "Peer", "Faster")
        table("Whole files", header, chain(bulk.backfill(http), bulk.learning(http)))


def history() -> None:
    for kind in DATABASES:
        with _service(kind) as http:
            header = ("Work", "100 batches, ms", "10,000 batches, ms", "Ratio")
            table(f"Length of history, on {kind}", header, growth.history(http))


def process() -> None:
    with _service() as http:
        table("The process", ("", "Measured"), chain(load.start(), load.polling(http)))
    header = ("Database", "1 worker, batches/s", "2 workers", "alarm, bytes/batch", "munin")
    table("Throughput and storage", header, map(_capacity, DATABASES))


def _capacity(kind: str) -> list[str]:
    with _database(kind) as database:
        row = [kind, *(load.sustained(database, workers) for workers in (1, 2))]
        with serving(database=database) as url, connect(url) as http:
            sizes = [("alarm", 320), ("munin", 64)]
            return row + [f"{growth.stored_bytes(http, database, *size):,}" for size in sizes]


def memory() -> None:
    table("Memory", ("Batches", "MB"), load.memory())


PARTS = {
    part.__name__: part for part in (formats, networks, reference, files, history, process, memory)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()
