"""Reading alerts, and answering them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from bndrift.drift.incidents import Resolution
from bndrift.errors import Conflict, NotFound
from bndrift.resources import Alert
from bndrift.service import standing
from bndrift.service.alert_form import as_alert
from bndrift.service.context import Service
from bndrift.service.fold import Editor, editing, find_monitor
from bndrift.service.impacts import impact_of, impacts_of
from bndrift.store import alerts, record
from bndrift.store.alerts import AlertFilter
from bndrift.store.columns import Record
from bndrift.store.paging import Listing, TimeWindow
from bndrift.store.record import Cursor

# How long a reader waits for impacts that nobody has asked for before.
_LIST_WAIT_SECONDS = 3
_BUSY_WAIT_SECONDS = 0.02
_ALERT_WAIT_SECONDS = 30


def page(
    service: Service,
    monitor: str | None,
    wanted: AlertFilter,
    window: TimeWindow,
    *,
    is_busy: bool = False,
) -> Listing[Alert]:
    """While the service `is_busy`, impacts are slow to come, and a list hardly waits for them."""
    with service.database.reading() as connection:
        if monitor is not None:
            wanted = replace(wanted, monitor_id=find_monitor(connection, monitor).id)
        rows = alerts.page(connection, wanted, window)
    rows, following = window.cut(rows, "opened_at")
    impacts = impacts_of(service, rows, _BUSY_WAIT_SECONDS if is_busy else _LIST_WAIT_SECONDS)
    return [as_alert(service, *pair) for pair in zip(rows, impacts, strict=True)], following


def get(service: Service, alert_id: int) -> Alert:
    with service.database.reading() as connection:
        row = _find(connection, alert_id)
    return as_alert(service, row, impact_of(service, row, _ALERT_WAIT_SECONDS))


def monitor_of(service: Service, alert_id: int) -> str:
    with service.database.reading() as connection:
        return str(_find(connection, alert_id).monitor)


def acknowledge(service: Service, monitor: str, alert_id: int, note: str | None) -> None:
    with _answering(service, monitor, alert_id) as (editor, alert):
        if note or not alert.acknowledged:
            notes = _with_note(service, alert, "acknowledge", note)
            editor.ledger.changes.update(alert, {"acknowledged": True, "notes": notes})


def accept(service: Service, monitor: str, alert_id: int, note: str | None) -> None:
    """Make the change the new normal. Accepting twice does no more than accepting once."""
    with _answering(service, monitor, alert_id) as (editor, alert):
        if alert.kind == "stale":
            raise Conflict(
                "a stale alert has no change to accept: send a batch, or change expect_every"
            )
        if alert.resolution not in (None, Resolution.ACCEPTED):
            raise Conflict(f"alert {alert_id} is already resolved, as {alert.resolution}")
        if note:
            editor.ledger.changes.update(
                alert, {"notes": _with_note(service, alert, "accept", note)}
            )
        if alert.resolution is None:
            editor.record_event(standing.ACCEPT, _accepted(alert))


def take_back_accept(service: Service, monitor: str, alert_id: int) -> None:
    with _answering(service, monitor, alert_id) as (editor, alert):
        if alert.resolution != Resolution.ACCEPTED:
            raise Conflict(f"alert {alert_id} is not accepted")
        if alert.layout_id != editor.plan.id:
            raise Conflict(f"alert {alert_id} is from before a reset, and can no longer be changed")
        record.remove_events(
            editor.connection, editor.plan.id, alert.resolved_time, _accepted(alert)
        )
        editor.fold(Cursor.of_event(alert.resolved_time, 0))


@contextmanager
def _answering(service: Service, monitor: str, alert_id: int) -> Iterator[tuple[Editor, Record]]:
    """An alert as it stands under its monitor's lock."""
    with editing(service, monitor) as editor:
        yield editor, _find(editor.connection, alert_id)


def _find(connection: Connection, alert_id: int) -> Record:
    if row := alerts.find(connection, alert_id):
        return row
    raise NotFound(f"there is no alert {alert_id}")


def _accepted(alert: Record) -> dict[str, str]:
    return {"node": alert.node, "kind": alert.kind}


def _with_note(service: Service, alert: Record, action: str, note: str | None) -> list[Any]:
    """A retried request adds its note once."""
    notes: list[Any] = alert.notes
    if not note or (notes and (notes[-1]["action"], notes[-1]["note"]) == (action, note)):
        return notes
    return [*notes, {"time": service.now(), "action": action, "note": note}]
