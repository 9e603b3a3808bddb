"""Probabilities from a network: exact where that is cheap enough, else from a seeded sample.

The choice rests on sizes alone, so the same question always gets the same answer.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput, TooLarge, quoted
from bndrift.networks import elimination, weighting
from bndrift.networks.network import Network

_MOST_ANSWER_CELLS = 2**25
_FEWEST_CASES = 10_000
"""With these, a probability's standard error is at most 0.005."""
_MOST_CASES = 1_000_000


@dataclass(frozen=True)
class Joint:
    probabilities: Floats
    """One axis for each node of the group."""
    cases: int | None
    """The size of the sample behind it, or None if it is exact."""


@dataclass(frozen=True)
class _Budget:
    planned_nodes: int
    """Over all attempts to find an order of elimination."""
    cells: int
    """Over all cliques."""
    draws: int
    """Cases times the nodes and groups that each case passes through."""


_THOROUGH = _Budget(planned_nodes=15_000, cells=100_000_000, draws=150_000_000)
_QUICK = _Budget(planned_nodes=3_000, cells=15_000_000, draws=25_000_000)


def joints(network: Network, groups: Sequence[Sequence[str]]) -> list[Joint]:
    """The joint distribution of each group of nodes. All sampled groups share one sample."""
    distinct = list(dict.fromkeys(map(tuple, groups)))
    found = dict(
        zip(distinct, _Schedule(network, distinct, {}, _THOROUGH).run(network), strict=True)
    )
    return [found[tuple(group)] for group in groups]


def query(
    network: Network, targets: Sequence[str], evidence: Mapping[str, str]
) -> dict[str, dict[str, float]]:
    """Each target's distribution, given the states in `evidence`."""
    codes = {name: _code(network, name, state) for name, state in evidence.items()}
    names = list(dict.fromkeys(targets))
    found = _Schedule(network, [(name,) for name in names], codes, _THOROUGH).run(network)
    return {
        name: dict(zip(network[name].states, joint.probabilities.tolist(), strict=True))
        for name, joint in zip(names, found, strict=True)
    }


def marginal_shifts(
    before: Network, after: Network, nodes: Sequence[str]
) -> dict[str, tuple[Floats, Floats]]:
    """Each node's distribution under two networks that differ only in their tables.

    Both get the same method and random numbers, so noise does not pass for a difference.
    """
    schedule = _Schedule(before, [(name,) for name in nodes], {}, _QUICK)
    pairs = zip(nodes, schedule.run(before), schedule.run(after), strict=True)
    return {name: (old.probabilities, new.probabilities) for name, old, new in pairs}


def _code(network: Network, name: str, state: str) -> int:
    node = network[name]
    for names in (node.states, node.state_labels or ()):
        if names.count(state) == 1:
            return names.index(state)
    listed = ", ".join(map(quoted, node.states[:12])) + (", …" if len(node.states) > 12 else "")
    raise InvalidInput(f"node {quoted(name)} has no state {quoted(state)}; it has {listed}")


class _Schedule:
    """Which groups are worked out together, and how.

    Only the ancestors of a group and of the evidence bear on it. So where all groups at once cost
    too much, halves of them with like ancestors are tried, and so on until the budget is spent.
    """

    def __init__(
        self,
        network: Network,
        groups: Sequence[tuple[str, ...]],
        evidence: Mapping[str, int],
        budget: _Budget,
    ) -> None:
        if sum(math.prod(network.shape(group)) for group in groups) > _MOST_ANSWER_CELLS:
            raise TooLarge(f"the joint distributions have more than {_MOST_ANSWER_CELLS:,} cells")
        self._groups, self._evidence, self._budget = groups, evidence, budget
        self._exact: list[tuple[list[tuple[str, ...]], elimination.Plan]] = []
        self._sampled: list[tuple[str, ...]] = []
        self._divide(network)

    def run(self, network: Network) -> list[Joint]:
        found: dict[tuple[str, ...], Joint] = {}
        for groups, plan in self._exact:
            answers = elimination.run(self._part(network, groups), plan, groups, self._evidence)
            found.update(zip(groups, (Joint(answer, None) for answer in answers), strict=True))
        if self._sampled:
            found.update(zip(self._sampled, self._sample(network), strict=True))
        return [found[group] for group in self._groups]

    def _divide(self, network: Network) -> None:
        nodes, cells = self._budget.planned_nodes, self._budget.cells
        waiting = deque([_by_ancestry(network, self._groups)])
        while waiting and nodes > 0:
            groups = waiting.popleft()
            part = self._part(network, groups)
            nodes -= len(part.nodes)
            if plan := elimination.plan(part, groups, self._evidence, cells):
                cells -= plan.cells
                self._exact.append((groups, plan))
            elif len(groups) > 1:
                waiting += groups[: len(groups) // 2], groups[len(groups) // 2 :]
            else:
                self._sampled += groups
        self._sampled += [group for groups in waiting for group in groups]

    def _sample(self, network: Network) -> list[Joint]:
        part = self._part(network, self._sampled)
        affordable = self._budget.draws // (len(part.nodes) + len(self._sampled))
        cases = min(max(affordable, _FEWEST_CASES), _MOST_CASES)
        shares, worth = weighting.estimate(part, self._sampled, self._evidence, cases)
        if round(worth) < _FEWEST_CASES:
            raise InvalidInput(
                "the evidence is impossible, or too unlikely for a sound estimate on a network"
                " that is too dense for exact inference; give less evidence"
            )
        return [Joint(share, round(worth)) for share in shares]

    def _part(self, network: Network, groups: Sequence[Sequence[str]]) -> Network:
        return network.with_ancestors(
            {name for group in groups for name in group} | {*self._evidence}
        )


def _by_ancestry(network: Network, groups: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The groups, sorted so that neighbours tend to share their ancestors."""
    masks: dict[str, int] = {}
    for place, node in enumerate(reversed(network.parents_first)):
        masks[node.name] = 1 << place
    for node in network.parents_first:
        for parent in node.parents:
            masks[node.name] |= masks[parent]
    return sorted(groups, key=lambda group: reduce(or_, map(masks.__getitem__, group), 0))
