"""Creating, training, asking and rolling back classifiers.

A batch is fitted with no database lock held, and committed only if the classifier has not changed
meanwhile. Threads of one process queue for a classifier, so only processes can race.
"""

import time
import uuid
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any
from weakref import WeakValueDictionary

from pydantic import Field, model_validator
from sqlalchemy import Connection, Row

from bndrift.errors import Conflict, InvalidInput, NotFound, TooLarge, Unavailable, quoted
from bndrift.msl import state
from bndrift.msl.classifier import DEFAULT_PERIOD, Classifier, Lesson, fingerprint
from bndrift.msl.coding import Batch, FeatureKind
from bndrift.msl.forest import load_grower
from bndrift.msl.hierarchy import Level, Profile
from bndrift.resources import SkippedColumn
from bndrift.service.cache import Cache
from bndrift.service.context import Service
from bndrift.service.creation import refuse_other_content
from bndrift.service.options import Options, Text
from bndrift.store import classifiers
from bndrift.store.paging import Listing, NameWindow, Place, TimeWindow
from bndrift.tables import Frame, read_frame
from bndrift.tables.names import need_column
from bndrift.tables.spellings import folded
from bndrift.unpacking import Body

MOST_PROBABILITIES = 10_000_000
_CACHED_VALUES = 30_000_000
_PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.005


class ClassifierOptions(Options):
    label: Text = Field(min_length=1)
    """The column to predict."""
    profile: Profile = "accurate"
    ignore: list[Text] = []
    """Columns that must not be features."""
    period: int = Field(default=DEFAULT_PERIOD, ge=1, le=100_000)
    """The paper's t: labelled rows wait until there are this many, and are then learned."""
    seed: int = Field(default=0, ge=0, lt=2**63)

    @model_validator(mode="after")
    def _check(self) -> "ClassifierOptions":
        if folded(self.label) in map(folded, self.ignore):
            raise ValueError(f"ignore: {quoted(self.label)} is the label")
        self.ignore = sorted(set(self.ignore))
        return self


@dataclass
class FeatureInfo:
    name: str
    kind: FeatureKind | None
    """Null until the column has had a value."""
    categories: list[str]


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
    concepts: int
    learners: int
    hierarchy: list[Level]
    """Oldest first. Each concept's old learner is all those before it."""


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
    absent_columns: list[str]
