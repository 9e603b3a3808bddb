"""The checks that every network passes, whatever it was read from."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError

import numpy as np

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput, TooLarge, quoted
from bndrift.limits import Limits
from bndrift.networks.intervals import are_adjoining, with_spelt_ranges
from bndrift.networks.network import Network, Node
from bndrift.variables import Variable

ROW_SUM_TOLERANCE = 0.01
MOST_STATES = 100_000
MOST_PARENTS = 30
"""A table has an axis per parent, and NumPy bounds the axes of an array."""

_ROUNDING = 1e-12
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

TableMaker = Callable[[Variable, Sequence[Variable]], Floats]
"""Gives a node's cells from the node and its parents: first parent slowest, the node fastest."""


@dataclass(frozen=True)
class _Definition:
    parents: tuple[str, ...]
    make_table: TableMaker
    cases: Floats | None


class Builder:
    """Collects nodes and tables in any order. No table is made before all sizes are checked."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._states = 0
        self._may_spell_ranges: set[str] = set()
        self._variables: dict[str, Variable] = {}
        self._definitions: dict[str, _Definition] = {}

    def declare(self, variable: Variable, *, complete: bool = False) -> None:
        """Unless its coding is `complete`, a node gets the ranges that its states spell."""
        if variable.name in self._variables:
            raise InvalidInput(f"node {quoted(variable.name)} is declared twice")
        self._limits.check("nodes", len(self._variables) + 1, "the number of nodes")
        if len(variable.states) > MOST_STATES:
            raise TooLarge(f"node {quoted(variable.name)} has more than {MOST_STATES:,} states")
        self._states += len(variable.states)
        self._limits.check("table_cells", self._states, "the number of states")
        _check_names(variable)
        _check_coding(variable)
        self._variables[variable.name] = variable
        if variable.ranges is None and not complete:
            self._may_spell_ranges.add(variable.name)

    def define(
        self, name: str, parents: Sequence[str], make_table: TableMaker, cases: Floats | None = None
    ) -> None:
        if name in self._definitions:
            raise node_error(name, "it has two tables")
        self._limits.check("nodes", len(self._definitions) + 1, "the number of tables")
        if len(parents) > MOST_PARENTS:
            raise TooLarge(f"node {quoted(name)} has more than {MOST_PARENTS} parents")
        if (twice := repeated(parents)) is not None:
            raise node_error(name, f"its parent {quoted(twice)} is listed twice")
        self._definitions[name] = _Definition(tuple(parents), make_table, cases)

    def build(self) -> Network:
        self._check_references()
        self._check_sizes()
        network = Network(tuple(map(self._node, self._variables.values())))
        check_acyclic(network)
        return with_spelt_ranges(network, self._may_spell_ranges)

    def _check_references(self) -> None:
        if not self._variables:
            raise InvalidInput("the network is empty: it has no nodes")
        for name, definition in self._definitions.items():
            if name not in self._variables:
                raise InvalidInput(f"there is a table for {quoted(name)}, which is not a node")
            for parent in definition.parents:
                if parent not in self._variables:
                    raise node_error(name, f"its parent {quoted(parent)} is not a node")
        for name in self._variables:
            if name not in self._definitions:
                raise node_error(name, "it has no table")

    def _check_sizes(self) -> None:
        cells = 0
        for name, definition in self._definitions.items():
            cells += cell_count(self._variables[member] for member in (*definition.parents, name))
            self._limits.check(
                "table_cells", cells, f"with node {quoted(name)}, the number of table cells"
            )

    def _node(self, variable: Variable) -> Node:
        definition = self._definitions[variable.name]
        parents = [self._variables[name] for name in definition.parents]
        table = _checked_table(variable, parents, definition.make_table(variable, parents))
        cases = definition.cases
        if cases is not None and not (cases.shape == (len(table),) and are_weights(cases)):
            raise node_error(variable.name, "it needs one case count of 0 or more for each row")
        return Node(**vars(variable), parents=definition.parents, table=table, cases=cases)


def node_error(name: str, problem: str) -> InvalidInput:
    return InvalidInput(f"node {quoted(name)}: {problem}")


def unsupported(name: str, kind: str) -> InvalidInput:
    return node_error(
        name, f"it is of kind {quoted(kind)}; only discrete chance nodes are supported"
    )


def cell_count(variables: Iterable[Variable]) -> int:
    return math.prod(len(variable.states) for variable in variables)


def uniform_table(node: Variable, parents: Sequence[Variable]) -> Floats:
    return np.full(cell_count((*parents, node)), 1 / len(node.states))


def repeated(names: Iterable[str]) -> str | None:
    """The first name that occurs twice."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


def is_storable(text: str) -> bool:
    """Whether a database takes this text: PostgreSQL refuses NUL and lone surrogates."""
    return not _UNSTORABLE.search(text)


def describe_row(parents: Sequence[Variable], row: int) -> str:
    if not parents:
        return "the table"
    codes = np.unravel_index(row, [len(parent.states) for parent in parents])
    return "the row for " + ", ".join(
        f"{quoted(parent.name)} = {quoted(parent.states[code])}"
        for parent, code in zip(parents, codes, strict=True)
    )


def check_length(variable: Variable, what: str, found: int, needed: int) -> None:
    if found != needed:
        raise node_error(variable.name, f"{what} has {found:,} entries but needs {needed:,}")


def check_acyclic(network: Network) -> None:
    try:
        network.parents_first  # noqa: B018
    except CycleError as error:
        names = error.args[1]
        path = " -> ".join(map(quoted, names[:20])) + (" -> …" if len(names) > 20 else "")
        raise InvalidInput(f"the edges form a cycle: {path}") from error


def _check_names(variable: Variable) -> None:
    name, states = variable.name, variable.states
    if not name.strip():
        raise InvalidInput("a node has no name")
    if not states:
        raise node_error(name, "it has no states")
    if not all(state.strip() for state in states):
        raise node_error(name, "one of its states has no name")
    if (twice := repeated(states)) is not None:
        raise node_error(name, f"its state {quoted(twice)} is listed twice")
    if not is_storable(
        "".join((name, variable.label or "", *states, *(variable.state_labels or ())))
    ):
        raise node_error(name, "a name or label holds a NUL character or a lone surrogate")


def _check_coding(variable: Variable) -> None:
    if variable.other is not None and variable.other not in variable.states:
        raise node_error(
            variable.name, f"it has no state {quoted(variable.other)} for other values"
        )
    if variable.state_labels is not None:
        check_length(
            variable, "the list of labels", len(variable.state_labels), len(variable.states)
        )
    if variable.ranges is not None:
        check_length(variable, "the list of ranges", len(variable.ranges), len(variable.states))
        if not are_adjoining(variable.ranges):
            raise node_error(variable.name, "its ranges must ascend, with no gap or overlap")


def are_weights(numbers: Floats) -> bool:
    return bool(np.all((numbers >= 0) & (numbers < 1e100)))


def _checked_table(variable: Variable, parents: Sequence[Variable], cells: Floats) -> Floats:
    check_length(variable, "the table", cells.size, cell_count((*parents, variable)))
    table = cells.reshape(-1, len(variable.states))
    return checked_rows(variable, table, partial(describe_row, parents))


def checked_rows(variable: Variable, table: Floats, describe: Callable[[int], str]) -> Floats:
    """The table with each row summing to 1, if each nearly does."""
    valid = (table >= 0) & (table <= 1 + 2 * ROW_SUM_TOLERANCE)
    if not valid.all():
        row, column = np.argwhere(~valid)[0]
        problem = f"{describe(row)} holds {table[row, column]:g}, which is not a probability"
        raise node_error(variable.name, problem)
    sums = table.sum(axis=1, keepdims=True)
    errors = np.abs(sums - 1)
    if errors.max() > ROW_SUM_TOLERANCE + _ROUNDING:
        row = errors.argmax()
        raise node_error(variable.name, f"{describe(row)} sums to {sums[row, 0]:g}, not 1")
    # A row that already sums to 1 keeps its bits, so that export and upload change nothing.
    return np.ascontiguousarray(table / np.where(errors > _ROUNDING, sums, 1.0))
