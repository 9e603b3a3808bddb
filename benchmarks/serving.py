"""Real servers on loopback, for the benchmarks and the tests."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

_READY_SECONDS = 60


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def start_service(
    port: int, database: str, *arguments: str, log_file: Path | None = None, **environment: str
) -> subprocess.Popen:
    """Start `bndrift serve` in a process group of its own, and wait until it is ready."""
    command = [
        sys.executable,
        "-m",
        "bndrift",
        "serve",
        "--port",
        str(port),
        "--database",
        database,
    ]
    output = log_file.open("a+b") if log_file else tempfile.TemporaryFile()  # noqa: SIM115
    with output as log, httpx.Client(trust_env=False) as http:
        process = subprocess.Popen(
            [*command, *arguments],
            env=os.environ | environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        deadline = time.monotonic() + _READY_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if http.get(f"http://127.0.0.1:{port}/healthz").is_success:
                    return process
            time.sleep(0.02)
        process.kill()
        log.seek(0)
        raise RuntimeError(f"the service did not start:\n{log.read().decode()}")


def kill_service(process: subprocess.Popen) -> None:
    """`kill -9` of the service and its workers, as when their machine dies."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def workers_of(process: subprocess.Popen) -> list[int]:
    """The ids of a service's worker processes. Linux only."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [
        int(pid) for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()
    ]


@contextmanager
def serving(*arguments: str, database: str | None = None, **environment: str) -> Iterator[str]:
    """The URL of a running service, on a temporary SQLite database unless one is given."""
    with tempfile.TemporaryDirectory() as folder:
        port, database = free_port(), database or f"sqlite:///{folder}/bndrift.db"
        process = start_service(port, database, *arguments, **environment)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait()


def postgresql_programs() -> Path | None:
    """The folder of `initdb`. Debian keeps it off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).parent if found else None


class PostgreSQL:
    """A throwaway server: `with PostgreSQL() as server:`."""

    def __init__(self, *, durable: bool = True) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="bndrift-postgresql-"))
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        port = free_port()
        self._options = f"-p {port} -h 127.0.0.1 -k '' -c fsync={'on' if durable else 'off'}"
        self.url = f"postgresql://postgres@127.0.0.1:{port}/postgres"

    def __enter__(self) -> "PostgreSQL":
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", self._options)

    def stop(self) -> None:
        """As abruptly as a crash."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(postgresql_programs() / program), "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)
