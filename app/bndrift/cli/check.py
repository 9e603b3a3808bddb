"""`bndrift check`."""

import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bndrift.cli.batches import ALERT_STATUS
from bndrift.cli.monitors import Baseline, Context, Effect, Rate
from bndrift.cli.output import progress, say, say_json
from bndrift.cli.remote import AsJson, CountColumn, File, Ignore, given, read
from bndrift.cli.report import tell_report
from bndrift.resources import Period

if TYPE_CHECKING:
    from bndrift.service.context import Service


def check(
    file: File,
    time_column: Annotated[
        str | None, typer.Option(help="When each case happened; found if left out.")
    ] = None,
    period: Annotated[
        Period | None, typer.Option(help="How long a batch is; chosen if left out.")
    ] = None,
    warmup: Annotated[
        int | None, typer.Option(min=1, help="The periods to learn from; 28 days by default.")
    ] = None,
    network: Annotated[
        str | None, typer.Option(help="A network file or a bundled name, in place of learning.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(help="Normal cases to learn from, in place of the first periods.")
    ] = None,
    baseline: Baseline = None,
    ignore: Ignore = None,
    context: Context = None,
    count_column: CountColumn = None,
    false_alarm_rate: Rate = None,
    min_effect: Effect = None,
    database: Annotated[
        str | None, typer.Option(help="A file or URL to keep the run in, for the dashboard.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The monitor's name there; the file's by default.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Print every alert, in order of time.")
    ] = False,
    fail_on: Annotated[
        Literal["new", "firing", "never"],
        typer.Option(help="Exit 3 on any incident, on one that lasts to the end, or never."),
    ] = "never",
    as_json: AsJson = False,
) -> None:
    """Find what changed in one file, and when. It needs no server and no network."""
    url = database and (database if "://" in database else f"sqlite:///{database}")
    with progress(f"Reading {file}", 4) as step, _service(url) as service:
        from bndrift.checking.naming import new_name
        from bndrift.checking.run import Check, run
        from bndrift.networks.bundled import bundled_networks

        is_bundled = network in bundled_networks() and not Path(str(network)).is_file()
        wanted = Check(
            name=new_name(service, name, file),
            body=read(file),
            time_column=time_column,
            period=period,
            warmup=warmup,
            network=network if is_bundled or network is None else read(network),
            reference=None if reference is None else read(reference),
            ignore=ignore or [],
            context=context or [],
            count_column=count_column,
            options=given(
                baseline=baseline,
                false_alarm_rate=false_alarm_rate,
                min_effect=min_effect,
            ),
        )
        report = run(service, wanted, step)
    if as_json:
        say_json(report)
    else:
        tell_report(report, normal=reference or network, everything=everything)
        say("", _next_step(url, report.monitor))
    lasting = any(incident.resolved_at is None for incident in report.incidents)
    if {"new": report.incidents, "firing": lasting, "never": False}[fail_on]:
        raise typer.Exit(ALERT_STATUS)


@contextmanager
def _service(url: str | None) -> Iterator["Service"]:
    from bndrift.service.context import Service
    from bndrift.service.networks import add_bundled
    from bndrift.settings import read_settings

    with TemporaryDirectory(prefix="bndrift-") as folder:
        settings = read_settings(database=url or f"sqlite:///{folder}/check.db")
        with closing(Service(settings)) as service:
            service.database.migrate()
            add_bundled(service)
            yield service


def _next_step(url: str | None, monitor: str) -> str:
    if not url:
        return "For charts, add --database FILE."
    # Any other URL may hold a password.
    place = shlex.quote(url) if url.startswith("sqlite") else "URL"
    return f"Kept as monitor {monitor}. For charts, run: bndrift serve --database {place}"
