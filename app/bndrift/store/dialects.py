"""All that differs between SQLite and PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError

from bndrift.errors import InvalidInput, Unavailable

_LOCK_WAIT_SECONDS = 120
_CONNECT_SECONDS = 5
_POOL: dict[str, Any] = {"pool_size": 8, "max_overflow": 24, "pool_timeout": 10}


class Backend(Protocol):
    engine: Engine

    def reading(self) -> AbstractContextManager[Connection]:
        """A context with a connection that sees one snapshot."""

    def writing(self) -> AbstractContextManager[Connection]:
        """A context with a connection whose work is committed at its end."""

    def lock(self, connection: Connection, name: str) -> None:
        """Make other writers that ask for `name` wait until this transaction ends."""


def connect(address: str) -> Backend:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    match url.get_backend_name():
        case "sqlite" if url.database not in (None, "", ":memory:"):
            return _SQLite(url)
        case "postgresql" | "postgres":
            return _PostgreSQL(url)
    raise InvalidInput(
        "the database must be given as sqlite:///FILE or postgresql://USER@HOST/NAME"
    )


class _SQLite:
    def __init__(self, url: URL) -> None:
        options = {"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None}
        self.engine = create_engine(url, connect_args=options, hide_parameters=True, **_POOL)
        # SQLite's own wait polls with long sleeps; within a process, a lock hands over at once.
        self._writer = threading.Lock()
        event.listen(self.engine, "connect", self._prepare)

    @staticmethod
    def _prepare(connection: Any, _record: Any) -> None:
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA journal_size_limit = 67108864;"
        )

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
            with self.engine.begin() as connection:
                # A transaction that reads before it takes the write lock can fail without waiting.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._writer.release()

    def lock(self, connection: Connection, name: str) -> None:
        """Every writer already holds the whole database."""


class _PostgreSQL:
    def __init__(self, url: URL) -> None:
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": _CONNECT_SECONDS},
            pool_pre_ping=True,
            hide_parameters=True,
            **_POOL,
        )
        self._snapshots = self.engine.execution_options(isolation_level="REPEATABLE READ")
        event.listen(self.engine, "connect", self._prepare)

    @staticmethod
    def _prepare(connection: Any, _record: Any) -> None:
        connection.execute(f"SET TIME ZONE 'UTC'; SET lock_timeout = '{_LOCK_WAIT_SECONDS}s'")
        connection.commit()

    def reading(self) -> AbstractContextManager[Connection]:
        # Ending with a rollback would make psycopg forget its prepared statements.
        return self._snapshots.begin()

    def writing(self) -> AbstractContextManager[Connection]:
        return self.engine.begin()

    def lock(self, connection: Connection, name: str) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))
