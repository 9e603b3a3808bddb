"""`bndrift channel`."""

from typing import Annotated

import typer

from bndrift.channel_resources import ChannelInfo, ChannelKind
from bndrift.cli.output import say_fields, say_table
from bndrift.cli.remote import Limit, Purge, Remote, given, group, listed
from bndrift.errors import Unavailable

app, command = group("Send alerts on to a webhook, Slack or Alertmanager.")

_FIELDS = "name", "kind", "monitors", "kinds", "signed", "disabled", "pending", "failed"
_TARGET = typer.Option(envvar="BNDRIFT_CHANNEL_TARGET", help="The URL that gets the alerts.")
Secret = Annotated[
    str | None, typer.Option(envvar="BNDRIFT_CHANNEL_SECRET", help="A signing key or a token.")
]
Monitors = Annotated[list[str] | None, typer.Option(help="Only this monitor; repeatable.")]
Kinds = Annotated[list[str] | None, typer.Option(help="Only this kind of alert; repeatable.")]


@command("list")
def list_channels(remote: Remote) -> None:
    """List the channels."""
    remote.show(remote.client.channels(), lambda found: say_table(found, *_FIELDS))


@command("create")
def create(
    remote: Remote,
    name: str,
    kind: Annotated[ChannelKind, typer.Option()],
    target: Annotated[str, _TARGET],
    secret: Secret = None,
    monitor: Monitors = None,
    alert_kind: Kinds = None,
) -> None:
    """Create a channel."""
    options = given(secret=secret, monitors=monitor, kinds=alert_kind)
    remote.show(remote.client.channel(name).create(kind, target, **options), _tell)


@command("show")
def show(remote: Remote, name: str) -> None:
    """Show a channel."""
    remote.show(remote.client.channel(name).info(), _tell)


@command("update")
def update(
    remote: Remote,
    name: str,
    target: Annotated[str | None, _TARGET] = None,
    secret: Secret = None,
    monitor: Monitors = None,
    alert_kind: Kinds = None,
) -> None:
    """Change a channel, and keep the messages that are waiting."""
    changes = given(url=target, secret=secret, monitors=listed(monitor), kinds=listed(alert_kind))
    remote.show(remote.client.channel(name).update(**changes), _tell)


@command("test")
def send_trial(remote: Remote, name: str) -> None:
    """Send a trial. Exits 1 if it does not arrive."""
    delivery = remote.client.channel(name).test()
    remote.show(delivery, lambda delivery: say_fields(delivery, "state"))
    if delivery.state != "delivered":
        raise Unavailable(f"the trial did not arrive: {delivery.error}")


@command("deliveries")
def deliveries(remote: Remote, name: str, limit: Limit = 50) -> None:
    """List a channel's messages and their errors."""
    fields = "id", "created_at", "type", "monitor", "state", "attempts", "error"
    found = remote.client.channel(name).deliveries(limit=limit)
    remote.show(found, lambda found: say_table(found, *fields))


@command("delete")
def delete(remote: Remote, name: str, purge: Purge = False) -> None:
    """Delete a channel."""
    remote.client.channel(name).delete(purge=purge)


def _tell(channel: ChannelInfo) -> None:
    say_fields(channel, *_FIELDS, "unknown_monitors")
