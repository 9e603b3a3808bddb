"""A real year of daily batches, as it was and with faults written into it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks import inputs
from benchmarks.detection.watch import Watch
from bndrift.drift.verdict import Opening
from bndrift.limits import Limits
from bndrift.networks.network import Network
from bndrift.tables import MISSING, CaseReader

_DAYS_TO_FIND = 3
_STARTS = range(45, 360, 35)


@dataclass(frozen=True)
class Fault:
    node: str
    state: str
    becomes: str | None
    """Another state, a new name, or None for a blank."""
    share: float

    def __str__(self) -> str:
        return f"{self.share:.0%} of {self.node} = {self.state} → {self.becomes or 'blank'}"

    def write(self, network: Network, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        states, codes = network[self.node].states, codes.copy()
        column = codes[[node.name for node in network.nodes].index(self.node)]
        new = states.index(self.becomes) if self.becomes in states else MISSING - bool(self.becomes)
        column[(column == states.index(self.state)) & (rng.random(len(column)) < self.share)] = new
        return codes


FAULTS = [
    Fault("origin", "EWR", "JFK", 0.3),
    Fault("carrier", "UA", "AA", 0.3),
    Fault("haul", "short", "long", 0.1),
    Fault("cancelled", "no", "yes", 0.3),
    Fault("departure", "on_time", "late", 0.3),
    Fault("arrival", "on_time", "very_late", 0.3),
    Fault("arrival", "on_time", "very_late", 0.1),
    Fault("arrival", "on_time", "slight", 0.3),
    Fault("haul", "medium", None, 0.1),
    Fault("arrival", "on_time", None, 0.3),
    Fault("carrier", "B6", "JetBlue", 1),
]


@cache
def _year() -> tuple[Network, list[np.ndarray]]:
    network = inputs.network(inputs.FLIGHTS_NETWORK)
    reader = CaseReader([node.variable for node in network.nodes], {}, Limits())
    pieces = list(reader.read(inputs.FLIGHTS, time_column="date"))
    codes = np.concatenate([piece.codes for piece in pieces], axis=1)
    times = np.concatenate([piece.times for piece in pieces])
    return network, [codes[:, times == day] for day in np.unique(times)]


@cache
def _clean_run() -> tuple[list[Opening], list[Watch]]:
    network, days = _year()
    watch, openings, starts = Watch(network, baseline="data", warmup=28), [], []
    for number, codes in enumerate(days):
        if number in _STARTS:
            starts.append(watch.fork())
        openings += watch.send(codes).openings
    return openings, starts


def alerts() -> list[Opening]:
    return _clean_run()[0]


def found(fault: Fault, rng: np.random.Generator) -> Iterator[bool]:
    """For each of some days in the year, whether a fault from then on is soon found at its node."""
    network, days = _year()
    for start in _clean_run()[1]:
        watch = start.fork()
        faulty = (fault.write(network, c, rng) for c in days[start.batches :][:_DAYS_TO_FIND])
        yield any(o.test.node == fault.node for codes in faulty for o in watch.send(codes).openings)
