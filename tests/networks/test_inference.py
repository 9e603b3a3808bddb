import csv
import io
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bndrift.errors import InvalidInput
from bndrift.networks.bundled import bundled_networks
from bndrift.networks.exchange import to_pgmpy
from bndrift.networks.inference import joints, marginal_shifts, query
from bndrift.networks.links import conditional_information, link_strengths
from bndrift.networks.network import Network, Node
from bndrift.networks.sampling import sample_codes, sample_csv
from tests.networks.strategies import benchmark, networks
from tests.shared_data import needs_shared

CLINIC = bundled_networks()["chest-clinic"]


def binary(name, parents, chances):
    chances = np.array(chances, dtype=float)
    table = np.column_stack([chances, 1 - chances])
    return Node(name=name, states=("on", "off"), parents=tuple(parents), table=table)


@pytest.fixture(scope="module")
def dense():
    """30 roots with a child for each pair, so that evidence on the children ties all together."""
    roots = [binary(f"r{place}", [], [0.3]) for place in range(30)]
    pairs = list(combinations([root.name for root in roots], 2))
    # Each child listens to its first parent alone, which gives known answers.
    nodes = [*roots, *(binary(a + b, [a, b], [0.51, 0.51, 0.5, 0.5]) for a, b in pairs)]
    last = nodes[-1].name
    for node in nodes[30:-1]:
        nodes.append(binary(f"after {node.name}", [node.name, last], [0.9, 0.9, 0.2, 0.2]))
        last = nodes[-1].name
    return Network(tuple(nodes))


def whole_joint(network):
    axis = {node.name: place for place, node in enumerate(network.nodes)}
    operands = []
    for node in network.nodes:
        operands += node.table.reshape(network.shape(node.family)), [axis[n] for n in node.family]
    return np.einsum(*operands, range(len(axis))), axis


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(networks(st.sampled_from("abcdefgh"), most_nodes=8), st.randoms(use_true_random=True))
def test_answers_agree_with_the_whole_joint_table(network, random):
    whole, axis = whole_joint(network)
    groups = [random.sample(list(axis), random.randint(0, min(3, len(axis)))) for _ in range(5)]
    for group, joint in zip(groups, joints(network, groups), strict=True):
        assert joint.cases is None
        expected = np.einsum(whole, range(len(axis)), [axis[name] for name in group])
        np.testing.assert_allclose(joint.probabilities, expected, atol=1e-12)

    evidence = {name: random.choice(network[name].states) for name in groups[0]}
    for name, state in evidence.items():
        np.moveaxis(whole, axis[name], 0)[[s != state for s in network[name].states]] = 0
    if not whole.any():
        with pytest.raises(InvalidInput, match="impossible"):
            query(network, list(axis), evidence)
        return
    for name, found in query(network, list(axis), evidence).items():
        expected = np.einsum(whole, range(len(axis)), [axis[name]]) / whole.sum()
        np.testing.assert_allclose(list(found.values()), expected, atol=1e-12)


@needs_shared
@pytest.mark.parametrize("name", ["alarm", "hepar2", "win95pts"])
def test_queries_agree_with_pgmpy(name):
    from pgmpy.inference import VariableElimination

    network = benchmark(name)
    case = sample_codes(network, 1, np.random.default_rng(1))[:, 0]
    evidence = {n.name: n.states[c] for n, c in list(zip(network.nodes, case, strict=True))[::4]}
    targets = [node.name for node in network.nodes[1::8]]
    oracle = VariableElimination(to_pgmpy(network))
    for target, found in query(network, targets, evidence).items():
        expected = oracle.query([target], evidence, show_progress=False).values
        np.testing.assert_allclose(list(found.values()), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("targets", "evidence", "words"),
    [
        (["cough"], {}, "no node 'cough'"),
        (["tub"], {"asia": "0"}, "no state '0'; it has 'yes', 'no'"),
        (["smoke"], {"tub": "yes", "either": "no"}, "impossible"),
    ],
)
def test_a_bad_query_says_why(targets, evidence, words):
    with pytest.raises(InvalidInput, match=words):
        query(CLINIC, targets, evidence)


def test_much_evidence_does_not_underflow():
    signs = [binary(f"s{place}", ["cause"], [0.9, 0.1]) for place in range(2001)]
    evidence = {node.name: "on" if place <= 1000 else "off" for place, node in enumerate(signs)}
    found = query(Network((binary("cause", [], [0.5]), *signs)), ["cause"], evidence)
    assert found["cause"]["on"] == pytest.approx(0.9)


def test_only_the_groups_that_are_too_dense_are_sampled(dense):
    easy, hard = joints(dense, [["r0", "r0r1"], [dense.nodes[-1].name]])
    assert easy.cases is None
    assert hard.cases >= 10_000
    assert hard.probabilities[0] == pytest.approx(0.2 + 0.7 * 0.503, abs=0.005)


def test_a_sampled_query_weighs_its_evidence_or_refuses(dense):
    evidence = {node.name: "on" for node in dense.nodes[30:465]}
    odds = 0.3 / 0.7 * (0.51 / 0.5) ** 29
    found = query(dense, ["r0"], evidence)
    assert found["r0"]["on"] == pytest.approx(odds / (1 + odds), abs=0.01)
    unlikely = dense.with_tables({n: binary("", [], [0.9, 0.9, 0.1, 0.1]).table for n in evidence})
    with pytest.raises(InvalidInput, match="too unlikely"):
        query(unlikely, ["r0"], evidence)


def test_sampling_noise_is_no_shift(dense):
    last = dense.nodes[-1].name
    after = dense.with_tables({"r0": np.array([[0.6, 0.4]])})
    shifts = marginal_shifts(dense, after, ["r0r1", last])
    assert [side[0] for side in shifts["r0r1"]] == pytest.approx([0.503, 0.506])
    assert np.array_equal(*shifts[last])


def test_the_weakest_link_of_the_chest_clinic_is_asia_to_tub():
    def entropy(p):
        return -p * np.log2(p) - (1 - p) * np.log2(1 - p)

    links = link_strengths(CLINIC)
    assert (len(links), links[0].parent, links[0].child) == (8, "asia", "tub")
    expected = entropy(0.0104) - 0.01 * entropy(0.05) - 0.99 * entropy(0.01)
    assert links[0].strength == pytest.approx(expected)


def test_information_is_conditional_on_the_other_axes():
    exclusive_or = np.array([[[1.0, 0], [0, 1]], [[0, 1], [1, 0]]])
    assert conditional_information(exclusive_or, 0) == pytest.approx(1)
    assert conditional_information(exclusive_or.sum(axis=1), 0) == 0


def test_samples_follow_the_network():
    rng = np.random.default_rng(0)
    table = rng.dirichlet(np.ones(200), 2) * (rng.random(200) < 0.5)
    table /= table.sum(axis=1, keepdims=True)
    wide = Node(name="wide", states=tuple(map(str, range(200))), parents=("coin",), table=table)
    codes = sample_codes(Network((wide, binary("coin", [], [0.25]))), 200_000, rng)
    found = np.zeros((2, 200))
    np.add.at(found, (codes[1], codes[0]), 1 / 200_000)
    assert found == pytest.approx(table * [[0.25], [0.75]], abs=0.002)
    assert not found[table == 0].any()


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(networks())
def test_sampled_csv_holds_the_names_as_they_are(network):
    data = b"".join(sample_csv(network, 20, seed=3))
    header, *rows = csv.reader(io.StringIO(data.decode(), newline=""))
    codes = sample_codes(network, 20, np.random.default_rng(3)).T
    assert header == [node.name for node in network.nodes]
    assert rows == [[n.states[c] for n, c in zip(network.nodes, row, strict=True)] for row in codes]
