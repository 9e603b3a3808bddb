"""`bndrift send` and `bndrift backfill`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from bndrift.cli.output import counted, progress, say, shown
from bndrift.cli.remote import CountColumn, File, Remote, calling_service, content_key, read
from bndrift.errors import BndriftError, InvalidInput
from bndrift.resources import Backfill, Period, Result

ALERT_STATUS = 3
_MOST_ALERTS_TOLD = 5
_SETTLED = ("accepted", "withdrawn")

FailOn = Literal["new", "firing", "never"]
Replace = Annotated[bool, typer.Option("--replace", help="Correct a batch that was sent before.")]


@calling_service
def send(
    remote: Remote,
    monitor: str,
    files: Annotated[list[str], typer.Argument(help="A batch each; - is standard input.")],
    time: Annotated[str | None, typer.Option(help="When the cases happened, in ISO 8601.")] = None,
    key: Annotated[
        str | None, typer.Option(help="What a re-run is known by; else the time, or the content.")
    ] = None,
    replace: Replace = False,
    count_column: CountColumn = None,
    fail_on: Annotated[
        FailOn, typer.Option(help="Exit 3 if a batch opened an alert, if one is firing, or never.")
    ] = "new",
) -> None:
    """Send files to a monitor. Exits 0 if all is well, 3 on an alert and 1 on an error."""
    if replace and time is None and key is None:
        raise InvalidInput("--replace needs --time or --key, to say which batch")
    if len(files) > 1 and key is not None and time is None:
        raise InvalidInput("several files under one --key need --time too")
    # Reading first finds a mistyped name before anything is sent.
    batches = {file: read(file) for file in files}
    alerted = False
    with progress(f"Sending {files[0]}", len(batches) if len(batches) > 1 else None) as step:
        for file, data in batches.items():
            own_key = content_key(data) if time is None and key is None else key
            part = None if time is None else _part(file, list(batches))
            try:
                result = remote.client.monitor(monitor).send(
                    data,
                    time=time,
                    key=own_key,
                    replace=replace,
                    count_column=count_column,
                    part=part,
                )
            except BndriftError as error:
                raise type(error)(f"{file}: {error}") from error
            remote.show(result, partial(_tell_result, remote, file))
            alerted |= _fails(remote, monitor, result, fail_on)
            step(f"Sent {file}")
    if alerted:
        raise typer.Exit(ALERT_STATUS)


@calling_service
def backfill(
    remote: Remote,
    monitor: str,
    file: File,
    time_column: Annotated[str, typer.Option(help="The column that says when a case happened.")],
    period: Annotated[Period, typer.Option(help="How long a batch is, in UTC.")] = "day",
    replace: Replace = False,
    count_column: CountColumn = None,
) -> None:
    """Load history from one file, as a batch for each period. All or nothing."""
    with progress(f"Loading {file}"):
        done = remote.client.monitor(monitor).backfill(
            read(file),
            time_column=time_column,
            period=period,
            replace=replace,
            count_column=count_column,
        )
    remote.show(done, _tell_backfill)


def _part(file: str, files: list[str]) -> str | None:
    """Files that share a time are told apart by their names."""
    if len(files) == 1:
        return None
    namesakes = sum(Path(other).name == Path(file).name for other in files)
    return Path(file).name if namesakes == 1 else file


def _fails(remote: Remote, monitor: str, result: Result, fail_on: FailOn) -> bool:
    if fail_on == "never":
        return False
    if any(remote.client.alert(id).info().resolution not in _SETTLED for id in result.opened):
        return True
    if fail_on == "new" or result.status != "drift":
        return False
    # An old batch keeps its status after its alerts are accepted.
    firing = remote.client.monitor(monitor).alerts("firing")
    return any(alert.kind != "stale" and alert.opened_at <= result.time for alert in firing)


def _tell_result(remote: Remote, file: str, result: Result) -> None:
    at = f" at {shown(result.drifted)}" if result.drifted else ""
    say(f"{file}: {result.status}{at} (batch {result.id}, {counted(result.cases, 'case')})")
    if result.absent_columns:
        say(f"  Absent columns: {shown(result.absent_columns)}")
    unusable = [n.node for n in result.nodes if not n.cases and n.status != "untested"]
    if result.cases and unusable:
        say(f"  No usable cases, so not tested: {shown(unusable)}")
    for alert in (remote.client.alert(id).info() for id in result.opened[:_MOST_ALERTS_TOLD]):
        if alert.resolution in _SETTLED:
            say(f"  Alert {alert.id}, since {alert.resolution}: {alert.summary}")
        else:
            say(f"  Opened alert {alert.id}: {alert.summary}")
    if more := result.opened[_MOST_ALERTS_TOLD:]:
        say(f"  Opened {counted(len(more), 'more alert')}: see `bndrift alert list`")
    if result.resolved:
        say(f"  Resolved: alert {', '.join(map(str, result.resolved))}")


def _tell_backfill(done: Backfill) -> None:
    batches, cases = counted(done.batches, "batch"), counted(done.cases, "case")
    say(f"{cases} in {batches}, which opened {counted(done.alerts, 'alert')}")
