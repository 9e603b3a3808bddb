"""Creating, listing and deleting."""

import subprocess
import sys

import pytest

from tests.classifiers.endpoint import Endpoint, checked, loans, refusal, sqlite_only, with_columns


def test_put_can_be_repeated(client):
    model = Endpoint(client).create(ignore=["noise", "home"])
    model.train(loans())
    again = client.put(model.url, json={"label": "class", "ignore": ["home", "noise"], "seed": 0})
    assert checked(again, 200) == model.info()
    assert model.info()["profile"] == "accurate"
    other = client.put(model.url, json={"label": "class", "ignore": ["home", "noise"], "seed": 1})
    assert "seed differs" in refusal(other, 409)


@sqlite_only
def test_bad_options_are_named(client):
    for options, named in [
        ({}, "label"),
        ({"label": "y", "profile": "fast"}, "profile"),
        ({"label": "y", "period": 0}, "period"),
        ({"label": "y", "ignore": ["Y"]}, "is the label"),
        ({"label": "y", "depth": 3}, "depth"),
    ]:
        assert named in refusal(client.put("/v1/classifiers/model", json=options), 422)
    assert client.get("/v1/classifiers").json()["items"] == []


@sqlite_only
def test_a_misspelt_ignore_is_refused_until_the_features_are_fixed(client):
    model = Endpoint(client).create(profile="paper", ignore=["nose"])
    assert "no column 'nose' for `ignore`" in refusal(model.send("train", loans(10)), 422)
    assert model.history() == []
    model.train(with_columns(loans(10), nose=range(10)))
    assert model.train(loans(10))["cases"] == 10


@sqlite_only
def test_options_may_start_with_a_byte_order_mark(client):
    options = '{"label": "é"}'.encode("utf-8-sig")
    assert checked(client.put("/v1/classifiers/model", content=options), 201)["label"] == "é"


def test_history_needs_purge_and_a_new_classifier_starts_afresh(client):
    model = Endpoint(client).create()
    model.train(loans(), key="a")
    assert "purge=true" in refusal(client.delete(model.url), 409)
    assert client.delete(model.url, params={"purge": True}).status_code == 204
    for response in (client.get(model.url), model.send("train", loans()), model.roll_back(1)):
        assert "no classifier 'model'" in refusal(response, 404)
    model.create().train(loans(flipped=True), key="a")
    assert model.accuracy(loans(seed=1, flipped=True)) > 0.9


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_lists_come_in_pages(client, order):
    for name in "cab":
        model = Endpoint(client, name).create()
    for seed in range(3):
        model.train(loans(5, seed))

    def everything(url, field):
        page = checked(client.get(url), 200)
        rest = everything(page["next"], field) if page["next"] else []
        return [item[field] for item in page["items"]] + rest

    assert everything("/v1/classifiers?limit=2", "name") == ["a", "b", "c"]
    versions = everything(f"{model.url}/history?limit=2&order={order}", "version")
    assert versions == sorted([1, 2, 3], reverse=order == "desc")


def test_the_app_starts_without_scikit_learn():
    code = "import sys, bndrift.api.app; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
