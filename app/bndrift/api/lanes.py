"""Threads for each sort of work, so that no sort waits behind another."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, move_on_after, to_thread

from bndrift.errors import Unavailable
from bndrift.service.context import Service

Outcome = TypeVar("Outcome")

# With the background's, these can outnumber the database connections, and then wait for one.
_READING, _HEAVY, _PREDICTING, _POLLING, _PROMPT = 12, 4, 4, 8, 3
_LARGE_BODIES, _LARGE_BODIES_A_PATH = 16, 8
_MOST_WAITING = 128
_PROMPT_SECONDS = 15


class _Queue:
    """Gives out some places in order of arrival, and turns away a crowd."""

    def __init__(self, places: int) -> None:
        self._places, self._waiting = asyncio.Semaphore(places), 0
        self.taken = 0

    async def __aenter__(self) -> None:
        if self._waiting >= _MOST_WAITING:
            raise Unavailable("too many requests are waiting; try again shortly")
        self._waiting += 1
        try:
            await self._places.acquire()
        finally:
            self._waiting -= 1
        self.taken += 1

    async def __aexit__(self, *_: object) -> None:
        self.taken -= 1
        self._places.release()


class _Queues:
    """A queue for each name, which exists while a request is in it."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._queues: WeakValueDictionary[Hashable, _Queue] = WeakValueDictionary()

    def __getitem__(self, name: Hashable) -> _Queue:
        return self._queues.setdefault(name, _Queue(self._places))


class Lanes:
    def __init__(self) -> None:
        self.heavy, self.predicting = _Queue(_HEAVY), _Queue(_PREDICTING)
        self.queued_threads = CapacityLimiter(math.inf)
        """For work that a queue has bounded already."""
        self.polling = CapacityLimiter(_POLLING)
        self.prompt = CapacityLimiter(_PROMPT)
        self.large_bodies, self.paths = _Queue(_LARGE_BODIES), _Queues(_LARGE_BODIES_A_PATH)
        # With two, a monitor's next batch is read while one is committed.
        self.monitors, self.classifiers = _Queues(2), _Queues(1)


def bound_reading() -> None:
    """Bound the threads of the routes that are plain functions."""
    to_thread.current_default_thread_limiter().total_tokens = _READING


async def heavily(service: Service, work: Callable[[], Outcome]) -> Outcome:
    """For work that writes or computes."""
    lanes = service.part(Lanes)
    async with lanes.heavy:
        return await to_thread.run_sync(work, limiter=lanes.queued_threads)


async def for_monitor(service: Service, name: str, work: Callable[[], Outcome]) -> Outcome:
    """For heavy work that locks a monitor. Its queue holds no thread that other monitors need."""
    async with service.part(Lanes).monitors[name]:
        return await heavily(service, work)


async def for_classifier(service: Service, name: str, work: Callable[[], Outcome]) -> Outcome:
    """For training, which takes one batch at a time."""
    async with service.part(Lanes).classifiers[name]:
        return await heavily(service, work)


async def predicting(service: Service, work: Callable[[], Outcome]) -> Outcome:
    """For predictions, since training and monitors can fill the heavy threads."""
    lanes = service.part(Lanes)
    async with lanes.predicting:
        return await to_thread.run_sync(work, limiter=lanes.queued_threads)


def is_busy(service: Service) -> bool:
    lanes = service.part(Lanes)
    return bool(lanes.heavy.taken or lanes.large_bodies.taken)


async def polling(service: Service, work: Callable[[], Outcome]) -> Outcome:
    """For the list of alerts."""
    return await to_thread.run_sync(work, limiter=service.part(Lanes).polling)


async def promptly(service: Service, work: Callable[[], Outcome]) -> Outcome:
    """For health, tokens and metrics: short reads that wait for nothing."""
    limiter = service.part(Lanes).prompt
    with move_on_after(_PROMPT_SECONDS):
        return await to_thread.run_sync(work, limiter=limiter, abandon_on_cancel=True)
    raise Unavailable("the database does not answer; try again shortly")


@asynccontextmanager
async def room_for_large_body(service: Service, path: str) -> AsyncIterator[None]:
    """Further bodies stay with their senders until there is room, which bounds the memory."""
    lanes = service.part(Lanes)
    # Those that wait for one busy monitor or classifier must not take all the room.
    async with lanes.paths[path], lanes.large_bodies:
        yield
