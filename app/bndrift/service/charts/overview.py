"""All monitors and alerts at a glance."""

import numpy as np
from sqlalchemy import Connection

from bndrift.chart_resources import Incident, MonitorTrend
from bndrift.service.charts.scores import rounded, scored
from bndrift.service.context import Service
from bndrift.service.fold import find_monitor
from bndrift.service.monitors import status_of
from bndrift.store import charts, monitors
from bndrift.store.columns import Record
from bndrift.store.paging import Listing, NameWindow, TimeWindow

_TREND_BATCHES = 40


def trends(service: Service, window: NameWindow) -> list[MonitorTrend]:
    with service.database.reading() as connection:
        return [_trend(service, connection, row) for row in monitors.page(connection, window)]


def incidents(
    service: Service, window: TimeWindow, monitor: str | None, node: str | None, firing: bool | None
) -> Listing[Incident]:
    with service.database.reading() as connection:
        monitor_id = None if monitor is None else find_monitor(connection, monitor).id
        rows = charts.incidents(connection, window, monitor_id, node, firing)
    rows, following = window.cut(rows, "opened_at")
    return [Incident(**row._asdict()) for row in rows], following


def _trend(service: Service, connection: Connection, monitor: Record) -> MonitorTrend:
    batches = charts.timeline(connection, monitor.id, latest=_TREND_BATCHES)
    known = scored(service, connection, monitor, batches)
    peaks = [np.fmax.reduce(known[row.id].scores) / known[row.id].threshold for row in batches]
    return MonitorTrend(
        name=monitor.name,
        network=monitor.options["network"],
        status=status_of(connection, monitor),
        batches=monitor.batches,
        cases=int(monitor.cases),
        last_batch_at=monitor.last_batch_at,
        trend=rounded(np.array(peaks)),
    )
