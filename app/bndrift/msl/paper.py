"""The `paper` profile: Algorithm 1 of Wang, Shi, Ó Foghlú and Robson (KDIR 2010)."""

from dataclasses import dataclass, field, replace

import numpy as np

from bndrift.arrays import Bools, Floats
from bndrift.classifier_resources import ConceptInfo
from bndrift.msl.bayes import NaiveBayes
from bndrift.msl.error_rate import ErrorRate
from bndrift.msl.hierarchy import Forecast, Hierarchy
from bndrift.msl.rows import Inputs, Rows
from bndrift.msl.state import State

MOST_LEVELS = 32


@dataclass(frozen=True, eq=False)
class PaperLevel(State):
    id: int
    first_case: int
    cases: int
    new: NaiveBayes
    meta: NaiveBayes | None
    """Says 1 where `new` should answer and 0 for the old learner. The first level has none."""

    def claims(self, expanded: Floats) -> Bools:
        if self.meta is None:
            return np.ones(expanded.shape[1], bool)
        old, new = self.meta.predict(expanded, 2)
        claimed: Bools = new > old
        return claimed


@dataclass(frozen=True, eq=False)
class Paper(Hierarchy):
    """Each drift puts a new learner and a meta learner on top of all that was there before.

    No learner is ever updated. A drift at `MOST_LEVELS` starts the hierarchy afresh: the upper
    levels know only the rows that those below got wrong, so no level can be dropped on its own.
    """

    stack: tuple[PaperLevel, ...] = ()
    inputs: Inputs | None = None
    error_rate: ErrorRate = field(default_factory=ErrorRate)

    def predict(self, values: Floats, classes: int) -> Forecast:
        assert self.inputs is not None
        expanded = self.inputs.expand(values)
        waiting = np.arange(values.shape[1])
        forecast = Forecast(np.zeros((classes, len(waiting))), np.zeros(len(waiting), np.int64))
        for level in reversed(self.stack):
            claimed = level.claims(expanded)
            if claimed.any():
                cases = waiting[claimed]
                forecast.probabilities[:, cases] = level.new.predict(expanded[:, claimed], classes)
                forecast.concepts[cases] = level.id
                waiting, expanded = waiting[~claimed], expanded[:, ~claimed]
            if not len(waiting):
                break
        return forecast

    def step(self, rows: Rows, inputs: Inputs, learned: int) -> tuple["Paper", bool]:
        if not self.stack:
            return _started(1, rows, inputs, learned), False
        wrong = self._mistakes(rows, inputs)
        if not (self.error_rate.drifted(wrong) and wrong.any()):
            return replace(self, error_rate=self.error_rate.recorded(wrong)), False
        number = self.stack[-1].id + 1
        if len(self.stack) == MOST_LEVELS:
            return _started(number, rows, inputs, learned), True
        # Line 11 of the algorithm swaps the labels "old" and "new"; the paper's prose is followed.
        meta = NaiveBayes.fit(Rows(rows.values, wrong.astype(np.int64)), inputs)
        hard = rows[wrong]
        level = PaperLevel(number, learned, len(hard), NaiveBayes.fit(hard, inputs), meta)
        return Paper((*self.stack, level), inputs)._measured(rows, inputs), True

    def levels(self) -> list[ConceptInfo]:
        return [
            ConceptInfo(
                id=level.id,
                first_case=level.first_case,
                cases=level.cases,
                retained_cases=0,
                returns=0,
                error_rate=self.error_rate.rate if level is self.stack[-1] else None,
                learner="naive Bayes",
                meta_learner=None if level.meta is None else "naive Bayes",
            )
            for level in self.stack
        ]

    def _mistakes(self, rows: Rows, inputs: Inputs) -> Bools:
        wrong: Bools = self.predict(rows.values, inputs.classes).labels != rows.labels
        return wrong

    def _measured(self, rows: Rows, inputs: Inputs) -> "Paper":
        return replace(self, error_rate=ErrorRate().recorded(self._mistakes(rows, inputs)))


def _started(number: int, rows: Rows, inputs: Inputs, learned: int) -> Paper:
    level = PaperLevel(number, learned, len(rows), NaiveBayes.fit(rows, inputs), None)
    return Paper((level,), inputs)._measured(rows, inputs)
