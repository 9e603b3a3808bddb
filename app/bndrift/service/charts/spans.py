"""Cuts a run of batches into the points of a series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import Connection

from bndrift.arrays import Ints
from bndrift.chart_resources import Span
from bndrift.drift.counts import Counts
from bndrift.store import charts
from bndrift.store.columns import Record

Batches = Sequence[Record]


@dataclass(frozen=True)
class Extent:
    """The batches between two times, in at most `points` spans."""

    since: datetime | None
    until: datetime | None
    points: int


def cut(batches: Batches, points: int) -> list[Batches]:
    """Runs of one length, so that they weigh alike. Only the last can be shorter."""
    length = max(-(-len(batches) // points), 1)
    return [batches[start : start + length] for start in range(0, len(batches), length)]


def span_of(run: Batches) -> Span:
    first, last = run[0], run[-1]
    return Span(first.id, last.id, first.time, last.time, len(run), sum(row.cases for row in run))


def counts_in(connection: Connection, batches: Batches, cells: slice) -> Iterator[Ints]:
    """Each batch's counts in some consecutive cells of its layout."""
    for stored in charts.counts(connection, [row.id for row in batches]):
        counts = Counts.unpack(stored)
        within = slice(*counts.cells.searchsorted((cells.start, cells.stop)))
        dense = np.zeros(cells.stop - cells.start, dtype=np.int64)
        dense[counts.cells[within] - cells.start] = counts.values[within]
        yield dense
