"""The outbox: its table, and the queries on it.

A message waits for the earlier ones of its channel and `line`. A process claims it for a while
before sending, so the claim of a process that dies runs out and the message is sent again.
"""

import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from bndrift.store.channels import channels
from bndrift.store.columns import Id, Json, Record, Time, id_column, metadata
from bndrift.store.paging import TimeWindow

deliveries = Table(
    "deliveries",
    metadata,
    id_column(),
    Column("channel_id", Id, ForeignKey("channels.id", ondelete="CASCADE"), nullable=False),
    Column("line", Text, nullable=False),
    Column("message_id", Text, nullable=False, default=lambda: f"msg_{uuid.uuid4().hex}"),
    Column("type", Text, nullable=False),
    Column("state", Text, nullable=False, default="pending"),
    Column("created_at", Time, nullable=False),
    Column("next_attempt_at", Time, nullable=False),
    Column("claimed_until", Time, nullable=False),
    Column("finished_at", Time),
    Column("attempts", Integer, nullable=False, default=0),
    Column("recent_attempts", Json, nullable=False, default=[]),
    # As they stood when the message was written, which may outlast their monitor.
    Column("alerts", Json, nullable=False, default=[]),
    Index(None, "state", "channel_id", "line", "id"),
    Index(None, "channel_id", "created_at", "id"),
    sqlite_autoincrement=True,
)

_earlier = deliveries.alias("earlier")
_PENDING = deliveries.c.state == "pending"
_READY = (
    _PENDING,
    deliveries.c.next_attempt_at <= bindparam("now"),
    deliveries.c.claimed_until <= bindparam("now"),
)
_DUE = (
    *_READY,
    exists().where(channels.c.id == deliveries.c.channel_id, ~channels.c.disabled),
    ~exists().where(
        _earlier.c.state == "pending",
        _earlier.c.channel_id == deliveries.c.channel_id,
        _earlier.c.line == deliveries.c.line,
        _earlier.c.id < deliveries.c.id,
    ),
)
_CHANNELS_DUE = select(deliveries.c.channel_id).where(*_DUE).distinct()


def add(connection: Connection, channel_id: int, now: datetime, **values: Any) -> Record:
    times = dict.fromkeys(("created_at", "next_attempt_at", "claimed_until"), now)
    row = {"channel_id": channel_id, **times, **values}
    return connection.execute(insert(deliveries).returning(deliveries), row).one()


def channels_due(connection: Connection, now: datetime) -> Sequence[int]:
    return connection.scalars(_CHANNELS_DUE, {"now": now}).all()


def next_due(connection: Connection, channel_id: int, now: datetime) -> Record | None:
    query = select(deliveries).where(deliveries.c.channel_id == channel_id, *_DUE)
    in_turn = query.order_by(deliveries.c.next_attempt_at, deliveries.c.id).limit(1)
    return connection.execute(in_turn, {"now": now}).first()


def claim(
    connection: Connection, delivery_id: int, now: datetime, until: datetime
) -> Record | None:
    """The message, for one of the processes that ask."""
    free = update(deliveries).where(deliveries.c.id == delivery_id, *_READY)
    claimed = free.values(claimed_until=until).returning(deliveries)
    return connection.execute(claimed, {"now": now}).first()


def release(connection: Connection, claimed: Record, **values: Any) -> None:
    """Record an attempt, unless the claim ran out and another process has taken over."""
    mine = (deliveries.c.id == claimed.id, deliveries.c.claimed_until == claimed.claimed_until)
    connection.execute(update(deliveries).where(*mine).values(**values))


def hold_back(connection: Connection, channel_id: int, until: datetime) -> None:
    _reschedule(connection, channel_id, until, deliveries.c.next_attempt_at < until)


def bring_forward(connection: Connection, channel_id: int, now: datetime) -> None:
    _reschedule(connection, channel_id, now, deliveries.c.next_attempt_at > now)


def _reschedule(connection: Connection, channel_id: int, time: datetime, condition: Any) -> None:
    waiting = update(deliveries).where(_PENDING, deliveries.c.channel_id == channel_id, condition)
    connection.execute(waiting.values(next_attempt_at=time))


def backlogs(connection: Connection) -> dict[tuple[int, str], Record]:
    """The number and oldest time of the undelivered messages, by channel and state."""
    group = (deliveries.c.channel_id, deliveries.c.state)
    oldest = func.min(deliveries.c.created_at).label("oldest")
    query = select(*group, func.count().label("messages"), oldest).group_by(*group)
    rows = connection.execute(query.where(deliveries.c.state.in_(["pending", "failed"])))
    return {(row.channel_id, row.state): row for row in rows}


def page(connection: Connection, channel_id: int, window: TimeWindow) -> Sequence[Record]:
    query = select(deliveries).where(deliveries.c.channel_id == channel_id)
    return connection.execute(window.apply(query, deliveries.c.created_at, deliveries.c.id)).all()


def alerts_since(connection: Connection, channel_id: int, since: datetime) -> list[Any]:
    """The alerts of the channel's recent messages, oldest first."""
    query = select(deliveries.c.alerts).where(
        deliveries.c.channel_id == channel_id, deliveries.c.created_at >= since
    )
    messages = connection.scalars(query.order_by(deliveries.c.id))
    return [alert for alerts in messages for alert in alerts]


def remove(connection: Connection, delivery_id: int) -> None:
    connection.execute(delete(deliveries).where(deliveries.c.id == delivery_id))


def give_up_disabled(connection: Connection, before: datetime, now: datetime) -> None:
    """A disabled channel's old messages get no attempt that could end them."""
    disabled = deliveries.c.channel_id.in_(select(channels.c.id).where(channels.c.disabled))
    old = select(deliveries.c.id).where(_PENDING, disabled, deliveries.c.created_at < before)
    # Waiting for another writer of several rows could deadlock.
    free = deliveries.c.id.in_(old.with_for_update(skip_locked=True))
    connection.execute(update(deliveries).where(free).values(state="failed", finished_at=now))


def remove_finished(connection: Connection, before: datetime) -> None:
    connection.execute(delete(deliveries).where(deliveries.c.finished_at < before))
