"""The immutable network value."""

from dataclasses import dataclass, fields
from functools import cached_property
from graphlib import TopologicalSorter

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput, quoted
from bndrift.variables import Variable


@dataclass(frozen=True, kw_only=True, eq=False)
class Node(Variable):
    parents: tuple[str, ...] = ()
    table: Floats
    """Shape (rows, states). The first parent changes slowest, and each row sums to 1."""
    cases: Floats | None = None
    """How many cases each row was learned from, if it was."""

    @property
    def variable(self) -> Variable:
        return Variable(**{field.name: getattr(self, field.name) for field in fields(Variable)})


@dataclass(frozen=True, eq=False)
class Network:
    nodes: tuple[Node, ...]
    """In the order of the file, in which a child may come before its parents."""

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Node:
        if name not in self:
            raise InvalidInput(f"the network has no node {quoted(name)}")
        return self._by_name[name]

    @cached_property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """Each (parent, child)."""
        return tuple((parent, node.name) for node in self.nodes for parent in node.parents)

    @cached_property
    def parents_first(self) -> tuple[Node, ...]:
        order = TopologicalSorter({node.name: node.parents for node in self.nodes})
        return tuple(self[name] for name in order.static_order())

    @cached_property
    def _by_name(self) -> dict[str, Node]:
        return {node.name: node for node in self.nodes}
