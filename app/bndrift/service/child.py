"""Work in a child process, which leaves the interpreter lock to other requests."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

Result = TypeVar("Result")

IDLE_SECONDS = 300.0


class Children:
    """Each job has a child to itself. One child stays for a while after its job, since a new one
    takes longer to import its libraries than to do most jobs. Then its memory is given back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: tuple[ProcessPoolExecutor, threading.Timer] | None = None

    def run(self, job: Callable[[], Result]) -> Result:
        """Raises `BrokenProcessPool` if the child was killed during this job."""
        spawning = multiprocessing.get_context("spawn")
        child = _if_alive(self._swap_idle(None)) or ProcessPoolExecutor(
            1, spawning, _end_with_parent
        )
        outcome = child.submit(job)
        if not isinstance(outcome.exception(), BrokenProcessPool):
            _end(self._swap_idle(child))
        return outcome.result()

    def close(self) -> None:
        _end(self._swap_idle(None))

    def _swap_idle(self, child: ProcessPoolExecutor | None) -> ProcessPoolExecutor | None:
        """Make `child` the idle one, and give the one that was."""
        with self._lock:
            before, self._idle = self._idle, None
            if child:
                expiry = threading.Timer(IDLE_SECONDS, self.close)
                expiry.daemon = True
                expiry.start()
                self._idle = child, expiry
        if not before:
            return None
        before[1].cancel()
        return before[0]


def _if_alive(child: ProcessPoolExecutor | None) -> ProcessPoolExecutor | None:
    """An empty job tells, even before the pool has noticed a death."""
    try:
        if child:
            child.submit(int).result()
    except BrokenProcessPool:
        return None
    return child


def _end(child: ProcessPoolExecutor | None) -> None:
    if child:
        child.shutdown(wait=False)


def _end_with_parent() -> None:
    """The child of a service that was killed would wait for more work for ever."""
    # A supervisor may signal every process of a service, which then finishes its requests.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
