"""Queries on monitors and their layouts."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from bndrift.store.columns import Record
from bndrift.store.paging import NameWindow
from bndrift.store.schema import latent_cells, layouts, monitors, progress

_MONITORS = select(monitors.c.id, monitors.c.name, monitors.c.options, progress).join_from(
    monitors, progress, monitors.c.id == progress.c.monitor_id
)
_BY_NAME = _MONITORS.where(monitors.c.name == bindparam("name"))
_LOCKED_BY_NAME = _BY_NAME.with_for_update(key_share=True)
_ADVANCE = update(progress).where(progress.c.monitor_id == bindparam("monitor"))


def find(connection: Connection, name: str, *, lock: bool = False) -> Record | None:
    """A monitor with its progress. Every write to its history starts by locking it."""
    return connection.execute(_LOCKED_BY_NAME if lock else _BY_NAME, {"name": name}).first()


def page(connection: Connection, window: NameWindow) -> Sequence[Record]:
    return connection.execute(window.apply(_MONITORS, monitors.c.name)).all()


def first_options(connection: Connection, monitor_id: int) -> Any:
    query = select(monitors.c.first_options).where(monitors.c.id == monitor_id)
    return connection.execute(query).scalar_one()


def add(connection: Connection, name: str, options: Mapping[str, Any]) -> int:
    row = {"name": name, "first_options": options, "options": options}
    monitor_id: int = connection.execute(
        insert(monitors).returning(monitors.c.id), row
    ).scalar_one()
    return monitor_id


def set_options(connection: Connection, monitor_id: int, options: Mapping[str, Any]) -> None:
    connection.execute(update(monitors).where(monitors.c.id == monitor_id), {"options": options})


def start_progress(connection: Connection, monitor_id: int, **values: Any) -> None:
    connection.execute(insert(progress), {"monitor_id": monitor_id, **values})


def set_progress(connection: Connection, monitor_id: int, **values: Any) -> None:
    connection.execute(_ADVANCE, {"monitor": monitor_id, **values})


def remove(connection: Connection, monitor_id: int) -> None:
    connection.execute(delete(monitors).where(monitors.c.id == monitor_id))


def add_layout(connection: Connection, cells: Sequence[Mapping[str, Any]], **values: Any) -> int:
    layout_id: int = connection.execute(
        insert(layouts).returning(layouts.c.id), values
    ).scalar_one()
    if cells:
        connection.execute(insert(latent_cells).values(layout_id=layout_id), cells)
    return layout_id


def layout(connection: Connection, layout_id: int) -> Record:
    return connection.execute(select(layouts).where(layouts.c.id == layout_id)).one()


def layout_ids(connection: Connection, monitor_id: int) -> Sequence[int]:
    return connection.scalars(select(layouts.c.id).where(layouts.c.monitor_id == monitor_id)).all()
