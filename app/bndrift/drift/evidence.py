"""How strongly the newest cases of each table speak against the cases before them.

Evidence is the logarithm of an e-value: a number whose mean is at most 1 while nothing changes,
at any batch size. It is the average of three bets on how a table changes: in one row, in many
rows, or by all rows growing more or less certain together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from bndrift.arrays import Bools, Floats, Ints
from bndrift.drift.dispersion import Wobble, deflation
from bndrift.drift.grid import Grid

# The alternative for a row is a Dirichlet around its pooled shares, worth this share of its cases.
_CONCENTRATION = 1 / 8
# Each state gets this much more, so that one which was never seen is not too great a surprise.
_NOVELTY = 0.3
# The bet on certainty is sized for a shift of this many standard errors.
_BET = 4.0
_NOTHING = 1e-300


@dataclass(frozen=True)
class Evidence:
    """Each has shape (windows, tables)."""

    score: Floats
    effect: Floats
    """The Hellinger distance of the row with the most evidence."""


class _Runs:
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
        return peak + np.log(self.sum(np.exp(logs - self.spread(peak)) * weights) + _NOTHING)

    def spread(self, values: Floats) -> Floats:
        return values.take(self._run, axis=-1)


def weigh(
    grid: Grid,
    total: Floats,
    references: Sequence[Floats],
    prior: Floats,
    wobble: Wobble,
    min_effect: float,
    among: Bools,
) -> Evidence:
    """Test each window, `total` less a reference, against that reference plus `prior`.

    `total` and `references` are tallies, the smallest reference last. Only the tables `among` are
    weighed, and of them only the rows with new cases, which is few in a large network.
    """
    score, effect = np.zeros((2, len(references), grid.tables))
    pooled = grid.counts(total) + prior
    fresh = (grid.squares(total) > grid.squares(references[-1])) & among[grid.row_table]
    cells = (fresh[grid.cell_row] & (pooled > 0)).nonzero()[0]
    if not len(cells):
        return Evidence(score, effect)
    rows = _Runs(grid.cell_row[cells])
    tables = _Runs(grid.row_table[rows.owners])
    slots = np.concatenate([cells, grid.cells + rows.owners])
    before = np.array([reference.take(slots) for reference in references])
    sides = [np.split(tallies, [len(cells)], axis=1) for tallies in (total[slots] - before, before)]
    row_table, states = grid.row_table[rows.owners], grid.row_states[rows.owners]

    def deflated_pair(rho: Floats) -> _Pair:
        window, reference = (_deflated(c, squares, rows, rho[row_table]) for c, squares in sides)
        return _Pair(window, reference + prior[cells], rows)

    pair = deflated_pair(wobble.rho)
    distance = pair.hellinger()
    # A row that moved less than `min_effect` can speak for the baseline but not against it.
    ceiling = np.where(distance < min_effect, 0, np.inf)
    row_evidence = np.minimum(pair.row_evidence(states), ceiling)
    third_bet = _certainty(pair, pooled[cells], ceiling, tables)
    # Wobble tends to move a table's rows together, and would win the bet on certainty. But it has
    # a usual direction, and a move across that stands out at a much smaller size.
    if (wobbles := wobble.rho[tables.owners] > 0).any():
        across = deflated_pair(wobble.rho_across).less(wobble.direction[cells], tables)
        evidence_across = np.minimum(across.row_evidence(states), ceiling)
        third_bet = np.where(wobbles, _any_rows(evidence_across, across.n, tables), third_bet)
    by_rows = _any_rows(row_evidence, pair.n, tables)
    score[:, tables.owners] = np.logaddexp(by_rows + math.log(2 / 3), third_bet + math.log(1 / 3))
    strongest = row_evidence == tables.spread(tables.max(row_evidence))
    effect[:, tables.owners] = tables.max(distance * strongest)
    return Evidence(score, effect)


def _log_mean(x: Floats, y: Floats | float) -> Floats:
    return np.maximum(x, y) + np.log(0.5 + 0.5 * np.exp(-abs(x - y)))


def _deflated(counts: Floats, squares: Floats, rows: _Runs, rho: Floats) -> Floats:
    return counts / rows.spread(deflation(rows.sum(counts), squares, rho)) if rho.any() else counts


class _Pair:
    """Windows `a` and references `r` by cell, with their row totals `n` and `m`."""

    def __init__(self, a: Floats, r: Floats, rows: _Runs) -> None:
        self.a, self.r, self.rows = a, r, rows
        self.n, self.m = rows.sum(a), rows.sum(r)

    def hellinger(self) -> Floats:
        """Per row; 0 where either side is empty."""
        scale = np.sqrt(self.n * self.m)
        apart = np.maximum(scale - self.rows.sum(np.sqrt(self.a * self.r)), 0)
        return np.sqrt(apart / (scale + _NOTHING))

    def less(self, direction: Floats, tables: _Runs) -> "_Pair":
        """With each table's references moved along `direction`, as near the windows as can be."""
        n, m, rows = self.n + _NOTHING, self.m + _NOTHING, self.rows
        window, reference = np.sqrt(self.a / rows.spread(n)), np.sqrt(self.r / rows.spread(m))
        size = n * m / (n + m)
        along = tables.sum(size * rows.sum((window - reference) * direction))
        along /= tables.sum(size * rows.sum(direction**2)) + _NOTHING
        moved = reference + rows.spread(tables.spread(along)) * direction
        shares = np.maximum(moved, reference / 2) ** 2
        return _Pair(self.a, shares * rows.spread(self.m / (rows.sum(shares) + _NOTHING)), rows)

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
    ratio = np.zeros(steps.shape)
    some = steps > 0
    x, y, steps = x[some], y[some], steps[some]
    ratio[some] = gammaln(x + steps) - gammaln(x) - gammaln(y + steps) + gammaln(y)
    return ratio


def _any_rows(row_evidence: Floats, cases: Floats, tables: _Runs) -> Floats:
    """Bets that one row changed, picked by its cases or evenly, and that about half of them did."""
    by_cases, evenly = (
        w / tables.spread(tables.sum(w) + _NOTHING) for w in (cases, np.sign(cases))
    )
    one_row = tables.log_sum(row_evidence, (by_cases + evenly) / 2)
    return _log_mean(one_row, tables.sum(_log_mean(row_evidence, 0)))


def _certainty(pair: _Pair, pooled: Floats, ceiling: Floats, tables: _Runs) -> Floats:
    """Bets that every row's likeliest state gained cases, and that every row's lost some.

    Noise that creeps into a column does the second, too faintly for any one row to show. Each is
    an e-value by Bennett's bound, since a hypergeometric count is a sum of independent trials.
    """
    rows, n, m = pair.rows, pair.n, pair.m
    is_likeliest = pooled == rows.spread(rows.max(pooled))
    likeliest = rows.max(np.arange(len(pooled)) * is_likeliest)
    seen = pair.a.take(likeliest, axis=1)
    share = (seen + pair.r.take(likeliest, axis=1)) / (n + m + _NOTHING)
    excess = seen - n * share
    spread = np.maximum(share * (1 - share), 0)
    variance = spread * n * m / np.maximum(n + m - 1, 1)
    weight = 1 / (spread + 0.01)
    error = np.sqrt(tables.sum(variance * weight**2)) + 1e-9
    odds = np.minimum(_BET * weight / tables.spread(error), 400)
    stake = np.log1p(odds)
    price = variance * (odds - stake)
    gain, loss = (tables.sum(np.minimum(s * excess - price, ceiling)) for s in (stake, -stake))
    return _log_mean(gain, loss)
