"""The tables of classifiers, and the queries on them.

A version is a small head and the keys of its parts. Versions share the parts that did not change,
so a training batch writes only its own rows and the trees that it grew.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    LargeBinary,
    Row,
    Table,
    Text,
    and_,
    bindparam,
    delete,
    insert,
    select,
    update,
)

from bndrift.store.columns import Id, Json, Time, id_column, metadata
from bndrift.store.paging import NameWindow, TimeWindow

KEPT_VERSIONS = 5


def _owner(*, primary_key: bool) -> Column[int]:
    owner = ForeignKey("classifiers.id", ondelete="CASCADE")
    return Column("classifier_id", Id, owner, nullable=False, primary_key=primary_key)


classifiers = Table(
    "classifiers",
    metadata,
    id_column(),
    Column("name", Text, nullable=False, unique=True),
    Column("options", Json, nullable=False),
    # The version that is served; 0 before any training.
    Column("version", BigInteger, nullable=False, default=0),
    # Goes up with every batch and rollback, which tells a trainer that its fitting is out of date.
    Column("revision", BigInteger, nullable=False, default=0),
    Column("batches", BigInteger, nullable=False, default=0),
    # A trainer that lost a race asks the others to wait, until it commits or this Unix time.
    Column("claimant", Text),
    Column("claimed_until", Double, nullable=False, default=0),
    sqlite_autoincrement=True,
)

versions = Table(
    "classifier_versions",
    metadata,
    _owner(primary_key=True),
    Column("version", BigInteger, primary_key=True),
    Column("part_keys", Text, nullable=False),
    Column("description", Json, nullable=False),
    Column("head", LargeBinary, nullable=False),
)

parts = Table(
    "classifier_parts",
    metadata,
    _owner(primary_key=True),
    Column("key", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

trainings = Table(
    "classifier_trainings",
    metadata,
    id_column(),
    _owner(primary_key=False),
    Column("time", Time, nullable=False),
    Column("version", BigInteger, nullable=False),
    # The version that was trained. It equals `version` where a batch had nothing to learn.
    Column("parent", BigInteger, nullable=False),
    Column("undone", Boolean, nullable=False, default=False),
    Column("key", Text),
    Column("fingerprint", Text),
    Column("answer", Json, nullable=False),
    Index(None, "classifier_id", "time", "id"),
    Index(None, "classifier_id", "key"),
    sqlite_autoincrement=True,
)

_OWNER = bindparam("owner", type_=BigInteger)
_BY_NAME = select(classifiers).where(classifiers.c.name == bindparam("name"))
_LOCKED_BY_NAME = _BY_NAME.with_for_update(key_share=True)
_CHANGE = update(classifiers).where(classifiers.c.id == _OWNER)
_BY_KEY = select(trainings).where(
    trainings.c.classifier_id == _OWNER, trainings.c.key == bindparam("key"), ~trainings.c.undone
)
_VERSION = and_(versions.c.classifier_id == _OWNER, versions.c.version == bindparam("number"))
_HEAD = select(versions.c.head, versions.c.part_keys).where(_VERSION)
_KEPT = (
    select(versions.c.version, versions.c.part_keys)
    .where(versions.c.classifier_id == _OWNER)
    .order_by(versions.c.version)
)
_DROP_VERSION = delete(versions).where(_VERSION)
_DROP_PART = delete(parts).where(parts.c.classifier_id == _OWNER, parts.c.key == bindparam("part"))
_ADD_VERSION, _ADD_PART, _ADD_TRAINING = insert(versions), insert(parts), insert(trainings)


def find(connection: Connection, name: str, *, lock: bool = False) -> Row[Any] | None:
    return connection.execute(_LOCKED_BY_NAME if lock else _BY_NAME, {"name": name}).first()


def page(connection: Connection, window: NameWindow) -> Sequence[Row[Any]]:
    return connection.execute(window.apply(select(classifiers), classifiers.c.name)).all()


def add(connection: Connection, name: str, options: Mapping[str, Any]) -> None:
    connection.execute(insert(classifiers), {"name": name, "options": options})


def change(connection: Connection, owner: int, **values: Any) -> None:
    connection.execute(_CHANGE, {"owner": owner, **values})


def release(connection: Connection, claimant: str) -> None:
    claimed = update(classifiers).where(classifiers.c.claimant == claimant)
    connection.execute(claimed.values(claimant=None))


def remove(connection: Connection, owner: int) -> None:
    connection.execute(delete(classifiers).where(classifiers.c.id == owner))


def kept_versions(connection: Connection, owner: int) -> list[int]:
    return list(connection.scalars(_KEPT, {"owner": owner}))


def description(connection: Connection, owner: int, version: int) -> Any:
    query = select(versions.c.description).where(_VERSION)
    return connection.execute(query, {"owner": owner, "number": version}).scalar_one()


def head(connection: Connection, owner: int, version: int) -> tuple[bytes, list[str]]:
    """A version's head, and the keys of its parts."""
    row = connection.execute(_HEAD, {"owner": owner, "number": version}).one()
    return row.head, row.part_keys.split()


def contents(connection: Connection, owner: int, keys: Collection[str]) -> dict[str, bytes]:
    wanted = and_(parts.c.classifier_id == owner, parts.c.key.in_(keys))
    return {row.key: row.content for row in connection.execute(select(parts).where(wanted))}


def add_version(
    connection: Connection,
    owner: int,
    parent: int,
    keys: Collection[str],
    content_of: Callable[[str], bytes],
    **values: Any,
) -> int:
    """Store the next version with the parts that are new, and drop those that are too old.

    Its `parent` stays however old it is, so that a rollback can be repeated.
    """
    rows = connection.execute(_KEPT, {"owner": owner})
    kept = {row.version: set(row.part_keys.split()) for row in rows}
    number: int = max(kept, default=0) + 1
    if new := set(keys).difference(*kept.values()):
        added = [{"classifier_id": owner, "key": key, "content": content_of(key)} for key in new]
        connection.execute(_ADD_PART, added)
    row = {"classifier_id": owner, "version": number, "part_keys": " ".join(keys), **values}
    connection.execute(_ADD_VERSION, row)
    if old := [past for past in kept if past <= number - KEPT_VERSIONS and past != parent]:
        connection.execute(_DROP_VERSION, [{"owner": owner, "number": past} for past in old])
        freed = {key for past in old for key in kept.pop(past)}
        if unused := freed.difference(keys, *kept.values()):
            connection.execute(_DROP_PART, [{"owner": owner, "part": key} for key in unused])
    return number


def add_training(connection: Connection, owner: int, **values: Any) -> None:
    connection.execute(_ADD_TRAINING, {"classifier_id": owner, **values})


def training_by_key(connection: Connection, owner: int, key: str) -> Row[Any] | None:
    """The batch with that key, unless a rollback undid it."""
    return connection.execute(_BY_KEY, {"owner": owner, "key": key}).first()


def history(connection: Connection, owner: int, window: TimeWindow) -> Sequence[Row[Any]]:
    query = select(trainings).where(trainings.c.classifier_id == owner)
    return connection.execute(window.apply(query, trainings.c.time, trainings.c.id)).all()


def set_undone(connection: Connection, owner: int, version: int, *, undone: bool) -> int:
    """Mark the batches that made or met `version`, and give the version that it came from."""
    batches = and_(trainings.c.classifier_id == owner, trainings.c.version == version)
    marked = update(trainings).where(batches).values(undone=undone).returning(trainings.c.parent)
    parent: int = min(connection.scalars(marked))
    return parent
