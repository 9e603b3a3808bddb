"""What both profiles promise, on both databases."""

import numpy as np
import pytest

from benchmarks.classifiers.generators import Cases
from tests.classifiers.endpoint import (
    Endpoint,
    checked,
    loans,
    refusal,
    with_columns,
    with_labels,
)


def test_a_batch_is_scored_and_then_learned(model):
    assert "train" in refusal(model.send("predict", loans(3)), 409)
    first = model.train(loans())
    assert (first["version"], first["cases"], first["accuracy"]) == (1, 300, None)
    assert (first["concept"], first["concepts"], first["learners"]) == (1, 1, 1)
    before = model.accuracy(loans(seed=1))
    second = model.train(loans(seed=1))
    assert second["accuracy"] == before > 0.85
    assert not second["drift"]
    assert model.history() == [first, second]


def test_predictions_are_in_row_order_and_change_nothing(model):
    model.train(loans())
    rows = [
        {"ref": "007", "income": 90, "home": "own", "class": "bad"},
        {"ref": "=b", "income": 10, "home": "rent", "class": "never seen"},
    ]
    info, answer = model.info(), model.predict(rows, id_column="ref")
    assert (answer["ids"], answer["predictions"]) == (["007", "=b"], ["good", "bad"])
    assert (answer["concepts"], answer["absent_columns"]) == ([1, 1], ["noise"])
    for label, shares in zip(answer["predictions"], answer["probabilities"], strict=True):
        assert sum(shares.values()) == pytest.approx(1)
        assert max(shares, key=shares.get) == label
    assert (model.info(), model.predict(rows, id_column="ref")) == (info, answer)


def test_a_drift_adds_a_concept_and_its_meta_learner(model):
    model.train(loans(500))
    answer = model.train(loans(500, 1, flipped=True))
    assert (answer["drift"], answer["concept"], answer["learners"]) == (True, 2, 3)
    test = loans(seed=2, flipped=True)
    assert model.accuracy(test) > 0.8
    assert np.mean(np.array(model.predict(test)["concepts"]) == 2) > 0.8
    first, second = model.info()["hierarchy"]
    assert (first["id"], first["meta_learner"], second["first_case"]) == (1, None, 500)
    assert second["meta_learner"]


def test_predictions_are_identical_after_a_restart_and_further_training(start, profile):
    batches = [loans(250, seed, flipped=seed in (2, 3)) for seed in range(6)]
    batches.insert(3, loans(30, 9, flipped=True))  # these rows wait across the restart
    test = loans(100, 99)
    with start() as client:
        steady, restarted = (Endpoint(client, name).create(profile=profile) for name in "ab")
        expected = []
        for batch in batches:
            steady.train(batch)
            expected.append(steady.predict(test))
        restarted.train(batches[0])
    for done, batch in enumerate(batches[1:]):
        with start() as client:
            restarted = Endpoint(client, "b")
            assert restarted.predict(test) == expected[done]
            restarted.train(batch)
            assert restarted.predict(test) == expected[done + 1]


def test_rollback_undoes_bad_training(model):
    model.train(loans())
    test = loans(50, 5)
    good = model.predict(test)
    model.train(loans(seed=1, flipped=True), key="monday")
    bad = model.predict(test)
    assert checked(model.roll_back(1), 200)["concepts"] == 1
    assert model.predict(test) == good != bad
    assert model.train(loans(seed=1), key="monday")["version"] == 3
    assert [batch["undone"] for batch in model.history()] == [False, True, False]
    checked(model.roll_back(2), 200)
    assert model.predict(test) == bad
    assert [batch["undone"] for batch in model.history()] == [False, False, True]


def test_the_last_five_versions_are_kept(start, profile):
    test, answers = loans(20, 99), {}
    with start() as client:
        model = Endpoint(client).create(profile=profile)
        for seed in range(8):
            version = model.train(loans(150, seed, flipped=seed % 3 == 2))["version"]
            answers[version] = model.predict(test)
    with start() as client:
        model = Endpoint(client)
        assert "4, 5, 6, 7, 8" in refusal(model.roll_back(3), 422)
        for version in model.info()["versions"][::-1]:
            checked(model.roll_back(version), 200)
            assert model.predict(test) == answers[version]
        model.train(loans(flipped=True))
        checked(model.roll_back(4), 200)
        assert model.predict(test) == answers[4]


def test_a_key_counts_once(model):
    first = model.train(loans(), key="a")
    model.train(with_columns(loans(seed=1), home=["boat"] * 300), key="b")
    assert checked(model.send("train", loans(), key="a"), 200) == first
    assert "another key" in refusal(model.send("train", loans(seed=2), key="a"), 422)
    assert (model.info()["cases"], model.info()["batches"]) == (600, 2)


def test_unlabelled_rows_are_counted_and_left_out(model):
    cases = loans()
    answer = model.train(with_labels(cases, [*cases.labels[:200], *["", "NA"] * 50]))
    assert (answer["cases"], answer["unlabelled"]) == (300, 100)
    for table in (with_labels(cases, [""] * 300), "income,home,noise,class\n"):
        answer = model.train(table)
        assert (answer["version"], answer["accuracy"]) == (1, None)
    assert (model.info()["cases"], sorted(model.info()["classes"])) == (200, ["bad", "good"])
    assert model.predict("income,home,noise\n")["predictions"] == []


def test_gaps_and_unseen_categories_are_missing(model):
    cases = loans(500)
    gaps = np.random.default_rng(0).random((2, 500)) < 0.15
    income, home = (cases.columns[name].astype(str) for name in ("income", "home"))
    model.train(
        with_columns(cases, income=np.where(gaps[0], "", income), home=np.where(gaps[1], "?", home))
    )
    assert model.accuracy(loans(seed=1)) > 0.85
    missing, unseen = (model.predict([{"income": 70, "home": home}]) for home in (None, "boat"))
    assert missing == unseen
    assert missing["predictions"] == ["good"]


def test_new_categories_and_classes_are_learned(model):
    model.train(loans())

    def with_boats(seed):
        boats = with_labels(with_columns(loans(200, seed + 50), home=["boat"] * 200), ["odd"] * 200)
        return Cases.joined([loans(seed=seed), boats])[np.random.default_rng(0).permutation(500)]

    model.train(with_boats(1))
    assert model.accuracy(with_boats(2)) > 0.8
    info = model.info()
    assert (info["classes"][-1], info["features"][1]["categories"][-1]) == ("odd", "boat")


def test_one_class_is_predicted_with_certainty(model):
    model.train(with_labels(loans(), ["good"] * 300))
    assert model.predict(loans(1))["probabilities"] == [{"good": 1}]


def test_one_row_batches_add_up(client, profile):
    model, cases = Endpoint(client).create(profile=profile, period=30), loans(65)
    for row in range(len(cases)):
        assert model.train(cases[row : row + 1])["pending"] < 30
        if row == 0:
            status = model.send("predict", cases).status_code
            assert status == {"accurate": 200, "paper": 409}[profile]
    assert model.info()["cases"] == 65
    assert model.accuracy(loans(seed=1)) > 0.75


def test_a_refused_batch_stores_nothing(model):
    model.train(loans())
    before = model.info()
    detail = refusal(model.send("train", "income,home,class\n4,boat,new\nlots,own,bad"), 422)
    assert "'income'" in detail and "'lots'" in detail
    assert model.info() == before
