"""Exact inference: variable elimination, and a pass back so that one run answers many groups.

`plan` looks only at the graph, so the cost of a run is known before any table is made.
"""

import heapq
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations
from string import ascii_letters

import numpy as np

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput
from bndrift.networks.network import Network

Scope = tuple[str, ...]

_LARGEST_CLIQUE = 2**23
_MOST_MESSAGE_CELLS = 20_000_000
_MOST_NEIGHBOURS = 23  # With two states each, any more are past the largest clique.
_FEW_FACTORS = 8


@dataclass(frozen=True)
class Plan:
    cliques: dict[str, Scope]
    """In order of elimination: each node, followed by its neighbours then, in that order too."""
    cells: int


@dataclass(frozen=True)
class _Factor:
    scope: Scope
    values: Floats

    def spread_over(self, scope: Scope) -> Floats:
        sizes = dict(zip(self.scope, self.values.shape, strict=True))
        return self.values.reshape([sizes.get(name, 1) for name in scope])

    def summed_to(self, scope: Collection[str]) -> "_Factor":
        kept = [axis for axis, name in enumerate(self.scope) if name in scope]
        # Faster than `sum` over many short axes.
        axes = ascii_letters[: len(self.scope)]
        values = np.einsum(f"{axes}->{''.join(axes[axis] for axis in kept)}", self.values)
        return _Factor(tuple(self.scope[axis] for axis in kept), values)


@dataclass
class _Bucket:
    factors: list[_Factor] = field(default_factory=list)
    messages: dict[str, _Factor] = field(default_factory=dict)
    """By the bucket that sent them."""

    def product(self, scope: Scope) -> _Factor:
        """The product of all that is here, up to a constant."""
        factors = sorted((*self.factors, *self.messages.values()), key=lambda f: f.values.size)
        arrays = [factor.spread_over(scope) for factor in factors]
        if len(arrays) <= _FEW_FACTORS:
            return _Factor(scope, reduce(np.multiply, arrays))
        with np.errstate(divide="ignore"):  # A long product would underflow.
            logs = reduce(np.add, map(np.log, arrays))
        return _Factor(scope, np.exp(logs - max(logs.max(), np.finfo(float).min)))


def plan(
    network: Network, groups: Iterable[Sequence[str]], observed: Collection[str], most_cells: int
) -> Plan | None:
    """An order of elimination that keeps each group in one clique, or None if it costs too much."""
    sizes = {
        node.name: len(node.states)
        for node in network.nodes
        if node.name not in observed and len(node.states) > 1
    }
    graph = _Graph(sizes, [*(node.family for node in network.nodes), *groups])
    neighbours: dict[str, set[str]] = {}
    cells = message_cells = 0
    while len(neighbours) < len(sizes):
        name, size = graph.cheapest()
        cells += size
        message_cells += size // sizes[name]
        if size > _LARGEST_CLIQUE or cells > most_cells or message_cells > _MOST_MESSAGE_CELLS:
            return None
        neighbours[name] = graph.eliminate(name)
    rank = {name: place for place, name in enumerate(neighbours)}
    cliques = {
        name: (name, *sorted(rest, key=rank.__getitem__)) for name, rest in neighbours.items()
    }
    return Plan(cliques, cells)


class _Graph:
    """The moral graph, from which nodes go greedily: least weight of new edges first."""

    def __init__(self, sizes: Mapping[str, int], cliques: Iterable[Sequence[str]]) -> None:
        self._sizes = sizes
        self._neighbours: dict[str, set[str]] = {name: set() for name in sizes}
        for clique in cliques:
            self._join({name for name in clique if name in sizes})
        self._costs = {name: self._cost(name) for name in sizes}
        self._queue = [(cost, name) for name, cost in self._costs.items()]
        heapq.heapify(self._queue)

    def cheapest(self) -> tuple[str, int]:
        """The next node, and the cells of its clique."""
        while True:
            cost, name = heapq.heappop(self._queue)
            if self._costs.get(name) == cost:
                return name, cost[1]

    def eliminate(self, name: str) -> set[str]:
        del self._costs[name]
        around = self._neighbours.pop(name)
        for other in around:
            self._neighbours[other].remove(name)
        changed = set(around)
        for a, b in combinations(around, 2):
            if b not in self._neighbours[a]:  # The new edge is one less for these to add.
                changed |= self._neighbours[a] & self._neighbours[b]
        self._join(around)
        for other in changed:
            self._costs[other] = self._cost(other)
            heapq.heappush(self._queue, (self._costs[other], other))
        return around

    def _join(self, names: set[str]) -> None:
        for name in names:
            self._neighbours[name] |= names
            self._neighbours[name].remove(name)

    def _cost(self, name: str) -> tuple[float, int]:
        around, size_of = self._neighbours[name], self._sizes.__getitem__
        if len(around) > _MOST_NEIGHBOURS:
            return math.inf, _LARGEST_CLIQUE + 1
        cells = size_of(name) * math.prod(map(size_of, around))
        if cells > _LARGEST_CLIQUE:
            return math.inf, cells
        fill = 0
        for other in around:
            size = size_of(other)
            fill += size * (sum(map(size_of, around - self._neighbours[other])) - size)
        return fill, cells


def run(
    network: Network, order: Plan, groups: Sequence[Sequence[str]], evidence: Mapping[str, int]
) -> list[Floats]:
    """Each group's distribution, given the codes in `evidence`."""
    rank = {name: place for place, name in enumerate(order.cliques)}
    buckets = _filled_buckets(network, rank, evidence)
    for name, clique in order.cliques.items():
        message = _normalised(buckets[name].product(clique).values.sum(axis=0))
        if len(clique) > 1:
            buckets[clique[1]].messages[name] = _Factor(clique[1:], message)
    homes: dict[str | None, list[int]] = {}
    for place, group in enumerate(groups):
        first = min((name for name in group if name in rank), key=rank.__getitem__, default=None)
        homes.setdefault(first, []).append(place)
    certain = _Factor((), np.ones(()))
    answers = {
        place: _answer(network, certain, groups[place], evidence) for place in homes.pop(None, [])
    }
    for name, belief in _beliefs(order, buckets, homes):
        for place in homes.get(name, []):
            answers[place] = _answer(network, belief, groups[place], evidence)
    return [answers[place] for place in range(len(groups))]


def _filled_buckets(
    network: Network, rank: Mapping[str, int], evidence: Mapping[str, int]
) -> dict[str, _Bucket]:
    buckets = {name: _Bucket() for name in rank}
    for node in network.nodes:
        values = node.table.reshape(network.shape(node.family))[_index(node.family, rank, evidence)]
        free = [name for name in node.family if name in rank]
        scope = tuple(sorted(free, key=rank.__getitem__))
        values = _normalised(values.transpose([free.index(name) for name in scope]))
        if scope:
            buckets[scope[0]].factors.append(_Factor(scope, np.ascontiguousarray(values)))
    return buckets


def _beliefs(
    order: Plan, buckets: dict[str, _Bucket], wanted: Iterable[str | None]
) -> Iterable[tuple[str, _Factor]]:
    """The distribution over each wanted clique, and over those on the way to it."""
    needed = {name for name in wanted if name is not None}
    for name, clique in order.cliques.items():
        if name in needed:
            needed.update(clique[1:2])
    for name in filter(needed.__contains__, reversed(order.cliques)):
        bucket = buckets.pop(name)
        belief = bucket.product(order.cliques[name])
        for sender in needed.intersection(bucket.messages):
            sent = bucket.messages[sender]
            total = _normalised(belief.summed_to(sent.scope).values)
            back = np.divide(
                total, sent.values, out=np.zeros_like(total), where=sent.values > 1e-300
            )
            buckets[sender].factors.append(_Factor(sent.scope, back))
        yield name, belief


def _answer(
    network: Network, belief: _Factor, group: Sequence[str], evidence: Mapping[str, int]
) -> Floats:
    found = belief.summed_to(group)
    axes = [found.scope.index(name) for name in group if name in found.scope]
    answer = np.zeros(network.shape(group))
    answer[_index(group, found.scope, evidence)] = _normalised(found.values.transpose(axes))
    return answer


def _index(
    names: Sequence[str], free: Collection[str], evidence: Mapping[str, int]
) -> tuple[slice | int, ...]:
    """Picks the observed state of each node that is not free, or its only state."""
    return tuple(slice(None) if name in free else evidence.get(name, 0) for name in names)


def _normalised(values: Floats) -> Floats:
    total = values.sum()
    if total == 0:
        raise InvalidInput("the evidence is impossible: the network gives it probability 0")
    scaled: Floats = values / total
    return scaled
