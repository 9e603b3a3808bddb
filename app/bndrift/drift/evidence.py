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

_VALUES_A_PIECE = 40_000


@dataclass(frozen=True)
class Evidence:
    """Each has shape (windows, tables)."""

    score: Floats
    effect: Floats
    """The Hellinger distance of the row with the most evidence."""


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
    fresh = (grid.squares(total) > grid.squares(references[-1])) & among[grid.row_table]
    live = fresh[grid.cell_row] & (grid.counts(total) + prior > 0)
    wobbles = (wobble.rho > 0)[grid.cell_table]
    for kind, how in ((live & ~wobbles, None), (live & wobbles, wobble)):
        for cells in _pieces(grid, kind.nonzero()[0], len(references)):
            piece = _Piece(grid, cells, total, references, prior)
            tables = piece.tables.owners
            score[:, tables], effect[:, tables] = piece.weigh(how, min_effect)
    return Evidence(score, effect)


def _pieces(grid: Grid, cells: Ints, windows: int) -> list[Ints]:
    """Runs of whole tables, small enough for their arrays to stay in the processor's cache."""
    size = _VALUES_A_PIECE // windows
    if len(cells) <= 1.5 * size:
        return [cells] if len(cells) else []
    cuts = np.searchsorted(cells, grid.table_start[grid.cell_table[cells[size::size]]])
    return [piece for piece in np.split(cells, cuts) if len(piece)]


class _Piece:
    """Some cells of whole tables, in every window."""

    def __init__(
        self, grid: Grid, cells: Ints, total: Floats, references: Sequence[Floats], prior: Floats
    ) -> None:
        self.rows = Runs(grid.cell_row[cells])
        self.tables = Runs(grid.row_table[self.rows.owners])
        self._cells, self._prior = cells, prior[cells]
        self._states = grid.row_states[self.rows.owners]
        self._squares = grid.cells + self.rows.owners
        self._total, self._references = total, references

    def weigh(self, wobble: Wobble | None, min_effect: float) -> tuple[Floats, Floats]:
        """The score and the effect of each window and table."""
        tables = self.tables
        pair = self._pair(wobble.rho if wobble else None)
        distance = pair.hellinger()
        # A row that moved less than `min_effect` can speak for the baseline but not against it.
        ceiling = np.where(distance < min_effect, 0, np.inf)
        by_row = np.minimum(pair.row_evidence(self._states), ceiling)
        if wobble:
            # Wobble tends to move a table's rows together, and would win the bet on certainty.
            # But it has a usual direction, and a move across that stands out at a smaller size.
            across = self._pair(wobble.rho_across).less(wobble.direction[self._cells], tables)
            by_row_across = np.minimum(across.row_evidence(self._states), ceiling)
            third_bet = any_rows(by_row_across, across.n, tables)
        else:
            third_bet = certainty(pair, ceiling, tables)
        score = np.logaddexp(any_rows(by_row, pair.n, tables) + math.log(2), third_bet)
        strongest = by_row == tables.spread(tables.max(by_row))
        return score - math.log(3), tables.max(distance * strongest)

    def _pair(self, rho: Floats | None) -> Pair:
        window, reference = self._sides(self._cells)
        if rho is not None:
            row_rho = self.tables.spread(rho[self.tables.owners])
            for counts, squares in zip(
                (window, reference), self._sides(self._squares), strict=True
            ):
                counts /= self.rows.spread(deflation(self.rows.sum(counts), squares, row_rho))
        return Pair(window, reference + self._prior, self.rows)

    def _sides(self, slots: Ints) -> tuple[Floats, Floats]:
        before = np.array([reference.take(slots) for reference in self._references])
        return self._total[slots] - before, before
