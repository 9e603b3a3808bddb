"""The learners that the paper compares MSL with. It gives no settings, so these are ours."""

import numpy as np

from benchmarks.classifiers.generators import Cases

_MEMBERS = 5
_DWM_PERIOD = 50
_DWM_LEAST_WEIGHT = 0.01


class Bayes:
    """Incremental naive Bayes for labels 0 and 1: Gaussian numbers, Laplace-smoothed categories."""

    def __init__(self, *sets: Cases) -> None:
        self._cases = np.zeros(2)
        self._moments: dict[str, np.ndarray] = {}
        self._counts: dict[str, dict[str, np.ndarray]] = {}
        for cases in sets:
            self.learn(cases)

    def learn(self, cases: Cases) -> None:
        members = np.eye(2)[cases.labels]
        self._cases += members.sum(axis=0)
        for name, x in cases.columns.items():
            if x.dtype.kind == "U":
                counts = self._counts.setdefault(name, {})
                for value in np.unique(x):
                    counts[value] = counts.get(value, 0) + (x == value) @ members
            else:
                self._moments[name] = self._moments.get(name, 0) + np.stack([x, x * x]) @ members

    def predict(self, cases: Cases) -> np.ndarray:
        scores = np.tile(np.log(self._cases + 1), (len(cases), 1))
        for name, moments in self._moments.items():
            mean, square = moments / np.maximum(self._cases, 1)
            variance = np.maximum(square - mean**2, 1e-6)
            scores -= (np.log(variance) + (cases.columns[name][:, None] - mean) ** 2 / variance) / 2
        for name, counts in self._counts.items():
            for value, count in counts.items():
                likelihood = (count + 1) / (self._cases + len(counts))
                scores[cases.columns[name] == value] += np.log(likelihood)
        return scores.argmax(axis=1)


class Single(Bayes):
    """Learns the first training set only."""

    def learn(self, cases: Cases) -> None:
        if not self._cases.any():
            super().learn(cases)


class StreamingEnsemble:
    """SEA (Street and Kim, 2001): one learner a set; the worst on the new set makes room."""

    def __init__(self) -> None:
        self._members: list[Bayes] = []

    def learn(self, cases: Cases) -> None:
        if len(self._members) == _MEMBERS:
            errors = [np.sum(member.predict(cases) != cases.labels) for member in self._members]
            del self._members[np.argmax(errors)]
        self._members.append(Bayes(cases))

    def predict(self, cases: Cases) -> np.ndarray:
        return np.mean([member.predict(cases) for member in self._members], axis=0) > 0.5


class WeightedMajority:
    """DWM (Kolter and Maloof, 2007), which reweighs its experts on every 50th row."""

    def __init__(self) -> None:
        self._weights = {Bayes(): 1.0}

    def learn(self, cases: Cases) -> None:
        for start in range(0, len(cases), _DWM_PERIOD):
            period = cases[start : start + _DWM_PERIOD]
            for expert in self._weights:
                expert.learn(period[:-1])
            self._reweigh(period[-1:])
            for expert in self._weights:
                expert.learn(period[-1:])

    def predict(self, cases: Cases) -> np.ndarray:
        votes = [expert.predict(cases) for expert in self._weights]
        return np.average(votes, axis=0, weights=list(self._weights.values())) > 0.5

    def _reweigh(self, case: Cases) -> None:
        for expert in self._weights:
            if expert.predict(case) != case.labels:
                self._weights[expert] /= 2
        wrong, most = self.predict(case) != case.labels, max(self._weights.values())
        scaled = {expert: weight / most for expert, weight in self._weights.items()}
        self._weights = {e: weight for e, weight in scaled.items() if weight >= _DWM_LEAST_WEIGHT}
        if wrong:
            self._weights[Bayes()] = 1.0
