"""What the classifier routes answer. The routes send these as JSON, and the client returns them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bndrift.resources import SkippedColumn

Profile = Literal["accurate", "paper"]
FeatureKind = Literal["number", "category"]


@dataclass
class FeatureInfo:
    name: str
    kind: FeatureKind | None
    """Null until the column has had a value."""
    categories: list[str]


@dataclass
class ConceptInfo:
    """One level of the hierarchy. Its meta learner chooses between it and all those before it."""

    id: int
    first_case: int
    """How many labelled cases came before the concept's first."""
    cases: int
    retained_cases: int
    """Training rows that are stored with it."""
    returns: int
    """How often it came back after another concept had taken over."""
    error_rate: float | None
    """Recent errors while it was the current concept."""
    learner: str
    meta_learner: str | None
    """Null for the first level."""


@dataclass
class ClassifierInfo:
    name: str
    label: str
    profile: Profile
    ignore: list[str]
    period: int
    seed: int
    version: int
    """The one that is served; 0 before any training."""
    versions: list[int]
    """Those that a rollback can reach."""
    batches: int
    cases: int
    """Labelled cases, of which `pending` still wait to be learned."""
    pending: int
    features: list[FeatureInfo]
    skipped_columns: list[SkippedColumn]
    classes: list[str]
    concept: int | None
    """The id of the current concept, which is the last of `hierarchy`."""
    concepts: int
    learners: int
    hierarchy: list[ConceptInfo]


@dataclass
class Training:
    version: int
    time: datetime
    cases: int
    """All the table's rows, of which `unlabelled` were left out."""
    unlabelled: int
    accuracy: float | None
    """On this batch, before learning it."""
    drift: bool
    concept: int | None
    concepts: int
    learners: int
    pending: int
    absent_columns: list[str]
    undone: bool = False
    """A rollback took this batch back."""


@dataclass
class Predictions:
    version: int
    ids: list[str | None] | None
    predictions: list[str]
    probabilities: list[dict[str, float]]
    concepts: list[int]
    """For each row, the id of the concept that weighed most."""
    absent_columns: list[str]
