"""A process's memory of what is immutable or versioned. The database remains the only state."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Keeps the most recently used values, up to a total `size`, for any number of threads."""

    def __init__(self, capacity: int, size: Callable[[Value], int] = lambda _: 1) -> None:
        self._values = LRUCache[Hashable, Value](capacity, lambda v: min(size(v), capacity))
        self._lock = threading.Lock()

    def get(self, key: Hashable, load: Callable[[], Value]) -> Value:
        with self._lock:
            value = self._values.get(key)
        if value is None:
            value = load()
            self.put(key, value)
        return value

    def take(self, key: Hashable) -> Value | None:
        """Remove a value in order to change it, so that a failure leaves nothing half done."""
        with self._lock:
            return self._values.pop(key, None)

    def put(self, key: Hashable, value: Value) -> None:
        with self._lock:
            self._values[key] = value


class NamedLocks:
    """A lock for each name, which exists while anyone holds or awaits it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()

    def __getitem__(self, name: Hashable) -> threading.Lock:
        with self._guard:
            return self._locks.setdefault(name, threading.Lock())
