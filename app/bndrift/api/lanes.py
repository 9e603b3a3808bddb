"""Threads for each sort of work, so that no sort waits behind another."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from bndrift.errors import Unavailable
from bndrift.service.context import Service

Outcome = TypeVar("Outcome")

# Together with the background's, these fit in the pool of database connections.
_READING, _HEAVY, _POLLING, _PROMPT = 12, 4, 8, 3
_LARGE_BODIES = 16
_MOST_WAITING = 128


class Lanes:
    def __init__(self) -> None:
        self.heavy = CapacityLimiter(_HEAVY)
        self.polling = CapacityLimiter(_POLLING)
        self.prompt = CapacityLimiter(_PROMPT)
        self.large_bodies = CapacityLimiter(_LARGE_BODIES)


def bound_reading() -> None:
    """Bound the threads of the routes that are plain functions."""
    to_thread.current_default_thread_limiter().total_tokens = _READING


async def heavily(service: Service, work: Callable[[], Outcome]) -> Outcome:
    """For work that writes or computes."""
    return await to_thread.run_sync(work, limiter=_unless_crowded(service.part(Lanes).heavy))


async def polling(service: Service, work: Callable[[], Outcome]) -> Outcome:
    """For the list of alerts."""
    return await to_thread.run_sync(work, limiter=service.part(Lanes).polling)


async def promptly(service: Service, work: Callable[[], Outcome]) -> Outcome:
    """For health, tokens and metrics: short reads that wait for nothing."""
    return await to_thread.run_sync(work, limiter=service.part(Lanes).prompt)


@asynccontextmanager
async def room_for_large_body(service: Service) -> AsyncIterator[None]:
    """Further bodies stay with their senders until there is room, which bounds the memory."""
    async with _unless_crowded(service.part(Lanes).large_bodies):
        yield


def _unless_crowded(limiter: CapacityLimiter) -> CapacityLimiter:
    if limiter.statistics().tasks_waiting >= _MOST_WAITING:
        raise Unavailable("too many requests are waiting; try again shortly")
    return limiter
