"""Transactions and migrations."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, exc, inspect

from bndrift import migrations
from bndrift.errors import Conflict, Unavailable
from bndrift.store.dialects import connect

_log = logging.getLogger(__name__)

_MIGRATIONS = Path(migrations.__file__).parent
_QUIET_SECONDS = 10


class Database:
    def __init__(self, url: str) -> None:
        self._backend = connect(url)
        self.place = self._backend.place
        """Where it is, for an operator. It holds no password."""
        self._logged_at = -math.inf

    def exists(self) -> bool:
        """False only for a file that is yet to be made."""
        return self._backend.exists()

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent snapshot. It never waits for a writer."""
        return self._translated(self._backend.reading())

    def writing(self) -> AbstractContextManager[Connection]:
        """One transaction, durable when the block ends. To read and then write, lock the row."""
        return self._translated(self._backend.writing())

    def check(self) -> None:
        """Raise `Unavailable` unless it answers."""
        with self.reading() as connection:
            connection.exec_driver_sql("SELECT version_num FROM alembic_version")

    def lock_name(self, connection: Connection, kind: str, name: str) -> None:
        """Serialise the writers of something that may have no row to lock yet."""
        self._backend.lock(connection, f"bndrift {kind} {name}")

    def migrate(self, revision: str = "head") -> None:
        """Safe in any number of processes at once. A failure's message is for an operator."""
        try:
            self._backend.create()
            with self._backend.reading() as connection:
                is_current = _revision(connection) == revisions()[-1]
            if not is_current:
                with self._backend.writing() as connection:
                    self.lock_name(connection, "schema", "")
                    self._upgrade(connection, revision)
        except (exc.DBAPIError, OSError) as error:
            raise Unavailable(f"cannot open {self.place}: {_reason(error)}") from error

    def close(self) -> None:
        self._backend.engine.dispose()

    def _upgrade(self, connection: Connection, revision: str) -> None:
        # Alembic takes a third of a second to import, and most starts have no use for it.
        from alembic import command
        from alembic.config import Config

        if (found := _revision(connection)) not in (None, *revisions()):
            raise Conflict(
                f"{self.place} has the schema {found!r}, which is a newer release's or another"
                " program's; upgrade bndrift, or give it a database of its own"
            )
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, revision)

    @contextmanager
    def _translated(self, transaction: AbstractContextManager[Connection]) -> Iterator[Connection]:
        try:
            with transaction as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if not self._backend.is_outage(error):
                raise
            # The driver's words name hosts and users, so they go to the log and not to the caller.
            if time.monotonic() - self._logged_at > _QUIET_SECONDS:
                self._logged_at = time.monotonic()
                _log.warning("the database failed: %s", _reason(error))
            raise Unavailable("the database is down, full or busy; try again shortly") from error


def revisions() -> list[str]:
    """Oldest first. A revision's file is named `r`, its id and its subject."""
    return sorted(path.name[1:].partition("_")[0] for path in _MIGRATIONS.glob("versions/r*.py"))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _reason(error: Exception) -> str:
    """The first line only: PostgreSQL's details can repeat a row."""
    return " ".join(str(getattr(error, "orig", error)).partition("\n")[0].split())
