"""Names, ids, times and paging, as they appear in paths, queries and headers."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import Header, Path, Request, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema

from bndrift.api.answers import answer
from bndrift.api.routing import service_of
from bndrift.errors import InvalidInput
from bndrift.resources import NAME_PATTERN, Page
from bndrift.store.paging import Listing, NameWindow, Place, TimeWindow

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DEFAULT_LIMIT, _MOST_ITEMS = 100, 100_000
_CURSOR = r"^[0-9]{20}\.[0-9]{1,18}\.[0-9]{1,9}$"


def _moment(text: str) -> datetime:
    """Epoch milliseconds, or ISO 8601. Eight digits are a date, and nine or ten are unclear."""
    if re.fullmatch(r"[0-9]{9,10}", text):
        raise ValueError("this looks like epoch seconds; give milliseconds or ISO 8601")
    try:
        if re.fullmatch(r"0|-?[0-9]{11,}", text):
            return _EPOCH + timedelta(milliseconds=int(text))
        # An unescaped + before the zone arrives as a space.
        repaired = re.sub(
            r"(:[0-9.,]+|T[0-9.,]+) +([0-9]{2}(:?[0-9]{2})?)$", r"\1+\2", text.strip()
        )
        moment = datetime.fromisoformat(repaired.upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            "expected ISO 8601, such as 2027-01-31T09:00Z, or epoch milliseconds"
        ) from error


def _unquoted(key: str) -> str:
    return key[1:-1] if len(key) > 2 and key[0] == key[-1] == '"' else key


Name = Annotated[str, Path(pattern=NAME_PATTERN)]
Id = Annotated[int, Path(ge=0, lt=2**62)]
Moment = Annotated[
    datetime,
    PlainValidator(_moment),
    WithJsonSchema({"type": "string", "description": "ISO 8601, or epoch milliseconds"}),
]
IdempotencyKey = Annotated[
    Annotated[str, Field(min_length=1, max_length=255), AfterValidator(_unquoted)] | None,
    Header(description="A request sent again with the same key takes effect once."),
]


class Parameters(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ByName(Parameters):
    limit: int = Field(default=_DEFAULT_LIMIT, ge=1, le=_MOST_ITEMS)
    cursor: str | None = None
    """Where a page starts, as given in `next`."""

    @property
    def window(self) -> NameWindow:
        return NameWindow(self.limit, self.cursor)

    def page(self, request: Request, items: Sequence[Any]) -> Response:
        """`items` have names, and are one more than the limit if another page follows."""
        following = items[-1].name if len(items) > self.limit else None
        return paged(request, items[: self.limit], following)


class OverTime(Parameters):
    since: Moment | None = None
    until: Moment | None = None
    """Both ends are included."""
    order: Literal["asc", "desc"] = "asc"
    limit: int | None = Field(default=None, ge=1, le=_MOST_ITEMS)
    """100 by default, or the most there can be when both `since` and `until` are given."""
    cursor: str | None = Field(default=None, pattern=_CURSOR)
    """Where a page starts, as given in `next`."""

    @property
    def window(self) -> TimeWindow:
        limit = self.limit or (_MOST_ITEMS if self.since and self.until else _DEFAULT_LIMIT)
        start = _place(self.cursor) if self.cursor else None
        return TimeWindow(limit, self.since, self.until, self.order == "desc", start)

    def page(self, request: Request, listing: Listing[Any]) -> Response:
        items, place = listing
        return paged(
            request, items, place and f"{place.time:%Y%m%d%H%M%S%f}.{place.id}.{place.item}"
        )


def paged(request: Request, items: Sequence[Any], cursor: str | None) -> Response:
    following = None
    if cursor:
        url = request.url.include_query_params(cursor=cursor)
        base = service_of(request).settings.public_url or str(request.base_url)
        following = f"{base.rstrip('/')}{url.path}?{url.query}"
    return answer(Page(list(items), following))


def _place(cursor: str) -> Place:
    time, row, item = cursor.split(".")
    try:
        return Place(
            datetime.strptime(time, "%Y%m%d%H%M%S%f").replace(tzinfo=UTC), int(row), int(item)
        )
    except ValueError as error:
        raise InvalidInput("cursor: take it from the `next` of the page before") from error
