"""Simulated cases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.networks.network import Network, Node

_CSV_PIECE_BYTES = 2**22


class Sampler:
    """Draws a node's states by inverting its rows' cumulative probabilities.

    Two samplers that are given the same uniform numbers differ only where their tables do.
    """

    def __init__(self, network: Network, node: Node) -> None:
        self.node = node
        self._shape = network.shape(node.parents)
        self._code_type = np.min_scalar_type(-len(node.states))
        self._width = 1 << (len(node.states) - 1).bit_length()
        sums = node.table.cumsum(axis=1)
        bounds = np.ones((len(sums), self._width))
        bounds[:, : len(node.states)] = sums / sums[:, -1:]
        self._bounds = bounds.ravel()

    def rows(self, codes: Mapping[str, Ints], cases: int) -> Ints:
        """The row of the table that holds for each case."""
        return cell_indices([codes[parent] for parent in self.node.parents], self._shape, cases)

    def draw(self, codes: Mapping[str, Ints], uniform: Floats) -> Ints:
        places = self.rows(codes, len(uniform))
        places *= self._width
        step = self._width >> 1
        while step:  # A binary search in every case's row at once.
            passed = self._bounds[step - 1 :].take(places) <= uniform
            places += passed if step == 1 else passed * step
            step >>= 1
        places &= self._width - 1
        return places.astype(self._code_type)


def cell_indices(columns: Sequence[Ints], shape: Sequence[int], cases: int) -> Ints:
    """Each case's place in a flat table of this shape."""
    if not columns:
        return np.zeros(cases, np.intp)
    places = columns[0].astype(np.intp)
    for column, size in zip(columns[1:], shape[1:], strict=True):
        places *= size
        places += column
    return places


def samplers(network: Network) -> list[Sampler]:
    """One for each node, parents first."""
    return [Sampler(network, node) for node in network.parents_first]


def draw_all(ordered: Iterable[Sampler], cases: int, rng: np.random.Generator) -> dict[str, Ints]:
    codes: dict[str, Ints] = {}
    for sampler in ordered:
        codes[sampler.node.name] = sampler.draw(codes, rng.random(cases))
    return codes


def piece_sizes(cases: int, largest: int) -> Iterator[int]:
    return (min(largest, cases - start) for start in range(0, cases, largest))


def sample_codes(network: Network, cases: int, rng: np.random.Generator) -> Ints:
    """State codes of shape (nodes, cases), in the order of `network.nodes`."""
    codes = draw_all(samplers(network), cases, rng)
    return np.stack([codes[node.name] for node in network.nodes])


def sample_csv(network: Network, cases: int, seed: int) -> Iterator[bytes]:
    """A header and then simulated cases, in pieces of a few megabytes."""
    yield b"".join(_fields([node.name for node in network.nodes], b","))[:-1] + b"\n"
    ends = [b","] * (len(network.nodes) - 1) + [b"\n"]
    # Fields are padded to one width with NUL, which no name holds, and the padding is dropped.
    fields = {
        node.name: np.array(_fields(node.states, end))
        for node, end in zip(network.nodes, ends, strict=True)
    }
    line = np.dtype([("", texts.dtype) for texts in fields.values()])
    ordered, rng = samplers(network), np.random.default_rng(seed)
    for size in piece_sizes(cases, max(1, _CSV_PIECE_BYTES // line.itemsize)):
        codes = draw_all(ordered, size, rng)
        lines = np.empty(size, line)
        for column, (name, texts) in zip(line.names or (), fields.items(), strict=True):
            lines[column] = texts.take(codes[name])
        yield lines.tobytes().translate(None, b"\0")


def _fields(texts: Sequence[str], end: bytes) -> list[bytes]:
    return [_escaped(text).encode() + end for text in texts]


def _escaped(text: str) -> str:
    if text == text.strip() and not any(character in text for character in ',;\t"\r\n\ufeff'):
        return text
    return '"' + text.replace('"', '""') + '"'
