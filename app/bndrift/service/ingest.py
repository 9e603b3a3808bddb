"""Adding, replacing and deleting batches, so that a re-run never counts twice."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from bndrift.drift.counts import Counts
from bndrift.errors import Conflict, InvalidInput, NotFound, Unavailable, quoted
from bndrift.resources import Backfill, NodeResult, Result
from bndrift.service import history, stale
from bndrift.service.context import Service
from bndrift.service.fold import Editor, editing
from bndrift.service.intake import Intake, period_start
from bndrift.service.standing import Batch
from bndrift.store import record
from bndrift.store.columns import Record
from bndrift.store.record import BEGINNING, Cursor

_MOST_AHEAD = timedelta(days=1)
_TICK = timedelta(microseconds=1)
_BY_TIME = "time "
_PART = "\n"
"""Stands between a stored key and the name of its part. No header can hold it."""


def add_batch(
    service: Service,
    name: str,
    intake: Intake,
    *,
    key: str | None,
    replace: bool,
    part: str | None = None,
) -> tuple[Result, bool]:
    """The batch's result, and whether anything changed."""
    ((time, counts),) = intake.batches.items()
    if replace and key is None and time is None:
        raise InvalidInput("replace: say which batch, by its time or its Idempotency-Key")
    if part is not None and time is None:
        raise InvalidInput("part: give the time that the parts share")
    with editing(service, name) as editor:
        edit = _Edit(editor, intake, replace)
        (cursor,) = edit.put(key, part)
        changed = edit.finish()
        if cursor > editor.head and editor.outcome:
            return _fresh_result(editor, intake, cursor, counts), changed
        return history.result(editor.connection, editor.monitor.id, cursor.rank), changed


def backfill(
    service: Service, name: str, intake: Intake, *, replace: bool
) -> tuple[Backfill, bool]:
    with editing(service, name) as editor:
        edit = _Edit(editor, intake, replace)
        cursors = edit.put()
        changed = edit.finish()
        alerts = history.count_opened(editor.connection, editor.monitor.id, cursors)
    cases = sum(counts.cases for counts in intake.batches.values())
    return Backfill(len(cursors), cases, alerts), changed


def delete_batch(service: Service, name: str, batch_id: int) -> None:
    with editing(service, name) as editor:
        monitor = editor.monitor
        if not (batch := record.batch_by_id(editor.connection, monitor.id, batch_id)):
            raise NotFound(f"monitor {quoted(name)} has no batch {batch_id}")
        _check_open(editor, batch)
        record.remove_batch(editor.connection, batch_id)
        totals = {"batches": monitor.batches - 1, "cases": monitor.cases - batch.cases}
        editor.fold(Cursor(batch.time, batch.id), **totals)


@dataclass
class _Edit:
    """Puts batches into the record, and then folds once from the earliest place that changed."""

    editor: Editor
    intake: Intake
    replace: bool
    added: list[Batch] = field(default_factory=list)
    replaced: list[Record] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.intake.plan.id != self.editor.plan.id:
            raise Unavailable("the monitor was reset while this batch was read; send it again")
        if self.intake.absent_columns and any(c.cases for c in self.intake.batches.values()):
            self._check_first_batch()

    def put(self, key: str | None = None, part: str | None = None) -> list[Cursor]:
        """Where the batches stand in the record, whether they are new, replaced or repeats."""
        connection, monitor_id = self.editor.connection, self.editor.monitor.id
        keys = {time: _stored_key(time, key, part) for time in self.intake.batches}
        used = record.batches_by_key(connection, monitor_id, [*filter(None, keys.values())])
        owner = {"monitor_id": monitor_id, "layout_id": self.editor.plan.id}
        rivals = self._rivals(keys, part)
        cursors, new, rows = [], [], []
        for time, counts in sorted(self.intake.batches.items()):
            if keys[time] in used:
                cursors.append(self._put_again(used[keys[time]], time, counts))
            elif others := rivals.get(_stored_key(time, key)):
                cursors.append(_repeated_among(others, counts, part))
            else:
                new.append(counts)
                rows.append(self._values(time or self._now(), counts) | owner | {"key": keys[time]})
        places = record.add_batches(connection, rows)
        self.added += map(Batch, places, new)
        return sorted(cursors + places)

    def finish(self) -> bool:
        """Whether the record changed."""
        if not self.added:
            return False
        monitor = self.editor.monitor
        self.added.sort(key=lambda batch: batch.cursor)
        touched = [batch.cursor for batch in self.added]
        touched += [Cursor(old.time, old.id) for old in self.replaced]
        cases = sum(batch.counts.cases for batch in self.added)
        stale.on_arrival(self.editor, self.added[-1].cursor.rank)
        self.editor.fold(
            min(touched),
            self.added,
            batches=monitor.batches + len(self.added) - len(self.replaced),
            cases=monitor.cases + cases - sum(old.cases for old in self.replaced),
            last_arrival=self.editor.service.now(),
        )
        return True

    def _rivals(
        self, keys: dict[datetime | None, str | None], part: str | None
    ) -> dict[str | None, list[Record]]:
        """By the key of the whole: the whole if a part is sent, and else its parts."""
        connection, monitor_id = self.editor.connection, self.editor.monitor.id
        times, rivals = [*filter(None, keys)], defaultdict[str | None, list[Record]](list)
        if part is not None:
            wholes = [key.partition(_PART)[0] for key in keys.values() if key]
            for key, batch in record.batches_by_key(connection, monitor_id, wholes).items():
                rivals[key].append(batch)
        elif times and min(times) <= self.editor.head.time:
            span = min(times), max(times)
            for batch in record.batches_with_key_mark(connection, monitor_id, *span, _PART):
                rivals[batch.key.partition(_PART)[0]].append(batch)
        return rivals

    def _put_again(self, used: Record, time: datetime | None, counts: Counts) -> Cursor:
        if self._is_repeat(used, time, counts):
            return Cursor(used.time, used.id)
        cursor = Cursor(time or used.time, used.id)
        record.replace_batch(self.editor.connection, used.id, self._values(cursor.time, counts))
        self.replaced.append(used)
        self.added.append(Batch(cursor, counts))
        return cursor

    def _check_first_batch(self) -> None:
        plan = self.editor.plan
        if not record.has_cases(
            self.editor.connection, self.editor.monitor.id, plan.id, plan.starts_at
        ):
            absent = self.intake.absent_columns
            named = ", ".join(quoted(node) for node in absent[:10]) + ", …" * (len(absent) > 10)
            raise InvalidInput(
                f"there is no column for {named}. If the data does not hold a node, list it in the"
                " monitor's `hidden`; if its column has another name, give that in `columns`"
            )

    def _is_repeat(self, used: Record, time: datetime | None, counts: Counts) -> bool:
        moved = self.replace and time not in (None, used.time)
        stored = Counts.unpack(used.counts)
        renamed = self.replace and counts.unknown_values != stored.unknown_values
        if counts.same_as(stored) and not (moved or renamed):
            return True
        _check_open(self.editor, used)
        self._check_alone_in_period(used)
        if not self.replace:
            raise InvalidInput(
                f"batch {used.id} was sent with {quoted(used.key, 300)} and other counts. For a"
                " further batch, use another Idempotency-Key or time; to correct that one, add"
                " replace=true"
            )
        return False

    def _check_alone_in_period(self, used: Record) -> None:
        """A week that replaced only its Monday would count the other days twice."""
        if not (period := self.intake.period):
            return
        editor = self.editor
        later = record.next_keyed_time(editor.connection, editor.monitor.id, used.time, _BY_TIME)
        if later and period_start(later, period) == used.time:
            raise InvalidInput(
                f"the {period} from {used.time.isoformat()} already has several batches, the second"
                f" at {later.isoformat()}. Use the period that they were sent with, or delete them"
            )

    def _now(self) -> datetime:
        return max(self.editor.service.now(), self.editor.head.time + _TICK)

    def _values(self, time: datetime, counts: Counts) -> dict[str, Any]:
        service, starts_at = self.editor.service, self.editor.plan.starts_at
        column = self.intake.time_column
        place = f"column {quoted(column)}" if column else "time"
        if time > max(service.now() + _MOST_AHEAD, self.editor.head.time + _TICK):
            raise InvalidInput(f"{place}: {time.isoformat()} is over a day ahead")
        if time <= BEGINNING.time:
            raise InvalidInput(f"{place}: {time.isoformat()} is too long ago to be meant")
        if time < starts_at:
            raise Conflict(
                f"time: the monitor was reset after its batch of {starts_at.isoformat()},"
                " and the history before that can no longer be changed"
            )
        return {
            "time": time,
            "cases": counts.cases,
            "ignored_columns": self.intake.ignored_columns,
            "absent_columns": self.intake.absent_columns,
            "counts": counts.pack(),
        }


def _stored_key(time: datetime | None, key: str | None, part: str | None = None) -> str | None:
    ending = "" if part is None else _PART + part
    if key is not None:
        return f"key {key}{ending}"
    return _BY_TIME + time.isoformat() + ending if time else None


def _repeated_among(others: list[Record], counts: Counts, part: str | None) -> Cursor:
    """A whole and parts under one key may hold the same cases, so only a repeat is let through."""
    for batch in others:
        if counts.same_as(Counts.unpack(batch.counts)):
            return Cursor(batch.time, batch.id)
    sent = f"{others[0].time.isoformat()} was sent"
    if part is None:
        raise InvalidInput(
            f"{sent} in parts, none with these counts. To add or correct a part, send the files"
            f" together; or first delete batch {', '.join(str(batch.id) for batch in others[:10])}"
        )
    raise InvalidInput(
        f"{sent} whole, with other counts. To send it in parts, first delete batch {others[0].id}"
    )


def _check_open(editor: Editor, batch: Record) -> None:
    if batch.layout_id != editor.plan.id:
        raise Conflict(f"batch {batch.id} is from before a reset, and can no longer be changed")


def _fresh_result(editor: Editor, intake: Intake, cursor: Cursor, counts: Counts) -> Result:
    """The result of the newest batch, without reading back what was just written."""
    assert editor.outcome
    return Result(
        id=cursor.rank,
        time=cursor.time,
        cases=counts.cases,
        status=editor.outcome.status,
        drifted=editor.outcome.drifted,
        opened=editor.ledger.opened[cursor.rank],
        resolved=sorted(editor.ledger.resolved[cursor.rank]),
        ignored_columns=list(intake.ignored_columns),
        absent_columns=list(intake.absent_columns),
        nodes=[NodeResult(*node) for node in editor.outcome.nodes],
    )
