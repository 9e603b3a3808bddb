"""A monitor's state at some place in its record, and the way there from a cache or checkpoint."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection

from bndrift.arrays import Ints
from bndrift.drift.counts import Counts
from bndrift.drift.detector import Detector
from bndrift.drift.layout import Kind, Test
from bndrift.drift.state import State
from bndrift.drift.verdict import Closing, Verdict
from bndrift.service.cache import Cache
from bndrift.service.context import Service
from bndrift.service.options import rule_of
from bndrift.service.plans import Plan
from bndrift.store import record
from bndrift.store.columns import Record
from bndrift.store.record import BEGINNING, Cursor

ACCEPT, CHANGE_OPTIONS = "accept", "change_options"

# A cell of state costs about 200 bytes.
_CACHED_CELLS = 3_000_000


@dataclass(frozen=True)
class Batch:
    cursor: Cursor
    counts: Counts


@dataclass(frozen=True)
class Event:
    cursor: Cursor
    action: str
    content: Mapping[str, Any]


Entry = Batch | Event


@dataclass
class Standing:
    """The state after every entry up to `cursor`, in the record as of `revision`."""

    plan: Plan
    detector: Detector
    options: Mapping[str, Any]
    cursor: Cursor
    revision: int
    steps_since_checkpoint: int = 0

    def step(self, batch: Batch, dense: Ints) -> Verdict:
        self.cursor = batch.cursor
        self.steps_since_checkpoint += 1
        return self.detector.step(batch.cursor.rank, dense, batch.counts.cases)

    def apply(self, event: Event) -> list[Closing]:
        self.cursor = event.cursor
        if event.action == ACCEPT:
            return self.detector.accept(Test(event.content["node"], Kind(event.content["kind"])))
        self.options = event.content
        return self.detector.change_rule(rule_of(self.options))

    def pass_over(self, entry: Entry) -> None:
        """Take in an entry whose results are already stored."""
        if isinstance(entry, Event):
            self.apply(entry)
        else:
            self.step(entry, entry.counts.dense(self.plan.layout.size))


def resume(
    service: Service, connection: Connection, monitor: Record, plan: Plan, at: Cursor
) -> Standing:
    """The state just before `at`, for a writer that holds the monitor's lock.

    Give it back to `keep` once the work is committed.
    """
    cached = service.part(_cache).take(plan.id)
    head = Cursor(monitor.head_time, monitor.head_rank)
    if (
        not cached
        or cached.revision != monitor.revision
        or not cached.cursor < at
        or cached.cursor > head
    ):
        cached = None
    elif cached.cursor == head:
        return cached
    return rebuild(connection, monitor.id, plan, at, cached)


def keep(service: Service, standing: Standing) -> None:
    service.part(_cache).put(standing.plan.id, standing)


def rebuild(
    connection: Connection, monitor_id: int, plan: Plan, at: Cursor, known: Standing | None = None
) -> Standing:
    """The state just before `at`, from the last checkpoint or from `known` if that is later."""
    checkpoint = record.last_checkpoint(
        connection, plan.id, known.cursor if known else BEGINNING, at
    )
    if checkpoint:
        cursor = Cursor(checkpoint.time, checkpoint.rank)
        standing = _standing(plan, State.unpack(checkpoint.state), checkpoint.options, cursor)
    else:
        standing = known or _standing(plan, State.start(plan.layout), plan.options, BEGINNING)
    later = entries(connection, monitor_id, plan, standing.cursor.next())
    for entry in takewhile(lambda entry: entry.cursor < at, later):
        standing.pass_over(entry)
    return standing


def entries(connection: Connection, monitor_id: int, plan: Plan, start: Cursor) -> Iterator[Entry]:
    for cursor, row in record.entries(connection, monitor_id, plan.id, start):
        if cursor.is_event:
            yield Event(cursor, row.action, row.content)
        else:
            yield Batch(cursor, Counts.unpack(row.counts))


def _standing(plan: Plan, state: State, options: Mapping[str, Any], cursor: Cursor) -> Standing:
    return Standing(plan, Detector(plan.layout, state, rule_of(options)), options, cursor, 0)


def _cache() -> Cache[Standing]:
    return Cache(_CACHED_CELLS, lambda standing: standing.plan.size)
