"""Queries on a monitor's record, its batches and events, and on the checkpoints along it."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    bindparam,
    delete,
    func,
    insert,
    select,
    tuple_,
    update,
)

from bndrift.store.columns import Record
from bndrift.store.paging import pair, portions
from bndrift.store.schema import batches, checkpoints, events, results

_EVENT_RANK = 2**62
_BATCHES_A_QUERY = 256


class Cursor(NamedTuple):
    """A place in the record. At one time, batches come in order of id, and events after them."""

    time: datetime
    rank: int

    @classmethod
    def of_event(cls, time: datetime, event_id: int) -> "Cursor":
        return cls(time, _EVENT_RANK + event_id)

    @property
    def is_event(self) -> bool:
        return self.rank >= _EVENT_RANK

    def next(self) -> "Cursor":
        return Cursor(self.time, self.rank + 1)


BEGINNING = Cursor(datetime(1000, 1, 1, tzinfo=UTC), 0)

_ADD_BATCHES = insert(batches).returning(batches.c.time, batches.c.id)
_BY_KEYS = select(batches).where(
    batches.c.monitor_id == bindparam("monitor"), batches.c.key.in_(bindparam("keys"))
)


def at_or_after(
    time: ColumnElement[datetime], rank: ColumnElement[int], cursor: Cursor
) -> ColumnElement[bool]:
    return tuple_(time, rank) >= pair(time, rank, *cursor)


def batches_from(monitor_id: int, layout_id: int, cursor: Cursor) -> ColumnElement[bool]:
    return and_(
        batches.c.monitor_id == monitor_id,
        batches.c.layout_id == layout_id,
        at_or_after(batches.c.time, batches.c.id, cursor),
    )


def add_batches(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> list[Cursor]:
    """Their places, in order of time."""
    return sorted(Cursor(*row) for row in connection.execute(_ADD_BATCHES, rows)) if rows else []


def replace_batch(connection: Connection, batch_id: int, values: Mapping[str, Any]) -> None:
    connection.execute(update(batches).where(batches.c.id == batch_id), values)


def remove_batch(connection: Connection, batch_id: int) -> None:
    connection.execute(delete(batches).where(batches.c.id == batch_id))


def batches_by_key(
    connection: Connection, monitor_id: int, keys: Sequence[str]
) -> dict[str | None, Record]:
    return {
        row.key: row
        for part in portions(keys, _BATCHES_A_QUERY)
        for row in connection.execute(_BY_KEYS, {"monitor": monitor_id, "keys": part})
    }


def batches_with_key_mark(
    connection: Connection, monitor_id: int, since: datetime, until: datetime, mark: str
) -> Sequence[Record]:
    within = (batches.c.monitor_id == monitor_id, batches.c.time.between(since, until))
    query = select(batches).where(*within, batches.c.key.contains(mark)).order_by(batches.c.id)
    return connection.execute(query).all()


def next_keyed_time(
    connection: Connection, monitor_id: int, after: datetime, key_prefix: str
) -> datetime | None:
    later = (batches.c.monitor_id == monitor_id, batches.c.time > after)
    query = select(batches.c.time).where(*later, batches.c.key.startswith(key_prefix))
    time: datetime | None = connection.scalar(query.order_by(batches.c.time).limit(1))
    return time


def batch_by_id(connection: Connection, monitor_id: int, batch_id: int) -> Record | None:
    query = select(batches).where(batches.c.monitor_id == monitor_id, batches.c.id == batch_id)
    return connection.execute(query).first()


def newest_batch(
    connection: Connection, monitor_id: int, until: datetime | None = None
) -> Record | None:
    query = (
        select(batches.c.id, batches.c.time, batches.c.layout_id, results.c.calm_status)
        .outerjoin(results)
        .where(batches.c.monitor_id == monitor_id)
        .order_by(batches.c.time.desc(), batches.c.id.desc())
    )
    return connection.execute(
        (query.where(batches.c.time <= until) if until else query).limit(1)
    ).first()


def count_batches(connection: Connection, monitor_id: int, layout_id: int, start: Cursor) -> int:
    query = select(func.count()).where(batches_from(monitor_id, layout_id, start))
    return connection.execute(query).scalar_one()


def has_cases(connection: Connection, monitor_id: int, layout_id: int, since: datetime) -> bool:
    some = batches_from(monitor_id, layout_id, Cursor(since, 0)) & (batches.c.cases > 0)
    return connection.execute(select(batches.c.id).where(some).limit(1)).first() is not None


def add_event(
    connection: Connection, layout_id: int, time: datetime, action: str, content: Mapping[str, Any]
) -> Cursor:
    row = {"layout_id": layout_id, "time": time, "action": action, "content": content}
    event_id = connection.execute(insert(events).returning(events.c.id), row).scalar_one()
    return Cursor.of_event(time, event_id)


def remove_events(
    connection: Connection, layout_id: int, time: datetime, content: Mapping[str, Any]
) -> None:
    same = (events.c.layout_id == layout_id, events.c.time == time, events.c.content == content)
    connection.execute(delete(events).where(*same))


def entries(
    connection: Connection, monitor_id: int, layout_id: int, start: Cursor
) -> Iterator[tuple[Cursor, Record]]:
    """The batches and events from `start` on, in order."""
    query = select(events).where(events.c.layout_id == layout_id, events.c.time >= start.time)
    rows = connection.execute(query.order_by(events.c.time, events.c.id))
    later = [
        (cursor, row) for row in rows if (cursor := Cursor.of_event(row.time, row.id)) >= start
    ]
    return heapq.merge(_batches(connection, monitor_id, layout_id, start), later)


def _batches(
    connection: Connection, monitor_id: int, layout_id: int, start: Cursor
) -> Iterator[tuple[Cursor, Record]]:
    columns = select(batches.c.id, batches.c.time, batches.c.counts)
    ordered = columns.order_by(batches.c.time, batches.c.id).limit(_BATCHES_A_QUERY)
    while True:
        query = ordered.where(batches_from(monitor_id, layout_id, start))
        rows: Sequence[Record] = connection.execute(query).all()
        yield from ((Cursor(row.time, row.id), row) for row in rows)
        if len(rows) < _BATCHES_A_QUERY:
            return
        start = Cursor(rows[-1].time, rows[-1].id).next()


def add_checkpoint(
    connection: Connection, layout_id: int, at: Cursor, options: Mapping[str, Any], state: bytes
) -> None:
    row = {"layout_id": layout_id, **at._asdict(), "options": options, "state": state}
    connection.execute(insert(checkpoints), row)


def last_checkpoint(
    connection: Connection, layout_id: int, after: Cursor, before: Cursor
) -> Record | None:
    place = (checkpoints.c.time, checkpoints.c.rank)
    between = (at_or_after(*place, after.next()), ~at_or_after(*place, before))
    query = select(checkpoints).where(checkpoints.c.layout_id == layout_id, *between)
    latest = query.order_by(checkpoints.c.time.desc(), checkpoints.c.rank.desc()).limit(1)
    return connection.execute(latest).first()


def remove_checkpoints(connection: Connection, layout_id: int, start: Cursor) -> None:
    later = at_or_after(checkpoints.c.time, checkpoints.c.rank, start)
    connection.execute(delete(checkpoints).where(checkpoints.c.layout_id == layout_id, later))
