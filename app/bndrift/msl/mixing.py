"""The two learners that weigh other learners, both fitted on predictions made before learning."""

from dataclasses import dataclass, field

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.msl.rows import Reals, Singles, one_hot, softmax
from bndrift.msl.state import State

_MIX_HALF_LIFE_ROWS = 1000
_MIX_RIDGE = 3.0
_MIX_SHARPNESS = 4.0
_NEWTON_STEPS = 2
_LONGEST_STEP = 2.0

_GATE_HALF_LIFE_ROWS = 500
_GATE_RIDGE = np.diag([1.0, 5.0, 5.0])
_SURE = 0.85
_IDLE_SHARE = 0.1
_TRIAL_ROWS = 400


@dataclass(frozen=True, eq=False)
class Mix(State):
    """A concept's probabilities: softmax(Σ weight × an expert's probabilities).

    The weights maximise the likelihood of recent rows. Earlier steps are remembered only through
    the curvature of their likelihood, which fades.
    """

    weights: Floats
    curvature: Floats

    @staticmethod
    def even(experts: int) -> "Mix":
        return Mix(np.full(experts, _MIX_SHARPNESS / experts), np.zeros((experts, experts)))

    def apply(self, opinions: Singles, known: Bools) -> Singles:
        """`opinions` is experts × classes × cases. A class that is not `known` gets 0."""
        return _mixed(self.weights, opinions, known)

    def updated(self, opinions: Singles, known: Bools, labels: Ints) -> "Mix":
        experts = len(opinions)
        past = 0.5 ** (len(labels) / _MIX_HALF_LIFE_ROWS) * self.curvature
        # A case of a class that no expert knew yet says nothing about the experts.
        targets = one_hot(labels, len(known)) * known[:, None]
        counted = targets.sum(axis=0)
        weights, curvature = self.weights, past
        for _ in range(_NEWTON_STEPS):
            mixed = _mixed(weights, opinions, known) * counted
            centred = (opinions - (opinions * mixed).sum(axis=1)[:, None]).reshape(experts, -1)
            curvature = past + (centred * mixed.ravel()) @ centred.T
            gradient = centred @ (targets - mixed).ravel() - past @ (weights - self.weights)
            gradient -= _MIX_RIDGE * (weights - _MIX_SHARPNESS / experts)
            step = np.linalg.solve(curvature + _MIX_RIDGE * np.eye(experts), gradient)
            # Newton's method overshoots where the mix was sure and wrong.
            weights = weights + step / max(1, np.abs(step).sum() / _LONGEST_STEP)
        return Mix(np.maximum(weights, 0), curvature)


def _mixed(weights: Floats, opinions: Singles, known: Bools) -> Singles:
    scores = weights.astype(np.float32) @ opinions.reshape(len(weights), -1)
    scores = scores.reshape(opinions.shape[1:])
    scores[~known] = -np.inf
    mixed: Singles = softmax(scores)
    return mixed


@dataclass(frozen=True, eq=False)
class Gate(State):
    """The meta learner: how much of a prediction goes to the new learner and not to the old one.

    It is a ridge regression on three signals that minimises the Brier score of the blend. Once
    it hardly ever asks the old learner it closes, and older concepts cost no time.
    """

    weights: Floats = field(default_factory=lambda: np.zeros(3))
    gram: Floats = field(default_factory=lambda: np.zeros((3, 3)))
    moments: Floats = field(default_factory=lambda: np.zeros(3))
    rows: int = 0
    closed: bool = False

    def share(self, signals: Reals) -> Floats:
        share = 1 + self.weights @ signals
        return np.where(share > _SURE, 1, np.maximum(share, 0))

    def updated(self, signals: Reals, new: Reals, old: Reals, labels: Ints) -> "Gate":
        kept = 0.5 ** (len(labels) / _GATE_HALF_LIFE_ROWS)
        lead, residual = new - old, one_hot(labels, len(new)) - new
        gram = kept * self.gram + (signals * (lead * lead).sum(axis=0)) @ signals.T
        moments = kept * self.moments + signals @ (residual * lead).sum(axis=0)
        weights = np.linalg.solve(gram + _GATE_RIDGE, moments).astype(np.float64)
        gate = Gate(weights, gram, moments, self.rows + len(labels))
        idle = gate.rows >= _TRIAL_ROWS and 1 - gate.share(signals).mean() < _IDLE_SHARE
        return Gate(closed=True) if idle else gate
