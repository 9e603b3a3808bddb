"""The base learner of the `accurate` profile: six experts on one window of rows, and their mix."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.msl.forest import Forest, Tree, grow_trees
from bndrift.msl.linear import fit_linear
from bndrift.msl.mixing import Mix
from bndrift.msl.neighbours import Neighbours
from bndrift.msl.rows import Inputs, Rows, Scaling, Singles, one_hot, padded, softmax
from bndrift.msl.state import State

RETAINED_ROWS = 4000
_SMALL_CHUNK_ROWS = 100
_TREES = 10
_ROWS_PER_TREE = 500
_YOUNG_TREES = 4
"""A step replaces this many trees times the share of the window that is new, if that is more."""
_LINEAR_HALF_LIVES = (3000, 250)
_FIRST_ITERATIONS, _LATER_ITERATIONS = 20, 6
_EXPERTS = len(_LINEAR_HALF_LIVES) + 4
_SCALING_ROWS = 500
_CLIP = 5
_FARTHEST = 1e30
"""Standard deviations; within single precision."""


class Opinions(NamedTuple):
    """What a learner says of some cases."""

    probabilities: Singles
    experts: Singles
    distances: Singles
    """Squared, to the nearest retained row."""

    def of(self, cases: slice) -> "Opinions":
        return Opinions(*(member[..., cases] for member in self))


@dataclass(frozen=True, eq=False)
class Learner(State):
    """Two logistic regressions, extra-trees and three votes of neighbours.

    The experts differ in shape and in how fast they forget, so that the mix can follow drift
    that is too slow for the drift test.
    """

    inputs: Inputs
    chunks: tuple[Rows, ...]
    scaling: Scaling
    linear: tuple[Singles, ...]
    trees: tuple[Tree, ...] = ()
    mix: Mix = field(default_factory=lambda: Mix.even(_EXPERTS))

    @staticmethod
    def first(rows: Rows, inputs: Inputs, random: np.random.Generator) -> "Learner":
        nothing = (np.zeros((0, 0), np.float32),) * len(_LINEAR_HALF_LIVES)
        blank = Learner(inputs, (), Scaling(np.zeros(0), np.zeros(0)), nothing)
        return blank.taught(rows, inputs, random)

    @property
    def retained(self) -> int:
        return sum(map(len, self.chunks))

    def consult(self, values: Floats) -> Opinions:
        expanded = _filled(self.inputs.expand(values), self.scaling)
        points = _points(self.scaling.apply(expanded))
        votes, distances = self._neighbours.vote(points[1:])
        linear = [softmax(coefficients @ points) for coefficients in self.linear]
        experts = np.stack([*linear, self._forest.predict(expanded), *votes])
        return Opinions(self.mix.apply(experts, self._known), experts, distances)

    def reweighed(self, opinions: Opinions, labels: Ints) -> "Learner":
        """With its mix fitted to how its `opinions` turned out."""
        return replace(self, mix=self.mix.updated(opinions.experts, self._known, labels))

    def taught(self, rows: Rows, inputs: Inputs, random: np.random.Generator) -> "Learner":
        chunks = _window(self.chunks, rows)
        window = Rows.joined(chunks)
        expanded = inputs.expand(window.values)
        scaling = _scaling(expanded, inputs)
        scaled = scaling.apply(_filled(expanded, scaling)).clip(-_FARTHEST, _FARTHEST)
        points, targets = _points(scaled), one_hot(window.labels, inputs.classes)
        iterations = _LATER_ITERATIONS if self.chunks else _FIRST_ITERATIONS
        linear = tuple(
            fit_linear(start, points, targets, half_life, iterations)
            for start, half_life in zip(self.linear, _LINEAR_HALF_LIVES, strict=True)
        )
        wanted = math.ceil(len(rows) * max(1 / _ROWS_PER_TREE, _YOUNG_TREES / len(window)))
        grown = grow_trees(wanted, scaled, window.labels, scaling, random)
        learner = Learner(
            inputs, chunks, scaling, linear, (*self.trees, *grown)[-_TREES:], self.mix
        )
        vars(learner)["_neighbours"] = learner._index(points)  # spares scaling the window again
        return learner

    @cached_property
    def _labels(self) -> Ints:
        return np.concatenate([chunk.labels for chunk in self.chunks])

    @cached_property
    def _known(self) -> Bools:
        return np.bincount(self._labels, minlength=self.inputs.classes) > 0

    @cached_property
    def _forest(self) -> Forest:
        return Forest(self.trees, self.inputs.classes)

    @cached_property
    def _neighbours(self) -> Neighbours:
        expanded = self.inputs.expand(Rows.joined(self.chunks).values)
        return self._index(_points(self.scaling.apply(_filled(expanded, self.scaling))))

    def _index(self, points: Singles) -> Neighbours:
        """Inputs count in a distance as much as the trees found them useful."""
        gains = np.sum([padded(tree.gains, len(self.inputs)) for tree in self.trees], axis=0) + 1e-9
        weights = np.sqrt(gains / gains.sum()).astype(np.float32)
        return Neighbours(points[1:], self._labels, weights, self.inputs.classes)


def _window(chunks: tuple[Rows, ...], rows: Rows) -> tuple[Rows, ...]:
    """Chunks are added and dropped whole, since one that changes has to be stored again."""
    if chunks and len(chunks[-1]) < _SMALL_CHUNK_ROWS:
        chunks, rows = chunks[:-1], Rows.joined([chunks[-1], rows])
    while chunks and sum(map(len, chunks)) + len(rows) > RETAINED_ROWS:
        chunks = chunks[1:]
    return (*chunks, rows)


def _scaling(expanded: Floats, inputs: Inputs) -> Scaling:
    """Mean and deviation of a sample whose extremes are pulled in, so that a 9999 spoils nothing.

    Indicators are not standardised, or a rare category would be far from everything.
    """
    sample = np.sort(expanded[:, :: max(1, expanded.shape[1] // _SCALING_ROWS)], axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(sample), axis=1) - 1, 0)
    each = np.arange(len(sample))
    low, high = sample[each, last // 50], sample[each, last - last // 50]
    pulled_in = np.where((low < high)[:, None], sample.clip(low[:, None], high[:, None]), sample)
    plain = Scaling.of(pulled_in)
    return Scaling(plain.centre, np.where(inputs.numeric, plain.spread, 0.5))


def _filled(expanded: Floats, scaling: Scaling) -> Floats:
    """Puts the mean in place of missing numbers."""
    missing = np.isnan(expanded)
    return np.where(missing, scaling.centre[:, None], expanded) if missing.any() else expanded


def _points(scaled: Floats) -> Singles:
    """A constant 1, then the clipped inputs."""
    points = np.ones((len(scaled) + 1, scaled.shape[1]), np.float32)
    scaled.clip(-_CLIP, _CLIP, out=points[1:])
    return points
