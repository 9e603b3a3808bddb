"""Chooses what each test's newest cases are weighed against, and sums up over the windows."""

from dataclasses import dataclass

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.drift.baseline import allow_for_gaps
from bndrift.drift.evidence import Evidence, Windows, weigh
from bndrift.drift.layout import Kind, Layout
from bndrift.drift.state import State

# Unknown values are measured against this many known ones, so that they count from the start.
_KNOWN_AT_START = 100_000
# A gap test is one-sided and has a higher threshold, so it needs less of the margin for wobble.
_GAP_WOBBLE = 0.7


@dataclass(frozen=True)
class Scan:
    """Per test."""

    against_regime: Evidence
    best_window: Ints
    against_baseline: Evidence
    """It means something only for a firing test."""


class Scales:
    def __init__(self, layout: Layout, state: State) -> None:
        self._layout, self._grid, self._state = layout, layout.grid, state
        of_unknown = [test.kind is Kind.UNKNOWN_VALUES for test in layout.tests]
        self._known = np.zeros(self._grid.cells)
        self._known[self._grid.table_start[of_unknown]] = _KNOWN_AT_START

    def scan(self, tested: Bools, rho: Floats, min_effect: float, since: Floats | None) -> Scan:
        """Weigh every window against the regime, and `since` against the firing tests' baseline."""
        memory, firing = self._state.memory, self._state.incidents.firing
        references = [mark.tally for mark in memory.marks]
        groups = [(self._windows(memory.total, references, ~firing), ~firing)]
        if since is not None:
            groups.append(self._from_baseline(since, firing))
        evidence = self._weigh(groups, tested, rho, min_effect)
        lengths = memory.window_lengths()
        by_window = np.where(lengths > 0, evidence.score[: len(lengths)], -np.inf)
        peak, best = by_window.max(axis=0), by_window.argmax(axis=0)
        # Long windows overlap from batch to batch, so they add few chances of a false alarm.
        chances = ((lengths > 0) / np.sqrt(np.maximum(lengths, 1))).sum(axis=0)
        score = peak + np.log(np.exp(by_window - peak).sum(axis=0) / chances)
        return Scan(
            against_regime=Evidence(score, evidence.effect[best, np.arange(len(best))]),
            best_window=best,
            against_baseline=Evidence(evidence.score[-1], evidence.effect[-1]),
        )

    def against_baseline(
        self, window: Floats, tables: Bools, rho: Floats, min_effect: float
    ) -> Evidence:
        """One window of some firing tables, against what was normal before their alerts."""
        evidence = self._weigh([self._from_baseline(window, tables)], tables, rho, min_effect)
        return Evidence(evidence.score[0], evidence.effect[0])

    def prior(self, total: Floats, tables: Bools) -> Floats:
        """The counts that the baselines of some tables hold beside their data."""
        prior = allow_for_gaps(self._grid, self._layout.expected, total) + self._known
        return prior * (tables & self._state.anchored)[self._grid.cell_table]

    def _windows(self, total: Floats, references: list[Floats], of_baseline: Bools) -> Windows:
        return Windows(total, references, self.prior(total, of_baseline))

    def _from_baseline(self, window: Floats, tables: Bools) -> tuple[Windows, Bools]:
        baseline = self._state.incidents.baseline
        return self._windows(baseline + window, [baseline], tables), tables

    def _weigh(
        self, groups: list[tuple[Windows, Bools]], among: Bools, rho: Floats, min_effect: float
    ) -> Evidence:
        """Each group comes with the tables whose reference in it is their baseline."""
        grid, is_mechanism = self._grid, self._layout.is_mechanism
        # A gap test has nothing to weigh until there is a gap, which its second cell counts.
        gaps = sum(windows.total[grid.table_start + 1] for windows, _ in groups)
        among = among & (is_mechanism | (gaps > 0))
        wobble = self._state.dispersion.wobble(np.where(is_mechanism, rho, _GAP_WOBBLE * rho))
        evidence = weigh(grid, [windows for windows, _ in groups], among, wobble, min_effect)
        scores = evidence.score
        for windows, of_baseline in groups:
            mine, scores = scores[: len(windows.references)], scores[len(windows.references) :]
            # Fewer gaps than normal are no fault.
            if len(tests := (among & of_baseline & ~is_mechanism).nonzero()[0]):
                mine[:, tests] *= self._gaps_rose(windows, tests) | (mine[:, tests] < 0)
        return evidence

    def _gaps_rose(self, windows: Windows, tests: Ints) -> Bools:
        cells = np.add.outer(self._grid.table_start[tests], [0, 1])
        before = np.array([reference.take(cells) for reference in windows.references])
        after, before = windows.total.take(cells) - before, before + windows.prior.take(cells)
        rose: Bools = after[..., 1] * before[..., 0] > before[..., 1] * after[..., 0]
        return rose
