"""Nearest neighbours, with and without a preference for recent rows."""

import numpy as np

from bndrift.arrays import Ints
from bndrift.msl.rows import Singles

_PERIODS = 12
_RECENT_ROWS = 128
_RECENT_PERIODS = 4
_AGEING_ROWS = 250
"""A row this old counts as twice as far, in squared distance, for the vote that favours youth."""
_TOUCHING = 1e-4
_CASES_AT_ONCE = 48
"""So that their distances stay in the processor's cache."""


class Neighbours:
    """Cuts the retained rows into periods and finds the nearest row of each.

    That needs only minima, which are several times faster than a partial sort, and it always
    offers recent neighbours beside the closest ones.
    """

    def __init__(self, points: Singles, labels: Ints, weights: Singles, classes: int) -> None:
        """`weights` says how much each input counts in a distance. The newest row is the last."""
        self._weights, self._classes = weights[:, None], classes
        self._periods = min(_PERIODS, len(labels))
        self._labels = labels[len(labels) % self._periods :]
        weighted = points[:, -len(self._labels) :] * self._weights
        # |q - p|² = |q|² + (q, 1)·(-2p, |p|²), and the first term does not change the order.
        self._targets = np.vstack([-2 * weighted, np.einsum("ij,ij->j", weighted, weighted)])

    def vote(self, points: Singles) -> tuple[list[Singles], Singles]:
        """The votes of all, young and recent neighbours, and the nearest's squared distance."""
        weighted = points * self._weights
        queries = np.vstack([weighted, np.ones(points.shape[1], np.float32)]).T
        norms = np.einsum("ij,ij->j", weighted, weighted)
        retained = len(self._labels)
        distances, rows = self._nearest(queries, norms, retained, self._periods)
        ages = (retained - rows).astype(np.float32)
        aged = np.multiply(distances, 1 + ages / _AGEING_ROWS)
        periods = min(_RECENT_PERIODS, retained)
        recent = self._nearest(queries, norms, min(_RECENT_ROWS, retained), periods)
        votes = [
            self._tally(distances, rows, 2),
            self._tally(aged, rows, 4),
            self._tally(*recent, 3),
        ]
        return votes, distances.min(axis=0)

    def _nearest(
        self, queries: Singles, norms: Singles, last: int, periods: int
    ) -> tuple[Singles, Ints]:
        """Periods × cases: the squared distance and the number of the nearest of `last` rows."""
        length = last // periods
        first = len(self._labels) - length * periods
        targets = self._targets[:, first:]
        at_once = _CASES_AT_ONCE * max(1, 2000 // last)
        places = np.empty(len(queries) * periods, np.intp)
        products = np.empty(len(places), np.float32)
        starts = np.arange(at_once * periods) * length
        for start in range(0, len(queries), at_once):
            block = (queries[start : start + at_once] @ targets).reshape(-1, length)
            done = slice(start * periods, start * periods + len(block))
            block.argmin(axis=1, out=places[done])
            products[done] = block.take(places[done] + starts[: len(block)])
        rows = places.reshape(-1, periods).T + (first + np.arange(periods) * length)[:, None]
        distances = np.add(products.reshape(-1, periods).T, norms, order="C")
        return np.maximum(distances, 0) + np.float32(_TOUCHING), np.ascontiguousarray(rows)

    def _tally(self, distances: Singles, rows: Ints, sharpness: int) -> Singles:
        cases = distances.shape[1]
        weights = (distances.min(axis=0) / distances) ** sharpness
        cells = self._labels.take(rows) * cases + np.arange(cases)
        votes = np.bincount(cells.ravel(), weights.ravel(), self._classes * cases)
        shares: Singles = votes.reshape(-1, cases).astype(np.float32) / weights.sum(axis=0)
        return shares
