"""Naive Bayes, the paper's base learner."""

from dataclasses import dataclass

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.msl.rows import Inputs, Rows, Scaling, one_hot, softmax
from bndrift.msl.state import Part

_FARTHEST = 1e50
"""Standard deviations; keeps squares finite."""


@dataclass(frozen=True, eq=False)
class NaiveBayes(Part):
    """Gaussian for numbers, Laplace-smoothed for categories. Missing values are left out.

    The log likelihood is linear in (is present, u, u²) of each input, where u is a standardised
    number or an indicator, so the learner is kept as that one matrix of coefficients.
    """

    classes: Ints
    """Those that occurred in its rows; the others get probability 0."""
    scaling: Scaling
    log_priors: Floats
    coefficients: Floats

    @staticmethod
    def fit(rows: Rows, inputs: Inputs) -> "NaiveBayes":
        classes, labels = np.unique(rows.labels, return_inverse=True)
        members = one_hot(labels, len(classes))
        expanded = inputs.expand(rows.values)
        plain, numeric = Scaling.of(expanded), inputs.numeric
        scaling = Scaling(np.where(numeric, plain.centre, 0), np.where(numeric, plain.spread, 1))
        counts, sums, squares = np.split(members @ _terms(scaling.apply(expanded)).T, 3, axis=1)
        # A number that these rows lack altogether says nothing about their classes.
        coefficients = _gaussian(counts, sums, squares) * (numeric & counts.any(axis=0))
        coefficients[1][:, ~numeric] = _categorical(sums[:, ~numeric], inputs.features[~numeric])
        log_priors = np.log(np.bincount(labels) / len(rows))
        return NaiveBayes(classes, scaling, log_priors, np.hstack(list(coefficients)))

    def predict(self, expanded: Floats, classes: int) -> Floats:
        terms = _terms(self.scaling.apply(expanded[: len(self.scaling.centre)]))
        probabilities = np.zeros((classes, expanded.shape[1]))
        probabilities[self.classes] = softmax(self.coefficients @ terms + self.log_priors[:, None])
        return probabilities


def _terms(scaled: Floats) -> Floats:
    present = ~np.isnan(scaled)
    known = np.where(present, scaled, 0).clip(-_FARTHEST, _FARTHEST)
    return np.concatenate([present, known, known * known])


def _gaussian(counts: Floats, sums: Floats, squares: Floats) -> Floats:
    means = sums / np.maximum(counts, 1)
    variances = (squares - sums * means + 1) / (counts + 1)
    constants = -0.5 * (np.log(variances) + means**2 / variances)
    return np.stack([constants, means / variances, -0.5 / variances])


def _categorical(counts: Floats, features: Ints) -> Floats:
    same_feature = features[:, None] == features
    log_probabilities: Floats = np.log((counts + 1) / ((counts + 1) @ same_feature))
    return log_probabilities
