"""What every use case is given: the database, the settings, the clock and the caches."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

from bndrift.service.cache import NamedLocks
from bndrift.settings import Settings
from bndrift.store.database import Database

Part = TypeVar("Part")


def utc_now() -> datetime:
    return datetime.now(UTC)


class Service:
    def __init__(self, settings: Settings, clock: Callable[[], datetime] = utc_now) -> None:
        self.settings, self.limits, self.now = settings, settings.limits, clock
        self.database = Database(settings.database)
        self.locks = NamedLocks()
        """Threads queue here for a resource, and not with a database connection in hand."""
        self._parts: dict[Callable[[], Any], Any] = {}

    def part(self, make: Callable[[], Part]) -> Part:
        """This service's one instance of what `make` makes, such as a module's cache."""
        if make not in self._parts:
            self._parts.setdefault(make, make())
        made: Part = self._parts[make]
        return made

    def close(self) -> None:
        """Close each part that has something to close, and then the database."""
        for part in self._parts.values():
            if hasattr(part, "close"):
                part.close()
        self.database.close()
