"""What each process does between requests: the stale check and the sending of messages."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bndrift.errors import Unavailable
from bndrift.service import delivery, stale
from bndrift.service.context import Service
from bndrift.service.networks import add_bundled

_log = logging.getLogger(__name__)

_OUTBOX_SECONDS = 0.5
_STALE_SECONDS = 1
_TIDY_SECONDS = 3600
_MOST_SENDERS = 32


class Background:
    """Every process runs all of it, and the database decides which one acts."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._stopping = threading.Event()
        self._is_prepared = False
        self._loops: list[threading.Thread] = []
        self._senders: dict[int, threading.Thread] = {}

    def start(self) -> None:
        # A worker that is replaced while the database is down must wait for it, and not give up.
        with suppress(Unavailable):
            self._prepare()
        self._loops = [
            _started(self._repeat, self._watch, _STALE_SECONDS),
            _started(self._repeat, self._dispatch, _OUTBOX_SECONDS),
            _started(self._repeat, partial(delivery.forget_finished, self._service), _TIDY_SECONDS),
        ]

    def stop(self) -> None:
        """Attempts that are under way are finished and recorded."""
        self._stopping.set()
        for loop in self._loops:
            loop.join()
        for sender in self._senders.values():
            sender.join()

    def _prepare(self) -> None:
        self._service.database.migrate()
        add_bundled(self._service)
        self._is_prepared = True

    def _repeat(self, task: Callable[[], object], seconds: float) -> None:
        while not self._stopping.wait(seconds):
            _survive(task)

    def _watch(self) -> None:
        if not self._is_prepared:
            self._prepare()
        stale.open_overdue(self._service)

    def _dispatch(self) -> None:
        """A thread for each channel with work, so that a slow receiver delays no other."""
        self._senders = {id_: thread for id_, thread in self._senders.items() if thread.is_alive()}
        for channel_id in delivery.channels_due(self._service):
            if channel_id not in self._senders and len(self._senders) < _MOST_SENDERS:
                self._senders[channel_id] = _started(_survive, partial(self._drain, channel_id))

    def _drain(self, channel_id: int) -> None:
        while not self._stopping.is_set() and delivery.deliver_next(self._service, channel_id):
            pass


def _started(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, name="background", daemon=True)
    thread.start()
    return thread


def _survive(task: Callable[[], object]) -> None:
    try:
        task()
    except Unavailable:
        pass  # The database has logged it, and the next round tries again.
    except Exception:
        _log.exception("background work failed, and will be tried again")
