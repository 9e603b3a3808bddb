"""The table of channels, and the queries on it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Table, Text, delete, insert, select, update

from bndrift.store.columns import Json, Record, Time, id_column, metadata
from bndrift.store.paging import NameWindow

channels = Table(
    "channels",
    metadata,
    id_column(),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("secret", Text),
    Column("monitors", Json),
    Column("kinds", Json),
    # Recognises the content first put, without keeping a secret that has been replaced.
    Column("first_digest", Text, nullable=False),
    Column("disabled", Boolean, nullable=False, default=False),
    # When to send the firing alerts again, to a receiver that forgets them.
    Column("refresh_at", Time),
    sqlite_autoincrement=True,
)

_KEPT = select(channels).order_by(channels.c.id).with_for_update(read=True, key_share=True)


def find(connection: Connection, name: str) -> Record | None:
    return connection.execute(select(channels).where(channels.c.name == name)).first()


def by_id(connection: Connection, channel_id: int) -> Record:
    return connection.execute(select(channels).where(channels.c.id == channel_id)).one()


def page(connection: Connection, window: NameWindow) -> Sequence[Record]:
    return connection.execute(window.apply(select(channels), channels.c.name)).all()


def keep_all(connection: Connection) -> Sequence[Record]:
    """Every channel. None can be deleted until this transaction ends."""
    return connection.execute(_KEPT).all()


def keep(connection: Connection, name: str) -> Record | None:
    return connection.execute(_KEPT.where(channels.c.name == name)).first()


def add(connection: Connection, **values: Any) -> None:
    connection.execute(insert(channels), values)


def change(connection: Connection, channel_id: int, **values: Any) -> None:
    connection.execute(update(channels).where(channels.c.id == channel_id), values)


def remove(connection: Connection, channel_id: int) -> None:
    connection.execute(delete(channels).where(channels.c.id == channel_id))


def to_refresh(connection: Connection, now: datetime) -> Sequence[int]:
    return connection.scalars(select(channels.c.id).where(channels.c.refresh_at <= now)).all()


def lock_for_refresh(connection: Connection, channel_id: int, now: datetime) -> Record | None:
    """The channel, unless another process has refreshed it meanwhile."""
    due = select(channels).where(channels.c.id == channel_id, channels.c.refresh_at <= now)
    return connection.execute(due.with_for_update(key_share=True)).first()
