"""Every node's score over time, thinned so that each peak survives."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from bndrift.arrays import Floats
from bndrift.chart_resources import NodeScores, ScoreSeries
from bndrift.errors import InvalidInput, quoted
from bndrift.resources import NodeStatus
from bndrift.service import plans
from bndrift.service.cache import Cache
from bndrift.service.charts.spans import Batches, Extent, cut, span_of
from bndrift.service.context import Service
from bndrift.service.fold import find_monitor
from bndrift.store import charts
from bndrift.store.columns import Record

_BY_GRAVITY: tuple[NodeStatus, ...] = ("untested", "no_data", "warming_up", "ok", "drift")
_GRAVITY = {status: gravity for gravity, status in enumerate(_BY_GRAVITY)}
_CACHED_BYTES = 200_000_000


class Scored(NamedTuple):
    """One batch, by the position of each node in the monitor's present layout."""

    threshold: float
    scores: Floats
    gravity: NDArray[np.int8]


class _Known(NamedTuple):
    nodes: int
    batches: dict[int, Scored]


def series(
    service: Service, name: str, extent: Extent, wanted: Sequence[str], most_nodes: int
) -> ScoreSeries:
    """The `most_nodes` gravest nodes, and those that are `wanted` whatever their rank."""
    with service.database.reading() as connection:
        monitor = find_monitor(connection, name)
        position = plans.load(service, connection, monitor.layout_id).layout.position
        if unknown := [node for node in wanted if node not in position]:
            raise InvalidInput(f"node: the monitor does not watch a node {quoted(unknown[0])}")
        batches = charts.timeline(connection, monitor.id, extent.since, extent.until)
        known = scored(service, connection, monitor, batches)
    if not (runs := cut(batches, extent.points)):
        return ScoreSeries([], [], [], 0)
    peaks = (_peak([known[row.id] for row in run]) for run in runs)
    thresholds, scores, gravity = map(np.array, zip(*peaks, strict=True))
    ranked, names = _ranked(scores, gravity), list(position)
    shown = dict.fromkeys([*ranked[:most_nodes], *(position[node] for node in wanted)])
    nodes = [
        NodeScores(names[at], rounded(scores[:, at]), [_BY_GRAVITY[g] for g in gravity[:, at]])
        for at in shown
    ]
    left_out = len(set(ranked) - set(shown))
    return ScoreSeries(list(map(span_of, runs)), rounded(thresholds), nodes, left_out)


def scored(
    service: Service, connection: Connection, monitor: Record, batches: Batches
) -> Mapping[int, Scored]:
    """At least these batches, by id. A result is parsed once, until the past is rewritten."""
    cache, key = service.part(_cache), (monitor.layout_id, monitor.revision)
    position = plans.load(service, connection, monitor.layout_id).layout.position
    known = cache.get(key, lambda: _Known(len(position), {}))
    if missing := [row.id for row in batches if row.id not in known.batches]:
        for batch_id, nodes in charts.node_results(connection, missing):
            known.batches[batch_id] = _parsed(nodes, position)
        # The cache measures a value when it is put.
        cache.put(key, known)
    return known.batches


def rounded(values: Floats) -> list[float | None]:
    """NaN is written as null."""
    numbers: list[float | None] = values.round(3).tolist()
    return numbers


def _parsed(nodes: Sequence[Sequence[Any]], position: Mapping[str, int]) -> Scored:
    scores = np.full(len(position), np.nan)
    gravity = np.zeros(len(position), dtype=np.int8)
    # A batch from before a reset can hold nodes that the monitor no longer has.
    if not (kept := [node for node in nodes if node[0] in position]):
        return Scored(np.nan, scores, gravity)
    names, statuses, _, values, thresholds, *_ = zip(*kept, strict=True)
    places = [position[name] for name in names]
    scores[places], gravity[places] = values, [_GRAVITY[status] for status in statuses]
    return Scored(thresholds[0], scores, gravity)


def _peak(run: Sequence[Scored]) -> Scored:
    thresholds, scores, gravity = zip(*run, strict=True)
    return Scored(np.fmin.reduce(thresholds), np.fmax.reduce(scores), np.max(gravity, axis=0))


def _ranked(scores: Floats, gravity: NDArray[np.int8]) -> list[int]:
    """The positions of the tested nodes: those with an alert at the end, or ever, come first."""
    alerting = gravity == _GRAVITY["drift"]
    order = np.lexsort((-np.fmax.reduce(scores), ~alerting.any(axis=0), ~alerting[-1]))
    ranked: list[int] = order[gravity[:, order].any(axis=0)].tolist()
    return ranked


def _cache() -> Cache[_Known]:
    return Cache(_CACHED_BYTES, lambda known: (len(known.batches) + 1) * (400 + 9 * known.nodes))
