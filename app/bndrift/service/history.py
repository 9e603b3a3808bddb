"""Reading a monitor's history: results, μ and ψ, and scores."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from sqlalchemy import Connection

from bndrift.errors import InvalidInput, NotFound, quoted
from bndrift.resources import BatchSummary, LatentPoint, NodeResult, Result, ScorePoint
from bndrift.service import plans
from bndrift.service.context import Service
from bndrift.service.fold import find_monitor
from bndrift.service.plans import Plan
from bndrift.store import alerts, history, monitors
from bndrift.store.columns import Record
from bndrift.store.paging import Listing, Place, TimeWindow
from bndrift.store.record import Cursor

Item = TypeVar("Item")

_BATCHES_A_QUERY = 256


def batches(service: Service, name: str, window: TimeWindow) -> Listing[BatchSummary]:
    with service.database.reading() as connection:
        monitor_id = find_monitor(connection, name).id
        rows, following = window.cut(history.summaries(connection, monitor_id, window), "time")
        return _summaries(connection, monitor_id, rows), following


def batch(service: Service, name: str, batch_id: int) -> Result:
    with service.database.reading() as connection:
        return result(connection, find_monitor(connection, name).id, batch_id)


def result(connection: Connection, monitor_id: int, batch_id: int) -> Result:
    rows = history.summaries(
        connection, monitor_id, TimeWindow(1), batch_id=batch_id, with_nodes=True
    )
    if not rows:
        raise NotFound(f"the monitor has no batch {batch_id}")
    (summary,) = _summaries(connection, monitor_id, rows)
    return Result(**vars(summary), nodes=[NodeResult(*node) for node in rows[0].nodes])


def count_opened(connection: Connection, monitor_id: int, cursors: Sequence[Cursor]) -> int:
    """The alerts that some batches, in order of time, opened."""
    if not cursors:
        return 0
    ids = {cursor.rank for cursor in cursors}
    changes = alerts.of_batches(connection, monitor_id, (), cursors[0].time, cursors[-1].time)
    return sum(row.change == "opened" and row.batch in ids for row in changes)


def scores(
    service: Service, name: str, window: TimeWindow, node: str | None
) -> Listing[ScorePoint]:
    def points(row: Record) -> list[ScorePoint]:
        results = (NodeResult(*values) for values in row.nodes if node in (None, values[0]))
        return [
            ScorePoint(row.id, row.time, r.node, r.status, r.score, r.threshold, r.effect)
            for r in results
        ]

    with service.database.reading() as connection:
        monitor_id = find_monitor(connection, name).id
        layouts = [plan.layout for plan in _plans(service, connection, monitor_id)]
        if node is not None and not any(node in layout.position for layout in layouts):
            raise InvalidInput(f"node: the monitor does not watch a node {quoted(node)}")
        each = 1 if node is not None else len(layouts[-1].families)
        return _unfold(
            window,
            each,
            lambda part: history.summaries(connection, monitor_id, part, with_nodes=True),
            lambda rows: map(points, rows),
        )


def latent(
    service: Service,
    name: str,
    window: TimeWindow,
    *,
    parent: str | None,
    child: str | None,
    batch_id: int | None,
) -> Listing[LatentPoint]:
    with service.database.reading() as connection:
        monitor_id = find_monitor(connection, name).id
        layouts = _plans(service, connection, monitor_id)
        cells = {plan.id: wanted for plan in layouts if (wanted := plan.cells_of(parent, child))}
        # A needless filter can lead PostgreSQL to sort the whole history.
        layout_ids = list(cells) if len(cells) < len(layouts) else None
        if not cells and (parent, child) != (None, None):
            ends = " -> ".join(
                "any node" if end is None else quoted(end) for end in (parent, child)
            )
            raise InvalidInput(f"the monitor has no latent node on an edge {ends}")
        return _unfold(
            window,
            max(map(len, cells.values()), default=1),
            lambda part: history.summaries(
                connection, monitor_id, part, batch_id=batch_id, layout_ids=layout_ids
            ),
            lambda rows: _latent_points(connection, rows, cells),
        )


def _latent_points(
    connection: Connection, rows: Sequence[Record], cells: dict[int, list[plans.Cell]]
) -> Iterator[list[LatentPoint]]:
    numbers = {cell.block for wanted in cells.values() for cell in wanted}
    blocks = history.blocks(connection, [row.id for row in rows], numbers)
    for row in rows:
        batch_id, time, points = row.id, row.time, []
        for cell in cells[row.layout_id]:
            edges, stored = blocks[batch_id, cell.block]
            count, total, *statistics = stored[cell.position]
            cases, log_psi = edges[cell.edge_position]
            values = (int(count), int(total), int(cases), *statistics, log_psi)
            points.append(LatentPoint(batch_id, time, *cell[3:], *values))
        yield points


def _unfold(
    window: TimeWindow,
    items_each: int,
    fetch: Callable[[TimeWindow], Sequence[Record]],
    expand: Callable[[Sequence[Record]], Iterator[list[Item]]],
) -> Listing[Item]:
    """A page of a list in which each batch gives about `items_each` items."""
    items: list[Item] = []
    start = window.start
    while True:
        wanted = min((window.limit - len(items)) // items_each + 1, _BATCHES_A_QUERY)
        rows = fetch(replace(window, start=start, limit=wanted))
        for row, unfolded in zip(rows, expand(rows[:wanted]), strict=False):
            skip = start.item if start and start.id == row.id else 0
            stop = skip + window.limit - len(items)
            items += islice(unfolded, skip, stop)
            if stop < len(unfolded):
                return items, Place(row.time, row.id, stop)
        if len(rows) <= wanted:
            return items, None
        start = Place(rows[-1].time, rows[-1].id)


def _plans(service: Service, connection: Connection, monitor_id: int) -> list[Plan]:
    layout_ids = sorted(monitors.layout_ids(connection, monitor_id))
    return [plans.load(service, connection, layout_id) for layout_id in layout_ids]


def _summaries(
    connection: Connection, monitor_id: int, rows: Sequence[Record]
) -> list[BatchSummary]:
    if not rows:
        return []
    since, until = sorted((rows[0].time, rows[-1].time))
    changed = defaultdict(list)
    layout_ids = {row.layout_id for row in rows}
    for alert in alerts.of_batches(connection, monitor_id, layout_ids, since, until):
        changed[alert.batch, alert.change].append(alert.id)
    return [
        BatchSummary(
            id=row.id,
            time=row.time,
            cases=row.cases,
            status=row.status,
            drifted=row.drifted,
            opened=changed[row.id, "opened"],
            resolved=sorted(changed[row.id, "resolved"]),
            ignored_columns=row.ignored_columns,
            absent_columns=row.absent_columns,
        )
        for row in rows
    ]
