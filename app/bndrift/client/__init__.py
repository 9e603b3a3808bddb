"""The Python client. It loads no server code, and a frame library only when given its frame."""

import os
from typing import Any, Self, Unpack

from bndrift.channel_resources import ChannelInfo
from bndrift.chart_resources import Incident, MonitorTrend
from bndrift.classifier_resources import ClassifierInfo
from bndrift.client.alerts import AlertHandle
from bndrift.client.channels import Channel
from bndrift.client.classifiers import Classifier
from bndrift.client.listing import Listing, Moment, Window, fetch_listing
from bndrift.client.monitors import Monitor
from bndrift.client.networks import Network
from bndrift.client.transport import Transport
from bndrift.resources import Alert, AlertKind, AlertState, MonitorInfo, NetworkInfo

__all__ = ["AlertHandle", "Channel", "Classifier", "Client", "Listing", "Monitor", "Network"]

DEFAULT_URL = "http://127.0.0.1:8000"


class Client:
    """A connection to a bndrift service. Threads may share it.

    `url` and `token` default to `BNDRIFT_URL` and `BNDRIFT_TOKEN`. `timeout` is the longest wait
    for an answer, in seconds. A passing failure is retried up to `retries` times, if that cannot
    make the request count twice. Every failure is a `BndriftError`.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 600,
        retries: int = 5,
    ) -> None:
        url = url or os.environ.get("BNDRIFT_URL") or DEFAULT_URL
        token = token or os.environ.get("BNDRIFT_TOKEN")
        self._transport = Transport(url, token, timeout, retries)

    def __repr__(self) -> str:
        return f"Client({self._transport.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def network(self, name: str) -> Network:
        return Network(self._transport, name)

    def monitor(self, name: str) -> Monitor:
        return Monitor(self._transport, name)

    def alert(self, id: int) -> AlertHandle:
        return AlertHandle(self._transport, id)

    def classifier(self, name: str) -> Classifier:
        return Classifier(self._transport, name)

    def channel(self, name: str) -> Channel:
        return Channel(self._transport, name)

    def networks(self) -> Listing[NetworkInfo]:
        return fetch_listing(self._transport, NetworkInfo, "/v1/networks")

    def monitors(self) -> Listing[MonitorInfo]:
        return fetch_listing(self._transport, MonitorInfo, "/v1/monitors")

    def classifiers(self) -> Listing[ClassifierInfo]:
        return fetch_listing(self._transport, ClassifierInfo, "/v1/classifiers")

    def channels(self) -> Listing[ChannelInfo]:
        return fetch_listing(self._transport, ChannelInfo, "/v1/channels")

    def alerts(
        self,
        *,
        monitor: str | None = None,
        state: AlertState | None = None,
        kind: AlertKind | None = None,
        node: str | None = None,
        updated_since: Moment | None = None,
        **window: Unpack[Window],
    ) -> Listing[Alert]:
        """Newest first."""
        query = {"monitor": monitor, "state": state, "kind": kind, "node": node, **window}
        return fetch_listing(
            self._transport, Alert, "/v1/alerts", query | {"updated_since": updated_since}
        )

    def incidents(
        self,
        *,
        monitor: str | None = None,
        state: AlertState | None = None,
        node: str | None = None,
        **window: Unpack[Window],
    ) -> Listing[Incident]:
        """The alerts that fired at any time in the window, in brief."""
        query = {"monitor": monitor, "state": state, "node": node, **window}
        return fetch_listing(self._transport, Incident, "/v1/incidents", query)

    def trends(self) -> Listing[MonitorTrend]:
        """Each monitor's status and latest scores."""
        return fetch_listing(self._transport, MonitorTrend, "/v1/trends")

    def health(self) -> dict[str, Any]:
        return self._transport.fetch(dict, "GET", "/healthz")

    def metrics(self) -> str:
        """In the text format of Prometheus."""
        return self._transport.request("GET", "/metrics").data.decode()
