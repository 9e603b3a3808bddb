"""The decision rule: one batch's counts in, scores and incidents out. docs/method.md teaches it."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from bndrift.arrays import Bools, Floats, Ints, pack, unpack
from bndrift.drift.baseline import allow_for_gaps, sound_batches
from bndrift.drift.dispersion import Difference, Dispersion
from bndrift.drift.evidence import Evidence, log_sum, weigh
from bndrift.drift.incidents import Incidents, Resolution
from bndrift.drift.layout import Kind, Layout, Test
from bndrift.drift.memory import Mark, Memory

# Unknown values are measured against this many known ones, so that they count from the start.
_KNOWN_AT_START = 100_000
# Gap tests need this much more evidence, which leaves them a small part of the false-alarm budget.
_GAP_MARGIN = 1.0
_WARMUP_BATCHES_HELD = 32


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


@dataclass(frozen=True)
class Opening:
    """A change at one test. `before` and `after` are counts with shape (rows, states)."""

    test: Test
    onset: int
    score: float
    effect: float
    before: Floats
    after: Floats
    edge_totals_before: Ints


@dataclass(frozen=True)
class Closing:
    test: Test
    resolution: Resolution


@dataclass(frozen=True)
class Verdict:
    """What one batch showed. The arrays are per test, and `score` is NaN where none was made."""

    score: Floats
    effect: Floats
    dispersion: Floats
    threshold: float
    warming_up: bool
    closings: list[Closing] = field(default_factory=list)
    openings: list[Opening] = field(default_factory=list)


@dataclass
class State:
    memory: Memory
    incidents: Incidents
    dispersion: Dispersion
    anchored: Bools
    """Per test, whether the network's counts are still part of its baseline."""
    held: list[Floats]
    """The tallies of warm-up batches that are yet to be screened."""

    @classmethod
    def start(cls, layout: Layout) -> Self:
        grid = layout.grid
        memory = Memory.start(grid, layout.size - grid.cells)
        anchored = np.ones(grid.tables, dtype=bool)
        return cls(memory, Incidents.start(grid), Dispersion.start(grid), anchored, [])

    def pack(self) -> bytes:
        return pack(vars(self))

    @classmethod
    def unpack(cls, stored: bytes) -> Self:
        parts = unpack(stored)
        marks = [Mark(**mark) for mark in parts["memory"].pop("marks")]
        return cls(
            memory=Memory(**parts.pop("memory"), marks=marks),
            incidents=Incidents(**parts.pop("incidents")),
            dispersion=Dispersion(**parts.pop("dispersion")),
            **parts,
        )


class Detector:
    """Steps a `State` in place. The same batches always lead to the same state and verdicts."""

    def __init__(self, layout: Layout, state: State, rule: Rule) -> None:
        self.layout, self.state, self._grid = layout, state, layout.grid
        kinds = np.array([test.kind for test in layout.tests])
        self._mechanism = kinds == Kind.MECHANISM
        self._warms_up = (kinds != Kind.UNKNOWN_VALUES) & layout.learns_baseline
        self._known = np.zeros(self._grid.cells)
        layout.gaps(self._known)[1, :, 0] = _KNOWN_AT_START
        self._expected = np.zeros(self._grid.cells)
        self._expected[: len(layout.network_counts)] = layout.network_counts
        self._adopt(rule)

    def change_rule(self, rule: Rule) -> list[Closing]:
        """A node that becomes context has its alerts withdrawn."""
        self._adopt(rule)
        return self._adopt_regime(~self.watched, Resolution.WITHDRAWN)

    def accept(self, test: Test) -> list[Closing]:
        """Make the change at `test` the new normal, if its alert fires."""
        tables = np.arange(self._grid.tables) == self.layout.test_index[test]
        return self._adopt_regime(tables, Resolution.ACCEPTED)

    def normal(self) -> Floats:
        """The cases that count as normal now, the network's among them, by cell."""
        incidents = self.state.incidents
        firing = incidents.firing[self._grid.tally_table]
        tally = np.where(firing, incidents.baseline, self.state.memory.total)
        anchored = self.state.anchored[self._grid.cell_table]
        return self._grid.counts(tally) + self._expected * anchored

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
        warming = self._warms_up & warming_up
        difference = self._difference(batch)
        if is_new and not warming_up:
            self._borrow_dispersion(batch, difference, verdict.dispersion)
        state.memory.add(batch_id, batch, counts[grid.cells :])

        was_firing = state.incidents.firing.copy()
        self._decide(batch, usable & self.watched & ~warming, verdict)
        self._learn_dispersion(batch, difference, usable & ~warming, was_firing, verdict.dispersion)
        if warming_up:
            self._warm_up(batch)
        return verdict

    def _adopt(self, rule: Rule) -> None:
        self.rule = rule
        self.watched = np.array([test.node not in rule.context for test in self.layout.tests])
        self._threshold = rule.threshold(int((self.watched & self._mechanism).sum()))
        self._thresholds = self._threshold + _GAP_MARGIN * ~self._mechanism

    def _decide(self, batch: Floats, tested: Bools, verdict: Verdict) -> None:
        incidents, rho = self.state.incidents, verdict.dispersion
        evidence, score, best = self._scan(tested, rho)
        changed = tested & (score > self._thresholds + incidents.caution())
        incidents.returns *= 0.5**(1/30)
        verdict.score[tested] = score[tested]
        verdict.effect[tested] = evidence.effect[best, np.arange(len(best))][tested]
        if (lasting := tested & incidents.firing & ~changed).any():
            self._follow(batch, lasting, verdict)
        if changed.any():
            self._change(changed, best, verdict)

    def _scan(self, tested: Bools, rho: Floats) -> tuple[Evidence, Floats, Ints]:
        """Every window's evidence against the regime, each test's score, and its best window."""
        memory, calm = self.state.memory, ~self.state.incidents.firing
        references = [mark.tally for mark in memory.marks]
        evidence = self._weigh(memory.total, references, rho, tested, against_baseline=calm)
        lengths = memory.window_lengths()
        # Long windows overlap from batch to batch, so they add few chances of a false alarm.
        chances = np.where(lengths > 0, 1 / np.sqrt(np.maximum(lengths, 1)), 0).sum(axis=0)
        score = log_sum(evidence.score, (lengths > 0) / chances)
        return evidence, score, np.where(lengths > 0, evidence.score, -np.inf).argmax(axis=0)

    def _weigh(
        self,
        total: Floats,
        references: list[Floats],
        rho: Floats,
        among: Bools,
        against_baseline: Bools,
    ) -> Evidence:
        grid = self._grid
        prior = self._prior(total, against_baseline)
        # A gap test has nothing to weigh until there is a gap.
        gap_cells = grid.table_start[~self._mechanism] + 1
        among = among.copy()
        among[~self._mechanism] &= total[gap_cells] > 0
        evidence = weigh(grid, total, references, prior, self.state.dispersion.wobble(grid, rho), self.rule.min_effect, among)
        # Fewer gaps than normal are no fault.
        if len(one_sided := (among & against_baseline & ~self._mechanism).nonzero()[0]):
            cells = grid.table_start[one_sided][:, None] + [0, 1]
            before = np.array([reference[cells] for reference in references])
            after, before = total[cells] - before, before + prior[cells]
            fell = after[..., 1] * before[..., 0] <= before[..., 1] * after[..., 0]
            evidence.score[:, one_sided] *= ~(fell & (evidence.score[:, one_sided] > 0))
        return evidence

    def _prior(self, total: Floats, tables: Bools) -> Floats:
        """The counts that the baselines of some tables hold beside their data."""
        prior = allow_for_gaps(self._grid, self._expected, total) + self._known
        return prior * (tables & self.state.anchored)[self._grid.cell_table]

    def _against_baseline(self, window: Floats, tables: Bools, verdict: Verdict) -> Floats:
        """Weigh firing tables against their baseline, which is the score that users want."""
        baseline = self.state.incidents.baseline
        evidence = self._weigh(baseline + window, [baseline], verdict.dispersion, tables, tables)
        verdict.score[tables] = evidence.score[0, tables]
        verdict.effect[tables] = evidence.effect[0, tables]
        score: Floats = evidence.score[0]
        return score

    def _follow(self, batch: Floats, tables: Bools, verdict: Verdict) -> None:
        incidents = self.state.incidents
        prior = self._prior(incidents.baseline + incidents.changed, tables)
        returned = incidents.follow(self._grid, batch, tables, prior, verdict.dispersion)
        is_back = returned[self._grid.tally_table]
        since = incidents.doubtful + incidents.changed * ~is_back
        self._against_baseline(since, tables, verdict)
        self._return(returned, verdict)

    def _change(self, tables: Bools, best: Ints, verdict: Verdict) -> None:
        grid, memory, incidents = self._grid, self.state.memory, self.state.incidents
        reference, regime = grid.empty_tally(), grid.empty_tally()
        for table in tables.nonzero()[0]:
            slots = grid.tally_table == table
            reference[slots] = memory.marks[best[table]].tally[slots]
            regime[slots] = memory.newer_half(best[table], table)[slots]
        window = (memory.total - reference) * tables[grid.tally_table]
        if (further := tables & incidents.firing).any():
            still_off = self._against_baseline(window, further, verdict) > self._thresholds
            self._return(further & ~still_off, verdict)
            verdict.closings.extend(self._closings(further & still_off, Resolution.SUPERSEDED))
            tables = tables & (still_off | ~further)
        incidents.open(grid, tables, reference, window)
        before = grid.counts(incidents.baseline) + self._prior(incidents.baseline + window, tables)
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
            for table in sorted(tables.nonzero()[0], key=lambda table: -verdict.score[table])
        )
        memory.restart(grid, tables, regime)

    def _return(self, tables: Bools, verdict: Verdict) -> None:
        if tables.any():
            self.state.incidents.end(tables)
            self.state.memory.restart(self._grid, tables, self.state.incidents.baseline)
            verdict.closings.extend(self._closings(tables, Resolution.RETURNED))

    def _adopt_regime(self, tables: Bools, resolution: Resolution) -> list[Closing]:
        tables = tables & self.state.incidents.firing
        self.state.incidents.firing &= ~tables
        self.state.anchored &= ~tables
        self.state.memory.restart(self._grid, tables, self.state.memory.total)
        return self._closings(tables, resolution)

    def _closings(self, tables: Bools, resolution: Resolution) -> list[Closing]:
        return [Closing(self.layout.tests[table], resolution) for table in tables.nonzero()[0]]

    def _difference(self, batch: Floats) -> Difference:
        previous = self.state.dispersion.previous
        return Difference.between(
            self._grid, self._grid.counts(batch), previous, other_wobbles=True
        )

    def _borrow_dispersion(self, batch: Floats, difference: Difference, rho: Floats) -> None:
        """Raise `rho` to what most nodes show. A first batch has only the network to differ from."""
        grid = self._grid
        if not self.state.memory.batches:
            expected = allow_for_gaps(grid, self._expected, batch)
            difference = Difference.between(grid, grid.counts(batch), expected, other_wobbles=False)
        borrowed = self.state.dispersion.borrow(difference, self._mechanism)
        np.maximum(rho, borrowed * self._mechanism, out=rho)

    def _learn_dispersion(
        self, batch: Floats, difference: Difference, among: Bools, was_firing: Bools, rho: Floats
    ) -> None:
        """Faults that come and go teach nothing: a return is compared with the last calm batch."""
        dispersion, firing = self.state.dispersion, self.state.incidents.firing
        cell_table = self._grid.cell_table
        opened, returned = firing & ~was_firing, was_firing & ~firing
        if (opened | returned).any():
            np.copyto(dispersion.last_calm, dispersion.previous, where=opened[cell_table])
            np.copyto(dispersion.previous, dispersion.last_calm, where=returned[cell_table])
            difference = self._difference(batch)
        dispersion.learn(self._grid, difference, among & ~opened, rho)
        np.copyto(dispersion.previous, self._grid.counts(batch), where=among[cell_table])

    def _warm_up(self, batch: Floats) -> None:
        """Hold warm-up batches, then learn the baseline and its wobble from the sound ones."""
        grid, state = self._grid, self.state
        state.held.append(batch)
        total = state.memory.total.copy()
        if len(state.held) == _WARMUP_BATCHES_HELD or state.memory.batches == self.layout.warmup:
            sound = sound_batches(grid, grid.counts(np.array(state.held)))
            for held, trusted in zip(state.held, sound, strict=True):
                total -= held * ~trusted[grid.tally_table]
                among = trusted & self._warms_up & (grid.table_sums(grid.counts(held)) > 0)
                state.dispersion.learn(grid, self._difference(held), among, least_rho=1.0)
                np.copyto(
                    state.dispersion.previous, grid.counts(held), where=among[grid.cell_table]
                )
            state.held = []
        state.memory.restart(grid, self._warms_up, total)
