"""Sums over the cells of each row, or the rows of each table, where only some take part."""

import numpy as np

from bndrift.arrays import Floats, Ints


class Runs:
    """The runs of equal values in a sorted array of owners, for sums along the last axis."""

    def __init__(self, owners: Ints) -> None:
        first = np.ones(len(owners), dtype=bool)
        first[1:] = owners[1:] != owners[:-1]
        self.starts = first.nonzero()[0]
        self.owners = owners[self.starts]
        self._run = first.cumsum() - 1

    def sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)

    def max(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts, axis=-1)

    def log_sum(self, logs: Floats, weights: Floats) -> Floats:
        peak = self.max(logs)
        terms = np.exp(logs - self.spread(peak)) * weights
        total: Floats = peak + np.log(self.sum(terms) + 1e-300)
        return total

    def spread(self, values: Floats) -> Floats:
        spread: Floats = values.take(self._run, axis=-1)
        return spread
