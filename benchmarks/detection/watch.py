"""The service's counting and decision rule, without HTTP or SQL, for simulations."""

import copy

import numpy as np

from bndrift.drift.counting import Counting, Rows
from bndrift.drift.detector import Detector
from bndrift.drift.state import State
from bndrift.drift.verdict import Verdict
from bndrift.networks.network import Network
from bndrift.service.options import MonitorOptions, rule_of


class Watch:
    """A monitor with the options of `PUT /v1/monitors/{name}`."""

    def __init__(self, network: Network, **options: object) -> None:
        chosen = MonitorOptions(network="simulated", **options)
        self.layout = chosen.compile(network)
        self.detector = Detector(
            self.layout, State.start(self.layout), rule_of(chosen.model_dump())
        )
        self.batches = 0
        self._counting = Counting(self.layout)
        self._observed = [node.name in self.layout.position for node in network.nodes]

    def send(self, codes: np.ndarray, weights: np.ndarray | None = None) -> Verdict:
        """`codes` has a row for each node of the network, with -1 for a missing value."""
        cases = codes.shape[1] if weights is None else int(weights.sum())
        rows = Rows(codes[self._observed], weights, [[]] * len(codes))
        self.batches += 1
        counts = self._counting.count(rows, cases).dense(self.layout.size)
        return self.detector.step(self.batches, counts, cases)

    def fork(self) -> "Watch":
        other = copy.copy(self)
        other.detector = Detector(
            self.layout, copy.deepcopy(self.detector.state), self.detector.rule
        )
        return other
