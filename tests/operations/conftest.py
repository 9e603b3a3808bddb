import httpx
import pytest

from benchmarks.serving import free_port, kill_service, start_service
from bndrift.service import background
from tests.operations.support import Receiver


@pytest.fixture(autouse=True)
def _short_rounds(monkeypatch):
    monkeypatch.setattr(background, "_OUTBOX_SECONDS", 0.05)
    monkeypatch.setattr(background, "_STALE_SECONDS", 0.05)


@pytest.fixture
def receiver():
    receiver = Receiver().start()
    yield receiver
    receiver.stop()


class Served:
    """`bndrift serve` as a process, with a client for it."""

    def __init__(self, folder):
        self.port, self.log, self.process = free_port(), folder / "log", None
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}", timeout=60, trust_env=False
        )

    def start(self, database, *arguments, **environment):
        environment["TMPDIR"] = str(self.log.parent)
        self.process = start_service(
            self.port, database, *arguments, log_file=self.log, **environment
        )
        return self.http


@pytest.fixture
def served(tmp_path):
    served = Served(tmp_path)
    yield served
    served.http.close()
    if served.process:
        kill_service(served.process)
