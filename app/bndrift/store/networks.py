"""Queries on networks."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from bndrift.store.columns import Record
from bndrift.store.paging import NameWindow
from bndrift.store.schema import layouts, monitors, networks

_HEADINGS = select(networks.c.id, networks.c.name, networks.c.skipped_columns)


def find(connection: Connection, name: str, *, lock: bool = False) -> Record | None:
    query = _HEADINGS.where(networks.c.name == name)
    return connection.execute(query.with_for_update() if lock else query).first()


def page(connection: Connection, window: NameWindow) -> Sequence[Record]:
    return connection.execute(window.apply(_HEADINGS, networks.c.name)).all()


def definition(connection: Connection, network_id: int) -> bytes:
    query = select(networks.c.definition).where(networks.c.id == network_id)
    stored: bytes = connection.execute(query).scalar_one()
    return stored


def add(connection: Connection, name: str, stored: bytes, skipped_columns: Sequence[Any]) -> None:
    row = {"name": name, "definition": stored, "skipped_columns": skipped_columns}
    connection.execute(insert(networks), row)


def users(connection: Connection, network_id: int) -> Sequence[str]:
    """The monitors that use a network, or have history on it."""
    query = select(monitors.c.name).join(layouts).where(layouts.c.network_id == network_id)
    return connection.scalars(query.distinct().order_by(monitors.c.name)).all()


def remove(connection: Connection, network_id: int) -> None:
    connection.execute(delete(networks).where(networks.c.id == network_id))
