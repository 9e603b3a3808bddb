"""The immutable network value."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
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

    @property
    def family(self) -> tuple[str, ...]:
        """The parents, then the node: the axes of its table."""
        return (*self.parents, self.name)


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

    def shape(self, names: Iterable[str]) -> tuple[int, ...]:
        """The number of states of each node."""
        return tuple(len(self[name].states) for name in names)

    def children(self, name: str) -> tuple[str, ...]:
        return self._children[self[name].name]

    def ancestors(self, *names: str) -> frozenset[str]:
        """The nodes with a path to any of `names`."""
        return _reached(names, lambda name: self[name].parents)

    def descendants(self, *names: str) -> frozenset[str]:
        """The nodes with a path from any of `names`."""
        return _reached(names, self.children)

    def with_ancestors(self, names: Iterable[str]) -> "Network":
        """Just these nodes and their ancestors, on which the rest of the network has no effect."""
        kept = set(names)
        kept |= self.ancestors(*kept)
        return Network(tuple(node for node in self.nodes if node.name in kept))

    def with_tables(self, tables: Mapping[str, Floats]) -> "Network":
        """A copy in which these nodes have other tables."""
        nodes = dict(self._by_name)
        for name, table in tables.items():
            nodes[name] = replace(self[name], table=table.reshape(self[name].table.shape))
        return Network(tuple(nodes.values()))

    @cached_property
    def _children(self) -> dict[str, tuple[str, ...]]:
        children: dict[str, list[str]] = {node.name: [] for node in self.nodes}
        for parent, child in self.edges:
            children[parent].append(child)
        return {name: tuple(found) for name, found in children.items()}

    @cached_property
    def _by_name(self) -> dict[str, Node]:
        return {node.name: node for node in self.nodes}


def _reached(starts: Iterable[str], step: Callable[[str], Iterable[str]]) -> frozenset[str]:
    reached: set[str] = set()
    waiting = list(starts)
    while waiting:
        new = [name for name in step(waiting.pop()) if name not in reached]
        reached.update(new)
        waiting += new
    return frozenset(reached)
