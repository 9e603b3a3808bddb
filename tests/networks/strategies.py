"""Networks for tests."""

import math

import numpy as np
from hypothesis import strategies as st

from bndrift.limits import Limits
from bndrift.networks.formats import read_network
from bndrift.networks.intervals import ranges_between
from bndrift.networks.network import Network, Node
from tests.shared_data import SHARED

LIMITS = Limits()
FILES = SHARED / "networks"

AWKWARD = [
    *["table", "table1", "default", "variable", "probability", "property", "type", "network"],
    *["a", "A", "a b", "a_b", " a", "a,b", "a;b", '"a"', "a//b", "/*", "a/", "*", "a|b", "a=b"],
    *["}\n", "(420, 610]", "1", "1.0", "NA", "\\", '\\"', "é", "%", "table 1", "a\tb"],
]
TEXT = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=6
).filter(str.strip)


def read(text, limits=LIMITS):
    return read_network(text.encode() if isinstance(text, str) else text, limits)


def benchmark(name):
    return read((FILES / "bnlearn" / f"{name}.bif.gz").read_bytes())


def probability(network, name, state, **parents):
    node = network[name]
    cell = [network[parent].states.index(parents[parent]) for parent in node.parents]
    return node.table.reshape(network.shape(node.family))[(*cell, node.states.index(state))]


@st.composite
def codings(draw, size):
    bounds = st.lists(st.floats(allow_nan=False), min_size=size + 1, max_size=size + 1, unique=True)
    return {
        "label": draw(st.none() | TEXT),
        "state_labels": draw(st.none() | st.tuples(*[TEXT] * size)),
        "ranges": draw(st.none() | bounds.map(sorted).map(ranges_between)),
        "right_closed": draw(st.booleans()),
    }


@st.composite
def networks(draw, text=TEXT, most_nodes=5):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    nodes = []
    for name in draw(st.lists(text, min_size=1, max_size=most_nodes, unique=True)):
        states = tuple(draw(st.lists(text, min_size=1, max_size=3, unique=True)))
        parents = [nodes[place] for place in rng.permutation(len(nodes))[: rng.integers(4)]]
        rows = math.prod(len(parent.states) for parent in parents)
        table = rng.dirichlet(np.ones(len(states)), rows)
        table[table < 0.1] = 0
        nodes.append(
            Node(
                name=name,
                states=states,
                parents=tuple(parent.name for parent in parents),
                table=table / table.sum(axis=1, keepdims=True),
                cases=rng.integers(99, size=rows) / 2 if draw(st.booleans()) else None,
                other=draw(st.none() | st.sampled_from(states)),
                **draw(codings(len(states))),
            )
        )
    return Network(tuple(nodes[place] for place in rng.permutation(len(nodes))))
