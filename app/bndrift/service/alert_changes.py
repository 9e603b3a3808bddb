"""The one place where alerts are written, so that no opening or resolution goes unannounced."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from bndrift.drift.incidents import Resolution
from bndrift.service import outbox
from bndrift.service.context import Service
from bndrift.store import alerts
from bndrift.store.columns import Record


class AlertChanges:
    """The changes to one monitor's alerts in one transaction, under that monitor's lock."""

    def __init__(self, service: Service, connection: Connection, monitor: Record) -> None:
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

    def update(self, stored: Record, values: Mapping[str, Any]) -> None:
        alerts.change(self._connection, stored.id, {**values, "updated_at": self._service.now()})
        was_firing = stored.resolution is None
        is_firing = values.get("resolution", stored.resolution) is None
        if is_firing != was_firing:
            (self.now_firing if is_firing else self.now_resolved).append(stored.id)

    def withdraw_all(self) -> None:
        """Before the monitor is deleted, so that no receiver is left with an open incident."""
        end = {"resolution": Resolution.WITHDRAWN, "resolved_at": self._service.now()}
        for alert in alerts.firing(self._connection, self._monitor.id):
            self.update(alert, end)
        self.announce()

    def announce(self) -> None:
        """Write the channels' messages about the changes so far."""
        if changed := [*self.now_resolved, *self.now_firing]:
            outbox.enqueue(self._service, self._connection, changed)
        self.now_firing, self.now_resolved = [], []
