"""Lists that the service gives page by page."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from importlib import import_module
from typing import Any, Generic, Literal, TypedDict, get_type_hints
from urllib.parse import parse_qs, urlsplit

import orjson

from bndrift.client.decoding import Resource, decoded
from bndrift.client.transport import Transport
from bndrift.errors import InvalidInput

Moment = datetime | date | str | int
"""Without a zone it is UTC. Text is ISO 8601, and a number is epoch milliseconds."""

_PAGE_ITEMS = 10_000


class Window(TypedDict, total=False):
    since: Moment | None
    until: Moment | None
    order: Literal["asc", "desc"] | None
    limit: int | None
    """The most items in all. By default there is no limit."""


class Listing(list[Resource], Generic[Resource]):
    """All the items of a list, as resources or as a data frame."""

    def __init__(self, kind: type[Resource], items: Iterator[Any]) -> None:
        super().__init__(decoded(kind, item) for item in items)
        self._kind: Any = kind

    def to_arrow(self) -> Any:
        """A `pyarrow.Table` with a column for each field."""
        import pyarrow as pa

        times = pa.timestamp("us", "UTC")
        types = {datetime: times, int: pa.int64(), float: pa.float64(), str: pa.string()}
        types |= {kind | None: arrow for kind, arrow in types.items()}  # type: ignore[misc]
        hints = get_type_hints(self._kind)
        return pa.table(
            {name: pa.array(values, types.get(hints[name])) for name, values in self._columns()}
        )

    def to_pandas(self) -> Any:
        _need("pandas")
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        return _need("polars").from_arrow(self.to_arrow())

    def _columns(self) -> Iterator[tuple[str, list[Any]]]:
        for field in fields(self._kind):
            values = [getattr(item, field.name) for item in self]
            nested = any(isinstance(value, list | dict) for value in values)
            yield field.name, _plain(values) if nested else values


def fetch_listing(
    transport: Transport, kind: type[Resource], path: str, query: Mapping[str, Any] | None = None
) -> Listing[Resource]:
    return Listing(kind, _items(transport, path, dict(query or {})))


def _items(transport: Transport, path: str, query: dict[str, Any]) -> Iterator[Any]:
    left = query.pop("limit", None)
    while left != 0:
        size = _PAGE_ITEMS if left is None else min(left, _PAGE_ITEMS)
        page = transport.fetch(dict, "GET", path, query=query | {"limit": size})
        yield from page["items"]
        if not page["next"]:
            return
        # Only the cursor is taken: `next` may name another host, which must not get the token.
        query["cursor"] = parse_qs(urlsplit(page["next"]).query)["cursor"][0]
        left = None if left is None else left - len(page["items"])


def _plain(value: Any) -> Any:
    """Records as dicts, and mappings as JSON text, since their keys differ from row to row."""
    if is_dataclass(value):
        return {name: _plain(part) for name, part in vars(value).items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return orjson.dumps(value).decode() if isinstance(value, dict) else value


def _need(library: str) -> Any:
    try:
        return import_module(library)
    except ImportError as error:
        raise InvalidInput(f"this needs {library}: pip install {library}") from error
