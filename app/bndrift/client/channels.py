"""A channel, which alerts are sent on to."""

from typing import TypedDict, Unpack

from bndrift.channel_resources import ChannelInfo, ChannelKind, Delivery
from bndrift.client.handle import Handle
from bndrift.client.listing import Listing, Window
from bndrift.resources import AlertKind


class ChannelOptions(TypedDict, total=False):
    secret: str | None
    monitors: list[str] | None
    kinds: list[AlertKind] | None


class ChannelChanges(ChannelOptions, total=False):
    url: str


class Channel(Handle[ChannelInfo]):
    _collection, _info = "channels", ChannelInfo

    def create(self, kind: ChannelKind, url: str, **options: Unpack[ChannelOptions]) -> ChannelInfo:
        return self._fetch(ChannelInfo, "PUT", json={"kind": kind, "url": url, **options})

    def update(self, **changes: Unpack[ChannelChanges]) -> ChannelInfo:
        return self._fetch(ChannelInfo, "PATCH", json=changes)

    def test(self) -> Delivery:
        """Send a trial, once. `state` and `error` say how it went."""
        return self._fetch(Delivery, "POST", "/test", repeatable=False)

    def deliveries(self, **window: Unpack[Window]) -> Listing[Delivery]:
        return self._list(Delivery, "/deliveries", window)
