"""How a table's columns become features and classes."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.classifiers.endpoint import (
    Endpoint,
    loans,
    refusal,
    sqlite_only,
    with_columns,
    with_labels,
)

pytestmark = sqlite_only


def test_ids_times_text_and_ignored_columns_are_skipped(client):
    model = Endpoint(client).create(ignore=["Noise"])
    extra = {
        "loan_id": [f"L{row}" for row in range(300)],
        "signed": np.datetime64("2026-01-01") + np.arange(300),
        "remark": [f"the customer called us {row} times about this" for row in range(300)],
    }
    model.train(with_columns(loans(), **extra))
    info = model.info()
    kinds = {feature["name"]: feature["kind"] for feature in info["features"]}
    assert kinds == {"income": "number", "home": "category"}
    assert [column["name"] for column in info["skipped_columns"]] == ["noise", *extra]


def test_time_column_orders_the_rows(client, profile):
    cases = with_columns(loans(), at=np.datetime64("2026-01-01") + np.arange(300))
    ordered, shuffled = (Endpoint(client, name).create(profile=profile) for name in "ab")
    ordered.train(cases, time_column="at")
    shuffled.train(cases[np.random.default_rng(0).permutation(300)], time_column="at")
    assert ordered.predict(cases) == shuffled.predict(cases)


def test_formats_and_column_order_make_no_difference(model):
    cases = loans()
    model.train(cases, key="k")
    columns = {"CLASS": cases.labels, **dict(reversed(cases.columns.items()))}
    pq.write_table(pa.table(columns), parquet := io.BytesIO())
    assert model.predict(parquet.getvalue()) == model.predict(cases)
    assert model.send("train", parquet.getvalue(), key="k").status_code == 200


def test_numbers_are_the_same_however_they_are_written(model):
    model.train(loans())
    plain = model.predict("income,home,noise\n53.5,own,0.25\n41,rent,0.25\n53.5,rent,0.5")
    for table in (
        "income;home;noise\n53,5;own;0,25\n41;rent;0,25\n53,5;rent;0,5",
        "income,home,noise\n$53.50,own,25%\n$41,rent,25%\n,,\n$53.50,rent,50%",
    ):
        assert model.predict(table) == plain
    assert model.predict("income,home\ninf,own") == model.predict("income,home\n,own")


@pytest.mark.parametrize("spellings", [("1.0", "0.0"), ("true", "False"), (" Yes", "NO")])
def test_labels_match_as_states_do(model, spellings):
    good = loans().labels == "good"
    model.train(with_labels(loans(), good.astype(int)))
    assert model.train(with_labels(loans(), np.where(good, *spellings)))["accuracy"] > 0.85
    assert sorted(model.info()["classes"]) == ["0", "1"]


def test_a_column_that_starts_empty_is_used_once_it_has_values(client):
    model = Endpoint(client).create()
    model.train(with_columns(loans(), income=[""] * 300))
    assert model.info()["features"][0]["kind"] is None
    for seed in (1, 2):
        model.train(loans(seed=seed))
    assert model.accuracy(loans(seed=3)) > 0.9


def test_an_outlier_spoils_nothing(client):
    model, cases = Endpoint(client).create(), loans(500)
    model.train(with_columns(cases, income=[1e90, -9999, *cases.columns["income"][2:]]))
    assert model.accuracy(loans(seed=1)) > 0.93


def test_tables_that_cannot_serve_are_refused_with_the_cause(model):
    assert "no column 'class'" in refusal(model.send("train", "a,b\n1,2"), 422)
    assert "no column that can be a feature" in refusal(model.send("train", "class\nx"), 422)
    numbers = with_labels(loans(600), np.arange(600) / 7)
    assert "500 classes" in refusal(model.send("train", numbers), 413)
    model.train(loans())
    assert "none of the features" in refusal(model.send("predict", "a,b\n1,2"), 422)
    assert "id_column" in refusal(model.send("predict", loans(2), id_column="ref"), 422)
    assert "time_column" in refusal(model.send("train", loans(2), time_column="at"), 422)
    assert "1e+100" in refusal(model.send("predict", "income,home\n1e200,own"), 422)


def test_categories_past_the_limit_count_as_missing(model):
    for batch in range(2):
        towns = [f"town {batch} {row % 300}" for row in range(600)]
        model.train(with_columns(loans(600, batch), town=towns))
    assert sum(len(feature["categories"]) for feature in model.info()["features"]) == 512
    assert model.accuracy(loans(seed=5)) > 0.8


_NUMBERS = st.none() | st.sampled_from([0, 1, -1e100, 1e100, 1e-300]) | st.floats(-1e6, 1e6)
_ROWS = st.fixed_dictionaries(
    {
        "x": _NUMBERS,
        "y": _NUMBERS,
        "kind": st.sampled_from([None, "a", "b", "$part", "é"]),
        "class": st.sampled_from([None, "$array", "q", "r"]),
    }
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_batches_give_probabilities(client, profile):
    @settings(max_examples=25)
    @given(
        st.lists(st.tuples(st.lists(_ROWS, min_size=1, max_size=6), st.integers(1, 40)), max_size=5)
    )
    def check(batches):
        client.delete("/v1/classifiers/model?purge=true")
        model = Endpoint(client).create(profile=profile, period=1)
        model.train([{"x": 0.5, "y": None, "kind": "a", "class": "q"}])
        for rows, repeats in batches:
            for shares in model.predict(rows)["probabilities"]:
                assert min(shares.values()) >= 0
                assert sum(shares.values()) == pytest.approx(1)
            model.train(rows * repeats)

    check()
