"""The one place where alerts are written, so that no opening or resolution goes unannounced."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row

from bndrift.service.context import Service
from bndrift.store import alerts


class AlertChanges:
    """The changes to one monitor's alerts in one transaction, under that monitor's lock."""

    def __init__(self, service: Service, connection: Connection, monitor: Row[Any]) -> None:
        self._service, self._connection, self._monitor = service, connection, monitor
        self.now_firing: list[int] = []
        self.now_resolved: list[int] = []

    def add(self, values: Mapping[str, Any]) -> int:
        row = {**values, "monitor_id": self._monitor.id, "updated_at": self._service.now()}
        alert_id = alerts.add(self._connection, row)
        # An incident that is already over, as in a backfill, is history and not news.
        if not values.get("resolution"):
            self.now_firing.append(alert_id)
        return alert_id

    def update(self, stored: Row[Any], values: Mapping[str, Any]) -> None:
        alerts.change(self._connection, stored.id, {**values, "updated_at": self._service.now()})
        was_firing = stored.resolution is None
        is_firing = values.get("resolution", stored.resolution) is None
        if is_firing != was_firing:
            (self.now_firing if is_firing else self.now_resolved).append(stored.id)

    def announce(self) -> None:
        """Call it after the last change."""
        self.now_firing, self.now_resolved = [], []
