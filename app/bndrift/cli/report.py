"""The outcome of `bndrift check` in plain sentences."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from bndrift.cli.output import counted, say
from bndrift.resources import Alert

if TYPE_CHECKING:
    from bndrift.checking.incidents import Incident
    from bndrift.checking.run import Report

_MOST_INCIDENTS = 5
_MOST_ALERTS = 10
_MOST_LASTING = 2
_MOST_NAMES = 6


def tell_report(report: "Report", *, normal: str | None, everything: bool) -> None:
    """`normal` names the reference file or the network, if one was given."""
    say(*_introduction(report, normal), "")
    incidents, total = report.incidents, counted(len(report.incidents), "incident")
    if not incidents:
        say("No incidents: nothing changed by more than normal variation explains.")
    elif everything:
        _tell(f"{total}:", report, sorted(incidents, key=lambda each: each.opened_at), whole=True)
    elif len(incidents) <= _MOST_INCIDENTS:
        heading = f"{total}, the largest first:" if len(incidents) > 1 else f"{total}:"
        alerts = sum(len(each.alerts) for each in incidents)
        _tell(heading, report, incidents, whole=len(incidents) == 1 or alerts <= _MOST_ALERTS)
    else:
        heading = f"The {_MOST_INCIDENTS} largest of {total} (--all lists every one):"
        _tell(heading, report, incidents[:_MOST_INCIDENTS])
        rest = incidents[_MOST_INCIDENTS:]
        if lasting := [each for each in rest if each.alerts[0].resolved_at is None][:_MOST_LASTING]:
            say("")
            _tell("The largest others that last to the end:", report, lasting)


def _tell(heading: str, report: "Report", incidents: list["Incident"], whole: bool = False) -> None:
    say(heading, *(line for each in incidents for line in _incident(report, each, whole)))


def _introduction(report: "Report", normal: str | None) -> Iterator[str]:
    cases = f"{counted(report.cases, 'case')} of {counted(len(report.nodes), 'column')}"
    if report.period:
        span = f"{_when(report, report.first_batch_at)} to {_when(report, report.last_batch_at)}"
        cases += f" in {counted(report.batches, report.period)}, {span}"
        cases += f" (by {', '.join(report.time_columns)})"
    yield f"{cases}."
    if report.baseline == "data" and report.period:
        yield f"Normal is the first {counted(report.warmup, report.period)}."
    else:
        yield f"Normal is {normal or 'the network learned from the first periods'}."
    skipped = [column.name for column in report.skipped_columns]
    if left_out := [name for name in skipped if name not in report.time_columns]:
        yield f"Left out, as ids, times, free text or empty: {_names(left_out)}."
    if report.hidden:
        yield f"Ignored or not in the file, so not tested: {_names(report.hidden)}."
    if report.context:
        yield f"Taken as context, so never an alert: {_names(report.context)}."
    if report.outgrown:
        yield f"Left out, as context whose later values are new: {_names(report.outgrown)}."
    if untested := report.untested_batches:
        each = [f"{n} ({counted(untested[n], report.period or 'batch')})" for n in untested]
        yield f"No usable cases, so not tested: {', '.join(each)}."
    if report.period and (empty := [_when(report, start) for start in report.empty_periods]):
        yield f"No cases in {counted(len(empty), report.period)}: {_names(empty)}."


def _incident(report: "Report", incident: "Incident", whole: bool) -> Iterator[str]:
    first, *others = incident.alerts
    when = f"{_when(report, incident.opened_at)}  " if report.period else ""
    yield f"  {when}{first.summary}"
    indent = " " * (len(when) + 2)
    remarks = [_ending(report, first)] if report.period else []
    if whole:
        yield from (indent + alert.summary for alert in others)
    elif nodes := [*dict.fromkeys(a.node or "" for a in others if a.node != first.node)]:
        remarks.append(f"Also changed: {_names(nodes)}.")
    if remarks:
        yield indent + " ".join(remarks)


def _ending(report: "Report", alert: Alert) -> str:
    if alert.resolved_at is None:
        return "Not back to normal."
    ending = "Back to normal" if alert.resolution == "returned" else "Changed again"
    return f"{ending} by {_when(report, alert.resolved_at)}."


def _when(report: "Report", time: datetime) -> str:
    return format(time, {"hour": "%Y-%m-%d %H:00", "month": "%Y-%m"}.get(report.period or "", "%F"))


def _names(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
