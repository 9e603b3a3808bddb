"""A network as stored bytes, and how two networks differ."""

from collections.abc import Iterator

import numpy as np

from bndrift.arrays import Floats, pack, unpack
from bndrift.errors import quoted
from bndrift.networks.network import Network, Node

_ROUNDING = 1e-6
_MOST_PHRASES = 10
_CODING = {
    "label": "label",
    "state_labels": "state labels",
    "ranges": "ranges",
    "right_closed": "ranges",
    "other": "state for other values",
    "presence": "case counts",
}


def pack_network(network: Network) -> bytes:
    return pack({"nodes": [vars(node) for node in network.nodes]})


def unpack_network(stored: bytes) -> Network:
    return Network(tuple(Node(**fields) for fields in unpack(stored, tuple)["nodes"]))


def differences(a: Network, b: Network) -> list[str]:
    """Short phrases for what `b` changes in `a`. The order of nodes and parents does not count."""
    found = [f"node {quoted(node.name)} is new" for node in b.nodes if node.name not in a]
    for node in a.nodes:
        if node.name not in b:
            found.append(f"node {quoted(node.name)} is absent")
        else:
            aspects = dict.fromkeys(_differing_aspects(a, b, node.name))
            found += [f"the {aspect} of {quoted(node.name)}" for aspect in aspects]
    if len(found) > _MOST_PHRASES:
        found[_MOST_PHRASES:] = [f"{len(found) - _MOST_PHRASES:,} more"]
    return found


def _differing_aspects(a: Network, b: Network, name: str) -> Iterator[str]:
    first, second = a[name], b[name]
    if first.states != second.states:
        yield "states"
        return
    yield from (
        text for key, text in _CODING.items() if getattr(first, key) != getattr(second, key)
    )
    if set(first.parents) != set(second.parents):
        yield "parents"
    elif a.shape(first.parents) == b.shape(first.parents):
        shape = b.shape(second.parents)
        axes = [second.parents.index(parent) for parent in first.parents]
        rows = np.arange(len(second.table)).reshape(shape).transpose(axes).ravel()
        if not _close(first.table, second.table[rows]):
            yield "table"
        if not _close(first.cases, None if second.cases is None else second.cases[rows]):
            yield "case counts"


def _close(first: Floats | None, second: Floats | None) -> bool:
    if first is None or second is None:
        return first is second
    return bool(np.abs(first - second).max() <= _ROUNDING)
