"""Follows each table from the change that opens its alert to the return that resolves it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.drift.dispersion import deflated
from bndrift.drift.grid import Grid

# The evidence needed for a return starts here and grows with the logarithm of the incident's age,
# so that a change which lasts for ever has one small chance of a false return, not one a batch.
_RETURN_EVIDENCE = 4.0
_RETURN_GROWTH = 2.5
# This much of a change's deviance is put down to chance: more than on average, as the change was
# picked for being extreme. But a share of it is always believed.
_CHANCE_PER_FREEDOM = 1.75
_LEAST_KEPT = 0.4
# A further change under a firing alert needs more evidence, as its regime was chosen for being
# extreme. So does a test whose alerts have lately come and gone, but only so much more that a real
# fault is found however often it recurs.
_FURTHER_MARGIN = 2.0
_MARGIN_PER_RETURN = 1.5
_MOST_MARGIN = 3.0
_RETURNS_DECAY = 0.5 ** (1 / 30)


class Resolution(StrEnum):
    RETURNED = "returned"
    ACCEPTED = "accepted"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"


@dataclass
class Incidents:
    """The tallies mean something only for the tables that are `firing`."""

    firing: Bools
    baseline: Floats
    changed: Floats
    """The cases since the onset, up to the last batch that did not point back to the baseline."""
    doubtful: Floats
    """The cases since then."""
    cusum: Floats
    age: Ints
    returns: Floats
    """A decaying count of each table's returns."""

    @classmethod
    def start(cls, grid: Grid) -> Self:
        return cls(
            firing=np.zeros(grid.tables, dtype=bool),
            baseline=grid.empty_tally(),
            changed=grid.empty_tally(),
            doubtful=grid.empty_tally(),
            cusum=np.zeros(grid.tables),
            age=np.zeros(grid.tables, dtype=np.int64),
            returns=np.zeros(grid.tables),
        )

    def caution(self) -> Floats:
        """What each table's threshold is raised by."""
        lately = np.minimum(_MARGIN_PER_RETURN * self.returns, _MOST_MARGIN)
        return np.where(self.firing, _FURTHER_MARGIN, lately)

    def forget_a_little(self) -> None:
        self.returns *= _RETURNS_DECAY

    def open(self, grid: Grid, tables: Bools, reference: Floats, window: Floats) -> None:
        """An incident that supersedes another keeps its baseline."""
        np.copyto(self.baseline, reference, where=(tables & ~self.firing)[grid.tally_table])
        np.copyto(self.changed, window, where=tables[grid.tally_table])
        self.doubtful[tables[grid.tally_table]] = 0
        self.cusum[tables] = self.age[tables] = 0
        self.firing |= tables

    def follow(self, grid: Grid, batch: Floats, among: Bools, prior: Floats, rho: Floats) -> Bools:
        """Add a batch to some firing tables, and say which have returned to their baseline.

        This is a CUSUM of the likelihood ratio of the baseline to the changed table.
        """
        normal = deflated(grid, self.baseline, rho) + prior
        changed = deflated(grid, self.changed, rho)
        gain = grid.table_sums(deflated(grid, batch, rho) * _log_ratio(grid, normal, changed))
        self.cusum = np.maximum(self.cusum + gain * among, 0)
        self.age += among
        self.doubtful += batch * among[grid.tally_table]
        settled = self.doubtful * (self.cusum == 0)[grid.tally_table]
        self.changed += settled
        self.doubtful -= settled
        needed = _RETURN_EVIDENCE + _RETURN_GROWTH * np.log(np.maximum(self.age, 1))
        returned: Bools = among & (self.cusum > needed)
        return returned


def _log_ratio(grid: Grid, normal: Floats, changed: Floats) -> Floats:
    """Per cell, ln(normal share / changed share).

    The changed shares are drawn towards the normal ones by as much as sampling could explain.
    Otherwise the normal table would win for being the better known, though the change lasts.
    """
    # A state or row that one side has never seen borrows one case from the other side.
    borrowed = _shares(grid, normal + changed + 0.01)
    before, after = _shares(grid, normal + borrowed), _shares(grid, changed + borrowed)
    deviance = 2 * grid.table_sums(changed * np.log(after / before))
    freedom = grid.table_sums((changed > 0) * (1 - after))
    kept = np.maximum(1 - _CHANCE_PER_FREEDOM * freedom / np.maximum(deviance, 1e-9), _LEAST_KEPT)
    believed = kept[grid.cell_table]
    ratio: Floats = -np.log(1 - believed + believed * after / before)
    return ratio


def _shares(grid: Grid, cells: Floats) -> Floats:
    return cells / grid.row_sums(cells)[grid.cell_row]
