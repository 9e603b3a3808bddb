"""A node's table as the baseline has it, beside the table of its latest cases."""

from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Connection

from bndrift.arrays import Floats
from bndrift.chart_resources import ComparedRow, ComparedTable
from bndrift.drift.explanation import parent_states, row_deviance
from bndrift.drift.incidents import Resolution
from bndrift.drift.layout import Kind, Test
from bndrift.errors import InvalidInput, quoted
from bndrift.service import plans, standing
from bndrift.service.cache import Cache
from bndrift.service.charts.spans import Batches, counts_in, span_of
from bndrift.service.context import Service
from bndrift.service.fold import find_monitor
from bndrift.service.plans import Plan
from bndrift.store import charts
from bndrift.store.columns import Record
from bndrift.store.record import Cursor

_CALM_BATCHES = 10
_FIRING_BATCHES = 1000
_CACHED_CELLS = 2_000_000


def compared(
    service: Service, name: str, node: str, until: datetime | None, most_rows: int
) -> ComparedTable:
    """Both tables as they stood at `until`. Batches from before a reset take no part."""
    with service.database.reading() as connection:
        monitor = find_monitor(connection, name)
        plan = plans.load(service, connection, monitor.layout_id)
        layout = plan.layout
        if (table := layout.test_index.get(Test(node, Kind.MECHANISM))) is None:
            raise InvalidInput(f"node: the monitor does not test a node {quoted(node)}")
        end = min(until or monitor.head_time, monitor.head_time)
        baseline = layout.grid.table(_normal(service, connection, monitor, plan, end), table)
        batches = _latest(connection, monitor.id, plan.id, node, end)
        each = counts_in(connection, batches, layout.grid.cells_of(table))
        now = np.reshape(sum(each, np.zeros(baseline.size)), baseline.shape).astype(float)
    order = np.lexsort((-now.sum(axis=1), -row_deviance(baseline, now).round(6)))
    rows = [
        ComparedRow(
            parents=parent_states(layout, layout.families[table].given, row),
            baseline=_probabilities(baseline[row]),
            now=_probabilities(now[row]),
            cases=round(now[row].sum()),
        )
        for row in order[:most_rows]
    ]
    span = span_of(batches) if batches else None
    return ComparedTable(node, list(layout.states(node)), span, rows, len(order) - len(rows))


def _normal(
    service: Service, connection: Connection, monitor: Record, plan: Plan, end: datetime
) -> Floats:
    """Every node's baseline. A large network's takes a second to rebuild, so it is kept."""
    head = Cursor(monitor.head_time, monitor.head_rank)
    at = head.next() if end == head.time else Cursor(end + timedelta.resolution, 0)
    return service.part(_cache).get(
        (plan.id, monitor.revision, at),
        lambda: standing.rebuild(connection, monitor.id, plan, at).detector.normal(),
    )


def _latest(
    connection: Connection, monitor_id: int, layout_id: int, node: str, end: datetime
) -> Batches:
    """The batches that show the node as it is at `end`: none from before its last change."""
    change = charts.last_change(connection, layout_id, node, end)
    firing = change is not None and (change.resolution is None or change.resolved_at > end)
    most = _FIRING_BATCHES if firing else _CALM_BATCHES
    batches = charts.timeline(connection, monitor_id, until=end, latest=most)
    batches = [row for row in batches if row.layout_id == layout_id]
    if change is None:
        return batches
    returned = not firing and change.resolution == Resolution.RETURNED
    first = change.resolved_batch if returned else change.onset_batch
    return batches[next((at for at, row in enumerate(batches) if row.id == first), 0) :]


def _probabilities(counts: Floats) -> list[float] | None:
    return (counts / counts.sum()).tolist() if counts.any() else None


def _cache() -> Cache[Floats]:
    return Cache(_CACHED_CELLS, lambda normal: normal.size + 100)
