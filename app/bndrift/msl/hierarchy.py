"""What the profiles have in common: a hierarchy of concepts that learns in steps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

from bndrift.arrays import Floats, Ints
from bndrift.classifier_resources import ConceptInfo
from bndrift.msl.rows import Inputs, Rows
from bndrift.msl.state import State


class Forecast(NamedTuple):
    probabilities: Floats
    """Classes × cases."""
    concepts: Ints
    """For each case, the id of the concept that weighed most."""

    @property
    def labels(self) -> Ints:
        labels: Ints = self.probabilities.argmax(axis=0)
        return labels


@dataclass(frozen=True, eq=False)
class Hierarchy(State, ABC):
    """Immutable, so that prediction can go on while the next version is being fitted."""

    @abstractmethod
    def predict(self, values: Floats, classes: int) -> Forecast:
        """Needs at least one step before it. `values` is features × cases."""

    @abstractmethod
    def step(self, rows: Rows, inputs: Inputs, learned: int) -> tuple[Self, bool]:
        """The hierarchy after `rows`, which follow `learned` others, and whether they drifted."""

    @abstractmethod
    def levels(self) -> list[ConceptInfo]:
        """Oldest first: each level's old learner is all the levels before it."""
