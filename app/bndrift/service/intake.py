"""Request bodies become counts. This is the slow part of ingest, so it holds no lock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from bndrift.drift.counting import Rows
from bndrift.drift.counts import Counts
from bndrift.resources import Period
from bndrift.service import plans
from bndrift.service.cache import Cache
from bndrift.service.context import Service
from bndrift.service.fold import check_work, find_monitor
from bndrift.service.plans import Plan
from bndrift.tables import CaseReader, Cases, Piece
from bndrift.unpacking import Body

_CACHED_COLUMNS = 100_000
_UNITS = {"hour": "h", "day": "D", "week": "W", "month": "M"}
# NumPy's weeks start on Thursday, and ISO 8601's on Monday.
_WEEK_SHIFT = np.timedelta64(3, "D")


@dataclass(frozen=True)
class Intake:
    """Counts in the layout of `plan`, by the time of their batch. None stands for now."""

    plan: Plan
    batches: dict[datetime | None, Counts]
    ignored_columns: Sequence[str] = field(default_factory=list)
    absent_columns: Sequence[str] = field(default_factory=list)
    period: Period | None = None
    """How long each batch is, if they were cut from one table."""
    time_column: str | None = None


def count_batch(
    service: Service, name: str, body: Body, time: datetime | None, count_column: str | None
) -> Intake:
    plan, reader = reader_of(service, name)
    cases = reader.read(body, count_column=count_column)
    total = None
    for piece in cases:
        counts = _count(plan, cases, piece)
        total = total + counts if total else counts
    return _intake(service, plan, cases, {time: total or Counts.empty()})


def count_periods(
    service: Service,
    name: str,
    body: Body,
    time_column: str,
    period: Period,
    count_column: str | None,
) -> Intake:
    plan, reader = reader_of(service, name)
    cases = reader.read(body, count_column=count_column, time_column=time_column)
    batches: dict[datetime | None, Counts] = {}
    for piece in cases:
        starts, parts = _by_period(piece, period)
        check_work(service.limits, plan, len(batches.keys() | starts))
        for start, part in zip(starts, parts, strict=True):
            counts = _count(plan, cases, part)
            batches[start] = batches[start] + counts if start in batches else counts
    return replace(_intake(service, plan, cases, batches), period=period, time_column=time_column)


def _intake(
    service: Service, plan: Plan, cases: Cases, batches: dict[datetime | None, Counts]
) -> Intake:
    most = service.limits.unknown_values
    kept = {time: counts.keeping_unknown(most) for time, counts in batches.items()}
    return Intake(plan, kept, cases.ignored, cases.absent)


def reader_of(service: Service, name: str) -> tuple[Plan, CaseReader]:
    with service.database.reading() as connection:
        monitor = find_monitor(connection, name)
        plan = plans.load(service, connection, monitor.layout_id)
    columns = monitor.options["columns"]
    return service.part(_readers).get(
        (plan.id, *columns.items()),
        lambda: (plan, CaseReader(plan.layout.variables, columns, service.limits)),
    )


def _readers() -> Cache[tuple[Plan, CaseReader]]:
    return Cache(_CACHED_COLUMNS, lambda cached: cached[0].size // 100)


def _count(plan: Plan, cases: Cases, piece: Piece) -> Counts:
    total = piece.codes.shape[1] if piece.weights is None else int(piece.weights.sum())
    return plan.counting.count(Rows(piece.codes, piece.weights, cases.unknown_values), total)


def _by_period(piece: Piece, period: Period) -> tuple[list[datetime], Iterator[Piece]]:
    assert piece.times is not None
    starts = period_starts(piece.times, period)
    order = np.argsort(starts, kind="stable")
    distinct, first = np.unique(starts[order], return_index=True)
    parts = (
        Piece(
            piece.codes.take(rows, axis=1),
            None if piece.weights is None else piece.weights[rows],
            None,
        )
        for rows in np.split(order, first)[1:]
    )
    return [start.replace(tzinfo=UTC) for start in distinct.tolist()], parts


def period_start(time: datetime, period: Period) -> datetime:
    moment = np.array([time.replace(tzinfo=None)], "datetime64[us]")
    start: datetime = period_starts(moment, period).tolist()[0]
    return start.replace(tzinfo=UTC)


def period_starts(times: NDArray[np.datetime64], period: Period) -> NDArray[np.datetime64]:
    shift = _WEEK_SHIFT * (period == "week")
    return (times + shift).astype(f"datetime64[{_UNITS[period]}]").astype(times.dtype) - shift
