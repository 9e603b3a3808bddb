"""Writes messages about alerts in the transaction that changes them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from bndrift.resources import Alert
from bndrift.service.alert_form import as_alert
from bndrift.service.context import Service
from bndrift.store import alerts, channels, deliveries
from bndrift.store.columns import Record

if TYPE_CHECKING:
    from bndrift.notify.receiver import Receiver


def receiver_of(kind: str, url: str, secret: str | None) -> "Receiver":
    # A service without channels starts sooner for not importing an HTTP client.
    from bndrift.notify import alertmanager, slack, webhook

    kinds: dict[str, type[Receiver]] = {
        "webhook": webhook.Webhook,
        "slack": slack.Slack,
        "alertmanager": alertmanager.Alertmanager,
    }
    return kinds[kind](url, secret)


def wants(channel: Record, alert: Alert | Record) -> bool:
    return (channel.monitors is None or alert.monitor in channel.monitors) and (
        channel.kinds is None or alert.kind in channel.kinds
    )


def enqueue(service: Service, connection: Connection, alert_ids: Sequence[int]) -> None:
    """Tell the channels how these alerts of one monitor now stand."""
    if not (listening := channels.keep_all(connection)):
        return
    rows = [alerts.find(connection, alert_id) for alert_id in alert_ids]
    news = [as_alert(service, row, row.impact) for row in rows if row]
    for channel in listening:
        if wanted := [alert for alert in news if wants(channel, alert)]:
            _write(service, connection, channel, wanted)


def _write(service: Service, connection: Connection, channel: Record, news: list[Alert]) -> None:
    receiver = receiver_of(channel.kind, channel.url, channel.secret)
    for line, group in receiver.lines(news).items():
        opened = any(alert.state == "firing" for alert in group)
        type_ = "alert.opened" if opened else "alert.resolved"
        deliveries.add(connection, channel.id, service.now(), line=line, type=type_, alerts=group)
