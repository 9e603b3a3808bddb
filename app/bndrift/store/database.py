"""Transactions and migrations."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, exc

from bndrift import migrations  # type: ignore[attr-defined]
from bndrift.errors import Conflict, Unavailable
from bndrift.store.dialects import connect

_log = logging.getLogger(__name__)


class Database:
    def __init__(self, url: str) -> None:
        self._backend = connect(url)

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent snapshot. It never waits for a writer."""
        return _translated(self._backend.reading())

    def writing(self) -> AbstractContextManager[Connection]:
        """One transaction, durable when the block ends. To read and then write, lock the row."""
        return _translated(self._backend.writing())

    def lock_name(self, connection: Connection, kind: str, name: str) -> None:
        """Serialise the writers of something that may have no row to lock yet."""
        self._backend.lock(connection, f"bndrift {kind} {name}")

    def migrate(self, revision: str = "head") -> None:
        config = Config()
        location = Path(migrations.__file__).parent
        config.set_main_option("script_location", str(location).replace("%", "%%"))
        with self.writing() as connection:
            self.lock_name(connection, "schema", "")
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, revision)
            except CommandError as error:
                raise Conflict(f"the database is not this release's to open: {error}") from error

    def close(self) -> None:
        self._backend.engine.dispose()


@contextmanager
def _translated(transaction: AbstractContextManager[Connection]) -> Iterator[Connection]:
    try:
        with transaction as connection:
            yield connection
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        # The driver's words name hosts and users, so they go to the log and not to the caller.
        _log.warning("the database failed: %s", getattr(error, "orig", error))
        raise Unavailable("the database is down, full or busy; try again shortly") from error
