"""Inference by sampling, for networks too dense for elimination: seeded likelihood weighting."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.networks.network import Network
from bndrift.networks.sampling import Sampler, cell_indices, piece_sizes, samplers

_SEED = 0
_PIECE_CASES = 2**14
_PIECE_CODES = 2**25


def estimate(
    network: Network, groups: Sequence[Sequence[str]], evidence: Mapping[str, int], cases: int
) -> tuple[list[Floats], float]:
    """Each group's distribution in one sample, and how many unweighted cases that is worth.

    Networks with the same graph get the same random numbers.
    """
    ordered, rng = samplers(network), np.random.default_rng(_SEED)
    shapes = [network.shape(group) for group in groups]
    sums = [np.zeros(math.prod(shape)) for shape in shapes]
    weights = _Weights()
    for size in piece_sizes(cases, min(_PIECE_CASES, _PIECE_CODES // len(ordered))):
        codes, logs = _draw(ordered, evidence, size, rng)
        new, shrink = weights.add(logs)
        for group, shape, total in zip(groups, shapes, sums, strict=True):
            if shrink != 1:
                total *= shrink
            np.add.at(total, cell_indices([codes[name] for name in group], shape, size), new)
    if not weights.total:
        return [], 0.0
    shares = [
        total.reshape(shape) / weights.total for total, shape in zip(sums, shapes, strict=True)
    ]
    return shares, weights.total**2 / weights.squares


class _Weights:
    """Sums of weights relative to the largest so far, since the true ones may underflow."""

    def __init__(self) -> None:
        self.total = self.squares = 0.0
        self._top = float(np.finfo(float).min)

    def add(self, logs: Floats) -> tuple[Floats, float]:
        """The new weights, and the factor by which the earlier ones shrink."""
        top = max(self._top, float(logs.max()))
        new, shrink = np.exp(logs - top), math.exp(self._top - top)
        self._top = top
        self.total = self.total * shrink + float(new.sum())
        self.squares = self.squares * shrink**2 + float(np.square(new).sum())
        return new, shrink


def _draw(
    ordered: Sequence[Sampler], evidence: Mapping[str, int], cases: int, rng: np.random.Generator
) -> tuple[dict[str, Ints], Floats]:
    """Cases that agree with the evidence, and the logarithms of their weights."""
    codes: dict[str, Ints] = {}
    logs = np.zeros(cases)
    for sampler in ordered:
        name = sampler.node.name
        if name in evidence:
            codes[name] = np.broadcast_to(evidence[name], cases)
            with np.errstate(divide="ignore"):
                logs += np.log(sampler.node.table[sampler.rows(codes, cases), evidence[name]])
        else:
            codes[name] = sampler.draw(codes, rng.random(cases))
    return codes, logs
