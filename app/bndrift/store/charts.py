"""Queries for charts, which read little of many batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, select

from bndrift.store.columns import Record
from bndrift.store.paging import TimeWindow, portions
from bndrift.store.schema import alert_records as alerts
from bndrift.store.schema import batches, monitors, results

_BATCHES_A_QUERY = 64

_INCIDENTS = (
    select(
        *alerts.c["id", "node", "kind", "resolution", "acknowledged", "summary"],
        *alerts.c["onset_batch", "opened_batch", "opened_at", "resolved_at"],
        monitors.c.name.label("monitor"),
        batches.c.time.label("onset_at"),
    )
    .join_from(alerts, monitors)
    .outerjoin(batches, batches.c.id == alerts.c.onset_batch)
)


def timeline(
    connection: Connection,
    monitor_id: int,
    since: datetime | None = None,
    until: datetime | None = None,
    latest: int | None = None,
) -> Sequence[Record]:
    """The id, layout, time and cases of the batches between two times, oldest first."""
    query = select(*batches.c["id", "layout_id", "time", "cases"])
    query = query.where(batches.c.monitor_id == monitor_id)
    window = TimeWindow(0, since, until, newest_first=True)
    query = window.apply(query, batches.c.time, batches.c.id).limit(latest)
    return connection.execute(query).all()[::-1]


def node_results(connection: Connection, batch_ids: Sequence[int]) -> Iterator[Record]:
    """Each batch's id and array of node results, in any order."""
    # Decoding one row at a time spares the garbage collector most of its work.
    query = select(*results.c["batch_id", "nodes"])
    for some in portions(batch_ids, _BATCHES_A_QUERY):
        yield from connection.execute(query.where(results.c.batch_id.in_(some)))


def counts(connection: Connection, batch_ids: Sequence[int]) -> Iterator[bytes]:
    query = select(*batches.c["id", "counts"])
    for some in portions(batch_ids, _BATCHES_A_QUERY):
        rows = connection.execute(query.where(batches.c.id.in_(some)))
        found = {row.id: row.counts for row in rows}
        yield from (found[batch_id] for batch_id in some)


def incidents(
    connection: Connection,
    window: TimeWindow,
    monitor_id: int | None,
    node: str | None,
    firing: bool | None,
) -> Sequence[Record]:
    """The alerts that were firing at any time in the window."""
    query, is_firing = _INCIDENTS, alerts.c.resolution.is_(None)
    for column, value in (("monitor_id", monitor_id), ("node", node)):
        if value is not None:
            query = query.where(alerts.c[column] == value)
    if firing is not None:
        query = query.where(is_firing if firing else ~is_firing)
    if window.since:
        query = query.where(is_firing | (alerts.c.resolved_at >= window.since))
    query = replace(window, since=None).apply(query, alerts.c.opened_at, alerts.c.id)
    return connection.execute(query).all()


def last_change(
    connection: Connection, layout_id: int, node: str, until: datetime
) -> Record | None:
    """The newest mechanism alert at a node that had opened by some time."""
    query = select(*alerts.c["resolution", "onset_batch", "resolved_batch", "resolved_at"]).where(
        alerts.c.layout_id == layout_id,
        alerts.c.node == node,
        alerts.c.kind == "mechanism",
        alerts.c.opened_at <= until,
    )
    newest = query.order_by(alerts.c.opened_at.desc(), alerts.c.opened_batch.desc()).limit(1)
    return connection.execute(newest).first()
