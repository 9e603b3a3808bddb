"""Log e-values for ways in which a table can change. Arrays have a first axis of windows."""

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.drift.runs import Runs

# The alternative for a row is a Dirichlet around its pooled shares, worth this share of its cases.
_CONCENTRATION = 1 / 8
# Each state gets this much more, so that one which was never seen is not too great a surprise.
_NOVELTY = 0.3
# The bet on certainty is sized for a shift of this many standard errors.
_BET = 4.0
_NOTHING = 1e-300


class Pair:
    """Windows `a` and references `r` by cell, with their row totals `n` and `m`."""

    def __init__(self, a: Floats, r: Floats, rows: Runs) -> None:
        self.a, self.r, self.rows = a, r, rows
        self.n, self.m = rows.sum(a), rows.sum(r)

    def hellinger(self) -> Floats:
        """Per row; 0 where either side is empty."""
        scale = np.sqrt(self.n * self.m)
        apart = np.maximum(scale - self.rows.sum(np.sqrt(self.a * self.r)), 0)
        return np.sqrt(apart / (scale + _NOTHING))

    def less(self, direction: Floats, tables: Runs) -> "Pair":
        """With each table's references moved along `direction`, as near the windows as can be."""
        n, m, rows = self.n + _NOTHING, self.m + _NOTHING, self.rows
        window, reference = np.sqrt(self.a / rows.spread(n)), np.sqrt(self.r / rows.spread(m))
        size = n * m / (n + m)
        along = tables.sum(size * rows.sum((window - reference) * direction))
        along /= tables.sum(size * rows.sum(direction**2)) + _NOTHING
        moved = reference + rows.spread(tables.spread(along)) * direction
        shares = np.maximum(moved, reference / 2) ** 2
        return Pair(self.a, shares * rows.spread(self.m / (rows.sum(shares) + _NOTHING)), rows)

    def row_evidence(self, states: Ints) -> Floats:
        """The window's Dirichlet-multinomial probability over its hypergeometric one."""
        a, r, n, m, rows = self.a, self.r, self.n, self.m, self.rows
        concentration = np.maximum(1, _CONCENTRATION * np.minimum(n, m))
        alpha = (a + r) * rows.spread(concentration / (n + m + _NOTHING)) + _NOVELTY
        by_cell = _rising_ratio(alpha, r + 1, a)
        by_row = _rising_ratio(concentration + _NOVELTY * states, m + 1, n)
        return np.where(m > 0, rows.sum(by_cell) - by_row, 0)


def _rising_ratio(x: Floats, y: Floats, steps: Floats) -> Floats:
    """The logarithm of x(x + 1)… over y(y + 1)…, each with `steps` factors."""
    ratio = np.zeros(steps.size)
    some = (steps > 0).ravel().nonzero()[0]
    x, y, taken = x.take(some), y.take(some), steps.take(some)
    ratio[some] = _stirling(x + taken) - _stirling(x) - _stirling(y + taken) + _stirling(y)
    return ratio.reshape(steps.shape)


def _stirling(x: Floats) -> Floats:
    """ln Γ(x) + x − ½ ln 2π, within 0.0011 from x = 0.3 on, in a third of `gammaln`'s time."""
    return (x - 0.5) * np.log(x) + 1 / (12 * x + 0.42 / (x + 0.34))


def any_rows(row_evidence: Floats, cases: Floats, tables: Runs) -> Floats:
    """Bets that one row changed, picked by its cases or evenly, and that about half of them did."""
    by_cases, evenly = (
        w / tables.spread(tables.sum(w) + _NOTHING) for w in (cases, np.sign(cases))
    )
    one_row = tables.log_sum(row_evidence, (by_cases + evenly) / 2)
    return _log_mean(one_row, tables.sum(_log_mean(row_evidence, 0)))


def certainty(pair: Pair, ceiling: Floats, tables: Runs) -> Floats:
    """Bets that every row's likeliest state gained cases, and that every row's lost some.

    Noise that creeps into a column does the second, too faintly for any one row to show. Each is
    an e-value by Bennett's bound, since a hypergeometric count is a sum of independent trials.
    """
    rows, n, m = pair.rows, pair.n, pair.m
    pooled = pair.a[0] + pair.r[0]
    is_likeliest = pooled == rows.spread(rows.max(pooled))
    likeliest = np.maximum.reduceat(np.arange(len(pooled)) * is_likeliest, rows.starts)
    seen = pair.a.take(likeliest, axis=1)
    share = (seen + pair.r.take(likeliest, axis=1)) / (n + m + _NOTHING)
    excess = seen - n * share
    spread = np.maximum(share * (1 - share), 0)
    variance = spread * n * m / np.maximum(n + m - 1, 1)
    weight = 1 / (spread + 0.01)
    error = np.sqrt(tables.sum(variance * weight**2)) + 1e-9
    odds = np.minimum(_BET * weight / tables.spread(error), 400)
    stake = np.log(1 + odds)
    price = variance * (odds - stake)
    gain, loss = (tables.sum(np.minimum(s * excess - price, ceiling)) for s in (stake, -stake))
    return _log_mean(gain, loss)


def _log_mean(x: Floats, y: Floats | float) -> Floats:
    return np.maximum(x, y) + np.log(0.5 + 0.5 * np.exp(-abs(x - y)))
