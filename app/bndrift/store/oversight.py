"""Queries across all monitors, for the stale check, the metrics and the channels."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, Text, exists, func, select, type_coerce

from bndrift.store.columns import Record
from bndrift.store.schema import alert_records as alerts
from bndrift.store.schema import monitors, progress

_IS_FIRING = alerts.c.resolution.is_(None)
_PROGRESS = monitors.join(progress, monitors.c.id == progress.c.monitor_id)
_EXPECTING = (
    select(monitors.c.name, monitors.c.options, progress.c.last_arrival)
    .select_from(_PROGRESS)
    .where(
        # A sieve that spares parsing the options of most monitors; it may let too many through.
        type_coerce(monitors.c.options, Text).like('%"expect_every":"%'),
        ~exists().where(alerts.c.monitor_id == monitors.c.id, alerts.c.kind == "stale", _IS_FIRING),
    )
)


def expecting_batches(connection: Connection) -> Sequence[Record]:
    """The monitors that may have an `expect_every`, and that have no firing `stale` alert."""
    return connection.execute(_EXPECTING).all()


def progress_of_all(connection: Connection) -> Sequence[Record]:
    return connection.execute(select(monitors.c.name, progress).select_from(_PROGRESS)).all()


def firing_counts(connection: Connection) -> dict[tuple[int, str], int]:
    """By monitor id and kind."""
    group = (alerts.c.monitor_id, alerts.c.kind)
    rows = connection.execute(select(*group, func.count()).where(_IS_FIRING).group_by(*group))
    return {(monitor_id, kind): count for monitor_id, kind, count in rows}


def unknown_monitors(connection: Connection, names: Collection[str]) -> list[str]:
    known = connection.scalars(select(monitors.c.name).where(monitors.c.name.in_(names)))
    return sorted(set(names) - set(known))
