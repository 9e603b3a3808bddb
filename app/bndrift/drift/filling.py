"""A fault that fills a column's gaps must not lower the share of gaps that counts as normal.

If it did, mending the fault would look like a rise in missing values, and one that never ends.
"""

import numpy as np

from bndrift.arrays import Bools, Ints
from bndrift.drift.layout import Layout
from bndrift.drift.state import State


class Filling:
    """Keeps the earlier gaps in the baseline of a `missing` test, which is free unless it fires."""

    def __init__(self, layout: Layout, state: State) -> None:
        self._layout, self._grid, self._state = layout, layout.grid, state

    def remember(self, opening: Bools, windows: Ints) -> None:
        """Note the gaps before these tables' alerts, each of which began with its window."""
        for family, gaps in self._calm_gap_tests(opening):
            slots = self._grid.slots_of(gaps)
            before = self._state.memory.marks[windows[family]].tally
            self._state.incidents.baseline[slots] = before[slots]

    def undo(self, returned: Bools) -> Bools:
        """Put the gaps back where these tables' faults had fewer, and say at which tests."""
        grid, memory, earlier = self._grid, self._state.memory, self._state.incidents.baseline
        lowered = np.zeros(grid.tables, dtype=bool)
        for _, gaps in self._calm_gap_tests(returned):
            cells = grid.cells_of(gaps)
            prior = self._layout.expected[cells] * self._state.anchored[gaps]
            then, now = earlier[cells] + prior, memory.total[cells] + prior
            lowered[gaps] = now[1] * then[0] < then[1] * now[0]
        if lowered.any():
            memory.restart(grid, lowered, earlier)
        return lowered

    def _calm_gap_tests(self, tables: Bools) -> list[tuple[int, int]]:
        """Each mechanism test among `tables`, with its node's `missing` test unless that fires."""
        families = len(self._layout.families)
        own = tables[:families].nonzero()[0]
        of_gaps = families + self._layout.family_variable[own]
        pairs = zip(own.tolist(), of_gaps.tolist(), strict=True)
        return [(family, gaps) for family, gaps in pairs if not self._state.incidents.firing[gaps]]
