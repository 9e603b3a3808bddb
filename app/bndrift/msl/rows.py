"""Rows as the learners see them.

Every matrix in this package has one *column* per case: values are features × cases and
probabilities are classes × cases. NumPy reduces and broadcasts much faster along a long last axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bndrift.arrays import Bools, Floats, Ints
from bndrift.msl.state import Part, State

Singles = NDArray[np.float32]
Reals = NDArray[np.floating[Any]]

NUMBER = -1
"""In `Inputs.codes`: the input is its feature's number, and not an indicator of a category."""


@dataclass(frozen=True, eq=False)
class Rows(Part):
    values: Floats
    """Features × cases: a number or a category's code, and NaN where missing."""
    labels: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, cases: slice | Bools | Ints) -> "Rows":
        return Rows(np.ascontiguousarray(self.values[:, cases]), self.labels[cases].copy())

    @staticmethod
    def joined(chunks: Sequence["Rows"]) -> "Rows":
        values = np.concatenate([chunk.values for chunk in chunks], axis=1)
        return Rows(values, np.concatenate([chunk.labels for chunk in chunks]))


@dataclass(frozen=True, eq=False)
class Inputs(Part):
    """One input per number and one 0/1 input per category. Later inputs are only appended."""

    features: Ints
    codes: Ints
    classes: int

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def numeric(self) -> Bools:
        numeric: Bools = self.codes == NUMBER
        return numeric

    def expand(self, values: Floats) -> Floats:
        """Inputs × cases. A missing number stays NaN; a missing category is all zeros."""
        expanded = values.take(self.features, axis=0)
        if not self.numeric.all():
            np.equal(expanded, self.codes[:, None], out=expanded, where=~self.numeric[:, None])
        return expanded


@dataclass(frozen=True, eq=False)
class Scaling(State):
    centre: Floats
    spread: Floats

    @staticmethod
    def of(expanded: Floats) -> "Scaling":
        """Each input's mean and standard deviation over its values; 1 for one that never varies."""
        present = ~np.isnan(expanded)
        count = np.maximum(np.count_nonzero(present, axis=1), 1)
        centre = np.where(present, expanded, 0).sum(axis=1) / count
        deviations = np.where(present, expanded - centre[:, None], 0)
        spread = np.sqrt(np.einsum("ij,ij->i", deviations, deviations) / count)
        return Scaling(centre, np.where(spread > 1e-12 * np.abs(centre) + 1e-100, spread, 1.0))

    def apply(self, expanded: Floats) -> Floats:
        scaled = expanded - self.centre[:, None]
        scaled /= self.spread[:, None]
        return scaled


def softmax(scores: Reals) -> Any:
    """Over the first axis, in place."""
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=0)
    return scores


def padded(array: Any, *shape: int) -> Any:
    """`array` with zeros for the classes or inputs that arrived after it was made."""
    if array.shape == shape:
        return array
    larger = np.zeros(shape, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def one_hot(labels: Ints, classes: int) -> Singles:
    indicators: Singles = (labels == np.arange(classes)[:, None]).astype(np.float32)
    return indicators
