"""Runs a file through the service's own use cases."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import ValidationError

from bndrift.arrays import Floats
from bndrift.checking import calendar
from bndrift.checking.incidents import Incident, incidents_of
from bndrift.client.data import arrow_stream
from bndrift.errors import InvalidInput
from bndrift.networks.coding import choose_coding
from bndrift.resources import NetworkInfo, Period, SkippedColumn
from bndrift.service import alerts, history, ingest, intake, monitors, networks
from bndrift.service.context import Service
from bndrift.service.options import MonitorOptions
from bndrift.store.alerts import AlertFilter
from bndrift.store.paging import TimeWindow
from bndrift.tables import Frame, match_columns, read_frame
from bndrift.tables.names import find_column, listed, need_column
from bndrift.tables.spellings import MISSING
from bndrift.tables.times import Times
from bndrift.unpacking import Body

_USUAL_WARMUP = {"hour": 48, "day": 28, "week": 8, "month": 6}
_MADE_TIME_COLUMN = "(date)"
_EVERYTHING = TimeWindow(limit=10**9)


@dataclass(frozen=True, kw_only=True)
class Check:
    """What to check. Whatever is None is worked out from the file."""

    name: str
    body: Body
    time_column: str | None = None
    period: Period | None = None
    warmup: int | None = None
    network: Body | str | None = None
    """A network file, or the name of a stored network."""
    reference: Body | None = None
    ignore: Sequence[str] = ()
    context: Sequence[str] = ()
    count_column: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Further options of the monitor."""


@dataclass
class Report:
    monitor: str
    cases: int
    batches: int
    period: Period | None
    """Null if the file was one batch."""
    time_columns: list[str]
    first_batch_at: datetime
    last_batch_at: datetime
    baseline: str
    warmup: int
    nodes: list[str]
    """Those that were watched."""
    skipped_columns: list[SkippedColumn]
    hidden: list[str]
    context: list[str]
    outgrown: list[str]
    """Columns that would be context, but whose later values match no learned state."""
    untested_batches: dict[str, int]
    """For each watched column, the batches in which it had no usable case, if there are any."""
    empty_periods: list[datetime]
    incidents: list[Incident]


def run(service: Service, check: Check, step: Callable[[str], None]) -> Report:
    """`step` is told of each of the three steps after reading."""
    _check_options(check)
    file = _File(service, check)
    step("Learning what is normal")
    network = _network(service, check, file)
    options = _options(service, check, file, network)
    monitors.create(service, check.name, options)
    step("Testing each batch")
    file.send()
    step("Explaining")
    batches, _ = history.batches(service, check.name, _EVERYTHING)
    found, _ = alerts.page(service, check.name, AlertFilter(), _EVERYTHING)
    nodes = [n.name for n in network.nodes if n.name not in options.hidden + options.context]
    tested = {batch.id for batch in batches[options.warmup * (options.baseline == "data") :]}
    scores, _ = history.scores(service, check.name, _EVERYTHING, None)
    untested = Counter(s.node for s in scores if s.status == "no_data" and s.batch in tested)
    return Report(
        monitor=check.name,
        cases=sum(batch.cases for batch in batches),
        batches=len(batches),
        period=file.period,
        time_columns=file.time_columns,
        first_batch_at=batches[0].time,
        last_batch_at=batches[-1].time,
        baseline=options.baseline,
        warmup=options.warmup,
        nodes=nodes,
        skipped_columns=network.skipped_columns + file.skipped(),
        hidden=options.hidden,
        context=options.context,
        outgrown=file.outgrown,
        untested_batches={node: untested[node] for node in nodes if untested[node]},
        empty_periods=file.empty_periods(),
        incidents=incidents_of(found, batches),
    )


def _check_options(check: Check) -> None:
    """Before the slow steps, and in the command's own words."""
    try:
        MonitorOptions(network=check.name, warmup=check.warmup or 1, **check.options)
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("network", "name").replace("_", "-")
        raise InvalidInput(f"--{option}: {first['msg']}") from error


class _File:
    """The file, and how it is cut into batches."""

    def __init__(self, service: Service, check: Check) -> None:
        self._service, self._check = service, check
        named = [name for name in (check.time_column, check.count_column, *check.ignore) if name]
        self.frame = frame = read_frame(check.body, service.limits, expected=named)
        if not frame.rows:
            raise InvalidInput("the file has no cases")
        self.reference = read_frame(check.reference, service.limits) if check.reference else None
        self.outgrown: list[str] = []
        needs_times = check.period or not (check.network or check.reference)
        try:
            found = calendar.find_times(frame, check.time_column)
        except InvalidInput:
            # Whichever day 03/09/2026 is, the file is one batch.
            if needs_times or check.time_column or not calendar.has_one_date(frame):
                raise
            found = None
        if not found and needs_times:
            raise calendar.no_times(frame)
        self._time_column: str | None = None
        self.period: Period | None = None
        self.starts: Times | None = None
        self._date_parts: list[str] = []
        self._times: Times | None = None
        if found:
            self._time_column, times = found
            self._times = times
            self.period = check.period or calendar.choose_period(times, self._weights())
            self.starts = intake.period_starts(times, self.period)
            self._date_parts = calendar.date_parts(frame, times)
        parts = list(calendar.DATE_PARTS) if found else []
        self.time_columns = [self._time_column] if self._time_column else parts
        self.ignored = [
            frame.columns[need_column(frame.columns, name, "--ignore")] for name in check.ignore
        ]

    def _weights(self) -> Floats | None:
        if (name := self._check.count_column) is None:
            return None
        place = need_column(self.frame.columns, name, "--count-column")
        return np.nan_to_num(self.frame.numbers(self.frame.columns[place]))

    @property
    def left_out(self) -> list[str]:
        dates = [*self._date_parts, *filter(None, [self._time_column])]
        return [*self.ignored, *self.outgrown, *dates]

    def skipped(self) -> list[SkippedColumn]:
        parts = [] if self._check.network else self._date_parts
        return [SkippedColumn(c, "it is part of the date") for c in parts if c not in self.ignored]

    def labels(self, columns: list[str]) -> list[str]:
        """By the day also in longer periods, or a week that is cut short would lack a weekday."""
        unit: Period = "hour" if self.period == "hour" else "day"
        labels: list[str | None] = []
        if self._times is not None:
            starts = intake.period_starts(self._times, unit)
            labels += calendar.batch_labels(self.frame, columns, starts)
        if self.reference:
            known = calendar.reference_labels(self.reference, self._time_column, unit)
            labels += map(self.frame.find, known)
        return [column for column in columns if column in labels]

    def find_outgrown(self, normal: Frame) -> None:
        """A label with a value that has no state leaves its children no case of that batch."""
        frame = self.frame
        usable = [c for c in frame.columns if c not in self.left_out and not frame.kind(c).reason]
        for column in filter(normal.find, self.labels(usable)):
            coding = choose_coding(normal, column, None)
            if (
                not isinstance(coding, str)
                and frame.encode(column, coding.variable).min() < MISSING
            ):
                self.outgrown.append(column)

    def empty_periods(self) -> list[datetime]:
        if self.starts is None or self.period is None:
            return []
        empty = calendar.empty_periods(self.starts, self.period)
        return [start.replace(tzinfo=UTC) for start in empty.tolist()]

    def warmup(self) -> int:
        """How many batches to learn from, leaving some to test."""
        if self.starts is None or self.period is None:
            raise calendar.no_times(self.frame)
        batches = len(np.unique(self.starts))
        warmup = self._check.warmup or min(_USUAL_WARMUP[self.period], max(batches // 3, 2))
        if warmup >= batches:
            raise InvalidInput(
                f"the file covers {batches:,} {self.period}{'s' * (batches > 1)}, and learning from"
                f" {warmup:,} leaves none to test. Give a shorter --period, a lower --warmup,"
                " or normal cases as --reference"
            )
        return warmup

    def first_batches(self) -> bytes:
        warmup = self.warmup()
        assert self.starts is not None
        table = self.frame.to_arrow().filter(self.starts < np.unique(self.starts)[warmup])
        return bytes(arrow_stream(table))

    def send(self) -> None:
        service, check = self._service, self._check
        if self.period is None:
            counted = intake.count_batch(service, check.name, check.body, None, check.count_column)
            ingest.add_batch(service, check.name, counted, key="the file", replace=False)
            return
        body, column = check.body, self._time_column or _MADE_TIME_COLUMN
        if not self._time_column:
            table = self.frame.to_arrow().append_column(column, pa.array(self.starts))
            body = bytes(arrow_stream(table))
        cut = (column, self.period, check.count_column)
        counted = intake.count_periods(service, check.name, body, *cut)
        ingest.backfill(service, check.name, counted, replace=False)


def _network(service: Service, check: Check, file: _File) -> NetworkInfo:
    if isinstance(check.network, str):
        network = networks.describe(service, check.network)
    elif check.network:
        name = f"{check.name}-structure" if check.reference else check.name
        network, _ = networks.upload(service, name, check.network)
    if check.network and not check.reference:
        return network
    normal = check.reference or file.first_batches()
    columns = file.reference or read_frame(normal, service.limits)
    if not check.network:
        file.find_outgrown(columns)
    return networks.learn(
        service,
        check.name,
        normal,
        ignore=[] if check.network else [name for name in file.left_out if columns.find(name)],
        edge=[],
        like=network.name if check.network else None,
        count_column=check.count_column and columns.find(check.count_column),
    )[0]


def _options(service: Service, check: Check, file: _File, info: NetworkInfo) -> MonitorOptions:
    nodes, frame = networks.load(service, info.name).nodes, file.frame
    places = match_columns(frame.columns, nodes, {})
    columns = {
        n.name: frame.columns[p] for n, p in zip(nodes, places, strict=True) if p is not None
    }
    watched = {node: column for node, column in columns.items() if column not in file.ignored}
    if not watched:
        raise InvalidInput(
            f"the file has none of the network's nodes ({listed([node.name for node in nodes])});"
            f" it has {listed(frame.columns)}"
        )
    options: dict[str, Any] = {"hidden": [n.name for n in nodes if n.name not in watched]}
    options["context"] = _context(check, file, watched)
    # A network with flat tables is only a structure.
    is_flat = all(np.allclose(node.table, node.table[0, 0]) for node in nodes)
    usual = "data" if is_flat or not (check.network or check.reference) else "network"
    options = {"baseline": usual, **options, **check.options}
    if options["baseline"] == "data" or check.warmup:
        options["warmup"] = file.warmup() if options["baseline"] == "data" else check.warmup
    return MonitorOptions(network=info.name, **options)


def _context(check: Check, file: _File, watched: dict[str, str]) -> list[str]:
    """The nodes that were named, and those that only label a batch."""
    nodes, labels = list(watched), file.labels(list(watched.values()))
    named = [name for name in check.context if find_column(file.outgrown, name) is None]
    places = {name: find_column(nodes, name) for name in named}
    if unknown := [name for name, place in places.items() if place is None]:
        raise InvalidInput(
            f"--context: {listed(unknown)} is not among the watched columns, {listed(nodes)}"
        )
    return [n for place, n in enumerate(nodes) if place in places.values() or watched[n] in labels]
