"""How long the dashboard's views take to draw, each in a new browser profile.

python -m benchmarks.dashboard (--network FILE | --nodes 1000) [--batches 1000] [--cases 200]
"""

import argparse
import statistics
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.parquet
from playwright.sync_api import Browser

from benchmarks.browser import chromium, wait_until_drawn
from benchmarks.serving import serving
from bndrift.limits import Limits
from bndrift.networks.formats import read_network
from bndrift.networks.network import Network
from bndrift.networks.sampling import sample_codes

_REPEATS = 5
_BATCHES_A_REQUEST = 200
_START = datetime(2025, 1, 1, tzinfo=UTC)


def tree(nodes: int) -> bytes:
    """The BIF of a network of two-state nodes, in which each has up to three children."""
    lines = ["network tree {}", "probability (n0) { table 0.5, 0.5; }"]
    lines += [f"variable n{n} {{ type discrete [2] {{ a, b }}; }}" for n in range(nodes)]
    lines += [
        f"probability (n{n} | n{(n - 1) // 3}) {{ (a) 0.9, 0.1; (b) 0.1, 0.9; }}"
        for n in range(1, nodes)
    ]
    return "\n".join(lines).encode()


def fill(http: httpx.Client, name: str, file: bytes, batches: int, cases: int = 200) -> None:
    """A monitor with hourly batches, in the last fifth of which one node has changed."""
    network, rng = read_network(file, Limits()), np.random.default_rng(0)
    node = max(network.nodes, key=lambda node: len(node.parents) * len(network.children(node.name)))
    changed = network.with_tables({node.name: 0.7 * node.table + 0.3 * np.roll(node.table, 1, 1)})
    http.put(f"/v1/networks/{name}", content=file).raise_for_status()
    http.put(f"/v1/monitors/{name}", json={"network": name}).raise_for_status()
    step = min(batches // 5, _BATCHES_A_REQUEST)
    for first in range(0, batches, step):
        source = changed if first >= 0.8 * batches else network
        body = _history(source, range(first, min(first + step, batches)), cases, rng)
        cutting = {"time_column": "when", "period": "hour"}
        http.post(f"/v1/monitors/{name}/backfill", params=cutting, content=body).raise_for_status()


def _history(network: Network, hours: range, cases: int, rng: np.random.Generator) -> bytes:
    codes = sample_codes(network, cases * len(hours), rng)
    columns = {
        node.name: pa.array(node.states).take(column)
        for node, column in zip(network.nodes, codes, strict=True)
    }
    times = pa.array([_START + timedelta(hours=hour) for hour in hours])
    columns["when"] = times.take(np.repeat(np.arange(len(hours)), cases))
    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()


def views(http: httpx.Client, name: str) -> dict[str, str]:
    alert = http.get("/v1/alerts", params={"monitor": name, "limit": 1}).json()["items"][0]
    edge = {end: alert["edges"][0][end] for end in ("parent", "child")}
    return {
        "overview": "/",
        "monitor": f"/monitors/{name}",
        "node": f"/monitors/{name}?{urlencode({'node': alert['node']})}",
        "edge": f"/monitors/{name}?{urlencode(edge)}",
        "alert": f"/alerts/{alert['id']}",
    }


def seconds_to_draw(browser: Browser, url: str) -> float:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(url, wait_until="commit")
        wait_until_drawn(page)
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--network", type=Path, help="a network file")
    source.add_argument("--nodes", type=int, help="the size of a generated network")
    parser.add_argument("--batches", type=int, default=1000)
    parser.add_argument("--cases", type=int, default=200, help="in each batch")
    options = parser.parse_args()
    file = options.network.read_bytes() if options.network else tree(options.nodes)
    with serving() as url, httpx.Client(base_url=url, timeout=600, trust_env=False) as http:
        fill(http, "timed", file, options.batches, options.cases)
        print("| View | First, s | Median of 5, s |\n|---|---|---|")
        with chromium() as browser:
            for view, path in views(http, "timed").items():
                seconds = [seconds_to_draw(browser, url + path) for _ in range(_REPEATS)]
                print(f"| {view} | {seconds[0]:.2f} | {statistics.median(seconds):.2f} |")


if __name__ == "__main__":
    main()
