"""What the handles of all named resources share."""

import uuid
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from bndrift.client.data import content_of
from bndrift.client.decoding import Resource
from bndrift.client.listing import Listing, fetch_listing
from bndrift.client.transport import Transport, path_of

Info = TypeVar("Info")


class Handle(Generic[Info]):
    """A name on the service. Making one sends nothing."""

    _collection: str
    _info: type[Info]

    def __init__(self, transport: Transport, name: str) -> None:
        self.name = name
        self._transport, self._path = transport, path_of(self._collection, name)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def info(self) -> Info:
        return self._fetch(self._info, "GET")

    def delete(self, *, purge: bool = False) -> None:
        """What has history needs `purge`."""
        self._transport.request("DELETE", self._path, query={"purge": purge})

    def _fetch(self, kind: type[Resource], method: str, path: str = "", **request: Any) -> Resource:
        return self._transport.fetch(kind, method, self._path + path, **request)

    def _list(self, kind: type[Resource], path: str, query: Mapping[str, Any]) -> Listing[Resource]:
        return fetch_listing(self._transport, kind, self._path + path, query)

    def _post(self, kind: type[Resource], path: str, data: Any, **request: Any) -> Resource:
        """`data` is normalised."""
        with content_of(data) as content:
            return self._fetch(kind, "POST", path, content=content, **request)

    def _text(self, path: str) -> str:
        return self._transport.request("GET", self._path + path).data.decode()


def random_key() -> str:
    """A key for one call, so that its retries count once."""
    return uuid.uuid4().hex
