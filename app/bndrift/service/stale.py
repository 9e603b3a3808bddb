"""Alerts for a pipeline that went quiet. They go by the clock, and are no part of the record."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from bndrift.drift.incidents import Resolution
from bndrift.errors import NotFound
from bndrift.service.context import Service
from bndrift.service.fold import Editor, editing
from bndrift.service.options import duration
from bndrift.store import alerts, oversight
from bndrift.store.columns import Record

_GRACE = 1.25


def open_overdue(service: Service) -> None:
    with service.database.reading() as connection:
        candidates = oversight.expecting_batches(connection)
    for monitor in candidates:
        if _is_overdue(monitor, service.now()):
            with suppress(NotFound), editing(service, monitor.name) as editor:
                # A batch, or another process, may have come first.
                if _is_overdue(editor.monitor, service.now()) and not _firing(editor):
                    _open(editor)


def on_arrival(editor: Editor, batch_id: int) -> None:
    _resolve(editor, Resolution.RETURNED, batch_id)


def on_new_options(editor: Editor, options: Mapping[str, Any]) -> None:
    if options["expect_every"] != editor.monitor.options["expect_every"]:
        _resolve(editor, Resolution.WITHDRAWN, None)


def _is_overdue(monitor: Record, now: datetime) -> bool:
    every = monitor.options["expect_every"]
    return bool(every and now - monitor.last_arrival >= duration(every) * _GRACE)


def _firing(editor: Editor) -> list[Record]:
    if not editor.monitor.options["expect_every"]:
        return []
    return [
        row for row in alerts.firing(editor.connection, editor.monitor.id) if row.kind == "stale"
    ]


def _open(editor: Editor) -> None:
    monitor = editor.monitor
    summary = (
        f"No batch has arrived since {monitor.last_arrival:%Y-%m-%d %H:%M:%S} UTC;"
        f" one is expected every {monitor.options['expect_every']}."
    )
    values = {"kind": "stale", "opened_at": editor.service.now(), "summary": summary, "impact": []}
    editor.ledger.changes.add(values)


def _resolve(editor: Editor, resolution: Resolution, batch_id: int | None) -> None:
    end = {"resolved_batch": batch_id, "resolved_at": editor.service.now()}
    for alert in _firing(editor):
        editor.ledger.changes.update(alert, {"resolution": resolution, **end})
        if batch_id is not None:
            editor.ledger.resolved[batch_id].append(alert.id)
