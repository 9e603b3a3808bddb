"""Finds a graph for coded cases with pgmpy's hill climbing. Importing this imports pgmpy.

Columns are numbered, not named: pgmpy breaks ties in the order of a set, which for text differs
from one process to the next.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from graphlib import TopologicalSorter
from heapq import nsmallest
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch
from pgmpy.structure_score import BaseStructureScore

from bndrift.networks.scoring import Cases, dependence_score

Edge = tuple[int, int]
Parents = tuple[int, ...]
Move = tuple[tuple[str, Edge], float]

_MOST_PARENTS = 3
_MOST_CELLS = 4_000
_CANDIDATES = 20
_MOVES_PER_COLUMN = 6
_SEARCHED_VALUES = 3_000_000
_FEWEST_SEARCHED_ROWS = 5_000


def find_parents(cases: Cases, sizes: Sequence[int], required: Collection[Edge]) -> list[Parents]:
    """Each column's parents. `sizes` are the numbers of states that the tables will have."""
    columns = range(len(sizes))
    score = _Score(cases.at_most(max(_FEWEST_SEARCHED_ROWS, _SEARCHED_VALUES // len(sizes))), sizes)
    search = _Search(
        scoring_method=score,
        expert_knowledge=ExpertKnowledge(required_edges=sorted(required)),
        tabu_length=0,
        max_iter=_MOVES_PER_COLUMN * len(sizes),
        return_type="dag",
        show_progress=False,
    )
    # The score holds the cases; pgmpy takes only the columns from its frame.
    graph = search.fit(pd.DataFrame(np.zeros((2, len(sizes))))).causal_graph_
    return [tuple(sorted(map(int, graph.predecessors(column)))) for column in columns]


class _Score(BaseStructureScore):  # type: ignore[misc]
    def __init__(self, cases: Cases, sizes: Sequence[int]) -> None:
        self._cases, self._sizes = cases, sizes
        # Among many columns, some pairs look related by chance.
        self._edge_cost = math.log(len(sizes))
        self.gain = cache(self._gain)
        self.additions = cache(self._additions)
        self._candidates = self._closest_columns()

    def _gain(self, child: int, parents: Parents, column: int) -> float:
        """The gain from adding `column` to the parents, or from removing it if it is one."""
        if column in parents:
            return -self._worth(child, tuple(p for p in parents if p != column), column)
        small = self._is_small(child, (*parents, column))
        return self._worth(child, parents, column) if small else -math.inf

    def _additions(self, child: int, parents: Parents) -> list[tuple[float, int]]:
        """The gain and column of each new parent that would help, best first."""
        columns = (column for column in self._candidates[child] if column not in parents)
        gains = ((self._gain(child, parents, column), column) for column in columns)
        return sorted((pair for pair in gains if pair[0] > 0), key=lambda pair: -round(pair[0], 5))

    def _is_small(self, child: int, parents: Collection[int]) -> bool:
        cells = math.prod(self._sizes[column] for column in (*parents, child))
        return len(parents) <= _MOST_PARENTS and cells <= _MOST_CELLS

    def _worth(self, child: int, others: Parents, parent: int) -> float:
        """With and without the parent are judged on the same cases, so its gaps do not count."""
        counts = self._cases.counts((parent, *others, child))
        return dependence_score(counts) - dependence_score(counts.sum(axis=0)) - self._edge_cost

    def _closest_columns(self) -> list[list[int]]:
        count = len(self._sizes)
        scores = np.full((count, count), -np.inf)
        for a, b in combinations(range(count), 2):
            scores[a, b] = scores[b, a] = self._worth(b, (), a)
        closest = np.argsort(-scores.round(5), axis=1, kind="stable")[
            :, : min(_CANDIDATES, count - 1)
        ]
        return [sorted(row) for row in closest.tolist()]


class _Search(HillClimbSearch):  # type: ignore[misc]
    """Lists the moves cheaply. At each step pgmpy's own list tries every pair of columns, and
    every path between the ends of each edge."""

    def _legal_operations_dag(
        self, model: Any, scoring_method: _Score, required_edges: Collection[Edge], **_: Any
    ) -> list[Move]:
        parents = {child: tuple(sorted(model.pred[child])) for child in model}
        moves = _moves(parents, scoring_method, required_edges)
        # Where the data cannot tell an edge's direction, it points to the later column.
        gaining = (move for move in moves if move[1] > 0)
        return nsmallest(1, gaining, key=lambda move: (-round(move[1], 5), move[0]))


def _moves(
    parents: dict[int, Parents], score: _Score, required: Collection[Edge]
) -> Iterator[Move]:
    above = _ancestor_masks(parents)
    for child, own in parents.items():
        for gain, column in score.additions(child, own):
            if not above[column] >> child & 1:
                yield ("+", (column, child)), gain
                break
        for parent in own:
            if (parent, child) in required:
                continue
            gain = score.gain(child, own, parent)
            yield ("-", (parent, child)), gain
            if not any(above[other] >> parent & 1 for other in own):
                yield ("flip", (parent, child)), gain + score.gain(parent, parents[parent], child)


def _ancestor_masks(parents: dict[int, Parents]) -> dict[int, int]:
    above = dict.fromkeys(parents, 0)
    for child in TopologicalSorter(parents).static_order():
        for parent in parents[child]:
            above[child] |= above[parent] | 1 << parent
    return above
