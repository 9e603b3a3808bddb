"""How strongly the newest cases of each table speak against the cases before them.

Evidence is the logarithm of an e-value: a number whose mean is at most 1 while nothing changes,
at any batch size. It is the average of three bets on how a table changes: in one row, in many
rows, and by all rows growing more or less certain together or, if the table wobbles, across the
usual direction of its wobble.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.drift.bets import Pair, any_rows, certainty
from bndrift.drift.dispersion import Wobble, deflation
from bndrift.drift.grid import Grid
from bndrift.drift.runs import Runs

# Arrays up to this size stay in the processor's cache.
_VALUES_A_PIECE = 40_000
# Below this size, the number of array operations matters more than their length.
_FEW_VALUES = 5_000


@dataclass(frozen=True)
class Evidence:
    """Each has the tables as its last axis, after one of windows where there are several."""

    score: Floats
    effect: Floats
    """The Hellinger distance of the row with the most evidence."""


@dataclass(frozen=True)
class Windows:
    """Each window is `total` less a reference, and is tested against it plus `prior`."""

    total: Floats
    references: Sequence[Floats]
    """Tallies, the smallest last."""
    prior: Floats


def weigh(
    grid: Grid, groups: Sequence[Windows], among: Bools, wobble: Wobble, min_effect: float
) -> Evidence:
    """Weigh the tables `among`. Only rows with new cases count, which few in a large one have."""
    fresh, held = np.zeros(grid.rows, dtype=bool), np.zeros(grid.cells, dtype=bool)
    for group in groups:
        fresh |= grid.squares(group.total) > grid.squares(group.references[-1])
        held |= grid.counts(group.total) + group.prior > 0
    cells = (held & (fresh & among[grid.row_table])[grid.cell_row]).nonzero()[0]
    windows = sum(len(group.references) for group in groups)
    score, effect = np.zeros((2, windows, grid.tables))
    for some in _pieces(grid, cells, windows, wobble.rho):
        piece = _Piece(grid, some, groups)
        tables = piece.tables.owners
        score[:, tables], effect[:, tables] = piece.weigh(wobble, min_effect)
    return Evidence(score, effect)


def _pieces(grid: Grid, cells: Ints, windows: int, rho: Floats) -> list[Ints]:
    """The cells of whole tables. Those that wobble need more work, so they are kept apart."""
    pieces = [cells]
    if len(cells) * windows > _FEW_VALUES:
        wobbles, size = rho[grid.cell_table[cells]] > 0, _VALUES_A_PIECE // windows
        pieces = []
        for kind in (cells[wobbles], cells[~wobbles]):
            starts = grid.table_start[grid.cell_table[kind[size : -size // 2 : size]]]
            pieces += np.split(kind, np.searchsorted(kind, starts))
    return [piece for piece in pieces if len(piece)]


class _Piece:
    """Some cells of whole tables, in every window."""

    def __init__(self, grid: Grid, cells: Ints, groups: Sequence[Windows]) -> None:
        self.rows = Runs(grid.cell_row[cells])
        self.tables = Runs(grid.row_table[self.rows.owners])
        self._cells, self._states = cells, grid.row_states[self.rows.owners]
        slots = np.concatenate([cells, grid.cells + self.rows.owners])
        lengths = [len(group.references) for group in groups]
        self._priors = np.repeat([group.prior[cells] for group in groups], lengths, axis=0)
        sides = np.array(
            [
                np.repeat([group.total[slots] for group in groups], lengths, axis=0),
                [reference.take(slots) for group in groups for reference in group.references],
            ]
        )
        sides[0] -= sides[1]
        self._counts, self._squares = sides[..., : len(cells)], sides[..., len(cells) :]

    def weigh(self, wobble: Wobble, min_effect: float) -> tuple[Floats, Floats]:
        """The score and the effect of each window and table."""
        tables, rho = self.tables, wobble.rho[self.tables.owners]
        pair = self._pair(rho)
        distance = pair.hellinger()
        # A row that moved less than `min_effect` can speak for the baseline but not against it.
        ceiling = np.where(distance < min_effect, 0, np.inf)
        by_row = np.minimum(pair.row_evidence(self._states), ceiling)
        third_bet = np.zeros(()) if rho.all() else certainty(pair, ceiling, tables)
        if rho.any():
            # Wobble tends to move a table's rows together, and would win the bet on certainty.
            # But it has a usual direction, and a move across that stands out at a smaller size.
            across = self._pair(wobble.rho_across[tables.owners])
            across = across.less(wobble.direction[self._cells], tables)
            by_row_across = np.minimum(across.row_evidence(self._states), ceiling)
            third_bet = np.where(rho > 0, any_rows(by_row_across, across.n, tables), third_bet)
        score = np.logaddexp(any_rows(by_row, pair.n, tables) + math.log(2), third_bet)
        strongest = by_row == tables.spread(tables.max(by_row))
        return score - math.log(3), tables.max(distance * strongest)

    def _pair(self, rho: Floats) -> Pair:
        counts, rows = self._counts, self.rows
        if rho.any():
            divisor = deflation(rows.sum(counts), self._squares, self.tables.spread(rho))
            counts = counts / rows.spread(divisor)
        return Pair(counts[0], counts[1] + self._priors, rows)
