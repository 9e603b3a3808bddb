"""The experiment of Wang et al. (2010): ten noisy training sets of 500 rows, and five concepts."""

from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
from matplotlib.figure import Figure

from benchmarks.classifiers import baselines, generators
from benchmarks.classifiers.generators import LABEL, Cases, Generator

DATA = {"SEA": generators.sea, "STAGGER": generators.stagger, "Hyperplane": generators.hyperplane}
_BASELINES = {
    "single": baselines.Single,
    "combined": baselines.Bayes,
    "SEA": baselines.StreamingEnsemble,
    "DWM": baselines.WeightedMajority,
}
_PROFILES = ("paper", "accurate")
METHODS = (*_BASELINES, *_PROFILES)
_SETS, _ROWS = 10, 500


class Outcome(NamedTuple):
    current: np.ndarray
    """Methods × training sets: the mean error on clean rows of the current concept."""
    mixed: np.ndarray
    """The same on rows of all the concepts so far."""
    learners: list[int]
    """Of `paper` at the end, for each seed."""


class _Hosted:
    def __init__(self, http: httpx.Client, profile: str) -> None:
        self._http, self._url, self.learners = http, f"/v1/classifiers/{profile}", 0
        http.delete(self._url, params={"purge": True})
        http.put(self._url, json={"label": LABEL, "profile": profile}).raise_for_status()

    def learn(self, cases: Cases) -> None:
        self.learners = self._post("train", cases)["learners"]

    def predict(self, cases: Cases) -> np.ndarray:
        return np.array(self._post("predict", cases)["predictions"], int)

    def _post(self, route: str, cases: Cases) -> dict:
        response = self._http.post(f"{self._url}/{route}", content=cases.csv())
        return response.raise_for_status().json()


def run(http: httpx.Client, generator: Generator, seeds: int) -> Outcome:
    errors, learners = zip(*(_trial(http, generator, seed) for seed in range(seeds)), strict=True)
    return Outcome(*np.mean(errors, axis=0), list(learners))


def plot(outcomes: dict[str, Outcome], path: Path) -> None:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    seen = np.arange(1, _SETS + 1) * _ROWS
    for axes, name in zip(figure.subplots(1, len(outcomes)), outcomes, strict=True):
        for method, errors, marker in zip(METHODS, outcomes[name].current, "x+^vos", strict=True):
            style = {"linewidth": 2} if method in _PROFILES else {"linewidth": 1, "linestyle": "--"}
            axes.plot(seen, errors, marker=marker, markersize=4, label=method, **style)
        axes.set(title=f"{name} data", xlabel="Training rows", ylabel="Error")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def _trial(http: httpx.Client, generator: Generator, seed: int) -> tuple[np.ndarray, int]:
    random, errors = np.random.default_rng(seed), np.zeros((2, len(METHODS), _SETS))
    models = {name: make() for name, make in _BASELINES.items()}
    models |= {profile: _Hosted(http, profile) for profile in _PROFILES}
    for number in range(_SETS):
        concepts = number // 2 + 1
        training = generator(concepts - 1, _ROWS, random).noisy(random)
        mixed = [generator(concept, _ROWS // concepts, random) for concept in range(concepts)]
        test = Cases.joined([generator(concepts - 1, _ROWS, random), *mixed])
        for place, model in enumerate(models.values()):
            model.learn(training)
            wrong = model.predict(test) != test.labels
            errors[:, place, number] = wrong[:_ROWS].mean(), wrong[_ROWS:].mean()
    return errors, models["paper"].learners
