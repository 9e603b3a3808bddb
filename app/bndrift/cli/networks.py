"""`bndrift network`."""

from typing import Annotated

import typer

from bndrift.cli.output import progress, say, say_rows, say_table, write_file
from bndrift.cli.remote import CountColumn, File, Ignore, Remote, group, pairs, read
from bndrift.resources import NetworkInfo, NodeTable

app, command = group("Create, learn, inspect and query networks.")


@command("list")
def list_networks(remote: Remote) -> None:
    """List the networks."""
    remote.show(
        remote.client.networks(),
        lambda found: say_rows(
            ["name", "nodes", "edges"], [[n.name, len(n.nodes), len(n.edges)] for n in found]
        ),
    )


@command("create")
def create(
    remote: Remote,
    name: str,
    file: Annotated[str, typer.Argument(help="A BIF, XMLBIF, NET or XDSL file.")],
) -> None:
    """Create a network from a file."""
    with progress(f"Reading {file}"):
        network = remote.client.network(name).create(read(file))
    remote.show(network, _tell)


@command("learn")
def learn(
    remote: Remote,
    name: str,
    file: File,
    ignore: Ignore = None,
    edge: Annotated[
        list[str] | None, typer.Option(help="'parent->child', to be kept; repeatable.")
    ] = None,
    like: Annotated[
        str | None, typer.Option(help="A network whose structure and ranges are kept.")
    ] = None,
    count_column: CountColumn = None,
) -> None:
    """Create a network from cases."""
    with progress(f"Learning from {file}"):
        network = remote.client.network(name).learn(
            read(file), ignore=ignore or [], edges=edge or [], like=like, count_column=count_column
        )
    remote.show(network, _tell)


@command("show")
def show(remote: Remote, name: str) -> None:
    """Show a network's nodes."""
    remote.show(remote.client.network(name).info(), _tell)


@command("table")
def table(remote: Remote, name: str, node: str) -> None:
    """Show a node's probabilities."""
    remote.show(remote.client.network(name).table(node), _tell_table)


@command("links")
def links(remote: Remote, name: str) -> None:
    """List the edges by strength in bits, weakest first."""
    found = remote.client.network(name).links()
    remote.show(found, lambda found: say_table(found, "parent", "child", "strength"))


@command("query")
def query(
    remote: Remote,
    name: str,
    targets: list[str],
    evidence: Annotated[list[str] | None, typer.Option(help="NODE=STATE; repeatable.")] = None,
) -> None:
    """Work out the probabilities of some nodes."""
    answer = remote.client.network(name).query(targets, dict(pairs(evidence, "--evidence")))
    rows = [[node, *state] for node, states in answer.items() for state in states.items()]
    remote.show(answer, lambda _: say_rows(["node", "state", "probability"], rows))


@command("sample")
def sample(remote: Remote, name: str, cases: int = 1000, seed: int = 0) -> None:
    """Print simulated cases as CSV."""
    write_file(remote.client.network(name).sample_chunks(cases, seed=seed))


@command("export")
def export(remote: Remote, name: str) -> None:
    """Print a network as BIF."""
    write_file([remote.client.network(name).to_bif().encode()])


@command("delete")
def delete(remote: Remote, name: str) -> None:
    """Delete a network that no monitor uses."""
    remote.client.network(name).delete()


def _tell(network: NetworkInfo) -> None:
    say_table(network.nodes, "name", "parents", "states")
    for column in network.skipped_columns:
        say(f"Skipped {column.name}: {column.reason}")


def _tell_table(table: NodeTable) -> None:
    first = table.rows[0]
    header = [*first.parents, *(f"P({state})" for state in first.probabilities)]
    say_rows(header, [[*row.parents.values(), *row.probabilities.values()] for row in table.rows])
