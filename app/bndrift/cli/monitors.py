"""`bndrift monitor`."""

from typing import Annotated, Any, Literal

import typer

from bndrift.cli.output import say, say_fields, say_table, write_file
from bndrift.cli.remote import Limit, Purge, Remote, Since, Until, given, group, listed, pairs
from bndrift.resources import MonitorInfo, Result

app, command = group("Create monitors, and read their history.")

Rate = Annotated[float | None, typer.Option(help="The share of calm batches that may alert.")]
Effect = Annotated[float | None, typer.Option(help="The least Hellinger distance worth an alert.")]
Columns = Annotated[list[str] | None, typer.Option(help="NODE=COLUMN; repeatable.")]
Context = Annotated[list[str] | None, typer.Option(help="A node that never alerts; repeatable.")]
Targets = Annotated[list[str] | None, typer.Option(help="A node to report impact on; repeatable.")]
Every = Annotated[str | None, typer.Option(help="Such as 1d: a longer silence opens an alert.")]
Hidden = Annotated[list[str] | None, typer.Option(help="A node that the data lacks; repeatable.")]
Baseline = Annotated[
    Literal["network", "data"] | None,
    typer.Option(help="What normal is: the network's tables, or the first batches."),
]
Warmup = Annotated[int | None, typer.Option(help="Batches from which normal variation is learned.")]


@command("list")
def list_monitors(remote: Remote) -> None:
    """List the monitors."""
    fields = "name", "network", "status", "batches", "cases", "last_batch_at"
    remote.show(remote.client.monitors(), lambda found: say_table(found, *fields))


@command("create")
def create(
    remote: Remote,
    name: str,
    network: Annotated[str, typer.Option(help="The network's name.")],
    edge: Annotated[
        list[str] | None, typer.Option(help="'parent->child', repeatable; or all, or weakest.")
    ] = None,
    prior: Annotated[
        tuple[float, float] | None, typer.Option(help="Alpha and beta of each latent node.")
    ] = None,
    baseline: Baseline = None,
    baseline_cases: Annotated[
        int | None, typer.Option(help="How many cases each row of the tables is worth.")
    ] = None,
    warmup: Warmup = None,
    hidden: Hidden = None,
    column: Columns = None,
    context: Context = None,
    target: Targets = None,
    false_alarm_rate: Rate = None,
    min_effect: Effect = None,
    expect_every: Every = None,
) -> None:
    """Create a monitor. A job can run this every time."""
    options = given(
        edges=_edges(edge),
        prior=prior and {"alpha": prior[0], "beta": prior[1]},
        baseline=baseline,
        baseline_cases=baseline_cases,
        warmup=warmup,
        hidden=listed(hidden),
    )
    options |= _changes(column, context, target, false_alarm_rate, min_effect, expect_every)
    remote.show(remote.client.monitor(name).create(network, **options), _tell)


@command("show")
def show(remote: Remote, name: str) -> None:
    """Show a monitor's status and options."""
    remote.show(remote.client.monitor(name).info(), _tell)


@command("update")
def update(
    remote: Remote,
    name: str,
    column: Columns = None,
    context: Context = None,
    target: Targets = None,
    false_alarm_rate: Rate = None,
    min_effect: Effect = None,
    expect_every: Every = None,
) -> None:
    """Change options for later batches. An empty value clears one."""
    changes = _changes(column, context, target, false_alarm_rate, min_effect, expect_every)
    remote.show(remote.client.monitor(name).update(**changes), _tell)


@command("reset")
def reset(
    remote: Remote,
    name: str,
    network: Annotated[str | None, typer.Option(help="A new network.")] = None,
    baseline: Baseline = None,
    warmup: Warmup = None,
    hidden: Hidden = None,
) -> None:
    """Start the baseline afresh, as after retraining. The history stays."""
    options = given(baseline=baseline, warmup=warmup, hidden=listed(hidden))
    remote.show(remote.client.monitor(name).reset(network, **options), _tell)


@command("batches")
def batches(
    remote: Remote, name: str, since: Since = None, until: Until = None, limit: Limit = 50
) -> None:
    """List the batches."""
    found = remote.client.monitor(name).batches(since=since, until=until, limit=limit, order="desc")
    remote.show(found, lambda found: say_table(found, "id", "time", "cases", "status", "drifted"))


@command("batch")
def batch(remote: Remote, name: str, id: int) -> None:
    """Show one batch, node by node."""
    remote.show(remote.client.monitor(name).batch(id), _tell_batch)


@command("delete-batch")
def delete_batch(remote: Remote, name: str, id: int) -> None:
    """Delete a batch, and work out again what follows it."""
    remote.client.monitor(name).delete_batch(id)


@command("scores")
def scores(
    remote: Remote,
    name: str,
    node: str | None = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
) -> None:
    """List each node's score after each batch."""
    window = given(since=since, until=until, limit=limit, order="desc")
    fields = "time", "node", "status", "score", "threshold", "effect"
    found = remote.client.monitor(name).scores(node, **window)
    remote.show(found, lambda found: say_table(found, *fields))


@command("latent")
def latent(
    remote: Remote,
    name: str,
    parent: str | None = None,
    child: str | None = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
) -> None:
    """List mu and psi of the edges' cells after each batch."""
    window = given(since=since, until=until, limit=limit, order="desc")
    fields = "time", "parent", "parent_state", "child", "child_state", "count", "mu", "psi"
    found = remote.client.monitor(name).latent(parent, child, **window)
    remote.show(found, lambda found: say_table(found, *fields))


@command("export")
def export(remote: Remote, name: str) -> None:
    """Print the network as BIF, updated by the data that counts as normal now."""
    write_file([remote.client.monitor(name).to_bif().encode()])


@command("delete")
def delete(remote: Remote, name: str, purge: Purge = False) -> None:
    """Delete a monitor."""
    remote.client.monitor(name).delete(purge=purge)


def _edges(texts: list[str] | None) -> Any:
    if texts is None or texts in (["all"], ["weakest"]):
        return texts and texts[0]
    return [{"parent": parent, "child": child} for parent, child in pairs(texts, "--edge", "->")]


def _changes(
    column: list[str] | None,
    context: list[str] | None,
    target: list[str] | None,
    false_alarm_rate: float | None,
    min_effect: float | None,
    expect_every: str | None,
) -> Any:
    changes = given(
        columns=column and dict(pairs(listed(column), "--column")),
        context=listed(context),
        targets=listed(target),
        false_alarm_rate=false_alarm_rate,
        min_effect=min_effect,
    )
    return changes if expect_every is None else changes | {"expect_every": expect_every or None}


def _tell(monitor: MonitorInfo) -> None:
    say_fields(
        monitor,
        *("name", "network", "status", "batches", "cases", "last_batch_at", "baseline", "warmup"),
        *("false_alarm_rate", "min_effect", "columns", "hidden", "context", "targets"),
        "expect_every",
    )
    for untested in monitor.untested:
        if untested.node:
            say(f"Not tested: {untested.node} ({untested.reason})")


def _tell_batch(result: Result) -> None:
    say_fields(result, "time", "cases", "status", "drifted", "ignored_columns", "absent_columns")
    fields = "node", "status", "cases", "score", "effect", "missing", "unknown", "unknown_values"
    say("")
    say_table(result.nodes, *fields)
