"""Run bndrift on a throwaway database, with simulated data to look at.

The two monitors repeat the experiments of Alsuwat et al. (KDIR 2019), in which some of fifteen
batches come from altered tables. The house then goes on, and ends with a fault that lasts.
"""

import argparse
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import uvicorn

from bndrift.api.app import create_app
from bndrift.networks.bundled import bundled_networks
from bndrift.networks.network import Network
from bndrift.networks.sampling import sample_csv
from bndrift.service.context import Service
from bndrift.settings import Settings

Fault = Mapping[str, Mapping[int, float]]
"""For each altered node, the new probability of its first state in some rows of its table."""

FALSE_ALARMS: Fault = {"Alarm": {3: 0.11}}
HOUSE_FAULTS: dict[int, Fault] = {
    3: FALSE_ALARMS,
    4: {"Alarm": {3: 0.19}},
    7: {**FALSE_ALARMS, "JohnCalls": {0: 0.3}, "MaryCalls": {0: 0.97}},
    12: FALSE_ALARMS,
    **{batch: {"Alarm": {3: 0.06}} for batch in range(26, 31)},
}
CLINIC_FAULTS: dict[int, Fault] = {
    2: {"tub": {0: 0.4}},
    4: {"asia": {0: 0.07}},
    10: {"tub": {0: 0.4}},
    11: {"tub": {1: 0.19}},
}
# A loan is approved when these weights on income and savings add up to more than a half.
LOAN_POLICIES = [(0.9, 0.1)] * 8 + [(0.1, 0.9)] * 8 + [(0.9, 0.7)] * 8 + [(0.9, 0.1)] * 6


def simulate(
    http: httpx.Client,
    name: str,
    options: Mapping[str, object],
    faults: Mapping[int, Fault],
    *,
    batches: int,
    cases: int,
) -> None:
    """Create a monitor, and send it a batch for each day up to today."""
    http.put(f"/v1/monitors/{name}", json=options).raise_for_status()
    network = bundled_networks()[str(options["network"])]
    today = datetime.now(UTC).date()
    for batch in range(1, batches + 1):
        table = b"".join(sample_csv(altered(network, faults.get(batch, {})), cases, seed=batch))
        day = {"time": str(today - timedelta(days=batches - batch))}
        http.post(f"/v1/monitors/{name}/batches", params=day, content=table).raise_for_status()


def altered(network: Network, fault: Fault) -> Network:
    tables = {node: network[node].table.copy() for node in fault}
    for node, rows in fault.items():
        for row, probability in rows.items():
            tables[node][row] = probability, 1 - probability
    return network.with_tables(tables)


def train_on_loans(http: httpx.Client, cases: int = 500) -> None:
    """Train a classifier on decisions whose policy changes twice and then returns."""
    http.put("/v1/classifiers/loans", json={"label": "decision"}).raise_for_status()
    rng = np.random.default_rng(0)
    for weights in LOAN_POLICIES:
        income, savings, age = features = rng.random((3, cases)).round(3)
        approved = (weights @ features[:2] > 0.5) ^ (rng.random(cases) < 0.04)
        columns = {"income": income, "savings": savings, "age": age}
        columns["decision"] = np.where(approved, "approve", "refuse")
        table = {name: values.tolist() for name, values in columns.items()}
        http.post("/v1/classifiers/loans/train", json=table).raise_for_status()


def load(http: httpx.Client) -> None:
    house = {"network": "burglary-earthquake"}
    simulate(http, "house", house, HOUSE_FAULTS, batches=30, cases=1000)
    clinic = {"network": "chest-clinic", "edges": "weakest"}
    simulate(http, "clinic", clinic, CLINIC_FAULTS, batches=15, cases=2000)
    train_on_loans(http)


def print_alerts(http: httpx.Client) -> None:
    for monitor in ("house", "clinic"):
        print(f"\nAlerts of the monitor {monitor}:")
        answer = http.get("/v1/alerts", params={"monitor": monitor, "order": "asc"})
        for alert in answer.raise_for_status().json()["items"]:
            state = alert["resolution"] or "FIRING"
            print(f"  {alert['opened_at'][:10]}  {state:<10}  {alert['summary']}")


@contextmanager
def serving(listener: socket.socket) -> Iterator[str]:
    """The address of a service that runs until the block ends, and leaves nothing behind."""
    # Settings that are meant for a real service, such as its token, must not reach this one.
    for name in [name for name in os.environ if name.startswith("BNDRIFT_")]:
        del os.environ[name]
    with TemporaryDirectory(prefix="bndrift-demo-") as folder:
        settings = Settings(port=listener.getsockname()[1], database=f"sqlite:///{folder}/demo.db")
        server = uvicorn.Server(uvicorn.Config(create_app(Service(settings)), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield settings.base_url
        finally:
            server.should_exit = True
            thread.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="8000 by default; 0 takes any")
    port = parser.parse_args().port
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        parser.exit(1, f"Cannot listen on port {port} ({error}). Choose another with --port.\n")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(listener) as address:
        print("Simulating two monitors and a classifier…", flush=True)
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as http:
            load(http)
            print_alerts(http)
        print(f"\nDashboard: {address}/\nPress Ctrl+C to stop.", flush=True)
        while True:
            time.sleep(60)


if __name__ == "__main__":
    main()
