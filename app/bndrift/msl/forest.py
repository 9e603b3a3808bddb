"""Extra-trees: grown by scikit-learn, then kept and walked as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.importing import importing
from bndrift.msl.rows import Scaling, Singles, padded
from bndrift.msl.state import Part

_DEPTH = 12
_LEAF_ROWS = 2
_CANDIDATES = 8
_TARGET_DIMENSIONS = 6
_SAMPLE_ROWS = 1000
_HALF_LIFE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Tree(Part):
    """A leaf is its own child on both sides, so that all trees can be walked in step."""

    inputs: Ints
    thresholds: Floats
    """In raw units, so that a tree outlives the scaling it was grown under. Above goes right."""
    children: Ints
    """Nodes × (left, right)."""
    counts: Ints
    """Nodes × classes; 0 but for leaves."""
    depth: int
    gains: Floats
    """How much each input's splits lowered the impurity, beyond what chance would."""


@cache
def load_grower() -> Any:
    """scikit-learn's tree. Imported late, since that takes a second."""
    with importing():
        from sklearn.tree import ExtraTreeRegressor

    return ExtraTreeRegressor


def grow_trees(
    number: int, scaled: Floats, labels: Ints, scaling: Scaling, random: np.random.Generator
) -> list[Tree]:
    """Each is shaped by a sample in which recent cases are likelier, and counts all the cases."""
    # Thresholds are drawn evenly between the extremes; arcsinh stops outliers from taking them all.
    points = np.arcsinh(scaled.astype(np.float32)).T
    trees = []
    for _ in range(number):
        sample = _sample(len(labels), random)
        grown = _grown(points[sample], _targets(labels[sample], random), random)
        trees.append(_as_arrays(grown, grown.apply(points), labels, scaling))
    return trees


def _sample(cases: int, random: np.random.Generator) -> Ints:
    if cases <= _SAMPLE_ROWS:
        return np.arange(cases)
    draws = random.standard_exponential(cases) * np.exp2(np.arange(cases) / -_HALF_LIFE_ROWS)
    return np.flatnonzero(draws <= np.partition(draws, _SAMPLE_ROWS)[_SAMPLE_ROWS])


def _targets(labels: Ints, random: np.random.Generator) -> Floats:
    """Each class as a point. Squared error on them is the Gini impurity, and quicker to get.

    Many classes are projected at random onto a few dimensions, which keeps that roughly true.
    """
    classes = int(labels.max()) + 1
    if classes <= 2:
        return labels.astype(np.float64)
    if classes <= _TARGET_DIMENSIONS:
        return np.eye(classes).take(labels, axis=0)
    return random.standard_normal((classes, _TARGET_DIMENSIONS)).take(labels, axis=0)


def _grown(points: Singles, targets: Floats, random: np.random.Generator) -> Any:
    grower = load_grower()(
        max_depth=_DEPTH,
        min_samples_leaf=_LEAF_ROWS,
        max_features=min(_CANDIDATES, points.shape[1]),
        random_state=np.random.RandomState(random.bit_generator),
    )
    from sklearn import config_context

    with config_context(skip_parameter_validation=True, assume_finite=True):
        return grower.fit(points, targets, check_input=False).tree_


def _as_arrays(grown: Any, leaves: Ints, labels: Ints, scaling: Scaling) -> Tree:
    left, right = grown.children_left, grown.children_right
    leaf, classes = left < 0, int(labels.max()) + 1
    inputs = np.where(leaf, 0, grown.feature)
    thresholds = scaling.centre[inputs] + scaling.spread[inputs] * np.sinh(grown.threshold)
    counts = np.bincount(leaves * classes + labels, minlength=len(leaf) * classes)
    impurity = grown.impurity * grown.n_node_samples
    gains = impurity - impurity[left] - impurity[right] - 2 * grown.impurity
    return Tree(
        inputs=inputs.astype(np.int16),
        thresholds=np.where(leaf, 0, thresholds),
        children=np.where(leaf, np.arange(len(leaf)), [left, right]).T.astype(np.int16, order="C"),
        counts=counts.reshape(-1, classes).astype(np.int16),
        depth=grown.max_depth,
        gains=np.bincount(inputs, np.maximum(gains, 0) * ~leaf, len(scaling.centre)).astype(float),
    )


class Forest:
    """Trees joined into one set of arrays."""

    def __init__(self, trees: Sequence[Tree], classes: int) -> None:
        sizes = [len(tree.inputs) for tree in trees]
        self._roots = np.cumsum([0, *sizes[:-1]])
        self._depth = max(tree.depth for tree in trees)
        self._inputs = np.concatenate([tree.inputs for tree in trees], dtype=np.intp)
        self._thresholds = np.concatenate([tree.thresholds for tree in trees])
        children = [tree.children.ravel() for tree in trees]
        self._children = np.concatenate(children) + np.repeat(self._roots, np.multiply(sizes, 2))
        counts = [padded(tree.counts, len(tree.counts), classes) for tree in trees]
        self._counts = np.concatenate(counts)

    def predict(self, expanded: Floats) -> Singles:
        """The mean distribution of the leaves reached, in which small leaves count for less."""
        cases = expanded.shape[1]
        flat, starts = expanded.T.ravel(), np.arange(cases) * len(expanded)
        nodes = np.repeat(self._roots[:, None], cases, axis=1)
        for _ in range(self._depth):
            above = flat.take(self._inputs.take(nodes) + starts) > self._thresholds.take(nodes)
            nodes = self._children.take(nodes + nodes + above)
        counts = self._counts.take(nodes, axis=0).transpose(2, 0, 1).astype(np.float32, order="C")
        votes: Singles = (counts / (counts.sum(axis=0) + 1)).sum(axis=1)
        votes /= votes.sum(axis=0)
        return votes
