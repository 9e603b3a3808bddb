"""River's `ARFClassifier` with its default settings, in this process."""

import time
from typing import NamedTuple

import numpy as np
from river.forest import ARFClassifier

from benchmarks.classifiers.generators import Cases


class Score(NamedTuple):
    accuracy: float
    seconds: float


def score_forest(cases: Cases, batch: int, seed: int = 0) -> Score:
    """Predict each batch and then learn it. The first is not scored."""
    forest, rows, labels = ARFClassifier(seed=seed), _as_rows(cases), cases.labels.tolist()
    predictions = []
    began = time.perf_counter()
    for start in range(0, len(rows), batch):
        some = slice(start, start + batch)
        if start:
            predictions += map(forest.predict_one, rows[some])
        for row, label in zip(rows[some], labels[some], strict=True):
            forest.learn_one(row, label)
    seconds = time.perf_counter() - began
    return Score(float(np.mean(np.array(predictions) == cases.labels[batch:])), seconds)


def _as_rows(cases: Cases) -> list[dict[str, float]]:
    """Categories become indicators, on which the forest is much faster than on text."""
    columns = {}
    for name, values in cases.columns.items():
        if values.dtype.kind == "U":
            columns |= {f"{name}={value}": values == value for value in np.unique(values)}
        else:
            columns[name] = values
    table = np.array(list(columns.values()), float).T.tolist()
    return [dict(zip(columns, row, strict=True)) for row in table]
