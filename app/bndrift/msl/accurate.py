"""The `accurate` profile: the paper's hierarchy, with learners that go on learning."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bndrift.arrays import Bools, Floats
from bndrift.classifier_resources import ConceptInfo
from bndrift.msl.error_rate import DRIFT_Z, ErrorRate
from bndrift.msl.hierarchy import Forecast, Hierarchy
from bndrift.msl.learner import Learner, Opinions
from bndrift.msl.mixing import Gate
from bndrift.msl.rows import Inputs, Rows, padded
from bndrift.msl.state import State

MOST_CONCEPTS = 8
_REUSE_Z = 2.0
_SPLIT_ROWS = 100
_FAMILIAR = 2.0
"""A case is familiar within this many times the usual squared distance to a retained row."""
_FAMILIAR_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Concept(State):
    id: int
    first_case: int
    cases: int
    learner: Learner
    gate: Gate = field(default_factory=Gate)
    error_rate: ErrorRate = field(default_factory=ErrorRate)
    """Of the whole hierarchy, while this concept was on top."""
    usual_distance: float = 0.0
    returns: int = 0

    def signals(self, opinions: Opinions) -> Floats:
        """What the meta learner sees of a case: 1, its strangeness, and the concept's doubt."""
        strangeness = opinions.distances / (opinions.distances + self.usual_distance) - 0.5
        doubt = 1 - opinions.probabilities.max(axis=0)
        return np.stack([np.ones(len(doubt)), 2 * strangeness, 2 * doubt])

    def tested(self, opinions: Opinions, wrong: Bools, rows: Rows) -> "Concept":
        """After seeing how its `opinions` of `rows` turned out."""
        distance = float(np.sort(opinions.distances)[len(rows) // 2])
        return replace(
            self,
            learner=self.learner.reweighed(opinions, rows.labels),
            error_rate=self.error_rate.recorded(wrong),
            usual_distance=(distance + (self.usual_distance or distance)) / 2,
        )

    def taught(self, rows: Rows, inputs: Inputs, random: np.random.Generator) -> "Concept":
        learner = self.learner.taught(rows, inputs, random)
        return replace(self, learner=learner, cases=self.cases + len(rows))

    def contradicted(self, opinions: Opinions, wrong: Bools) -> bool:
        """Whether errors rose even on cases like those it knows, and not only on new ground."""
        familiar = opinions.distances <= _FAMILIAR * (self.usual_distance or np.inf)
        if familiar.mean() < _FAMILIAR_SHARE:
            return False
        return not self.error_rate.explains(wrong[familiar], DRIFT_Z - 1)


@dataclass(frozen=True, eq=False)
class Accurate(Hierarchy):
    """H₁ = C₁ and Hⱼ = gⱼ·Cⱼ + (1 − gⱼ)·Hⱼ₋₁, where Cⱼ is a concept and gⱼ its meta learner.

    Only the top concept learns. A drift brings back a concept that fits or starts a new one,
    unless the errors come from cases unlike any that the top concept has seen.
    """

    seed: int = 0
    concepts: tuple[Concept, ...] = ()
    created: int = 0

    def predict(self, values: Floats, classes: int) -> Forecast:
        return self._consult(values, classes)[1]

    def step(self, rows: Rows, inputs: Inputs, learned: int) -> tuple["Accurate", bool]:
        random = np.random.default_rng([self.seed, learned])
        if not self.concepts:
            return self._with_new(rows, inputs, learned, random), False
        opinions, forecast = self._consult(rows.values, inputs.classes)
        top, wrong = self.concepts[-1], forecast.labels != rows.labels
        onset = top.error_rate.onset(wrong)
        if onset is None:
            return self._continued(rows, opinions, wrong, inputs, random), False
        before, after = slice(onset), slice(onset, None)
        returning = self._returning(rows[after], wrong[after])
        if returning is None and not top.contradicted(opinions.of(after), wrong[after]):
            return self._continued(rows, opinions, wrong, inputs, random), True
        model = self
        if onset:
            model = self._continued(
                rows[before], opinions.of(before), wrong[before], inputs, random
            )
        if returning is None:
            return model._with_new(rows[after], inputs, learned + onset, random), True
        return model._with_returned(returning, rows[after], inputs, random), True

    def levels(self) -> list[ConceptInfo]:
        return [
            ConceptInfo(
                id=concept.id,
                first_case=concept.first_case,
                cases=concept.cases,
                retained_cases=concept.learner.retained,
                returns=concept.returns,
                error_rate=concept.error_rate.rate,
                learner="trees, neighbours and logistic regression",
                meta_learner="ridge regression" if depth else None,
            )
            for depth, concept in enumerate(self.concepts)
        ]

    @cached_property
    def _consulted(self) -> list[tuple[Floats, Opinions, Forecast]]:
        return []

    def _consult(self, values: Floats, classes: int) -> tuple[Opinions, Forecast]:
        """The top concept's opinions, and the hierarchy's forecast.

        Remembers its last answer: a batch is predicted, scored and then tested for drift.
        """
        for last, opinions, forecast in self._consulted[:]:
            alike = (last.shape, len(forecast.probabilities)) == (values.shape, classes)
            if alike and last.tobytes() == values.tobytes():
                return opinions, forecast
        opinions = self.concepts[-1].learner.consult(values)
        forecast = _blend(self.concepts, values, opinions, classes)
        self._consulted[:] = [(values.copy(), opinions, forecast)]
        return opinions, forecast

    def _continued(
        self,
        rows: Rows,
        opinions: Opinions,
        wrong: Bools,
        inputs: Inputs,
        random: np.random.Generator,
    ) -> "Accurate":
        older, top = self.concepts[:-1], self.concepts[-1]
        if older and not top.gate.closed:
            theirs = older[-1].learner.consult(rows.values)
            old = _blend(older, rows.values, theirs, inputs.classes).probabilities
            new = padded(opinions.probabilities, *old.shape)
            top = replace(top, gate=top.gate.updated(top.signals(opinions), new, old, rows.labels))
        top = top.tested(opinions, wrong, rows).taught(rows, inputs, random)
        return replace(self, concepts=(*older, top))

    def _returning(self, rows: Rows, wrong: Bools) -> Concept | None:
        """The older concept that fits `rows` best, if it does so as well as could be expected."""
        trials = [
            (concept.learner.consult(rows.values).probabilities.argmax(0) != rows.labels, concept)
            for concept in reversed(self.concepts[:-1])
        ]
        if not trials:
            return None
        missed, best = min(trials, key=lambda trial: np.count_nonzero(trial[0]))
        expected = (best.error_rate, self.concepts[-1].error_rate)
        fits = any(rate.explains(missed, _REUSE_Z) for rate in expected)
        return best if fits and missed.sum() < wrong.sum() else None

    def _with_returned(
        self, concept: Concept, rows: Rows, inputs: Inputs, random: np.random.Generator
    ) -> "Accurate":
        others = [other for other in self.concepts if other is not concept]
        returned = replace(concept, gate=Gate(), returns=concept.returns + 1)
        return replace(self, concepts=(*others, returned.taught(rows, inputs, random)))

    def _with_new(
        self, rows: Rows, inputs: Inputs, learned: int, random: np.random.Generator
    ) -> "Accurate":
        """The last third of the rows is predicted first, which tunes the mix and the drift test."""
        first = len(rows) * 2 // 3 if len(rows) >= _SPLIT_ROWS else len(rows)
        number = self.created + 1
        concept = Concept(number, learned, first, Learner.first(rows[:first], inputs, random))
        if rest := rows[first:]:
            opinions = concept.learner.consult(rest.values)
            wrong = opinions.probabilities.argmax(axis=0) != rest.labels
            concept = concept.tested(opinions, wrong, rest).taught(rest, inputs, random)
        return Accurate(self.seed, (*self.concepts, concept)[-MOST_CONCEPTS:], number)


def _blend(
    concepts: tuple[Concept, ...], values: Floats, opinions: Opinions, classes: int
) -> Forecast:
    """From the top concept, whose `opinions` are given, down while any case has weight left."""
    count = values.shape[1]
    probabilities, shares = np.zeros((classes, count)), np.zeros((len(concepts), count))
    cases, left = np.arange(count), np.ones(count)
    for depth, concept in enumerate(reversed(concepts)):
        if depth:
            opinions = concept.learner.consult(values[:, cases])
        alone = concept is concepts[0] or concept.gate.closed
        share = left if alone else left * concept.gate.share(concept.signals(opinions))
        probabilities[: len(opinions.probabilities), cases] += share * opinions.probabilities
        shares[depth, cases] = share
        cases, left = cases[left > share], (left - share)[left > share]
        if not len(cases):
            break
    ids = np.array([concept.id for concept in reversed(concepts)])
    return Forecast(probabilities / probabilities.sum(axis=0), ids[shares.argmax(axis=0)])
