"""How each profile follows drift."""

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB

from benchmarks.classifiers.generators import Cases, hyperplane, recurring, sea, stagger, stream
from tests.classifiers.endpoint import Endpoint, loans, sqlite_only

pytestmark = sqlite_only


def test_paper_keeps_its_error_on_stagger_under_a_fifth_with_nine_learners(client):
    errors, learners = np.zeros((20, 10)), []
    for seed in range(20):
        model = Endpoint(client, f"seed-{seed}").create(profile="paper")
        random = np.random.default_rng(seed)
        for number in range(10):
            answer = model.train(stagger(number // 2, 500, random).noisy(random))
            errors[seed, number] = 1 - model.accuracy(stagger(number // 2, 500, random))
        learners.append(answer["learners"])
    assert errors.mean(axis=0).max() < 0.2
    assert np.median(learners) == 9


def test_paper_starts_as_naive_bayes(client):
    model, cases = Endpoint(client).create(profile="paper"), stream(stagger, [400], 0)
    model.train(cases)
    codes = np.array([np.unique(v, return_inverse=True)[1] for v in cases.columns.values()]).T
    expected = CategoricalNB().fit(codes, cases.labels).predict_proba(codes)[:, 1]
    assert [p["1"] for p in model.predict(cases)["probabilities"]] == pytest.approx(expected)


def test_paper_fits_its_new_learner_on_the_hard_set(client):
    model, changed = Endpoint(client).create(profile="paper"), loans(500, 1, flipped=True)
    model.train(loans(500))
    wrong = round(500 * (1 - model.train(changed)["accuracy"]))
    assert [level["cases"] for level in model.info()["hierarchy"]] == [500, wrong]


def test_paper_starts_afresh_at_its_greatest_depth(client):
    model = Endpoint(client).create(profile="paper")
    answers = [model.train(loans(200, seed, flipped=seed % 2 == 1)) for seed in range(34)]
    assert [answer["concepts"] for answer in answers] == [*range(1, 33), 1, 2]
    assert answers[-1]["concept"] == 34


@pytest.mark.parametrize("generator", [recurring, stagger])
def test_a_concept_that_comes_back_is_reused(client, generator):
    model, random = Endpoint(client).create(), np.random.default_rng(0)
    for concept in (0, 1, 2):
        model.train(generator(concept, 2000, random).noisy(random))
    answer = model.train(generator(0, 100, random).noisy(random))
    assert (answer["drift"], answer["concept"], answer["concepts"]) == (True, 1, 3)
    test = generator(0, 500, random)
    assert model.accuracy(test) > 0.9
    assert set(model.predict(test)["concepts"]) == {1}
    assert [level["returns"] for level in model.info()["hierarchy"]] == [0, 0, 1]


def test_a_drift_within_a_batch_is_placed(client):
    model = Endpoint(client).create()
    model.train(loans(1000))
    model.train(Cases.joined([loans(300, 1), loans(200, 2, flipped=True)]))
    assert model.info()["hierarchy"][1]["first_case"] == pytest.approx(1300, abs=10)
    assert model.accuracy(loans(seed=3, flipped=True)) > 0.9


@pytest.mark.parametrize("generator", [sea, hyperplane])
def test_a_steady_stream_stays_one_concept(model, generator):
    answer = model.train(stream(generator, [10_000], 0))
    assert (answer["drift"], answer["concepts"]) == (False, 1)


def test_accurate_keeps_a_bounded_number_of_concepts_and_rows(client):
    model = Endpoint(client).create()
    for concept in range(10):
        cases = loans(5000 if concept == 9 else 500, concept)
        model.train(Cases(cases.columns, np.char.add(cases.labels, str(concept))))
    hierarchy = model.info()["hierarchy"]
    assert [level["id"] for level in hierarchy] == list(range(3, 11))
    assert (hierarchy[-1]["cases"], hierarchy[-1]["retained_cases"]) == (5000, 4000)
