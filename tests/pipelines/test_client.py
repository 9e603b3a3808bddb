"""The client against a real server."""

import re
import socket
import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

import bndrift
from benchmarks.serving import serving
from bndrift import Client
from bndrift.client import listing
from bndrift.errors import Conflict, InvalidInput, NotFound, Unauthorized, Unavailable
from tests.pipelines import shop
from tests.pipelines.house import CALM, RINGING, write_csv


def test_importing_the_client_loads_no_server_code_and_no_heavy_library():
    code = "import sys, bndrift.cli.batches; from bndrift import Client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = {"numpy", "pyarrow", "narwhals", "pydantic", "fastapi", "sqlalchemy", "rich"}
    assert not loaded & {*heavy, "bndrift.api", "bndrift.service", "bndrift.store"}
    assert bndrift.__all__ == ["BndriftError", "Client"]


def test_the_client_covers_every_route(api, server, house, name, tmp_path):
    network, classifier, channel = api.network(name), api.classifier(name), api.channel(name)
    sample = api.network("burglary-earthquake").sample(300)
    assert network.learn(sample, edges=[("Alarm", "MaryCalls")]).name == name
    assert network.create(network.to_bif().encode()) == network.info()
    assert "Alarm" in network.table("MaryCalls").rows[0].parents
    assert network.links()[0].strength >= 0
    assert sum(network.query("Alarm", {"MaryCalls": "True"})["Alarm"].values()) == pytest.approx(1)

    days = [row | {"day": "2024-01-01"} for row in CALM]
    assert house.backfill(days, time_column="day", period="day").batches == 1
    tables = shop.grouped(CALM, house.info().families)
    house.delete_batch(house.send_counts(len(CALM), tables).id)
    result = house.send(RINGING, time=date(2024, 1, 2))
    assert result == house.batch(result.id)
    assert (result.drifted, result.time) == (["Alarm"], datetime(2024, 1, 2, tzinfo=UTC))
    assert house.update(targets=["JohnCalls"]).targets == ["JohnCalls"]
    assert [len(house.batches()), len(house.scores("Alarm")), len(house.latent())] == [2, 2, 32]
    assert house.score_series(nodes=1).nodes[0].node == "Alarm"
    assert len(house.latent_series("Alarm", "JohnCalls").cells) == 4
    assert house.table("Alarm").states == ["True", "False"]
    assert "probability ( Alarm" in house.to_bif()

    alert = api.alert(*result.opened)
    assert alert.acknowledge("seen").notes[0].note == "seen"
    assert alert.accept().resolution == "accepted"
    alert.take_back_accept()
    assert alert.info() == house.alerts("firing")[0] == api.alerts(monitor=name)[0]
    assert api.incidents(monitor=name)[0].id == alert.id
    assert house.reset(name).network == name

    classifier.create("Alarm", period=100)
    assert classifier.train(sample).version == 1
    assert classifier.train(RINGING).version == 2
    assert classifier.rollback(1) == classifier.info()
    assert classifier.predict(CALM[:1]).predictions == ["False"]
    assert [training.undone for training in classifier.history()] == [False, True]

    channel.create("webhook", f"{server.url}/no-receiver", monitors=[name])
    assert channel.update(kinds=["stale"]) == channel.info()
    assert channel.test().id == channel.deliveries()[0].id

    for items in api.networks(), api.monitors(), api.classifiers(), api.channels(), api.trends():
        assert name in [item.name for item in items]
    assert api.health()["status"] == "ok"
    assert "bndrift_" in api.metrics()
    for resource in channel, classifier, house, network:
        resource.delete(purge=True)

    for path, methods in server.app.openapi()["paths"].items():
        pattern = re.sub(r"\{\w+\}", "[^/]+", path)
        used = {verb.lower() for verb, sent, _ in server.requests if re.fullmatch(pattern, sent)}
        assert used == set(methods), path


def test_a_pgmpy_model_goes_in_and_comes_back(api, name):
    api.network("shop").create(shop.NETWORK)
    model = api.network("shop").to_pgmpy()
    assert model.check_model()
    assert api.network(name).create(model).nodes == api.network("shop").info().nodes
    api.monitor(name).create(name)
    assert set(api.monitor(name).to_pgmpy().edges) == set(model.edges)


def test_histories_come_whole_as_frames_and_never_follow_a_link_to_another_host(house, monkeypatch):
    monkeypatch.setattr(listing, "_PAGE_ITEMS", 7)
    assert house.scores().to_pandas().columns[:3].tolist() == ["batch", "time", "node"]
    for day in 1, 2, 3:
        house.send(RINGING, time=f"2024-01-0{day}")
    latent = house.latent().to_pandas()
    assert (len(latent), str(latent["time"].dt.tz), latent["mu"].dtype) == (48, "UTC", float)
    assert len(house.latent(limit=9)) == 9
    assert house.scores(since=date(2024, 1, 3)).to_polars().height == 5
    assert house.alerts().to_arrow()["changes"][0][0]["state"].as_py() == "True"
    assert house.batches(order="desc").to_polars()["drifted"][0].to_list() == ["Alarm"]


@pytest.mark.parametrize("faults", [["lost answer"], ["busy", "lost answer"]])
@pytest.mark.parametrize("options", [{}, {"time": "2024-01-01"}, {"key": "é\r\n☃"}])
def test_a_retried_batch_counts_once(server, house, tmp_path, faults, options):
    path = tmp_path / "cases.csv"
    path.write_text(",".join(CALM[0]) + "\n" + "False,False,False,False,False\n" * 10)
    server.faults += faults
    assert house.send(path, **options).cases == 10
    assert [method for method, *_ in server.requests].count("POST") == len(faults) + 1
    assert house.info().batches == 1


def test_two_calls_without_time_or_key_are_two_batches(house):
    assert house.send(CALM).id != house.send(CALM).id
    with pytest.raises(InvalidInput, match="say which batch"):
        house.send(CALM, replace=True)


def test_a_key_may_be_a_number_and_a_path_may_start_at_home(house, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_csv(tmp_path / "calm.csv", CALM)
    assert house.send("~/calm.csv", key=7).id == house.send(CALM, key="7").id


def test_one_column_is_not_taken_for_a_frame(house):
    with pytest.raises(InvalidInput, match="not Series"):
        house.send(pd.Series(["True"], name="Alarm"))


def test_retried_training_and_deletion_take_effect_once(api, server, name):
    classifier = api.classifier(name)
    classifier.create("Alarm")
    server.faults.append("lost answer")
    classifier.train(RINGING)
    assert classifier.info().batches == 1
    server.faults.append("lost answer")
    classifier.delete(purge=True)
    with pytest.raises(NotFound):
        classifier.delete()


@pytest.mark.parametrize("fault", ["lost answer", "busy"])
def test_a_reset_is_never_sent_twice(server, house, fault):
    server.faults.append(fault)
    with pytest.raises(Unavailable):
        house.reset()
    assert [method for method, *_ in server.requests].count("POST") == 1


def test_failures_are_errors_of_the_one_tree(api, server, house, tmp_path):
    with pytest.raises(NotFound, match="no monitor 'nobody'"):
        api.monitor("nobody").send(CALM)
    with pytest.raises(Conflict, match="differs"):
        house.create("chest-clinic")
    for wrong in tmp_path / "absent.csv", tmp_path, 7, [{(1, 2): 3}]:
        with pytest.raises(InvalidInput):
            house.send(wrong)
    for url in "127.0.0.1:8000", "ftp://127.0.0.1", "http://me:secret@127.0.0.1", "http://[":
        with pytest.raises(InvalidInput, match="url: expected"):
            Client(url)
    with pytest.raises(InvalidInput, match="is not a name"):
        api.monitor("../networks/chest-clinic")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="bndrift serve"):
            Client(f"http://127.0.0.1:{deaf.getsockname()[1]}", retries=0).health()


def test_python_values_are_sent_as_a_file_would_hold_them(house):
    columns = {name: np.array([False, False]) for name in CALM[0]}
    result = house.send(columns | {"Alarm": (np.float64("inf"), np.nan), "on": [date.today()] * 2})
    alarm = result.nodes[2]
    assert (result.cases, alarm.missing, alarm.unknown_values) == (2, 1, {"inf": 1})


def test_the_token_and_the_url_come_from_the_environment(monkeypatch):
    token = "a-long-enough-token-for-this-one-test"
    with serving(BNDRIFT_ADMIN_TOKEN=token) as url:
        monkeypatch.setenv("BNDRIFT_URL", url)
        with pytest.raises(Unauthorized, match="BNDRIFT_TOKEN"):
            Client().monitors()
        monkeypatch.setenv("BNDRIFT_TOKEN", f"{token}\n")
        assert Client().monitors() == []
        assert token not in repr(Client())
