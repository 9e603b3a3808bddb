import contextlib
import gzip
import json
import random
import re

import numpy as np
import pytest

from bndrift.errors import InvalidInput, TooLarge
from bndrift.limits import Limits
from bndrift.networks.formats import write_bif
from bndrift.networks.storage import differences
from tests.networks.strategies import FILES, probability, read
from tests.shared_data import needs_shared

EXPECTED = json.loads((FILES / "expected.json").read_text("utf-8")) if FILES.is_dir() else {}

BIF = """network pump { property note = "a; b"; }
variable Größe { type discrete [ 2 ] { low, high }; }
variable Leak { type discrete [ 2 ] { yes, no }; }
probability ( Größe ) { table 0.25, 0.75; } // A root.
probability ( Leak | Größe ) { (high) 0.4, 0.6; default 0.1, 0.9; }
"""
NET = """class pump { inputs = ();
discrete node Größe { states = ("low" "high"); } % A root.
node Leak { states = ("yes" "no"); HR_Desc = "say \\"no\\"; 5%"; }
potential (Größe) { data = (25 75); }
potential (Leak | Größe) { data = ((0.1 0.9) (0.4 0.6)); experience = (3 4); } }
"""
XMLBIF = """<BIF VERSION="0.3"><NETWORK>
<VARIABLE><NAME>Größe</NAME><OUTCOME>low</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<VARIABLE><NAME>Leak</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<DEFINITION><FOR>Größe</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>Leak</FOR><GIVEN>Größe</GIVEN><TABLE>0.1 0.9 0.4 0.6</TABLE></DEFINITION>
</NETWORK></BIF>"""
OLD_XMLBIF = (
    XMLBIF.replace("0.3", "0.2")
    .replace("DEFINITION", "PROBABILITY")
    .replace("OUTCOME", "VALUE")
    .replace("0.9 0.4", "0.4 0.9")
)
XDSL = """<smile><nodes>
<cpt id="Größe"><state id="low"/><state id="high"/><probabilities>.25 .75</probabilities></cpt>
<noisymax id="Leak"><state id="yes"/><state id="no"/><parents>Größe</parents>
<strengths>1 0</strengths><parameters>0.33333333 0.66666667 0 1 0.1 0.9</parameters></noisymax>
</nodes></smile>"""
TEXTS = [BIF, NET, XMLBIF, OLD_XMLBIF, XDSL]


def one_node(*states):
    listed = " ".join(f'"{state}"' for state in states)
    return read(f"node x {{ states = ({listed}); }} potential (x) {{ }}")["x"]


@needs_shared
@pytest.mark.parametrize("name", [name for name in EXPECTED if "refuse" not in EXPECTED[name]])
def test_known_files_give_their_numbers(name):
    network, expected = read((FILES / name).read_bytes()), EXPECTED[name]
    assert (len(network.nodes), len(network.edges)) == (expected["nodes"], expected["edges"])
    for spot in expected["spot"]:
        found = probability(network, spot["node"], spot["state"], **spot["parents"])
        assert found == pytest.approx(spot["p"], abs=1e-6)
    assert differences(network, read(write_bif(network))) == []


@needs_shared
@pytest.mark.parametrize("name", [name for name in EXPECTED if "refuse" in EXPECTED[name]])
def test_known_bad_files_are_refused(name):
    with pytest.raises((InvalidInput, TooLarge), match="(?i)" + EXPECTED[name]["refuse"]):
        read((FILES / name).read_bytes())


@pytest.mark.parametrize("text", TEXTS, ids=["bif", "net", "xmlbif", "old", "xdsl"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_format_and_encoding_gives_the_same_network(text, encoding):
    if text.startswith("<") and encoding == "cp1252":
        text = '<?xml version="1.0" encoding="windows-1252"?>' + text
    data = text.replace("\n", "\r\n").encode(encoding)
    assert probability(read(data), "Leak", "yes", Größe="high") == pytest.approx(0.4)
    assert differences(read(BIF), read(gzip.compress(data))) == []


def test_bare_bif_names_may_hold_spaces():
    network = read(BIF.replace("low", "very low").replace("high", "too high").replace("ß", " "))
    assert probability(network, "Leak", "yes", **{"Grö e": "too high"}) == 0.4


@pytest.mark.parametrize(
    ("states", "ranges", "right_closed"),
    [
        (["(-inf, 420]", "(420, 610.5]"], ((None, 420), (420, 610.5)), True),
        (["'(-inf--2.5]'", "'(-2.5-1E3]'"], ((None, -2.5), (-2.5, 1000)), True),
        (["[0,1)", "[1,Inf]"], ((0, 1), (1, None)), False),
        (["[1;2[", "[2;3]"], ((1, 2), (2, 3)), False),
        (["[0_25]", "_25_35]"], ((0, 25), (25, 35)), True),
        (["(0, 1]", "(2, 3]"], None, True),
        (["[0, 1]", "[1, 2]"], None, True),
        (["(0, 1]", "unknown"], None, True),
        (["1-2", "2-3"], None, True),
    ],
)
def test_states_that_spell_adjoining_intervals_become_ranges(states, ranges, right_closed):
    node = one_node(*states)
    assert (node.states, node.ranges, node.right_closed) == (tuple(states), ranges, right_closed)


def test_intervals_sorted_as_text_are_put_in_order_with_their_tables():
    network = read(BIF.replace("low", '"(10, 20]"').replace("high", '"(5, 10]"'))
    assert network["Größe"].states == ("(5, 10]", "(10, 20]")
    assert network["Größe"].ranges == ((5, 10), (10, 20))
    assert probability(network, "Größe", "(5, 10]") == 0.75
    assert probability(network, "Leak", "yes", Größe="(5, 10]") == 0.4


def test_hugin_keeps_labels_intervals_and_numbers():
    network = read("""
        node t { label = "Wait"; subtype = interval; states = ("" "" "long");
                 state_values = (0 0 10 infinity); }
        node n { subtype = number; states = ("" ""); state_values = (1 2.5); }
        potential (t) { data = (1 1 2); } potential (n) { }""")
    wait = network["t"]
    assert (wait.label, wait.states, wait.right_closed) == ("Wait", ("0", "[0, 10)", "long"), False)
    assert wait.ranges == ((0, 5e-324), (5e-324, 10), (10, None))
    assert wait.table.tolist() == [[0.25, 0.25, 0.5]]
    assert network["n"].states == ("1", "2.5")


def test_genie_keeps_labels_and_intervals():
    node = read("""<smile><nodes><cpt id="t"><state id="s1" label="cold"/><state id="s2"/>
        <intervals>-inf 5 40</intervals><probabilities>0.5 0.5</probabilities></cpt></nodes>
        <extensions><genie><submodel><node id="t"><name>Air temperature</name></node></submodel>
        </genie></extensions></smile>""")["t"]
    assert (node.label, node.state_labels) == ("Air temperature", ("cold", "s2"))
    assert node.ranges == ((None, 5), (5, 40))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BIF.replace("0.25", "nan"), "'Größe'.*nan"),
        (BIF.replace("0.25", "abc"), "'abc' is not a number"),
        (BIF.replace("default", "(high)"), "'high' is given twice"),
        (BIF.replace("(high)", "(tall)"), "no state 'tall'"),
        (BIF.replace("[ 2 ]", "[ 3 ]"), "declares 3 states"),
        (BIF.replace("yes", "y\0s"), "NUL"),
        (BIF.replace("no };", 'no }; property bndrift_other = "x";'), "no state 'x'"),
        (BIF.replace("no };", "no }; property bndrift_ranges = [[0,1],[2,3]];"), "no gap"),
        (BIF.replace("no };", "no }; property bndrift_cases = [1,-1];"), "case count"),
        (BIF.replace("no };", 'no }; property bndrift_label = "\\ud800";'), "bndrift_"),
        (BIF[:-8], "line 5"),
        (NET.replace("0.1 0.9", "0.1 0.6"), "sums to 0.7"),
        (NET.replace("data = (25 75)", "model_data = (Normal (0, 1))"), "expression"),
        (NET.replace("discrete node", "decision"), "decision"),
        (XMLBIF.replace("<TABLE>", "<TABLE>1 "), "more than the 2 entries"),
        (XDSL.replace("1 0<", "1 1<"), "each state of 'Größe' once"),
        (XDSL.replace("noisymax", "equation"), "equation"),
        ("a,b\n1,2\n", "not a BIF"),
        ("<html/>", "not a BIF"),
    ],
    ids=lambda value: value[:25],
)
def test_a_refusal_names_the_cause(text, words):
    with pytest.raises(InvalidInput, match=words):
        read(text)


@pytest.mark.parametrize("text", TEXTS, ids=["bif", "net", "xmlbif", "old", "xdsl"])
@pytest.mark.parametrize("limit", [{"nodes": 1}, {"table_cells": 5}, {"network_bytes": 200}])
def test_limits_hold_in_every_format(text, limit):
    with pytest.raises(TooLarge, match=next(iter(limit)).upper()):
        read(gzip.compress(text.encode()), Limits(**limit))


def mutated(text, rng):
    tokens = re.findall(r"[\w.]+|\W", text)
    spare = [*tokens, "1e999", "-1", "nan", "inf", "0", "/*", "\0", "9" * 5000, "&x;", "null"]
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(tokens))
        tokens[start : start + rng.choice([0, 1, 1, 4])] = rng.choices(spare, k=rng.randint(0, 2))
    data = bytearray("".join(tokens).encode())
    if rng.random() < 0.1:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", TEXTS, ids=["bif", "net", "xmlbif", "old", "xdsl"])
def test_a_damaged_file_is_refused_or_sound(text):
    rng, sound = random.Random(0), []
    for _ in range(800):
        with contextlib.suppress(InvalidInput, TooLarge):
            sound.append(read(mutated(text, rng)))
    assert sound
    for network in sound:
        assert all(np.allclose(node.table.sum(axis=1), 1) for node in network.nodes)
        assert differences(network, read(write_bif(network))) == []
