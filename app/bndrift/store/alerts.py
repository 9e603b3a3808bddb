"""Queries on alerts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, literal, select, union_all, update

from bndrift.store.columns import Record
from bndrift.store.paging import TimeWindow
from bndrift.store.record import Cursor, at_or_after
from bndrift.store.schema import alert_records as alerts
from bndrift.store.schema import monitors

_ALERTS = select(
    *(column for column in alerts.c if column.name != "tables"), monitors.c.name.label("monitor")
).join_from(alerts, monitors)
_IS_FIRING = alerts.c.resolution.is_(None)


@dataclass(frozen=True)
class AlertFilter:
    monitor_id: int | None = None
    firing: bool | None = None
    kind: str | None = None
    node: str | None = None
    updated_since: datetime | None = None


def find(connection: Connection, alert_id: int) -> Record | None:
    return connection.execute(_ALERTS.where(alerts.c.id == alert_id)).first()


def page(connection: Connection, wanted: AlertFilter, window: TimeWindow) -> Sequence[Record]:
    query = _ALERTS
    for column in (alerts.c.monitor_id, alerts.c.kind, alerts.c.node):
        if (value := getattr(wanted, column.name)) is not None:
            query = query.where(column == value)
    if wanted.firing is not None:
        query = query.where(_IS_FIRING if wanted.firing else ~_IS_FIRING)
    if wanted.updated_since:
        query = query.where(alerts.c.updated_at >= wanted.updated_since)
    return connection.execute(window.apply(query, alerts.c.opened_at, alerts.c.id)).all()


def firing(connection: Connection, monitor_id: int) -> Sequence[Record]:
    query = select(alerts.c.id, alerts.c.kind, alerts.c.resolution)
    query = query.where(alerts.c.monitor_id == monitor_id, _IS_FIRING)
    return connection.execute(query.order_by(alerts.c.id)).all()


def unsettled(connection: Connection, layout_id: int, start: Cursor) -> Sequence[Record]:
    """The alerts that the record from `start` on has a say in."""
    resolved_later = at_or_after(alerts.c.resolved_time, alerts.c.resolved_rank, start)
    query = select(alerts).where(
        alerts.c.layout_id == layout_id, alerts.c.resolved_time.is_(None) | resolved_later
    )
    return connection.execute(query.order_by(alerts.c.opened_at, alerts.c.id)).all()


def of_batches(
    connection: Connection,
    monitor_id: int,
    layout_ids: Collection[int],
    since: datetime,
    until: datetime,
) -> Sequence[Record]:
    """The alerts that batches between two times opened or resolved, the strongest first.

    The stale alerts that the monitor's other batches resolved come too.
    """
    columns = select(alerts.c.id, alerts.c.score)
    opened = columns.add_columns(alerts.c.opened_batch.label("batch"), _label("opened")).where(
        alerts.c.monitor_id == monitor_id,
        alerts.c.opened_at.between(since, until),
        alerts.c.layout_id.is_not(None),
    )
    resolved = columns.add_columns(alerts.c.resolved_batch, _label("resolved")).where(
        alerts.c.layout_id.in_(layout_ids),
        alerts.c.resolved_time.between(since, until),
        alerts.c.resolved_rank == alerts.c.resolved_batch,
    )
    # Stale alerts go by the clock, so they have no place in the record to narrow them by.
    stale = columns.add_columns(alerts.c.resolved_batch, _label("resolved")).where(
        alerts.c.layout_id.is_(None),
        alerts.c.resolved_time.is_(None),
        alerts.c.monitor_id == monitor_id,
        alerts.c.resolved_batch.is_not(None),
    )
    every = union_all(opened, resolved, stale)
    order = (every.selected_columns.score.desc(), every.selected_columns.id)
    return connection.execute(every.order_by(*order)).all()


def _label(change: str) -> Any:
    return literal(change).label("change")


def tables(connection: Connection, alert_id: int) -> bytes | None:
    stored: bytes | None = connection.scalar(select(alerts.c.tables).where(alerts.c.id == alert_id))
    return stored


def add(connection: Connection, values: Mapping[str, Any]) -> int:
    alert_id: int = connection.execute(insert(alerts).returning(alerts.c.id), values).scalar_one()
    return alert_id


def change(connection: Connection, alert_id: int, values: Mapping[str, Any]) -> None:
    connection.execute(update(alerts).where(alerts.c.id == alert_id), values)


def set_impact(connection: Connection, alert: Record, impact: Sequence[Any]) -> None:
    """Keep an impact, unless the alert has changed since it was read."""
    unchanged = (alerts.c.id == alert.id, alerts.c.updated_at == alert.updated_at)
    connection.execute(update(alerts).where(*unchanged), {"impact": impact})
