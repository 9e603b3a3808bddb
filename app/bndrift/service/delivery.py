"""Sends what the outbox holds, at least once, with no transaction open while a receiver answers."""

import logging
import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import orjson
from sqlalchemy import Connection

from bndrift.service.alert_form import as_alert
from bndrift.service.context import Service
from bndrift.service.impacts import impact_of
from bndrift.service.outbox import receiver_of, wants
from bndrift.store import alerts, channels, deliveries
from bndrift.store.alerts import AlertFilter
from bndrift.store.columns import Record
from bndrift.store.paging import TimeWindow

if TYPE_CHECKING:
    from bndrift.notify.receiver import Receiver
    from bndrift.notify.transport import Reply

_log = logging.getLogger(__name__)

CLAIM = timedelta(seconds=25)
"""Longer than an attempt may take."""
_FIRST_WAIT = timedelta(seconds=2)
_LONGEST_RETRY_AFTER_SECONDS = 3600
_GIVE_UP_AFTER = timedelta(days=7)
_KEEP_FINISHED = timedelta(days=30)
_REPEAT_RESOLVED = timedelta(minutes=5)
_IMPACT_WAIT_SECONDS = 3
_KEPT_ATTEMPTS = 10
_MOST_REFRESHED = 100_000


def channels_due(service: Service) -> Sequence[int]:
    with service.database.reading() as connection:
        to_refresh = channels.to_refresh(connection, service.now())
        due = deliveries.channels_due(connection, service.now())
    return [*due, *(id_ for id_ in to_refresh if _enqueue_refresh(service, id_))]


def deliver_next(service: Service, channel_id: int) -> bool:
    """Make one attempt for a channel. False when it has nothing due."""
    with service.database.reading() as connection:
        if not (due := deliveries.next_due(connection, channel_id, service.now())):
            return False
        channel = channels.by_id(connection, channel_id)
    if receiver_of(channel.kind, channel.url, channel.secret).shows_impact:
        _add_impacts(service, due.alerts)
    with service.database.writing() as connection:
        now = service.now()
        claimed = deliveries.claim(connection, due.id, now, now + CLAIM)
    if claimed and claimed.type == "alert.refresh":
        _refresh(service, channel, claimed)
    elif claimed:
        attempt(service, channel, claimed, due.alerts)
    return True


def attempt(
    service: Service, channel: Record, claimed: Record, news: Sequence[Any]
) -> dict[str, Any]:
    """Send a claimed message, and give what changed in its row."""
    from bndrift.notify.receiver import Message
    from bndrift.notify.transport import send

    receiver = receiver_of(channel.kind, channel.url, channel.secret)
    reply = send(receiver.post(Message(claimed.message_id, claimed.type, claimed.created_at, news)))
    if reply.error:
        _log.warning("channel %s, delivery %d: %s", channel.name, claimed.id, receiver.error(reply))
    with service.database.writing() as connection:
        now = service.now()
        # One writer for a channel at a time: two that each change several rows could deadlock.
        service.database.lock_name(connection, "channel", channel.name)
        outcome = _outcome(receiver, claimed, reply, now)
        deliveries.release(connection, claimed, **outcome)
        _heed(connection, channel, claimed, reply, now)
    return outcome


def forget_finished(service: Service) -> None:
    with service.database.writing() as connection:
        now = service.now()
        deliveries.give_up_disabled(connection, now - _GIVE_UP_AFTER, now)
        deliveries.remove_finished(connection, now - _KEEP_FINISHED)


def _outcome(
    receiver: "Receiver", claimed: Record, reply: "Reply", now: datetime
) -> dict[str, Any]:
    record = {"time": now.isoformat(), "status": reply.status, "error": receiver.error(reply)}
    outcome = {
        "attempts": claimed.attempts + 1,
        "recent_attempts": [*claimed.recent_attempts, record][-_KEPT_ATTEMPTS:],
        "claimed_until": now,
    }
    if not reply.error:
        return outcome | {"state": "delivered", "finished_at": now}
    is_final = claimed.type == "channel.test" or receiver.is_final(reply.status or 0)
    if is_final or now - claimed.created_at > _GIVE_UP_AFTER:
        return outcome | {"state": "failed", "finished_at": now}
    wait = min(_FIRST_WAIT * 2 ** min(claimed.attempts, 20), receiver.longest_wait)
    return outcome | {"next_attempt_at": now + wait * random.uniform(0.75, 1)}


def _heed(
    connection: Connection, channel: Record, claimed: Record, reply: "Reply", now: datetime
) -> None:
    """What one answer means for the rest of the channel."""
    if reply.status == 410:
        channels.change(connection, channel.id, disabled=True)
    elif reply.retry_after:
        pause = timedelta(seconds=min(reply.retry_after, _LONGEST_RETRY_AFTER_SECONDS))
        deliveries.hold_back(connection, channel.id, now + pause)
    elif not reply.error and (claimed.attempts or claimed.type == "channel.test"):
        # The receiver is back, so the others need not sit out their waits.
        deliveries.bring_forward(connection, channel.id, now)
        if channel.disabled:
            channels.change(connection, channel.id, disabled=False)


def _add_impacts(service: Service, news: list[dict[str, Any]]) -> None:
    """The alerts were written under their monitor's lock, where no inference is done."""
    for alert in (alert for alert in news if alert["impact"] is None):
        with service.database.reading() as connection:
            row = alerts.find(connection, alert["id"])
        if row:
            alert["impact"] = impact_of(service, row, _IMPACT_WAIT_SECONDS)


def _enqueue_refresh(service: Service, channel_id: int) -> bool:
    with service.database.writing() as connection:
        now = service.now()
        if not (channel := channels.lock_for_refresh(connection, channel_id, now)):
            return False
        every = receiver_of(channel.kind, channel.url, channel.secret).refresh_every
        channels.change(connection, channel_id, refresh_at=every and now + every)
        is_behind = (channel_id, "pending") in deliveries.backlogs(connection)
        if is_behind or not _standing_alerts(service, connection, channel):
            return False
        deliveries.add(connection, channel_id, now, line="", type="alert.refresh")
    return True


def _refresh(service: Service, channel: Record, claimed: Record) -> None:
    """Only a failure leaves a record."""
    with service.database.reading() as connection:
        news = _standing_alerts(service, connection, channel)
    if not news or attempt(service, channel, claimed, news).get("state") == "delivered":
        with service.database.writing() as connection:
            deliveries.remove(connection, claimed.id)


def _standing_alerts(service: Service, connection: Connection, channel: Record) -> list[Any]:
    """What is firing now and what has just resolved, as JSON."""
    recent = deliveries.alerts_since(connection, channel.id, service.now() - _REPEAT_RESOLVED)
    rows = alerts.page(connection, AlertFilter(firing=True), TimeWindow(_MOST_REFRESHED))
    firing = [as_alert(service, row, None) for row in rows if wants(channel, row)]
    resolved = [alert for alert in recent if alert["state"] == "resolved"]
    by_id = {alert["id"]: alert for alert in (*resolved, *orjson.loads(orjson.dumps(firing)))}
    return list(by_id.values())
