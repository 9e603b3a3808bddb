"""All that differs between SQLite and PostgreSQL."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, make_url, select
from sqlalchemy.engine import ExceptionContext

from bndrift.errors import InvalidInput, Unavailable

_LOCK_WAIT_SECONDS = 120
_POOL: dict[str, Any] = {"pool_size": 8, "max_overflow": 24, "pool_timeout": 10}
_OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

# Each end notices within half a minute that the other's machine is gone, which frees its locks.
_CLIENT_OPTIONS = {
    "application_name": "bndrift",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SESSION = f"""
SET TIME ZONE 'UTC'; SET lock_timeout = '{_LOCK_WAIT_SECONDS}s';
SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SELECT set_config('synchronous_commit', 'on', false)
WHERE current_setting('synchronous_commit') = 'off'
"""
_READ_ONLY_TRANSACTION = "25006"


class Backend(Protocol):
    engine: Engine
    place: str

    def exists(self) -> bool:
        """Whether there is anything to open, as far as is known without connecting."""

    def create(self) -> None:
        """Make an empty database, if that is ours to do and there is none."""

    def reading(self) -> AbstractContextManager[Connection]:
        """A context with a connection that sees one snapshot."""

    def writing(self) -> AbstractContextManager[Connection]:
        """A context with a connection whose work is committed at its end."""

    def lock(self, connection: Connection, name: str) -> None:
        """Make other writers that ask for `name` wait until this transaction ends."""

    def is_outage(self, error: Exception) -> bool:
        """Whether the fault is the database's, so that the same work may succeed later."""


def connect(address: str) -> Backend:
    try:
        url = make_url(address)
        match url.get_backend_name():
            case "sqlite" if url.database not in (None, "", ":memory:"):
                return _SQLite(url)
            case "postgresql" | "postgres" if "@" in (url.host or ""):
                # The rest of the password would be taken for the host, and shown in errors.
                raise InvalidInput("in the database's URL, write a password's @ as %40")
            case "postgresql" | "postgres":
                return _PostgreSQL(url)
    except (exc.ArgumentError, ValueError):
        pass
    raise InvalidInput(
        "the database must be given as sqlite:///FILE or postgresql://USER@HOST/NAME"
    )


class _SQLite:
    def __init__(self, url: URL) -> None:
        self._file = Path(str(url.database)).expanduser().absolute()
        self.place = f"SQLite database {self._file}"
        self.engine = create_engine(
            url.set(drivername="sqlite", database=str(self._file)),
            connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
            hide_parameters=True,
            **_POOL,
        )
        # SQLite's own wait polls with long sleeps; within a process, a lock hands over at once.
        self._writer = threading.Lock()
        event.listen(self.engine, "connect", self._prepare)

    @staticmethod
    def _prepare(connection: sqlite3.Connection, _record: Any) -> None:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # Processes that switch a new file together get no wait from SQLite.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA journal_size_limit = 67108864;"
        )

    def exists(self) -> bool:
        return self._file.exists()

    def create(self) -> None:
        # It will hold channels' secrets. SQLite gives its side files the same mode.
        with suppress(FileExistsError):
            self._file.touch(mode=0o600, exist_ok=False)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        if not self._writer.acquire(timeout=_LOCK_WAIT_SECONDS):
            raise Unavailable("the database is busy with a long write")
        try:
            with _turn_among_processes(self._file), self.engine.begin() as connection:
                # A transaction that reads before it takes the write lock can fail without waiting.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._writer.release()

    def lock(self, connection: Connection, name: str) -> None:
        """Every writer already holds the whole database."""

    def is_outage(self, error: Exception) -> bool:
        # A damaged file raises the base class itself.
        return isinstance(error, _OUTAGES) or type(error) is exc.DatabaseError


@contextmanager
def _turn_among_processes(database: Path) -> Iterator[None]:
    """Hands over at once, where SQLite's own wait would poll.

    It also covers the checkpoint after a commit. Before SQLite 3.51.3, a write that races with
    one is reported to be able to damage the file (the "WAL reset" bug).
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            try:
                lock = os.open(f"{database}-lock", os.O_RDWR | os.O_CREAT, 0o600)
                stack.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX)
            except OSError as error:
                raise Unavailable(f"the database cannot be locked: {error.strerror}") from error
        yield


class _PostgreSQL:
    def __init__(self, url: URL) -> None:
        self.place = (
            f"PostgreSQL database {url.database or '(default)'} on {url.host or 'its host'}"
        )
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**_CLIENT_OPTIONS, **url.query}),
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            hide_parameters=True,
            **_POOL,
        )
        self._snapshots = self.engine.execution_options(isolation_level="REPEATABLE READ")
        event.listen(self.engine, "connect", self._prepare)
        event.listen(self.engine, "handle_error", self._leave_standby)

    @staticmethod
    def _prepare(connection: Any, _record: Any) -> None:
        connection.execute(_SESSION)
        connection.commit()

    @staticmethod
    def _leave_standby(context: ExceptionContext) -> None:
        """After a failover, or a full disk at a cloud provider, only a new connection can write."""
        if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY_TRANSACTION:
            context.is_disconnect = True

    def exists(self) -> bool:
        return True

    def create(self) -> None:
        """Its administrator makes it."""

    def reading(self) -> AbstractContextManager[Connection]:
        # Ending with a rollback would make psycopg forget its prepared statements.
        return self._snapshots.begin()

    def writing(self) -> AbstractContextManager[Connection]:
        return self.engine.begin()

    def lock(self, connection: Connection, name: str) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))

    def is_outage(self, error: Exception) -> bool:
        return isinstance(error, _OUTAGES) or getattr(error, "connection_invalidated", False)
