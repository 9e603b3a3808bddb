"""Synthetic concepts. Each generator draws `rows` clean cases of its concept number `concept`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

LABEL = "class"
NOISE = 0.1


@dataclass(frozen=True)
class Cases:
    columns: dict[str, np.ndarray]
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | np.ndarray) -> "Cases":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Cases(columns, self.labels[rows])

    @staticmethod
    def joined(parts: Sequence["Cases"]) -> "Cases":
        names = parts[0].columns
        columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in names}
        return Cases(columns, np.concatenate([part.labels for part in parts]))

    def csv(self, *, labelled: bool = True) -> bytes:
        columns = self.columns | ({LABEL: self.labels} if labelled else {})
        rows = zip(*(map(str, values.tolist()) for values in columns.values()), strict=True)
        return "\n".join(map(",".join, [columns, *rows])).encode()

    def noisy(self, random: np.random.Generator) -> "Cases":
        """A tenth of the labels, which are 0 and 1, flipped."""
        return Cases(self.columns, self.labels ^ (random.random(len(self)) < NOISE))


Generator = Callable[[int, int, np.random.Generator], Cases]


def sea(concept: int, rows: int, random: np.random.Generator) -> Cases:
    """Street and Kim (2001): is x1 + x2 under a threshold? x3 is irrelevant."""
    x = random.uniform(0, 10, (3, rows))
    return _numeric(x, x[0] + x[1] <= (8, 9, 7, 9.5, 8.5)[concept % 5])


def stagger(concept: int, rows: int, random: np.random.Generator) -> Cases:
    """The three rules of Schlimmer and Granger (1986), and two of ours to make five."""
    size = random.choice(["small", "medium", "large"], rows)
    colour = random.choice(["red", "green", "blue"], rows)
    shape = random.choice(["circle", "square", "triangle"], rows)
    rules = [
        (size == "small") & (colour == "red"),
        (colour == "green") | (shape == "circle"),
        size != "small",
        (colour == "blue") & (shape == "square"),
        (size == "large") | (shape == "triangle"),
    ]
    return Cases({"size": size, "colour": colour, "shape": shape}, rules[concept % 5].astype(int))


def hyperplane(concept: int, rows: int, random: np.random.Generator) -> Cases:
    """Hulten, Spencer and Domingos (2001): each concept's plane halves the ten-dimensional cube."""
    weights = np.random.default_rng(concept).random(10)
    x = random.random((10, rows))
    return _numeric(x, weights @ x <= weights.sum() / 2)


def recurring(concept: int, rows: int, random: np.random.Generator) -> Cases:
    """Three rules that no plane describes, in turn. x5 and x6 are irrelevant."""
    x = random.uniform(-1, 1, (6, rows))
    rules = [x[0] * x[1] > 0, x[1] ** 2 + x[2] ** 2 < 2 / np.pi, x[3] > np.sin(4 * x[0])]
    return _numeric(x, rules[concept % 3])


def stream(generator: Generator, lengths: Sequence[int], seed: int) -> Cases:
    """Noisy cases of one concept after another."""
    random = np.random.default_rng(seed)
    concepts = [generator(concept, rows, random) for concept, rows in enumerate(lengths)]
    return Cases.joined(concepts).noisy(random)


def _numeric(x: np.ndarray, labels: np.ndarray) -> Cases:
    columns = {f"x{number}": values.round(5) for number, values in enumerate(x, 1)}
    return Cases(columns, labels.astype(int))
