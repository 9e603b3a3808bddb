"""Counts of families in coded cases, and the score that the structure search climbs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.networks.sampling import cell_indices

_MOST_PADDED_CELLS = 2**16


@dataclass(frozen=True)
class Cases:
    codes: Sequence[Ints]
    """One array per column. The code of a gap is the column's size."""
    sizes: Sequence[int]
    weights: Floats | None = None

    def counts(self, columns: Sequence[int]) -> Floats:
        """The cases with no gap in these columns, with one axis for each."""
        shape = [self.sizes[column] + 1 for column in columns]
        codes = [self.codes[column] for column in columns]
        if math.prod(shape) > _MOST_PADDED_CELLS:
            return self._counts_without_padding(columns)
        places = cell_indices(codes, shape, len(codes[0]))
        counts = np.bincount(places, self.weights, math.prod(shape)).reshape(shape)
        return counts[(slice(-1),) * len(shape)].astype(np.float64)

    def _counts_without_padding(self, columns: Sequence[int]) -> Floats:
        """Slower, but cells for gaps would multiply the size of a table with many axes."""
        shape = [self.sizes[column] for column in columns]
        whole = np.all([self.codes[column] < self.sizes[column] for column in columns], axis=0)
        places = cell_indices([self.codes[column][whole] for column in columns], shape, 0)
        weights = None if self.weights is None else self.weights[whole]
        return np.bincount(places, weights, math.prod(shape)).reshape(shape).astype(np.float64)

    def at_most(self, rows: int) -> "Cases":
        """These cases, or a seeded sample if they have more rows than that."""
        length = len(self.codes[0])
        if length <= rows:
            return self
        rng = np.random.default_rng(0)
        if self.weights is None:
            chosen = rng.choice(length, rows, replace=False)
        else:
            ends = self.weights.cumsum()
            total = int(min(ends[-1], 2**62))
            chosen = ends.searchsorted(rng.choice(total, min(rows, total), replace=False), "right")
        return Cases([column[chosen] for column in self.codes], self.sizes)


def dependence_score(counts: Floats) -> float:
    """How much better, by BIC, the last axis is explained by the others than by nothing."""
    table = counts.reshape(-1, counts.shape[-1])
    rows, states = table.sum(axis=1), table.sum(axis=0)
    total = rows.sum()
    if total == 0 or len(rows) == 1:
        return 0.0
    information = _n_log_n(table) - _n_log_n(rows) - _n_log_n(states) + total * math.log(total)
    parameters = (len(rows) - 1) * (len(states) - 1)
    return float(information - parameters * math.log(max(total, 8)) / 2)


def _n_log_n(counts: Floats) -> float:
    positive = counts[counts > 0]
    return float((positive * np.log(positive)).sum())
