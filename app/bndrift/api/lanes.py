"""Threads for each sort of work, so that no sort waits behind another."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from anyio import CapacityLimiter, move_on_after, to_thread

from bndrift.errors import Unavailable
from bndrift.service.context import Service

Outcome = TypeVar("Outcome")

# Together with the background's, these fit in the pool of database connections.
_READING, _HEAVY, _POLLING, _PROMPT = 12, 4, 8, 3
_LARGE_BODIES = 16
_MOST_WAITING = 128
_PROMPT_SECONDS = 15


class _Queue:
    """Counts the requests that have or await one of some places, and turns away a crowd."""

    def __init__(self, places: int) -> None:
        self._places, self._requests = places, 0

    def __enter__(self) -> None:
        if self._requests >= self._places + _MOST_WAITING:
            raise Unavailable("too many requests are waiting; try again shortly")
        self._requests += 1

    def __exit__(self, *_: object) -> None:
        self._requests -= 1


class Lanes:
    def __init__(self) -> None:
        self.heavy, self.heavy_queue = CapacityLimiter(_HEAVY), _Queue(_HEAVY)
        self.polling = CapacityLimiter(_POLLING)
        self.prompt = CapacityLimiter(_PROMPT)
        self.large_bodies, self.body_queue = CapacityLimiter(_LARGE_BODIES), _Queue(_LARGE_BODIES)


def bound_reading() -> None:
    """Bound the threads of the routes that are plain functions."""
    to_thread.current_default_thread_limiter().total_tokens = _READING


async def heavily(service: Service, work: Callable[[], Outcome]) -> Outcome:
    """For work that writes or computes."""
    lanes = service.part(Lanes)
    with lanes.heavy_queue:
        return await to_thread.run_sync(work, limiter=lanes.heavy)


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
async def room_for_large_body(service: Service) -> AsyncIterator[None]:
    """Further bodies stay with their senders until there is room, which bounds the memory."""
    lanes = service.part(Lanes)
    with lanes.body_queue:
        async with lanes.large_bodies:
            yield
