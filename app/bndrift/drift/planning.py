"""Compiles a network and a monitor's options into a layout."""

from collections.abc import Collection, Sequence

import numpy as np

from bndrift.arrays import Floats
from bndrift.drift.layout import Edge, Family, Layout
from bndrift.errors import InvalidInput, quoted
from bndrift.networks.inference import Joint, joints
from bndrift.networks.links import conditional_information, link_strengths
from bndrift.networks.network import Network, Node
from bndrift.variables import Variable

# Observed ancestors stand in for hidden parents. These bound how many are weighed, and how large
# they may make a table.
_MOST_STAND_INS = 12
_MOST_CELLS = 512


def observed_edges(network: Network, hidden: Collection[str]) -> list[tuple[str, str]]:
    return [edge for edge in network.edges if not any(end in hidden for end in edge)]


def weakest_edge(network: Network, hidden: Collection[str]) -> tuple[str, str]:
    observed = set(observed_edges(network, hidden))
    for link in link_strengths(network):
        if (link.parent, link.child) in observed:
            return link.parent, link.child
    raise InvalidInput("edges: the network has no edge with both ends observed, so no weakest one")


def plan(
    network: Network,
    edges: Sequence[Edge],
    *,
    every_node: bool,
    hidden: Collection[str],
    baseline_cases: float | None,
    warmup: int,
) -> Layout:
    """Test every observed node, or only the ends of `edges`.

    With `baseline_cases` None, normal is the first `warmup` batches and not the network.
    """
    _check_edges(network, edges, hidden)
    ends = {end for edge in edges for end in (edge.parent, edge.child)}
    tested = [
        node
        for node in network.nodes
        if node.name not in hidden and (every_node or node.name in ends)
    ]
    if not tested:
        raise InvalidInput("nothing is left to test: every node is hidden, or no edge is listed")
    families = _families(network, tested, hidden)
    needed = {column for family in families for column in family.columns}
    variables = tuple(node.variable for node in network.nodes if node.name in needed)
    return Layout(
        variables=variables,
        families=tuple(families),
        edges=tuple(edges),
        network_counts=_network_counts(network, families, baseline_cases or 0),
        presence_counts=_presence_counts(variables, baseline_cases or 0),
        learns_baseline=baseline_cases is None,
        warmup=warmup,
    )


def _check_edges(network: Network, edges: Sequence[Edge], hidden: Collection[str]) -> None:
    seen = set()
    for edge in edges:
        name = f"{quoted(edge.parent)} -> {quoted(edge.child)}"
        if edge.child not in network or edge.parent not in network[edge.child].parents:
            raise InvalidInput(f"edges: the network has no edge {name}")
        if edge.parent in hidden or edge.child in hidden:
            raise InvalidInput(f"edges: {name} has a hidden end, so its cases cannot be counted")
        if (edge.parent, edge.child) in seen:
            raise InvalidInput(f"edges: {name} is listed twice")
        seen.add((edge.parent, edge.child))


def _families(network: Network, tested: Sequence[Node], hidden: Collection[str]) -> list[Family]:
    nearest = {node.name: _look_past_hidden(network, node, hidden) for node in tested}
    pairs = [(other, name) for name, (stand_ins, _) in nearest.items() for other in stand_ins]
    information = {
        pair: conditional_information(joint.probabilities, 0)
        for pair, joint in zip(pairs, joints(network, pairs), strict=True)
    }
    families = []
    for node in tested:
        stand_ins, suspects = nearest[node.name]
        given = [parent for parent in node.parents if parent not in hidden]
        cells = np.prod([len(network[name].states) for name in (*given, node.name)])
        for other in sorted(stand_ins, key=lambda other: -information[other, node.name]):
            if cells * len(network[other].states) <= max(_MOST_CELLS, node.table.size):
                cells *= len(network[other].states)
                given.append(other)
        families.append(Family(node.name, tuple(given), tuple(suspects)))
    return families


def _look_past_hidden(
    network: Network, node: Node, hidden: Collection[str]
) -> tuple[list[str], list[str]]:
    """The observed nodes and the hidden ones that reach `node` by hidden paths, nearest first."""
    reached = list(node.parents)
    seen = set(reached)
    for name in reached:
        if name in hidden:
            reached += [parent for parent in network[name].parents if parent not in seen]
            seen.update(network[name].parents)
    stand_ins = [name for name in reached[len(node.parents) :] if name not in hidden]
    return stand_ins[:_MOST_STAND_INS], [name for name in reached if name in hidden]


def _network_counts(network: Network, families: Sequence[Family], worth: float) -> Floats:
    indirect = [family for family in families if family.suspects]
    inferred = dict(zip(indirect, joints(network, [f.columns for f in indirect]), strict=True))
    tables = []
    for family in families:
        node = network[family.node]
        table, cases = _conditional(node, inferred[family]) if family.suspects else _own(node)
        tables.append((table * np.minimum(cases, worth)[:, None]).ravel())
    return np.concatenate(tables)


def _presence_counts(variables: Sequence[Variable], worth: float) -> Floats:
    counts = np.array([variable.presence or (0, 0) for variable in variables], dtype=float)
    kept = np.minimum(worth / np.maximum(counts.sum(axis=1, keepdims=True), 1), 1)
    return np.ravel(counts * kept)


def _own(node: Node) -> tuple[Floats, Floats]:
    """A node's table, and the most cases that each row can be worth."""
    return node.table, np.full(len(node.table), np.inf) if node.cases is None else node.cases


def _conditional(node: Node, joint: Joint) -> tuple[Floats, Floats]:
    """The same from an inferred joint, which is worth no more than was sampled or learned."""
    cells = joint.probabilities.reshape(-1, len(node.states))
    rows = cells.sum(axis=1)
    cases = min(joint.cases or np.inf, _own(node)[1].sum())
    return (
        cells / np.where(rows > 0, rows, 1)[:, None],
        np.multiply(rows, cases, out=np.zeros_like(rows), where=rows > 0),
    )
