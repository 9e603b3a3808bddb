"""How strongly the newest cases of each table speak against the cases before them.

Evidence is the logarithm of an e-value: a number whose mean is at most 1 while nothing changes,
at any batch size. It is the average of three bets on how a table changes: in one row, in many
rows, or by all rows growing more or less certain together.
"""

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
    rho = wobble.tables[grid.row_table[rows.owners]]
    window, reference = (_deflated(*side, rows, rho) for side in sides)
    pair = _Pair(window, reference + prior[cells], rows)

    distance = pair.hellinger()
    # A row that moved less than `min_effect` can speak for the baseline but not against it.
    ceiling = np.where(distance < min_effect, 0, np.inf)
    row_evidence = np.minimum(pair.row_evidence(grid.row_states[rows.owners]), ceiling)
    strongest = tables.max(row_evidence)
    third_bet = _certainty(pair, pooled[cells], ceiling, tables)
    # Wobble tends to move a table's rows together, and would win the bet on certainty. It also
    # spares some states, which are then worth a bet of their own.
    if rho.any():
        by_state = _one_state(sides, prior[cells], wobble.of_cells(grid, cells), rows, tables, ceiling)
        third_bet = np.where(wobble.tables[tables.owners] > 0, by_state, third_bet)
    bets = [_one_row(row_evidence, pair.n, tables), tables.sum(_log_mean(row_evidence, 0)), third_bet]
    score[:, tables.owners] = log_sum(np.array(bets), np.array(1 / 3))
    effect[:, tables.owners] = tables.max(distance * (row_evidence == tables.spread(strongest)))
    return Evidence(score, effect)


def log_sum(logs: Floats, weights: Floats) -> Floats:
    """ln Σ weights × exp(logs) along the first axis."""
    logs = np.where(weights > 0, logs, -1 / _NOTHING)
    peak = logs.max(axis=0)
    total: Floats = peak + np.log((np.exp(logs - peak) * weights).sum(axis=0) + _NOTHING)
    return total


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

    def row_evidence(self, states: Ints | int) -> Floats:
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


def _one_row(row_evidence: Floats, cases: Floats, tables: _Runs) -> Floats:
    """The mean of the rows' e-values, half by their share of the cases and half evenly."""
    weights = sum(w / tables.spread(2 * tables.sum(w) + _NOTHING) for w in (cases, np.sign(cases)))
    return tables.log_sum(row_evidence, weights)


def _one_state(
    sides: Sequence[Sequence[Floats]], prior: Floats, rho: Floats, rows: _Runs, tables: _Runs, ceiling: Floats
) -> Floats:
    """The mean over cells of the e-value of that state against the rest of its row."""

    def against_rest(counts: Floats) -> Floats:
        return np.stack([counts, rows.spread(rows.sum(counts)) - counts], axis=-1)

    pairs = _Runs(np.arange(2 * len(rho)) // 2)
    window, reference = (
        _deflated(against_rest(counts).reshape(len(counts), -1), rows.spread(squares), pairs, rho)
        for counts, squares in sides
    )
    evidence = _Pair(window, reference + against_rest(prior).ravel(), pairs).row_evidence(2)
    cells = _Runs(rows.spread(tables.spread(tables.owners)))
    return cells.log_sum(np.minimum(evidence, rows.spread(ceiling)), 1 / cells.spread(cells.sum(np.ones(len(rho)))))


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
