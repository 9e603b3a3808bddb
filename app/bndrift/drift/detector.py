"""The decision rule: one batch's counts in, scores and incidents out. docs/method.md teaches it."""

import math
from dataclasses import dataclass

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.drift.evidence import Evidence
from bndrift.drift.filling import Filling
from bndrift.drift.incidents import Resolution
from bndrift.drift.layout import Layout, Test
from bndrift.drift.learning import Learning
from bndrift.drift.scales import Scales
from bndrift.drift.state import State
from bndrift.drift.verdict import Closing, Opening, Verdict

# Gap tests need this much more evidence, which leaves them a small part of the false-alarm budget.
_GAP_MARGIN = 1.0


@dataclass(frozen=True)
class Rule:
    """The options that may change between batches."""

    false_alarm_rate: float
    min_effect: float
    context: frozenset[str] = frozenset()

    def threshold(self, nodes: int) -> float:
        """Markov's bound for one of `nodes` tests, less the slack that simulation shows in it."""
        bound = math.log(max(nodes, 1) / self.false_alarm_rate)
        return max(bound - 1.7 - 0.5 * math.log(max(bound, 1)), 1.0)


class Detector:
    """Steps a `State` in place. The same batches always lead to the same state and verdicts."""

    def __init__(self, layout: Layout, state: State, rule: Rule) -> None:
        self.layout, self.state, self._grid = layout, state, layout.grid
        self._scales, self._learning = Scales(layout, state), Learning(layout, state)
        self._filling = Filling(layout, state)
        self._adopt(rule)

    def change_rule(self, rule: Rule) -> list[Closing]:
        """A node that becomes context has its alerts withdrawn, and keeps its old normal."""
        self._adopt(rule)
        tables = self.state.incidents.firing & ~self.watched
        self._end(tables, self.state.incidents.baseline)
        return self._closings(tables, Resolution.WITHDRAWN)

    def accept(self, test: Test) -> list[Closing]:
        """Make the change at `test` the new normal, if its alert fires."""
        tables = np.arange(self._grid.tables) == self.layout.test_index[test]
        tables &= self.state.incidents.firing
        self.state.anchored &= ~tables
        self._end(tables, self.state.memory.total)
        return self._closings(tables, Resolution.ACCEPTED)

    def normal(self) -> Floats:
        """The cases that count as normal now, the network's among them, by cell."""
        incidents = self.state.incidents
        firing = incidents.firing[self._grid.tally_table]
        tally = np.where(firing, incidents.baseline, self.state.memory.total)
        anchored = self.state.anchored[self._grid.cell_table]
        return self._grid.counts(tally) + self.layout.expected * anchored

    def step(self, batch_id: int, counts: Ints, cases: int) -> Verdict:
        grid, state = self._grid, self.state
        is_new = state.memory.batches < self.layout.warmup
        warming_up = is_new and self.layout.learns_baseline
        score, effect = np.full((2, grid.tables), np.nan)
        verdict = Verdict(score, effect, state.dispersion.rho(), self._threshold, warming_up)
        if not cases:
            return verdict
        batch = grid.tally(counts[: grid.cells].astype(float), cases)
        usable = grid.table_sums(grid.counts(batch)) > 0
        usable &= ~(self._learning.warms_up & warming_up)
        difference = self._learning.difference(batch)
        if is_new and not warming_up:
            self._learning.borrow(batch, difference, verdict.dispersion)
        state.memory.add(batch_id, batch, counts[grid.cells :])

        was_firing = state.incidents.firing.copy()
        self._decide(batch, usable & self.watched, verdict)
        self._learning.learn(batch, difference, usable, was_firing, verdict.dispersion)
        if warming_up:
            self._learning.warm_up(batch)
        return verdict

    def _adopt(self, rule: Rule) -> None:
        self.rule = rule
        self.watched = np.array([test.node not in rule.context for test in self.layout.tests])
        self._threshold = rule.threshold(int((self.watched & self.layout.is_mechanism).sum()))
        self._thresholds = self._threshold + _GAP_MARGIN * ~self.layout.is_mechanism

    def _decide(self, batch: Floats, tested: Bools, verdict: Verdict) -> None:
        incidents, rho = self.state.incidents, verdict.dispersion
        firing = tested & incidents.firing
        returned, since = self._follow(batch, firing, rho) if firing.any() else (firing, None)
        scan = self._scales.scan(tested, rho, self.rule.min_effect, since)
        changed = tested & (scan.against_regime.score > self._thresholds + incidents.caution())
        incidents.forget_a_little()
        _report(verdict, scan.against_regime, tested)
        # While an alert fires, users want to see how far its node is from normal.
        _report(verdict, scan.against_baseline, firing)
        self._return(returned & ~changed, verdict)
        if (further := changed & incidents.firing).any():
            changed &= ~further | self._supersede(further, scan.best_window, verdict)
        if verdict.closings:
            changed &= ~self._filling.undo(firing & ~incidents.firing)
        if changed.any():
            self._change(changed, scan.best_window, verdict)

    def _follow(self, batch: Floats, tables: Bools, rho: Floats) -> tuple[Bools, Floats]:
        """Which firing tables have returned, and their cases since they last changed."""
        incidents = self.state.incidents
        prior = self._scales.prior(incidents.baseline + incidents.changed, tables)
        returned = incidents.follow(self._grid, batch, tables, prior, rho)
        return returned, incidents.doubtful + incidents.changed * ~returned[self._grid.tally_table]

    def _change(self, tables: Bools, best: Ints, verdict: Verdict) -> None:
        grid, memory, incidents = self._grid, self.state.memory, self.state.incidents
        reference, window, regime = memory.split(grid, tables, best)
        self._filling.remember(tables & ~incidents.firing, best)
        incidents.open(grid, tables, reference, window)
        prior = self._scales.prior(incidents.baseline + window, tables)
        before = grid.counts(incidents.baseline) + prior
        verdict.openings.extend(
            Opening(
                test=self.layout.tests[table],
                onset=memory.onset(best[table], table),
                score=float(verdict.score[table]),
                effect=float(verdict.effect[table]),
                before=grid.table(before, table),
                after=grid.table(grid.counts(window), table),
                edge_totals_before=memory.marks[best[table]].edge_totals,
            )
            for table in np.argsort(-verdict.score, kind="stable").tolist()
            if tables[table]
        )
        memory.restart(grid, tables, regime)

    def _supersede(self, tables: Bools, best: Ints, verdict: Verdict) -> Bools:
        """Resolve firing tables that changed again, and say which are still off their baseline."""
        _, window, _ = self.state.memory.split(self._grid, tables, best)
        rho, min_effect = verdict.dispersion, self.rule.min_effect
        evidence = self._scales.against_baseline(window, tables, rho, min_effect)
        _report(verdict, evidence, tables)
        still_off = tables & (evidence.score > self._thresholds)
        self._return(tables & ~still_off, verdict)
        verdict.closings.extend(self._closings(still_off, Resolution.SUPERSEDED))
        return still_off

    def _return(self, tables: Bools, verdict: Verdict) -> None:
        if tables.any():
            self.state.incidents.returns += tables
            self._end(tables, self.state.incidents.baseline)
            verdict.closings.extend(self._closings(tables, Resolution.RETURNED))

    def _end(self, tables: Bools, normal: Floats) -> None:
        self.state.incidents.firing &= ~tables
        self.state.memory.restart(self._grid, tables, normal)

    def _closings(self, tables: Bools, resolution: Resolution) -> list[Closing]:
        return [Closing(self.layout.tests[table], resolution) for table in tables.nonzero()[0]]


def _report(verdict: Verdict, evidence: Evidence, tables: Bools) -> None:
    np.copyto(verdict.score, evidence.score, where=tables)
    np.copyto(verdict.effect, evidence.effect, where=tables)
