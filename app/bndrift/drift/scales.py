"""Chooses what each test's newest cases are weighed against, and sums up over the windows."""

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.drift.baseline import allow_for_gaps
from bndrift.drift.evidence import Evidence, weigh
from bndrift.drift.layout import Kind, Layout
from bndrift.drift.state import State

# Unknown values are measured against this many known ones, so that they count from the start.
_KNOWN_AT_START = 100_000
# A gap test is one-sided and has a higher threshold, so it needs less of the margin for wobble.
_GAP_WOBBLE = 0.7


class Scales:
    def __init__(self, layout: Layout, state: State) -> None:
        self._layout, self._grid, self._state = layout, layout.grid, state
        of_unknown = [test.kind is Kind.UNKNOWN_VALUES for test in layout.tests]
        self._known = np.zeros(self._grid.cells)
        self._known[self._grid.table_start[of_unknown]] = _KNOWN_AT_START

    def scan(self, tested: Bools, rho: Floats, min_effect: float) -> tuple[Evidence, Floats, Ints]:
        """Every window's evidence against the regime, each test's score, and its best window."""
        memory, calm = self._state.memory, ~self._state.incidents.firing
        references = [mark.tally for mark in memory.marks]
        evidence = self._weigh(memory.total, references, rho, min_effect, tested, calm)
        lengths = memory.window_lengths()
        by_window = np.where(lengths > 0, evidence.score, -np.inf)
        peak = by_window.max(axis=0)
        # Long windows overlap from batch to batch, so they add few chances of a false alarm.
        chances = ((lengths > 0) / np.sqrt(np.maximum(lengths, 1))).sum(axis=0)
        score = peak + np.log(np.exp(by_window - peak).sum(axis=0) / chances)
        return evidence, score, by_window.argmax(axis=0)

    def against_baseline(
        self, window: Floats, tables: Bools, rho: Floats, min_effect: float
    ) -> Evidence:
        """One window of some firing tables, against what was normal before their alerts."""
        baseline = self._state.incidents.baseline
        return self._weigh(baseline + window, [baseline], rho, min_effect, tables, tables)

    def prior(self, total: Floats, tables: Bools) -> Floats:
        """The counts that the baselines of some tables hold beside their data."""
        prior = allow_for_gaps(self._grid, self._layout.expected, total) + self._known
        return prior * (tables & self._state.anchored)[self._grid.cell_table]

    def _weigh(
        self,
        total: Floats,
        references: list[Floats],
        rho: Floats,
        min_effect: float,
        among: Bools,
        against_baseline: Bools,
    ) -> Evidence:
        grid, is_mechanism = self._grid, self._layout.is_mechanism
        prior = self.prior(total, against_baseline)
        # A gap test has nothing to weigh until there is a gap, which its second cell counts.
        among = among & (is_mechanism | (total[grid.table_start + 1] > 0))
        wobble = self._state.dispersion.wobble(np.where(is_mechanism, rho, _GAP_WOBBLE * rho))
        evidence = weigh(grid, total, references, prior, wobble, min_effect, among)
        # Fewer gaps than normal are no fault.
        if len(one_sided := (among & against_baseline & ~is_mechanism).nonzero()[0]):
            cells = np.add.outer(grid.table_start[one_sided], [0, 1])
            before = np.array([reference[cells] for reference in references])
            after, before = total[cells] - before, before + prior[cells]
            fell = after[..., 1] * before[..., 0] <= before[..., 1] * after[..., 0]
            evidence.score[:, one_sided] *= ~(fell & (evidence.score[:, one_sided] > 0))
        return evidence
