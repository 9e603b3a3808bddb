"""Logistic regression that favours recent rows."""

import numpy as np

from bndrift.msl.rows import Singles, padded, softmax

_HALF_LIVES_USED = 4


def fit_linear(
    start: Singles, points: Singles, targets: Singles, half_life: int, iterations: int
) -> Singles:
    """Classes × inputs coefficients, improved from `start`. The newest case is the last.

    It takes accelerated steps on Böhning's fixed bound of the Hessian. They cannot diverge and
    need no line search, so a few of them for each batch follow a moving optimum.
    """
    recent = slice(-_HALF_LIVES_USED * half_life, None)
    points, targets = points[:, recent], targets[:, recent]
    ages = np.arange(points.shape[1] - 1, -1, -1, dtype=np.float32)
    weighted = (points * np.exp2(ages / -half_life)).T
    bound = (points @ weighted).astype(np.float64) / 2 + np.eye(len(points))
    inverse = np.linalg.inv(bound).astype(np.float32)
    coefficients: Singles = padded(start, len(targets), len(points))
    ahead = coefficients
    for done in range(iterations):
        gradient = (targets - softmax(ahead @ points)) @ weighted - ahead
        previous, coefficients = coefficients, ahead + gradient @ inverse
        ahead = coefficients + done / (done + 3) * (coefficients - previous)
    return coefficients
