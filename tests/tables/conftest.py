import pytest
from fastapi.testclient import TestClient

from bndrift.api.app import create_app
from bndrift.service.context import Service
from bndrift.settings import Settings
from tests.tables.house import Desk


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """One service for a whole module, since a table is read before any database is asked."""
    database = f"sqlite:///{tmp_path_factory.mktemp('desk') / 'bndrift.db'}"
    app = create_app(Service(Settings(database=database)))
    with TestClient(app, base_url="http://127.0.0.1:8000") as client:
        yield Desk(client)
