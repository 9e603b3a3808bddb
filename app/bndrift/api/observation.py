"""Gives each request an id, a line in the log and a place in the metrics."""

import logging
import random
import re
import time
from urllib.parse import quote

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bndrift.api.access import CALLER
from bndrift.api.answers import problem
from bndrift.api.metrics import RequestMetrics
from bndrift.service.context import Service

_log = logging.getLogger("bndrift.requests")

_ID_HEADER = b"x-request-id"
_USABLE_ID = re.compile(rb"[A-Za-z0-9._:-]{1,128}")
_LONGEST_PATH = 300


class Observer:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._metrics = app, service.part(RequestMetrics)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id, started_at, status = _request_id(scope), time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_ID_HEADER, request_id)]
            await send(message)

        try:
            return await self._app(scope, receive, send_with_id)
        except Exception:
            if not status:
                detail = f"bndrift has a fault; see request {request_id.decode()} in its log"
                await problem(500, detail)(scope, receive, send_with_id)
            raise
        finally:
            self._record(scope, request_id.decode(), status, time.perf_counter() - started_at)

    def _record(self, scope: Scope, request_id: str, status: int, seconds: float) -> None:
        method, route = scope["method"], scope.get("route")
        # Labels come only from our own routes, so that callers cannot multiply the series.
        is_routed = method in (getattr(route, "methods", None) or ())
        if route and is_routed:
            self._metrics.record(method, route.path, status, seconds)
        else:
            self._metrics.record("other", "other", status, seconds)
        if status == 200 and scope["path"] in ("/healthz", "/metrics"):
            return
        # The query is left out: it holds users' data, and sometimes a misplaced token.
        _log.log(
            logging.WARNING if status >= 500 else logging.INFO,
            "id=%s method=%s path=%s status=%d ms=%.1f client=%s token=%s",
            request_id,
            method,
            quote(scope["path"][:_LONGEST_PATH], errors="replace"),
            status,
            seconds * 1000,
            quote(scope["client"][0], safe=":") if scope.get("client") else "-",
            caller.name if (caller := scope.get(CALLER)) else "-",
        )


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _ID_HEADER and _USABLE_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % random.getrandbits(64)
