"""One real server on loopback and one small Spark session, shared by these tests."""

import itertools
import os
import shutil
import socket
import sys
import threading
import time
from collections import namedtuple

import pytest
import uvicorn

from bndrift import Client
from bndrift.api.answers import problem
from bndrift.api.app import create_app
from bndrift.cli import main
from bndrift.drift.counts import Counts
from bndrift.service.context import Service
from bndrift.settings import Settings
from bndrift.store import record
from bndrift.store.monitors import find

_names = (f"name-{number}" for number in itertools.count())
Ran = namedtuple("Ran", "status output errors")


class Server:
    """Keeps each request, and spoils the next ones as `faults` say."""

    def __init__(self, database):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.service = Service(Settings(database=database, public_url="http://elsewhere.invalid"))
        self.app = create_app(self.service)
        self.requests, self.faults = [], []

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        size = int(dict(scope["headers"]).get(b"content-length", 0))
        self.requests.append((scope["method"], scope["path"], size))
        fault = self.faults.pop(0) if self.faults else None
        if fault == "busy":
            return await problem(503, "busy", {"Retry-After": "0"})(scope, receive, send)

        async def cut_off(message):
            if message["type"] == "http.response.start":
                await send({**message, "status": 200, "headers": [(b"content-length", b"9")]})

        return await self.app(scope, receive, cut_off if fault == "lost answer" else send)

    def stored_counts(self, monitor, batch_id):
        with self.service.database.reading() as connection:
            batch = record.batch_by_id(connection, find(connection, monitor).id, batch_id)
        counts = Counts.unpack(batch.counts)
        named = {node: dict(values) for node, values in counts.unknown_values.items() if values}
        return counts.cases, counts.cells.tolist(), counts.values.tolist(), named


@pytest.fixture(scope="session")
def running_server(tmp_path_factory):
    server = Server(f"sqlite:///{tmp_path_factory.mktemp('server') / 'bndrift.db'}")
    running = uvicorn.Server(uvicorn.Config(server, log_level="critical", interface="asgi3"))
    thread = threading.Thread(target=running.run, args=([server.listener],), daemon=True)
    thread.start()
    while thread.is_alive() and not running.started:
        time.sleep(0.01)
    yield server
    running.should_exit = True
    thread.join()


@pytest.fixture
def server(running_server):
    running_server.requests.clear()
    running_server.faults.clear()
    return running_server


@pytest.fixture
def api(server):
    with Client(server.url) as client:
        yield client


@pytest.fixture
def name():
    """One that no other test uses."""
    return next(_names)


@pytest.fixture
def house(api, name):
    monitor = api.monitor(name)
    monitor.create("burglary-earthquake")
    return monitor


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    options = {
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.adaptive.enabled": False,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    session = sql.SparkSession.builder.master("local[1]").config(map=options).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def bndrift(server, monkeypatch, capsys, tmp_path):
    """Runs the command in a fresh folder, and gives its exit status, output and errors."""
    monkeypatch.setenv("BNDRIFT_URL", server.url)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return Ran(stop.value.code, *capsys.readouterr())

    return run
