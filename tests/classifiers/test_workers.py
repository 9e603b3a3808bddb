"""Several workers on one database, and workers that die."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from benchmarks.serving import free_port, start_service
from bndrift.msl.classifier import Classifier
from tests.classifiers.endpoint import Endpoint, checked, loans


def test_every_worker_serves_the_newest_version(start, profile):
    with start() as one, start() as other:
        trainer, reader = Endpoint(one).create(profile=profile), Endpoint(other)
        test = loans(20, 9)
        for seed in range(3):
            trainer.train(loans(seed=seed, flipped=seed == 2))
            assert reader.predict(test) == trainer.predict(test)
        checked(trainer.roll_back(1), 200)
        assert reader.predict(test) == trainer.predict(test)
        assert reader.predict(test)["version"] == 1


def test_concurrent_batches_are_each_learned_once(start, profile):
    with start() as one, start() as other, ThreadPoolExecutor(8) as pool:
        workers = [Endpoint(one).create(profile=profile), Endpoint(other)]

        def send(turn):
            return workers[turn % 2].send("train", loans(150, turn // 2), key=f"{turn // 2}")

        responses = list(pool.map(send, range(16)))
        assert sorted(response.status_code for response in responses) == [200] * 8 + [201] * 8
        seeds = {response.json()["version"]: turn // 2 for turn, response in enumerate(responses)}
        in_turn = Endpoint(one, "in-turn").create(profile=profile)
        for version in range(1, 9):
            in_turn.train(loans(150, seeds[version]))
        assert in_turn.predict(loans(20, 99)) == workers[1].predict(loans(20, 99))


def test_prediction_does_not_wait_for_training(client, monkeypatch):
    model = Endpoint(client).create()
    model.train(loans())
    fitting, go_on, train = threading.Event(), threading.Event(), Classifier.train

    def held(*arguments):
        fitting.set()
        assert go_on.wait(10)
        return train(*arguments)

    monkeypatch.setattr(Classifier, "train", held)
    with ThreadPoolExecutor(6) as pool:
        queued = [pool.submit(model.train, loans(100, seed)) for seed in range(6)]
        assert fitting.wait(30)
        assert model.predict(loans(1))["version"] == 1
        other = client.put("/v1/classifiers/other", json={"label": "y"})
        assert (other.status_code, model.info()["version"]) == (201, 1)
        go_on.set()
    assert sorted(batch.result()["version"] for batch in queued) == [2, 3, 4, 5, 6, 7]


def test_retries_count_once_across_a_kill(database_url, start):
    port, batches = free_port(), [loans(200, seed) for seed in range(12)]
    process = start_service(port, database_url)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http:
            model = Endpoint(http).create()
            with suppress(httpx.TransportError):
                for number, batch in enumerate(batches):
                    if number == 3:
                        threading.Timer(0.01, process.kill).start()
                    model.train(batch, key=str(number))
    finally:
        process.kill()
        process.wait()
    with start() as client:
        model, unbroken = Endpoint(client), Endpoint(client, "unbroken").create()
        statuses = [model.send("train", b, key=str(n)).status_code for n, b in enumerate(batches)]
        assert statuses[:3] == [200] * 3
        for batch in batches:
            unbroken.train(batch)
        assert model.predict(loans(50, 99)) == unbroken.predict(loans(50, 99))
