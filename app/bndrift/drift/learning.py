"""Chooses the batches that teach a monitor what is normal, so that faults teach it nothing."""

import numpy as np

from bndrift.arrays import Bools, Floats
from bndrift.drift.baseline import allow_for_gaps, sound_batches
from bndrift.drift.dispersion import Difference
from bndrift.drift.layout import Kind, Layout
from bndrift.drift.state import State

_WARMUP_BATCHES_HELD = 32


class Learning:
    def __init__(self, layout: Layout, state: State) -> None:
        self._layout, self._grid, self._state = layout, layout.grid, state
        has_baseline = np.array([test.kind is Kind.UNKNOWN_VALUES for test in layout.tests])
        self.warms_up: Bools = ~has_baseline & layout.learns_baseline
        """The tests that are not made until the warm-up has given them a baseline."""

    def difference(self, batch: Floats) -> Difference:
        """Between a batch and the one before it."""
        counts, previous = self._grid.counts(batch), self._state.dispersion.previous
        return Difference.between(self._grid, counts, previous, other_wobbles=True)

    def borrow(self, batch: Floats, difference: Difference, rho: Floats) -> None:
        """Raise `rho` to what most nodes show. A first batch can only differ from the network."""
        grid, is_mechanism = self._grid, self._layout.is_mechanism
        if not self._state.memory.batches:
            expected = allow_for_gaps(grid, self._layout.expected, batch)
            difference = Difference.between(grid, grid.counts(batch), expected, other_wobbles=False)
        borrowed = self._state.dispersion.borrow(difference, is_mechanism)
        np.maximum(rho, borrowed * is_mechanism, out=rho)

    def learn(
        self, batch: Floats, difference: Difference, among: Bools, was_firing: Bools, rho: Floats
    ) -> None:
        """A batch that opens an alert is left out, and a return is compared with the last calm."""
        dispersion, firing = self._state.dispersion, self._state.incidents.firing
        cell_table = self._grid.cell_table
        opened, returned = firing & ~was_firing, was_firing & ~firing
        if (opened | returned).any():
            np.copyto(dispersion.last_calm, dispersion.previous, where=opened[cell_table])
            np.copyto(dispersion.previous, dispersion.last_calm, where=returned[cell_table])
            difference = self.difference(batch)
        dispersion.learn(self._grid, difference, among & ~opened, rho)
        np.copyto(dispersion.previous, self._grid.counts(batch), where=among[cell_table])

    def warm_up(self, batch: Floats) -> None:
        """Hold warm-up batches, then learn the baseline and its wobble from the sound ones."""
        state = self._state
        state.held.append(batch)
        total = state.memory.total.copy()
        if len(state.held) == _WARMUP_BATCHES_HELD or state.memory.batches == self._layout.warmup:
            total -= self._screen(state.held)
            state.held = []
        state.memory.restart(self._grid, self.warms_up, total)

    def _screen(self, batches: list[Floats]) -> Floats:
        """Learn the wobble of the sound batches, and give the tally of the others."""
        grid, dispersion = self._grid, self._state.dispersion
        faulty = grid.empty_tally()
        sound = sound_batches(grid, grid.counts(np.array(batches)))
        for batch, trusted in zip(batches, sound, strict=True):
            faulty += batch * ~trusted[grid.tally_table]
            among = trusted & self.warms_up & (grid.table_sums(grid.counts(batch)) > 0)
            dispersion.learn(grid, self.difference(batch), among, least_rho=1.0)
            np.copyto(dispersion.previous, grid.counts(batch), where=among[grid.cell_table])
        return faulty
