"""Metrics that are read from the database at each scrape, so that all processes agree."""

from collections.abc import Iterable, Iterator
from typing import Any, get_args

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import Connection

from bndrift.resources import AlertKind
from bndrift.service.context import Service
from bndrift.store import channels, deliveries, oversight
from bndrift.store.paging import NameWindow

_MOST_CHANNELS = 100_000


def stored_metrics(service: Service) -> list[GaugeMetricFamily]:
    with service.database.reading() as connection:
        return [*_of_monitors(connection), *_of_channels(connection)]


def _of_monitors(connection: Connection) -> Iterator[GaugeMetricFamily]:
    rows, firing = oversight.progress_of_all(connection), oversight.firing_counts(connection)
    yield _gauge(
        "alerts_firing",
        "Alerts that are firing.",
        ["monitor", "kind"],
        (
            (row.name, kind, firing.get((row.monitor_id, kind), 0))
            for row in rows
            for kind in get_args(AlertKind)
        ),
    )
    batches = ((row.name, row.batches) for row in rows)
    yield _gauge("monitor_batches", "Batches in the monitor's history.", ["monitor"], batches)
    cases = ((row.name, row.cases) for row in rows)
    yield _gauge("monitor_cases", "Cases in the monitor's history.", ["monitor"], cases)
    yield _gauge(
        "monitor_last_arrival_timestamp_seconds",
        "When a batch last arrived, or else when the monitor was made.",
        ["monitor"],
        ((row.name, row.last_arrival.timestamp()) for row in rows),
    )


def _of_channels(connection: Connection) -> Iterator[GaugeMetricFamily]:
    names = {row.id: row.name for row in channels.page(connection, NameWindow(_MOST_CHANNELS))}
    backlogs = deliveries.backlogs(connection)
    counts = {key: row.messages for key, row in backlogs.items()}
    for state, meaning in (
        ("pending", "Messages that are waiting to be delivered."),
        ("failed", "Messages of the last 30 days that were given up."),
    ):
        samples = ((name, counts.get((id_, state), 0)) for id_, name in names.items())
        yield _gauge(f"deliveries_{state}", meaning, ["channel"], samples)
    yield _gauge(
        "deliveries_oldest_pending_timestamp_seconds",
        "When the oldest waiting message was written.",
        ["channel"],
        (
            (names[id_], row.oldest.timestamp())
            for (id_, state), row in backlogs.items()
            if state == "pending"
        ),
    )


def _gauge(
    name: str, meaning: str, labels: list[str], samples: Iterable[tuple[Any, ...]]
) -> GaugeMetricFamily:
    """Each sample is its labels' values and then its own."""
    gauge = GaugeMetricFamily(f"bndrift_{name}", meaning, labels=labels)
    for *values, value in samples:
        gauge.add_metric(values, value)
    return gauge
