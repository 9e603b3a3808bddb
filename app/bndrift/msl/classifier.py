"""A classifier: the coding of a table, the rows that wait for a step, and the hierarchy."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bndrift.arrays import Floats
from bndrift.classifier_resources import Profile
from bndrift.errors import Conflict
from bndrift.msl.accurate import Accurate
from bndrift.msl.coding import Batch, Coding
from bndrift.msl.hierarchy import Forecast, Hierarchy
from bndrift.msl.paper import Paper
from bndrift.msl.rows import Rows
from bndrift.msl.state import State

DEFAULT_PERIOD = 100
STEP_ROWS = 500
_CASES_AT_ONCE = 2000
_EARLY_GROWTH = 4
"""`accurate` takes a step as soon as the waiting rows are this part of those it has learned."""


class Lesson(NamedTuple):
    accuracy: float | None
    """Of the predictions made before learning; None if there were none."""
    drift: bool


@dataclass(frozen=True, eq=False)
class Classifier(State):
    """Immutable: `train` returns the next classifier."""

    profile: Profile
    period: int
    coding: Coding
    hierarchy: Hierarchy
    learned: int = 0
    pending: Rows | None = None

    @staticmethod
    def new(
        label: str,
        profile: Profile = "accurate",
        ignore: Sequence[str] = (),
        period: int = DEFAULT_PERIOD,
        seed: int = 0,
    ) -> "Classifier":
        hierarchy = Paper() if profile == "paper" else Accurate(seed)
        return Classifier(profile, period, Coding(label, tuple(ignore)), hierarchy)

    @property
    def waiting(self) -> int:
        return len(self.pending) if self.pending else 0

    def check_ready(self) -> None:
        if self.waiting and not self.learned:
            raise Conflict(
                f"the classifier has {self.waiting:,} labelled cases, and learns first at"
                f" {self.period:,} (its period); train it further"
            )
        if not self.learned:
            raise Conflict("the classifier has not been trained; send it labelled cases first")

    def predict(self, values: Floats) -> Forecast:
        """`values` is what `coding.read` gives."""
        self.check_ready()
        classes = len(self.coding.classes)
        pieces = [Forecast(np.zeros((classes, 0)), np.zeros(0, np.int64))]
        for start in range(0, values.shape[1], _CASES_AT_ONCE):
            pieces.append(
                self.hierarchy.predict(values[:, start : start + _CASES_AT_ONCE], classes)
            )
        return Forecast(*(np.concatenate(member, axis=-1) for member in zip(*pieces, strict=True)))

    def train(self, batch: Batch) -> tuple["Classifier", Lesson]:
        """Score and then learn a batch that `coding.read_labelled` gave."""
        if not batch.rows:
            return self, Lesson(None, False)
        accuracy = None
        if self.learned:
            accuracy = float(np.mean(self.predict(batch.rows.values).labels == batch.rows.labels))
        rows = Rows.joined([self.pending, batch.rows]) if self.pending else batch.rows
        if len(rows) < self._rows_needed():
            return replace(self, coding=batch.coding, pending=rows), Lesson(accuracy, False)
        hierarchy, drift = self.hierarchy, False
        for start, end in pairwise(self._cuts(len(rows))):
            step = rows[start:end]
            hierarchy, drifted = hierarchy.step(step, batch.coding.inputs, self.learned + start)
            drift |= drifted
        learned = self.learned + len(rows)
        trained = Classifier(self.profile, self.period, batch.coding, hierarchy, learned)
        return trained, Lesson(accuracy, drift)

    def _rows_needed(self) -> int:
        if self.profile == "paper":
            return self.period
        return min(self.period, self.learned // _EARLY_GROWTH)

    def _cuts(self, rows: int) -> list[int]:
        """Near-equal steps of at most `STEP_ROWS`, or in `paper` of a period if that is longer."""
        long_period = self.profile == "paper" and self.period > STEP_ROWS
        steps = rows // self.period if long_period else math.ceil(rows / STEP_ROWS)
        return [rows * step // steps for step in range(steps + 1)]


def fingerprint(batch: Batch) -> str:
    """The same for the same cases, whatever file they came in. Codes never change their meaning."""
    digest = hashlib.sha256(batch.rows.labels.astype(np.int64).tobytes())
    digest.update(np.where(np.isnan(batch.rows.values), np.inf, batch.rows.values).tobytes())
    return digest.hexdigest()
