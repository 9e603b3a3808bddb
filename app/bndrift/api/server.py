"""Runs the application in one process or several, once all is known to be in order."""

import errno
import logging
import multiprocessing
import os
import signal
import socket
import threading
from contextlib import closing, suppress
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import uvicorn
from uvicorn.supervisors import Multiprocess

from bndrift.errors import InvalidInput, Unavailable, quoted
from bndrift.importing import importing
from bndrift.service import tokens
from bndrift.service.context import Service
from bndrift.settings import Settings, is_loopback

if TYPE_CHECKING:
    from fastapi import FastAPI

_log = logging.getLogger("bndrift")

_SHUTDOWN_SECONDS = 600
# A worker that is busy in compiled code answers its supervisor late, and must not be killed.
_WORKER_SILENCE_SECONDS = 120
# Longer than proxies keep an idle connection, so that they never use one that is closing.
_KEEP_ALIVE_SECONDS = 75
_SHORT_TOKEN = 16
_KEPT_BLOCK_BYTES = 16 * 2**20


def run(settings: Settings) -> None:
    config = uvicorn.Config(
        f"{__name__}:worker_app",
        factory=True,
        workers=settings.workers,
        ws="none",
        lifespan="on",
        access_log=False,
        server_header=False,
        log_config=_log_config(settings.log_level.upper()),
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=_WORKER_SILENCE_SECONDS,
    )
    with _bound(settings) as listener, suppress(KeyboardInterrupt):
        access = _prepare(settings)
        # From here on, connections wait for a worker.
        listener.listen(config.backlog)
        place = settings.local_url + f" (on {settings.host})" * (settings.host in ("0.0.0.0", "::"))
        print(f"bndrift is serving at {place}, {access}", flush=True)
        if settings.workers == 1:
            uvicorn.Server(config).run([listener])
            return
        with TemporaryDirectory(prefix="bndrift-metrics-") as folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            supervisor = Multiprocess(config, [listener])
            supervisor.run()
        if any(p.exitcode == uvicorn.config.STARTUP_FAILURE for p in supervisor.processes):
            raise Unavailable("a worker could not start; the log above says why")


def worker_app() -> "FastAPI":
    with importing():
        from bndrift.api.app import create_app

    _keep_freed_memory()
    if supervisor := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[supervisor], daemon=True).start()
    return create_app()


def _keep_freed_memory() -> None:
    """Otherwise each batch faults its arrays in anew, which can take a fifth of its time.

    glibc hands memory back to the system in blocks larger than the largest that it has freed
    (mallopt(3), on the dynamic threshold). The pages of this one are never touched.
    """
    bytes(_KEPT_BLOCK_BYTES)


def _stop_after(supervisor: multiprocessing.process.BaseProcess) -> None:
    """The workers of a supervisor that was killed would keep the port from its successor."""
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _bound(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    # asyncio turns Nagle's delay off only on a socket that names its protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
    try:
        listener.bind((settings.host, settings.port))
    except (OSError, TypeError) as error:
        listener.close()
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Unavailable(
                f"port {settings.port} is in use; stop what holds it, or choose another with --port"
            ) from error
        place = f"{quoted(settings.host)}, port {settings.port}"
        raise InvalidInput(f"cannot listen on {place}: {error.args[-1]}") from error
    return listener


def _prepare(settings: Settings) -> str:
    """Migrate the database, and say who will be let in."""
    with closing(Service(settings)) as service:
        service.database.migrate()
        keys = tokens.keys(service)
    if not keys.callers and not is_loopback(settings.host):
        raise InvalidInput(
            f"serving on {settings.host} needs a token: set BNDRIFT_ADMIN_TOKEN, or first run"
            " `bndrift token create NAME --role admin`"
        )
    if settings.admin_token and len(settings.admin_token) < _SHORT_TOKEN:
        _log.warning("BNDRIFT_ADMIN_TOKEN is short enough to guess; use `openssl rand -hex 32`")
    return "open to local programs" if keys.is_open else "to callers with a token"


def _log_config(level: str) -> dict[str, Any]:
    line = {"format": "%(asctime)s %(levelname)s %(message)s", "datefmt": "%Y-%m-%dT%H:%M:%S%z"}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"line": line},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {"bndrift": {"level": level}, "uvicorn.error": {"level": "WARNING"}},
    }
