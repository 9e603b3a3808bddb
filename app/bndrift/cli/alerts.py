"""`bndrift alert`."""

from typing import Annotated

import typer

from bndrift.cli.output import say, say_fields, say_table, shown
from bndrift.cli.remote import Limit, Remote, Since, Until, given, group
from bndrift.resources import Alert, AlertKind, AlertState

app, command = group("Read and answer alerts.")

Note = Annotated[str | None, typer.Option(help="Why, for those who read the alert later.")]


@command("list")
def list_alerts(
    remote: Remote,
    monitor: str | None = None,
    state: AlertState | None = None,
    kind: AlertKind | None = None,
    node: str | None = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
) -> None:
    """List the alerts."""
    window = given(since=since, until=until, limit=limit)
    found = remote.client.alerts(monitor=monitor, state=state, kind=kind, node=node, **window)
    fields = "id", "monitor", "opened_at", "state", "summary"
    remote.show(found, lambda found: say_table(found, *fields))


@command("show")
def show(remote: Remote, id: int) -> None:
    """Show what changed, and what follows from it."""
    remote.show(remote.client.alert(id).info(), _tell)


@command("accept")
def accept(remote: Remote, id: int, note: Note = None) -> None:
    """Make the change the new normal."""
    alert = remote.client.alert(id).accept(note)
    remote.show(alert, _tell_accepted)


@command("take-back")
def take_back(remote: Remote, id: int) -> None:
    """Take an accept back."""
    remote.client.alert(id).take_back_accept()


@command("acknowledge")
def acknowledge(remote: Remote, id: int, note: Note = None) -> None:
    """Mark an alert as seen. It keeps firing."""
    alert = remote.client.alert(id).acknowledge(note)
    remote.show(alert, lambda alert: say(f"Acknowledged alert {alert.id}: {alert.summary}"))


def _tell_accepted(alert: Alert) -> None:
    say(f"Accepted alert {alert.id}: {alert.summary}")
    if alert.kind in ("missing", "unknown_values"):
        say(
            "Such cases stay untested. A renamed value needs a new network and `bndrift monitor"
            " reset`; a renamed column needs `bndrift monitor update --column NODE=COLUMN`."
        )


def _tell(alert: Alert) -> None:
    say(alert.summary, "")
    say_fields(
        alert,
        *("monitor", "node", "kind", "state", "resolution", "opened_at", "resolved_at"),
        *("score", "effect", "acknowledged", "suspects", "url"),
    )
    if alert.changes:
        say("", "Changes")
        say_table(alert.changes, "parents", "state", "before", "after", "cases")
    if alert.impact:
        say("", "Impact")
        say_table(alert.impact, "node", "state", "before", "after")
    for note in alert.notes:
        say("", f"{shown(note.time)}, {note.action}: {note.note}")
