"""The networks and data that the benchmarks read from outside the project."""

import os
from pathlib import Path

from bndrift.limits import Limits
from bndrift.networks.formats import read_network
from bndrift.networks.network import Network

FOLDER = Path(os.environ.get("BENCHMARK_DATA") or Path(__file__).resolve().parents[2] / "shared")
FLIGHTS = FOLDER / "data" / "flights.csv.gz"
FLIGHTS_NETWORK = FOLDER / "data" / "flights.bif"


def network_file(name: str) -> Path:
    """A network from the bnlearn repository."""
    return FOLDER / "networks" / "bnlearn" / f"{name}.bif.gz"


def network(name: str | Path) -> Network:
    return read_network(name if isinstance(name, Path) else network_file(name), Limits())
