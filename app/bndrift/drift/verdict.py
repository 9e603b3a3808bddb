"""What the decision rule makes of one batch."""

from dataclasses import dataclass, field

from bndrift.arrays import Floats, Ints
from bndrift.drift.incidents import Resolution
from bndrift.drift.layout import Test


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
