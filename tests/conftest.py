"""A fresh database and service for each test, on SQLite and on PostgreSQL."""

import os
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings
from sqlalchemy import make_url

from benchmarks.serving import PostgreSQL, postgresql_programs
from bndrift.api.app import create_app
from bndrift.service.context import Service
from bndrift.settings import Settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Clock:
    """The real time, which a test can put forward."""

    def __init__(self):
        self.ahead = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.ahead


@pytest.fixture(scope="session")
def postgresql_server():
    if not postgresql_programs():
        pytest.skip("PostgreSQL's server programs (initdb) are not installed")
    with PostgreSQL(durable=False) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'bndrift.db'}"
        return
    server, name = request.getfixturevalue("postgresql_server"), f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield str(make_url(server.url).set(database=name))
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def start(database_url, clock):
    """`with start() as client:` runs a service on the test's database; again is a restart."""

    @contextmanager
    def started(**options):
        service = Service(Settings(database=database_url, **options), clock)
        with TestClient(create_app(service), base_url="http://127.0.0.1:8000") as client:
            yield client

    return started


@pytest.fixture
def client(start):
    with start() as client:
        yield client


@pytest.fixture(autouse=True, scope="session")
def _no_settings_from_outside():
    for name in [name for name in os.environ if name.startswith("BNDRIFT_")]:
        del os.environ[name]
