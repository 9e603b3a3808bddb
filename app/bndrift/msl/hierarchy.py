"""What the profiles have in common: a hierarchy of concepts that learns in steps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from bndrift.arrays import Floats, Ints
from bndrift.msl.rows import Inputs, Rows
from bndrift.msl.state import State

Profile = Literal["accurate", "paper"]


class Forecast(NamedTuple):
    probabilities: Floats
    """Classes × cases."""
    concepts: Ints
    """For each case, the id of the concept that weighed most."""

    @property
    def labels(self) -> Ints:
        return self.probabilities.argmax(axis=0)


@dataclass(frozen=True)
class Level:
    """One concept, as it is shown to users."""

    id: int
    first_case: int
    """How many labelled cases came before the concept's first."""
    cases: int
    retained_cases: int
    returns: int
    error_rate: float | None
    learner: str
    meta_learner: str | None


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
    def levels(self) -> list[Level]:
        """Oldest first: each level's old learner is all the levels before it."""
