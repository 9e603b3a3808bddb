"""Learns a network from a table of cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.errors import InvalidInput, TooLarge, quoted
from bndrift.limits import Limits
from bndrift.networks.builder import Builder, node_error, uniform_table
from bndrift.networks.coding import Coding, choose_coding
from bndrift.networks.network import Network, Node
from bndrift.networks.scoring import Cases
from bndrift.tables import Frame, match_columns, read_frame
from bndrift.tables.columns import MOST_CASES
from bndrift.tables.names import listed, need_column
from bndrift.unpacking import Body
from bndrift.variables import Variable

MOST_COLUMNS = 1_000
_SMOOTHING_CASES = 0.1


@dataclass(frozen=True)
class Learned:
    network: Network
    skipped: list[tuple[str, str]]
    """Each column that cannot be a node, and why."""


@dataclass(frozen=True)
class _Table:
    frame: Frame
    columns: list[str]
    """Those that may become nodes."""
    weights: Floats | None

    def cases(self, variables: Mapping[str, Variable]) -> Cases:
        """The cases in these columns, coded as a monitor will code them."""
        codes = [self._codes(column, variable) for column, variable in variables.items()]
        return Cases(codes, [len(variable.states) for variable in variables.values()], self.weights)

    def _codes(self, column: str, variable: Variable) -> Ints:
        codes, gap = self.frame.encode(column, variable), len(variable.states)
        if codes.max() < 0:
            raise node_error(variable.name, f"no value in column {quoted(column)} is a state of it")
        return np.where(codes < 0, np.int32(gap), codes).astype(np.min_scalar_type(gap))


def learn(
    body: Body,
    limits: Limits,
    *,
    ignore: Sequence[str] = (),
    edges: Sequence[tuple[str, str]] = (),
    like: Network | None = None,
    count_column: str | None = None,
) -> Learned:
    """The network of a table. It has all `edges`; with `like`, only the tables are new."""
    expected = [*ignore, *(name for edge in edges for name in edge)]
    expected += [node.name for node in like.nodes] if like else []
    table = _table(read_frame(body, limits, expected=expected), ignore, count_column)
    return _refit(table, like, edges) if like else _discover(table, edges, limits)


def _table(frame: Frame, ignore: Sequence[str], count_column: str | None) -> _Table:
    left_out = {_column(frame, name, "ignore") for name in ignore}
    weights = None
    if count_column is not None and frame.rows:
        count_column = _column(frame, count_column, "count_column")
        left_out.add(count_column)
        weights = _weights(frame, count_column)
    if not frame.rows or (weights is not None and not weights.any()):
        raise InvalidInput("the table has no cases to learn from")
    return _Table(frame, [name for name in frame.columns if name not in left_out], weights)


def _column(frame: Frame, name: str, purpose: str) -> str:
    return frame.columns[need_column(frame.columns, name, purpose)]


def _weights(frame: Frame, column: str) -> Floats:
    weights = frame.numbers(column)
    whole = (weights >= 0) & (weights < MOST_CASES) & (weights % 1 == 0)
    if not whole.all():
        place = f"case {whole.argmin() + 1:,}, column {quoted(column)}"
        raise InvalidInput(f"{place}: expected a count: a whole number from 0, below 2**53")
    return weights


def _refit(table: _Table, like: Network, edges: Sequence[tuple[str, str]]) -> Learned:
    for parent, child in edges:
        if parent not in like[child].parents:
            edge = f"{quoted(parent)} -> {quoted(child)}"
            raise InvalidInput(f"`like` keeps the edges of its network, which lacks {edge}")
    variables = {}
    for node, place in zip(like.nodes, match_columns(table.columns, like.nodes, {}), strict=True):
        if place is None:
            raise node_error(node.name, f"it has no column among {listed(table.columns)}")
        variables[table.columns[place]] = node.variable
    reason = "it is no node of the network given as `like`"
    skipped = [(column, reason) for column in table.columns if column not in variables]
    return Learned(_fitted(like, table.cases(variables)), skipped)


def _discover(table: _Table, edges: Sequence[tuple[str, str]], limits: Limits) -> Learned:
    codings, skipped = _codings(table, limits)
    variables = {column: coding.variable for column, coding in codings.items()}
    required = [
        (_edge_end(table, parent, skipped), _edge_end(table, child, skipped))
        for parent, child in edges
    ]
    _graph(variables, required, limits)  # Refuses cycles and huge tables before the search.
    cases = table.cases(variables)
    found = _search(cases, codings, required)
    return Learned(_fitted(_graph(variables, found, limits), cases), list(skipped.items()))


def _codings(table: _Table, limits: Limits) -> tuple[dict[str, Coding], dict[str, str]]:
    codings: dict[str, Coding] = {}
    skipped: dict[str, str] = {}
    for column in table.columns:
        found = choose_coding(table.frame, column, table.weights)
        if isinstance(found, str):
            skipped[column] = found
        else:
            codings[column] = found
        limits.check("nodes", len(codings), "the number of nodes")
        if len(codings) > MOST_COLUMNS:
            raise TooLarge(f"learning takes up to {MOST_COLUMNS:,} columns; send fewer")
    if not codings:
        reasons = [f"{quoted(name)}: {reason}" for name, reason in list(skipped.items())[:10]]
        raise InvalidInput(f"no column can be a node ({'; '.join(reasons) or 'all are ignored'})")
    return codings, skipped


def _edge_end(table: _Table, name: str, skipped: Mapping[str, str]) -> str:
    column = _column(table.frame, name, "an edge")
    if column in skipped or column not in table.columns:
        reason = skipped.get(column, "it is left out")
        raise InvalidInput(f"column {quoted(column)} cannot have an edge: {reason}")
    return column


def _search(
    cases: Cases, codings: Mapping[str, Coding], required: Sequence[tuple[str, str]]
) -> list[tuple[str, str]]:
    from bndrift.networks.structure import find_parents

    names = list(codings)
    sizes = [int(coding.merged.max()) + 1 for coding in codings.values()]
    merged = [
        np.append(coding.merged, size).astype(codes.dtype).take(codes)
        for coding, size, codes in zip(codings.values(), sizes, cases.codes, strict=True)
    ]
    edges = {(names.index(parent), names.index(child)) for parent, child in required}
    found = find_parents(Cases(merged, sizes, cases.weights), cases.sizes, edges)
    return [
        (names[parent], child) for child, own in zip(names, found, strict=True) for parent in own
    ]


def _graph(
    variables: Mapping[str, Variable], edges: Sequence[tuple[str, str]], limits: Limits
) -> Network:
    """A checked network with these edges and uniform tables."""
    parents: dict[str, list[str]] = {name: [] for name in variables}
    for parent, child in dict.fromkeys(edges):
        parents[child].append(parent)
    builder = Builder(limits)
    for name, variable in variables.items():
        builder.declare(variable, complete=True)
        builder.define(name, parents[name], uniform_table)
    return builder.build()


def _fitted(network: Network, cases: Cases) -> Network:
    """The network with tables from `cases`, whose columns are its nodes."""
    places = {node.name: place for place, node in enumerate(network.nodes)}
    total = len(cases.codes[0]) if cases.weights is None else int(cases.weights.sum())

    def fitted(node: Node) -> Node:
        counts = cases.counts([places[name] for name in node.family]).reshape(node.table.shape)
        smoothed = counts + _SMOOTHING_CASES / len(node.states)
        table = smoothed / smoothed.sum(axis=1, keepdims=True)
        present = int(cases.counts([places[node.name]]).sum())
        presence = present, max(total - present, 0)
        return replace(node, table=table, cases=counts.sum(axis=1), presence=presence)

    return Network(tuple(map(fitted, network.nodes)))
