from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings

from bndrift.errors import InvalidInput
from bndrift.networks.bundled import bundled_networks
from bndrift.networks.exchange import from_pgmpy, to_pgmpy
from bndrift.networks.formats import write_bif
from bndrift.networks.network import Network, Node
from bndrift.networks.storage import differences, pack_network, unpack_network
from tests.networks.strategies import AWKWARD, benchmark, networks, read
from tests.shared_data import needs_shared

seeded = settings(derandomize=True, deadline=None, max_examples=80, database=None)
CLINIC = bundled_networks()["chest-clinic"]


def assert_identical(a, b):
    assert differences(a, b) == []
    for first, second in zip(a.nodes, b.nodes, strict=True):
        assert (first.variable, first.parents) == (second.variable, second.parents)
        assert np.array_equal(first.table, second.table)


@seeded
@given(networks())
def test_export_storage_and_pgmpy_models_lose_nothing(network):
    assert_identical(network, read(write_bif(network)))
    assert_identical(network, unpack_network(pack_network(network)))
    assert_identical(network, from_pgmpy(to_pgmpy(network)))


def awkward_chain():
    """Every awkward name as a child, as a parent, and as a state alone and among others."""
    rng, nodes = np.random.default_rng(0), []
    for place, name in enumerate(AWKWARD):
        for suffix, states in (("", (name,)), ("2", (name, AWKWARD[place - 1]))):
            table = rng.dirichlet(np.ones(len(states)), len(nodes[-1].states) if nodes else 1)
            parents = (nodes[-1].name,) if nodes else ()
            nodes.append(Node(name=name + suffix, states=states, parents=parents, table=table))
    return Network(tuple(nodes))


@settings(seeded, max_examples=6)  # pgmpy is slow to set up its reader.
@given(networks())
@example(awkward_chain())
def test_pgmpy_reads_the_same_graph_and_numbers(network):
    from pgmpy.readwrite import BIFReader

    model = BIFReader(string=write_bif(network)).get_model()
    assert model.check_model()
    written = dict(zip((node.name for node in network.nodes), model.nodes, strict=True))
    for node in network.nodes:
        cpd = model.get_cpds(written[node.name])
        assert cpd.variables[1:] == [written[parent] for parent in node.parents]
        assert np.array_equal(cpd.get_values().T, node.table)


def test_pgmpy_sees_ordinary_names_unchanged():
    from pgmpy.readwrite import BIFReader

    states = ("late night", "<5", "n/a", "größer")
    network = Network((Node(name="x.1", states=states, label="a=b;", table=np.full((1, 4), 0.25)),))
    model = BIFReader(string=write_bif(network), include_properties=True).get_model()
    assert model.states == {"x.1": list(states)}


def test_states_that_only_look_like_ranges_gain_none_by_export():
    node = Node(name="x", states=("[0_1]", "_1_2]"), table=np.full((1, 2), 0.5))
    assert read(write_bif(Network((node,))))["x"].ranges is None


@needs_shared
@pytest.mark.parametrize(
    ("name", "file"), [("chest-clinic", "asia"), ("burglary-earthquake", "earthquake")]
)
def test_bundled_networks_are_the_published_ones(name, file):
    assert_identical(bundled_networks()[name], benchmark(file))


def test_differences_ignore_order_and_rounding():
    dysp = CLINIC["dysp"]
    swapped = replace(dysp, parents=dysp.parents[::-1], table=dysp.table[[0, 2, 1, 3]] + 1e-9)
    assert differences(CLINIC, Network((swapped, *CLINIC.nodes[:-1]))) == []


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"table": CLINIC["dysp"].table[::-1]}, "the table of 'dysp'"),
        ({"parents": ("bronc", "tub")}, "the parents of 'dysp'"),
        ({"states": ("y", "n")}, "the states of 'dysp'"),
        ({"label": "Dyspnoea"}, "the label of 'dysp'"),
        ({"cases": np.ones(4)}, "the case counts of 'dysp'"),
        ({"name": "cough"}, "node 'cough' is new"),
    ],
)
def test_differences_name_what_changed(change, phrase):
    changed = Network((*CLINIC.nodes[:-1], replace(CLINIC["dysp"], **change)))
    assert differences(CLINIC, changed)[0] == phrase


def test_a_pgmpy_model_is_read_by_state_name_and_needs_its_tables():
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork([(1, "b")])
    model.add_cpds(TabularCPD(1, 2, [[0.3], [0.7]]))
    with pytest.raises(InvalidInput, match="'b'"):
        from_pgmpy(model)
    names = {1: [1, 0], "b": [True, False]}
    model.add_cpds(TabularCPD("b", 2, [[0.9, 0.2], [0.1, 0.8]], [1], [2], state_names=names))
    node = from_pgmpy(model)["b"]
    assert (node.parents, node.states) == (("1",), ("True", "False"))
    assert node.table.tolist() == [[0.2, 0.8], [0.9, 0.1]]
