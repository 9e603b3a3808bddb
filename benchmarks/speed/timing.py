"""Timing side by side."""

import time
from collections.abc import Callable
from statistics import median

import httpx


def in_turns(*jobs: Callable[[], object], seconds: float = 3, least: int = 5) -> list[float]:
    """The median milliseconds of each job. They take turns, so a busy moment costs them alike."""
    for job in jobs * 2:
        job()
    times: list[list[float]] = [[] for _ in jobs]
    end = time.monotonic() + seconds
    while len(times[0]) < least or time.monotonic() < end:
        for job, taken in zip(jobs, times, strict=True):
            taken.append(once(job))
    return [median(taken) for taken in times]


def once(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1000


def connect(url: str) -> httpx.Client:
    """A client for which an error is never a quick answer."""
    hooks = {"response": [lambda answer: answer.is_error and answer.raise_for_status()]}
    return httpx.Client(base_url=url, timeout=600, trust_env=False, event_hooks=hooks)
