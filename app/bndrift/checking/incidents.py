"""Alerts that opened together are one incident."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from bndrift.resources import Alert


@dataclass
class Incident:
    opened_at: datetime
    resolved_at: datetime | None
    """When its last alert ended; null if one still fires at the end of the file."""
    alerts: list[Alert]
    """The largest first."""


def incidents_of(alerts: list[Alert]) -> list[Incident]:
    """The largest first."""
    opened = attrgetter("opened_at")
    incidents = []
    for time, group in groupby(sorted(alerts, key=opened), opened):
        own = sorted(group, key=_size, reverse=True)
        ends = [alert.resolved_at for alert in own if alert.resolved_at]
        incidents.append(Incident(time, max(ends) if len(ends) == len(own) else None, own))
    return sorted(incidents, key=lambda incident: _size(incident.alerts[0]), reverse=True)


def _size(alert: Alert) -> float:
    return alert.effect or 0
