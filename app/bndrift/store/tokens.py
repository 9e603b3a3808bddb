"""The table of access tokens, and the queries on it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, Table, Text, insert, select, update

from bndrift.store.columns import Record, Time, metadata

# A revoked token keeps its row, so that revoking the last one does not open the service.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", Time, nullable=False),
    Column("revoked_at", Time),
)

_ALL = select(tokens).order_by(tokens.c.created_at)


def every(connection: Connection) -> Sequence[Record]:
    return connection.execute(_ALL).all()


def add(connection: Connection, **values: Any) -> None:
    connection.execute(insert(tokens), values)


def revoke(connection: Connection, name: str, now: datetime) -> bool:
    """Whether there was such a token in force."""
    in_force = update(tokens).where(tokens.c.name == name, tokens.c.revoked_at.is_(None))
    return connection.execute(in_force, {"revoked_at": now}).rowcount > 0
