"""The default profile over HTTP against river's forest in this process, stream by stream."""

import csv
import gzip
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
from river import datasets

from benchmarks.classifiers import generators
from benchmarks.classifiers.forest import Score, score_forest
from benchmarks.classifiers.generators import LABEL, Cases

_SYNTHETIC = (generators.sea, generators.stagger, generators.hyperplane, generators.recurring)
_BUNDLED = {
    "phishing": datasets.Phishing,
    "bananas": datasets.Bananas,
    "segments": datasets.ImageSegments,
}
_SINGLE_PREDICTIONS = 100


class Comparison(NamedTuple):
    name: str
    rows: int
    ours: Score
    forest: Score
    one_row_seconds: float


def streams(folder: Path, seed: int) -> Iterator[tuple[str, Cases]]:
    """Synthetic ones that change five times at random rows, the folder's, and river's own."""
    for number, generator in enumerate(_SYNTHETIC):
        lengths = np.random.default_rng([seed, number]).integers(1000, 2400, 6)
        yield generator.__name__, generators.stream(generator, lengths, seed)
    for path in sorted(folder.glob("*.csv.gz")):
        yield path.name.removesuffix(".csv.gz"), _read(path)
    for name, dataset in _BUNDLED.items():
        rows, labels = zip(*dataset(), strict=True)
        columns = {key: np.array([row[key] for row in rows], float) for key in rows[0]}
        yield name, Cases(columns, np.array(labels))


def compare(http: httpx.Client, name: str, cases: Cases, batch: int, seed: int) -> Comparison:
    url = f"/v1/classifiers/{name}"
    http.put(url, json={"label": LABEL, "seed": seed}).raise_for_status()
    ours = _score(http, url, cases, batch)
    one_row = _one_row_seconds(http, url, cases)
    return Comparison(name, len(cases), ours, score_forest(cases, batch, seed), one_row)


def _score(http: httpx.Client, url: str, cases: Cases, batch: int) -> Score:
    """The clock covers both requests, the commit and parsing the answer, but not writing CSV."""
    batches = [cases[start : start + batch] for start in range(0, len(cases), batch)]
    bodies = [(some.csv(labelled=False), some.csv()) for some in batches]
    predictions = []
    began = time.perf_counter()
    for number, (question, lesson) in enumerate(bodies):
        if number:
            answer = http.post(f"{url}/predict", content=question).raise_for_status()
            predictions += answer.json()["predictions"]
        http.post(f"{url}/train", content=lesson).raise_for_status()
    seconds = time.perf_counter() - began
    return Score(float(np.mean(np.array(predictions) == cases.labels[batch:].astype(str))), seconds)


def _one_row_seconds(http: httpx.Client, url: str, cases: Cases) -> float:
    seconds = []
    for row in range(_SINGLE_PREDICTIONS):
        body = cases[row : row + 1].csv(labelled=False)
        began = time.perf_counter()
        http.post(f"{url}/predict", content=body).raise_for_status()
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds))


def _read(path: Path) -> Cases:
    """Numeric features, and the label in the last column."""
    with gzip.open(path, "rt") as file:
        *features, labels = zip(*csv.reader(file), strict=True)
    columns = {name: np.array(values, float) for name, *values in features}
    return Cases(columns, np.array(labels[1:]))
