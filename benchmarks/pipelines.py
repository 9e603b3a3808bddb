"""Sends one large Parquet data set through DuckDB and Spark, and measures the client.

    python -m benchmarks.pipelines [--cases 50000000] [--network alarm] [--engines duckdb spark]

The cases are simulated, with 1% of each column missing. Each engine runs in a fresh process.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.serving import serving
from bndrift import Client

_FILE_CASES = 1_000_000
_MISSING_SHARE = 0.01
_MEGABYTE = 2**20


def write_cases(network, cases: int, folder: Path) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    from bndrift.networks.sampling import sample_codes

    rng = np.random.default_rng(0)
    for start in range(0, cases, _FILE_CASES):
        size = min(_FILE_CASES, cases - start)
        columns = {
            node.name: pa.DictionaryArray.from_arrays(
                codes.astype(np.int8), node.states, mask=rng.random(size) < _MISSING_SHARE
            )
            for node, codes in zip(network.nodes, sample_codes(network, size, rng), strict=True)
        }
        path = folder / f"{start}.parquet"
        pq.write_table(pa.table(columns), path, row_group_size=125_000, store_schema=False)


def open_frame(engine: str, folder: str):
    if engine == "duckdb":
        import duckdb

        return duckdb.read_parquet(f"{folder}/*.parquet")
    if engine == "polars":
        import polars

        return polars.scan_parquet(f"{folder}/*.parquet")
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    options = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    spark = SparkSession.builder.master("local[*]").config(map=options).getOrCreate()
    return spark.read.parquet(folder)


def send(engine: str, folder: str, url: str) -> dict:
    """The peak memory is the whole process's, so it includes DuckDB and Polars but not the JVM."""
    import socket

    sizes, port, sendall = [], int(url.rpartition(":")[2]), socket.socket.sendall

    def counting_sendall(connection, data, *flags):
        if connection.family == socket.AF_INET and connection.getpeername()[1] == port:
            sizes.append(len(data))
        return sendall(connection, data, *flags)

    socket.socket.sendall = counting_sendall
    frame, start = open_frame(engine, folder), time.perf_counter()
    result = Client(url).monitor("big").send(frame, key="the cases")
    return {
        "seconds": time.perf_counter() - start,
        "cases": result.cases,
        "batch": result.id,
        "sent_bytes": sum(sizes),
        "peak_bytes": peak_bytes(),
    }


def peak_bytes() -> int:
    """From /proc where there is one, since `getrusage` inherits the parent's peak on Linux."""
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024


def measure(engine: str, folder: str, url: str) -> dict:
    command = [sys.executable, "-m", "benchmarks.pipelines", "--send", engine, folder, url]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output.splitlines()[-1])


def compare(arguments: argparse.Namespace, folder: str, url: str) -> None:
    from benchmarks import inputs
    from bndrift.networks.bundled import bundled_networks
    from bndrift.networks.formats import write_bif

    network = bundled_networks().get(arguments.network) or inputs.network(arguments.network)
    write_cases(network, arguments.cases, Path(folder))
    client = Client(url)
    client.network("big").create(write_bif(network).encode())
    client.monitor("big").create("big")
    print(f"{arguments.cases:,} cases of {len(network.nodes)} nodes, on {os.cpu_count()} cores\n")
    print("| Engine | Seconds | Cases a second | Peak memory, MB | Sent, kB |")
    print("|---|---:|---:|---:|---:|")
    for engine in arguments.engines:
        # All use one key, so the service refuses any counts that differ from the first engine's.
        run = measure(engine, folder, url)
        print(
            f"| {engine} | {run['seconds']:.1f} | {run['cases'] / run['seconds']:,.0f}"
            f" | {run['peak_bytes'] / _MEGABYTE:.0f} | {run['sent_bytes'] / 1000:.1f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50_000_000)
    parser.add_argument("--network", default="alarm", help="bundled, or from bnlearn")
    engines = ["duckdb", "spark", "polars"]
    parser.add_argument("--engines", nargs="+", choices=engines, default=engines[:2])
    parser.add_argument("--send", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.send:
        print(json.dumps(send(*arguments.send)))
        return
    with tempfile.TemporaryDirectory() as folder, serving() as url:
        compare(arguments, folder, url)


if __name__ == "__main__":
    main()
