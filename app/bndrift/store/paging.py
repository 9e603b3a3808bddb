"""Keyset paging, whose cost does not grow with the history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Select, literal, tuple_

from bndrift.store.columns import Record

Item = TypeVar("Item")
Query = TypeVar("Query", bound=Select[Any])


class Place(NamedTuple):
    """A row of a list over time, and an item within it where a row unfolds into several."""

    time: datetime
    id: int
    item: int = 0


Listing = tuple[list[Item], Place | None]
"""A page of items, and where the next one starts."""


@dataclass(frozen=True)
class TimeWindow:
    """Up to `limit` items from `start` on, between two times that are both included."""

    limit: int
    since: datetime | None = None
    until: datetime | None = None
    newest_first: bool = False
    start: Place | None = None

    def apply(self, query: Query, time: ColumnElement[datetime], id_: ColumnElement[int]) -> Query:
        """Filter and order `query`, and fetch one row more than the limit to see if any follow."""
        if self.since:
            query = query.where(time >= self.since)
        if self.until:
            query = query.where(time <= self.until)
        if self.start:
            place, start = tuple_(time, id_), pair(time, id_, self.start.time, self.start.id)
            query = query.where(place <= start if self.newest_first else place >= start)
        order = (time.desc(), id_.desc()) if self.newest_first else (time, id_)
        return query.order_by(*order).limit(self.limit + 1)

    def cut(self, rows: Sequence[Record], time: str) -> Listing[Record]:
        """The page among the rows that `apply` fetched. `time` names their column."""
        following = Place(getattr(rows[-1], time), rows[-1].id) if len(rows) > self.limit else None
        return list(rows[: self.limit]), following


@dataclass(frozen=True)
class NameWindow:
    """Up to `limit` items in order of name, from `start` on."""

    limit: int
    start: str | None = None

    def apply(self, query: Query, name: ColumnElement[str]) -> Query:
        if self.start:
            query = query.where(name >= self.start)
        return query.order_by(name).limit(self.limit + 1)


def pair(
    time: ColumnElement[datetime], rank: ColumnElement[int], at: datetime, number: int
) -> ColumnElement[Any]:
    """Two values typed like two columns, to compare with them as a row."""
    return tuple_(literal(at, time.type), literal(number, rank.type))


def portions(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    """For `IN` lists, whose length the databases bound."""
    return (items[start : start + size] for start in range(0, len(items), size))
