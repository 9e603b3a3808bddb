"""Storing a classifier's versions, and loading the one that is served."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Row
from threadpoolctl import threadpool_limits

from bndrift.classifier_resources import FeatureInfo, Profile
from bndrift.errors import NotFound, quoted
from bndrift.limits import Limits
from bndrift.msl import state
from bndrift.msl.classifier import Classifier
from bndrift.msl.forest import load_grower
from bndrift.resources import SkippedColumn
from bndrift.service.cache import Cache
from bndrift.service.context import Service
from bndrift.store import classifiers
from bndrift.tables import read_frame

_CACHED_BYTES = 256 * 2**20
_COPIES = 2
"""Parts are also held in the forms that prediction needs."""


class Version(NamedTuple):
    classifier: Classifier
    head: bytes
    parts: dict[str, state.Part]

    @staticmethod
    def of(classifier: Classifier) -> "Version":
        return Version(classifier, *state.save(classifier))


def find_classifier(connection: Connection, name: str, *, lock: bool = False) -> Row[Any]:
    row = classifiers.find(connection, name, lock=lock)
    if row is None:
        raise NotFound(f"there is no classifier {quoted(name)}")
    return row


def warm_up(service: Service, profile: Profile) -> None:
    """Load what is loaded on first use, so that the first batch does not wait for it."""
    read_frame(b"x,y\n1,2", Limits())
    service.part(_cache)
    if profile == "accurate":
        load_grower()


def served(service: Service, name: str) -> tuple[Row[Any], Classifier]:
    """The database is asked every time, so that each worker serves the newest version."""
    with service.database.reading() as connection:
        row = find_classifier(connection, name)
        cached = service.part(_cache).get(row.id, lambda: (row.version, _load(connection, row, {})))
        number, version = cached
        if number != row.version:
            version = _load(connection, row, version.parts)
            remember(service, row.id, row.version, version)
    return row, version.classifier


def store(connection: Connection, row: Row[Any], version: Version) -> int:
    """Add the successor of the version that `row` serves, and give its number."""
    return classifiers.add_version(
        connection,
        row.id,
        row.version,
        version.parts,
        lambda key: version.parts[key].packed(),
        head=version.head,
        description=description_of(version.classifier),
    )


def remember(service: Service, owner: int, number: int, version: Version) -> None:
    """Only for a version that is committed."""
    service.part(_cache).put(owner, (number, version))


def description_of(classifier: Classifier) -> dict[str, Any]:
    """The fields of `ClassifierInfo` that training changes. Stored, so `GET` loads no model."""
    coding = classifier.coding
    return {
        "cases": classifier.learned + classifier.waiting,
        "features": [
            FeatureInfo(feature.name, feature.kind, list(feature.categories.values))
            for feature in coding.features
        ],
        "skipped_columns": [SkippedColumn(*skipped) for skipped in coding.skipped],
        "classes": coding.classes.values,
        "hierarchy": classifier.hierarchy.levels(),
        **summary_of(classifier),
    }


def summary_of(classifier: Classifier) -> dict[str, Any]:
    levels = classifier.hierarchy.levels()
    return {
        "concept": levels[-1].id if levels else None,
        "concepts": len(levels),
        "learners": len(levels) + sum(level.meta_learner is not None for level in levels),
        "pending": classifier.waiting,
    }


def _load(connection: Connection, row: Row[Any], known: dict[str, state.Part]) -> Version:
    if not row.version:
        return Version.of(Classifier.new(**row.options))
    head, keys = classifiers.head(connection, row.id, row.version)
    packed = classifiers.contents(connection, row.id, set(keys).difference(known))
    parts = {
        key: state.load_part(key, packed[key]) if key in packed else known[key] for key in keys
    }
    return Version(state.load(head, parts), head, parts)


def _cache() -> Cache[tuple[int, Version]]:
    # The matrices are small: more threads would only spin, and change the order of sums.
    threadpool_limits(1, "blas")
    return Cache(_CACHED_BYTES, _size)


def _size(cached: tuple[int, Version]) -> int:
    return 1 + _COPIES * sum(part.size for part in cached[1].parts.values())
