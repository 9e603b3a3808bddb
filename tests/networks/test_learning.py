import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bndrift.errors import InvalidInput
from bndrift.networks.bundled import bundled_networks
from bndrift.networks.formats import write_bif
from bndrift.networks.learning import learn
from bndrift.networks.sampling import sample_csv
from bndrift.networks.storage import differences
from bndrift.tables import read_frame
from tests.networks.strategies import LIMITS, read

CLINIC = bundled_networks()["chest-clinic"]
CLINIC_CSV = b"".join(sample_csv(CLINIC, 20_000, seed=0))


def policies(seed, rows=6000):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 80, rows)
    premium = np.round(200 + 8 * age + rng.normal(0, 40, rows), 2)
    return pd.DataFrame(
        {
            "policy_id": np.arange(rows) + 1000,
            "signed": pd.date_range("2024-01-01", periods=rows, freq="min"),
            "note": [f"the customer rang about letter number {place}" for place in range(rows)],
            "age": age,
            "premium": premium,
            "claim": np.where(rng.random(rows) < 0.8, 0, rng.lognormal(7, 1, rows).round()),
            "stars": rng.choice([0.5, 2, 10], rows),
            "town": [f"town{rank}" for rank in rng.zipf(1.5, rows)],
            "blank": None,
        }
    )


def as_csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def codes(frame, node):
    return read_frame(as_csv(frame), LIMITS).encode(node.name, node.variable)


@pytest.fixture(scope="module")
def learned():
    return learn(as_csv(policies(0)), LIMITS)


def test_ids_times_and_text_are_skipped_with_reasons(learned):
    reasons = dict(learned.skipped)
    words = {"policy_id": "id", "signed": "time", "note": "text", "blank": "empty"}
    assert reasons.keys() == words.keys()
    assert all(word in reasons[column] for column, word in words.items())
    assert learned.network.edges == (("age", "premium"),)


def test_dates_as_numbers_are_times_but_other_numbers_of_their_size_are_not():
    days = 45_292 + np.random.default_rng(0).integers(300, size=200)
    result = learn(as_csv(pd.DataFrame({"order_date": days, "salary": days})), LIMITS)
    assert [name for name, _ in result.skipped] == ["order_date"]


def test_numbers_become_open_ranges_with_round_cuts(learned):
    premium = learned.network["premium"]
    assert (premium.ranges[0][0], premium.ranges[-1][1]) == (None, None)
    assert premium.states[1] == "({:.0f}, {:.0f}]".format(*premium.ranges[1])
    shares = np.bincount(codes(policies(0), premium)) / 6000
    assert shares[1:-1] == pytest.approx([0.2] * 5, abs=0.05)
    assert shares[[0, -1]] == pytest.approx([0.005] * 2, abs=0.003)


def test_ties_and_few_numbers_keep_their_own_states(learned):
    assert learned.network["stars"].states == ("0.5", "2", "10")
    claim = learned.network["claim"]
    assert claim.states[0] == "(-inf, 0]"
    assert len(claim.states) >= 5


def test_fresh_data_has_no_unknown_values_and_fits_the_tables(learned):
    fresh = policies(1)
    assert learned.network["town"].other == "other"
    for node in learned.network.nodes:
        found = codes(fresh, node)
        assert found.min() >= 0
        if not node.parents:
            shares = np.bincount(found, minlength=len(node.states)) / len(found)
            assert shares == pytest.approx(node.table[0], abs=0.03)


@pytest.mark.parametrize("factor", [100, 0.01])
def test_other_units_land_where_the_children_had_few_cases(learned, factor):
    changed = policies(1).assign(age=lambda frame: frame.age * factor)
    (state,) = np.unique(codes(changed, learned.network["age"]))
    assert learned.network["premium"].cases[state] < 0.01 * 6000


def test_the_result_survives_export(learned):
    assert differences(learned.network, read(write_bif(learned.network))) == []


def test_how_the_table_was_saved_changes_nothing(learned):
    shuffled = policies(0).sample(frac=1, random_state=0)
    parquet = io.BytesIO()
    shuffled.astype({"stars": "float32"}).to_parquet(parquet, index=False)
    for body in as_csv(shuffled, sep=";", decimal=","), parquet.getvalue():
        assert differences(learned.network, learn(body, LIMITS).network) == []


def test_a_level_column_keeps_no_lucky_values():
    towns = [f"t{code}" for code in np.random.default_rng(0).integers(200, size=20_000)]
    node = learn(as_csv(pd.DataFrame({"town": towns})), LIMITS).network["town"]
    assert node.table[0, -1] == pytest.approx(1 - 60 / 200, abs=0.01)


def test_the_strong_links_of_a_known_network_are_found_despite_gaps():
    frame = pd.read_csv(io.BytesIO(CLINIC_CSV))
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    network = learn(as_csv(frame), LIMITS).network
    found = set(map(frozenset, network.edges))
    assert set(map(frozenset, CLINIC.edges)) - found <= {frozenset(["asia", "tub"])}
    assert len(found) <= 11
    for node in network.nodes:
        assert node.cases.sum() == len(frame[list(node.family)].dropna())


def test_counted_rows_give_what_raw_rows_give():
    counted = pd.read_csv(io.BytesIO(CLINIC_CSV)).value_counts().reset_index()
    from_counts = learn(as_csv(counted), LIMITS, count_column="count").network
    assert differences(learn(CLINIC_CSV, LIMITS).network, from_counts) == []


def test_given_edges_are_kept_and_ignored_columns_left_out():
    edges = [("XRAY", "asia"), ("dysp", "bronc")]
    network = learn(CLINIC_CSV, LIMITS, ignore=["Smoke"], edges=edges).network
    assert {("xray", "asia"), ("dysp", "bronc")} <= set(network.edges)
    assert "smoke" not in network


def test_like_fits_only_the_tables():
    frame = pd.read_csv(io.BytesIO(CLINIC_CSV)).query("asia == 'no'").assign(extra=1)
    result = learn(as_csv(frame), LIMITS, like=CLINIC)
    assert result.network.edges == CLINIC.edges
    assert [column for column, _ in result.skipped] == ["extra"]
    assert result.network["bronc"].table == pytest.approx(CLINIC["bronc"].table, abs=0.02)
    tub = result.network["tub"]
    assert (tub.cases.tolist(), tub.table[0].tolist()) == ([0, len(frame)], [0.5, 0.5])


def test_many_given_parents_are_counted_with_gaps():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["a", "b", None], (500, 13), p=[0.49, 0.49, 0.02]))
    edges = [(f"c{place}", "c12") for place in range(12)]
    network = learn(as_csv(frame.add_prefix("c")), LIMITS, edges=edges).network
    assert network["c12"].cases.sum() == len(frame.dropna())


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        (b"a,b\n", {}, "no cases"),
        (b"id\n1\n2\n", {}, "no column can be a node"),
        (b"a,b\nx,y\n", {"ignore": ["c"]}, "no column 'c'"),
        (b"a,b\nx,y\n", {"edges": [("a", "b"), ("b", "a")]}, "cycle"),
        (b"a,id\nx,1\ny,2\n", {"edges": [("id", "a")]}, "'id' cannot have an edge"),
        (b"a,n\nx,1.5\n", {"count_column": "n"}, "whole number"),
        (b"asia,b\nyes,y\n", {"like": CLINIC}, "'tub': it has no column"),
    ],
)
def test_a_refusal_names_the_cause(body, options, words):
    with pytest.raises(InvalidInput, match=words):
        learn(body, LIMITS, **options)


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=40),
    st.integers(1, 3000),
)
def test_any_numbers_get_a_state_each(numbers, ties):
    frame = pd.DataFrame({"x": numbers + numbers[:1] * ties, "other": "a"})
    network = learn(as_csv(frame), LIMITS).network
    assert network["x"].cases.sum() == len(frame)
    assert differences(network, read(write_bif(network))) == []
