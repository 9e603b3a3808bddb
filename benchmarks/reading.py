"""What it costs to bring a file: `python -m benchmarks.reading FOLDER`, on Linux.

FOLDER holds `alarm`, `munin` and `diabetes` from the bnlearn repository as `NAME.bif.gz`.
"""

import gzip
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from benchmarks.serving import free_port, start_service
from bndrift.limits import MEGABYTE, Limits
from bndrift.networks.formats import read_network


@contextmanager
def own_service(**environment: str) -> Iterator[tuple[httpx.Client, int]]:
    """A client of a fresh service, and that service's process id."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        process = start_service(port, f"sqlite:///{folder}/bndrift.db", **environment)
        try:
            url = f"http://127.0.0.1:{port}/v1"
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield client, process.pid
        finally:
            process.kill()
            process.wait()


def memory(pid: int, field: str) -> int:
    """A process's `VmRSS` (resident), `VmHWM` (its peak) or `VmSize`, in bytes."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def large_batch(client: httpx.Client, pid: int, network: bytes) -> str:
    client.put("/networks/alarm", content=network).raise_for_status()
    client.put("/monitors/m", json={"network": "alarm"}).raise_for_status()
    header, rows = client.get("/networks/alarm/sample?cases=5000").content.split(b"\n", 1)
    body = chain([header + b"\n"], repeat(rows, 500 * MEGABYTE // len(rows) + 1))
    before = memory(pid, "VmRSS")
    took = seconds(lambda: client.post("/monitors/m/batches", content=body).raise_for_status())
    return f"adds {(memory(pid, 'VmHWM') - before) / MEGABYTE:.0f} MB, in {took:.1f} s"


def learning(client: httpx.Client) -> str:
    """Each column depends on up to three earlier ones; every other one is categorical."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(30, 20_000))
    for column in range(1, 30):
        numbers[column] += numbers[rng.integers(column, size=3)].mean(axis=0)
    table = pd.DataFrame(numbers.T.round(3)).add_prefix("c")
    for name in table.columns[::2]:
        table[name] = pd.qcut(table[name], 6, labels=list("abcdef"))
    body = table.to_csv(index=False)

    def learn() -> None:
        client.post("/networks/l/learn", content=body).raise_for_status()

    return f"{seconds(learn):.1f} s with the import of pgmpy, and then {seconds(learn):.1f} s"


def loading(path: Path) -> str:
    from pgmpy.readwrite import BIFReader

    text = gzip.decompress(path.read_bytes())
    ours = seconds(lambda: read_network(text, Limits()))
    theirs = seconds(lambda: BIFReader(string=text.decode()).get_model())
    return f"{ours:.2f} s; pgmpy {theirs:.1f} s, {theirs / ours:.0f} times as long"


def main(folder: Path) -> None:
    with own_service() as (client, pid):
        print("500 MB of CSV:", large_batch(client, pid, (folder / "alarm.bif.gz").read_bytes()))
        print("Learning 20,000 rows of 30 columns:", learning(client))
    for name in "munin", "diabetes":
        print(f"Loading {name}:", loading(folder / f"{name}.bif.gz"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
