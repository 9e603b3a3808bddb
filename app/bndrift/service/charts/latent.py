"""μ and ψ of one edge over time, thinned so that each peak and trough survives.

They are worked out again from the batches' counts, which are far less to read than the stored
statistics of all the edges beside this one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby, islice, product
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from bndrift.arrays import Floats, Ints
from bndrift.chart_resources import CellSeries, Curve, LatentSeries
from bndrift.drift.latent import LatentNodes
from bndrift.drift.layout import Edge
from bndrift.errors import InvalidInput, quoted
from bndrift.service import plans
from bndrift.service.charts.spans import Batches, Extent, counts_in, cut, span_of
from bndrift.service.context import Service
from bndrift.service.fold import find_monitor
from bndrift.service.plans import Plan
from bndrift.store import charts, history, monitors

_CELLS_AT_ONCE = 50_000


class _Latent(NamedTuple):
    """The edge's latent node in one layout."""

    plan: Plan
    edge: Edge

    @property
    def cells(self) -> list[tuple[str, str]]:
        states = self.plan.layout.states
        return list(product(states(self.edge.parent), states(self.edge.child)))


def series(
    service: Service,
    name: str,
    extent: Extent,
    ends: tuple[str, str],
    parent_state: str | None,
    most_cells: int,
) -> LatentSeries:
    with service.database.reading() as connection:
        monitor = find_monitor(connection, name)
        latents = _latents(service, connection, monitor.id, ends)
        cells = latents[max(latents)].cells
        if parent_state not in {None, *(state for state, _ in cells)}:
            raise InvalidInput(f"parent_state: there is no state {quoted(str(parent_state))}")
        batches = charts.timeline(connection, monitor.id, extent.since, extent.until)
        batches = [row for row in batches if row.layout_id in latents]
        if not (runs := cut(batches, extent.points)):
            return LatentSeries([], [], 0)
        steps = _steps(connection, latents, batches)
        points = np.array([_point(np.array(list(islice(steps, len(run))))) for run in runs])
    counts, curves = points[:, 0], points[:, 1:].T.reshape(len(cells), 2, 3, len(runs))
    ranked = [cell for cell in _by_surprise(counts) if parent_state in (None, cells[cell][0])]
    shown = [
        CellSeries(*cells[cell], *(Curve(*curve) for curve in curves[cell].tolist()))
        for cell in ranked[:most_cells]
    ]
    return LatentSeries(list(map(span_of, runs)), shown, len(ranked) - len(shown))


def _latents(
    service: Service, connection: Connection, monitor_id: int, ends: tuple[str, str]
) -> dict[int, _Latent]:
    """By layout id, for each layout in which the edge has the cells that it has in the newest."""
    found = {
        plan.id: _Latent(plan, edge)
        for layout_id in monitors.layout_ids(connection, monitor_id)
        for plan in [plans.load(service, connection, layout_id)]
        for edge in plan.layout.edges
        if (edge.parent, edge.child) == ends
    }
    if not found:
        named = " -> ".join(map(quoted, ends))
        raise InvalidInput(f"the monitor has no latent node on an edge {named}")
    cells = found[max(found)].cells
    return {layout_id: latent for layout_id, latent in found.items() if latent.cells == cells}


def _steps(
    connection: Connection, latents: Mapping[int, _Latent], batches: Batches
) -> Iterator[Floats]:
    """For each batch, the count, μ and ψ of each cell."""
    for layout_id, group in groupby(batches, lambda row: row.layout_id):
        latent, rows = latents[layout_id], list(group)
        layout = latent.plan.layout
        cells = layout.edge_cells(layout.edges.index(latent.edge))
        place = slice(layout.grid.cells + cells.start, layout.grid.cells + cells.stop)
        totals = _totals_before(connection, latent, rows[0].id)
        each = counts_in(connection, rows, place)
        while some := list(islice(each, _CELLS_AT_ONCE // len(totals) + 1)):
            running = totals + np.cumsum(some, axis=0)
            # As many copies of the edge as there are batches give them all in one call.
            copies = LatentNodes(replace(layout, edges=(latent.edge,) * len(some)))
            after = copies.posterior(running.ravel())
            yield from np.stack([some, *np.reshape([after.mu, after.psi], (2, len(some), -1))], 1)
            totals = running[-1]


def _totals_before(connection: Connection, latent: _Latent, batch_id: int) -> Ints:
    cells = latent.plan.cells_of(latent.edge.parent, latent.edge.child)
    _, stored = history.blocks(connection, [batch_id], [cells[0].block])[batch_id, cells[0].block]
    count, total = np.array([stored[cell.position][:2] for cell in cells], dtype=np.int64).T
    before: Ints = total - count
    return before


def _point(steps: Floats) -> Floats:
    """A span's counts, then the low, high and last of its μ, then those of its ψ."""
    counts, mu, psi = steps.transpose(1, 0, 2)
    extremes = [(values.min(axis=0), values.max(axis=0), values[-1]) for values in (mu, psi)]
    return np.array([counts.sum(axis=0), *extremes[0], *extremes[1]])


def _by_surprise(counts: Floats) -> list[int]:
    """The cells, by the furthest that any span's count lies from their overall share."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    surprise = abs(np.sqrt(counts) - np.sqrt(expected)).max(axis=0)
    cells: list[int] = np.argsort(-surprise, kind="stable").tolist()
    return cells
