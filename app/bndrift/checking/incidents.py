"""Alerts that opened together are one incident."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from bndrift.resources import Alert, BatchSummary


@dataclass
class Incident:
    opened_at: datetime
    resolved_at: datetime | None
    """When its last alert ended; null if one still fires at the end of the file."""
    size: float
    """About how many cases of a batch its largest alert put into another state."""
    alerts: list[Alert]
    """The most telling first."""


def incidents_of(alerts: Sequence[Alert], batches: Sequence[BatchSummary]) -> list[Incident]:
    """The largest first."""
    places: dict[int | None, int] = {batch.id: place for place, batch in enumerate(batches)}
    sizes = {alert.id: _moved_cases(alert, places) for alert in alerts}
    opened = attrgetter("opened_at")
    incidents = []
    for time, group in groupby(sorted(alerts, key=opened), opened):
        own = sorted(group, key=lambda alert: (-sizes[alert.id] * _weight(alert), alert.id))
        ends = [alert.resolved_at for alert in own if alert.resolved_at]
        end = max(ends) if len(ends) == len(own) else None
        incidents.append(Incident(time, end, max(sizes[alert.id] for alert in own), own))
    return sorted(incidents, key=attrgetter("size"), reverse=True)


def _weight(alert: Alert) -> int:
    """Cancelled flights say more than the missing departure times that come with them."""
    return 2 if alert.kind == "mechanism" else 1


def _moved_cases(alert: Alert, places: Mapping[int | None, int]) -> float:
    """Score and effect would both put a total change in a small corner above a storm."""
    moved = sum(abs(change.after - change.before) * change.cases for change in alert.changes)
    opened = places.get(alert.opened_batch, 0)
    return round(moved / (opened - places.get(alert.onset_batch, opened) + 1), 1)
