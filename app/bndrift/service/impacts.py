"""Works out alerts' impact when they are first read, away from every lock and request."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from bndrift.arrays import unpack
from bndrift.drift.impact import impact, updated_network
from bndrift.drift.layout import Kind, Test
from bndrift.errors import Unavailable
from bndrift.networks.network import Network
from bndrift.resources import Impact
from bndrift.service import networks, plans, standing
from bndrift.service.context import Service
from bndrift.service.fold import find_monitor
from bndrift.service.plans import Plan
from bndrift.store import alerts
from bndrift.store.columns import Record
from bndrift.store.record import Cursor

_log = logging.getLogger(__name__)


def impact_of(service: Service, row: Record, seconds: float) -> list[Impact] | None:
    """One alert's impact, or None if it is not ready after `seconds`. Hold no connection."""
    return _awaited(service.part(_Worker), service, [row], seconds)[0]


def impacts_of(
    service: Service, rows: Sequence[Record], seconds: float
) -> list[list[Impact] | None]:
    """The same for a list."""
    return _awaited(service.part(_list_worker), service, rows, seconds)


def _list_worker() -> "_Worker":
    """A list can ask for thousands, which must not delay a message or an alert's own page."""
    return _Worker()


def _awaited(
    worker: "_Worker", service: Service, rows: Sequence[Record], seconds: float
) -> list[list[Impact] | None]:
    pending = {row.id: worker.submit(service, row) for row in rows if row.impact is None}
    wait(pending.values(), seconds)
    ready = {alert_id: work.result() for alert_id, work in pending.items() if work.done()}
    return [
        ready.get(row.id) if row.impact is None else [Impact(**item) for item in row.impact]
        for row in rows
    ]


class _Worker:
    """One thread computes and another stores, so that a long write delays no reader."""

    def __init__(self) -> None:
        self._computing = ThreadPoolExecutor(1, "impact")
        self._storing = ThreadPoolExecutor(1, "impact-store")
        self._pending: dict[tuple[Any, ...], Future[list[Impact] | None]] = {}
        self._lock = threading.Lock()
        self._normal: tuple[tuple[Any, ...], Network] | None = None

    def submit(self, service: Service, alert: Record) -> Future[list[Impact] | None]:
        key = (alert.id, alert.updated_at)
        with self._lock:
            if key not in self._pending:
                self._pending[key] = self._computing.submit(self._compute, service, alert)
                self._storing.submit(self._store, service, alert)
            return self._pending[key]

    def close(self) -> None:
        for executor in (self._computing, self._storing):
            executor.shutdown(cancel_futures=True)

    def _compute(self, service: Service, alert: Record) -> list[Impact] | None:
        try:
            with service.database.reading() as connection:
                if not (stored := alerts.tables(connection, alert.id)):
                    return None
                plan = plans.load(service, connection, alert.layout_id)
                network = self._normal_network(service, connection, plan, alert)
            family = plan.layout.families[plan.layout.test_index[Test(alert.node, Kind.MECHANISM)]]
            return impact(network, family, **unpack(stored))
        except Unavailable:
            return None
        except Exception:
            # An alert without its impact is still an alert, and must reach its readers.
            _log.exception("the impact of alert %d could not be worked out", alert.id)
            return []

    def _normal_network(
        self, service: Service, connection: Connection, plan: Plan, alert: Record
    ) -> Network:
        """The network that was normal when the alert opened. A batch's alerts share it."""
        key = (plan.id, alert.opened_batch, find_monitor(connection, alert.monitor).revision)
        if not self._normal or self._normal[0] != key:
            after = Cursor(alert.opened_at, alert.opened_batch).next()
            normal = standing.rebuild(connection, alert.monitor_id, plan, after).detector.normal()
            network = networks.by_id(service, connection, plan.network_id)
            self._normal = key, updated_network(network, plan.layout, normal)
        return self._normal[1]

    def _store(self, service: Service, alert: Record) -> None:
        key = (alert.id, alert.updated_at)
        with self._lock:
            work = self._pending[key]
        try:
            if (found := work.result()) is not None:
                with suppress(Unavailable), service.database.writing() as connection:
                    alerts.set_impact(connection, alert, found)
        finally:
            with self._lock:
                del self._pending[key]
