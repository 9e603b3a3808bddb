"""What every route shares: strict queries, bounded JSON bodies, and where its work runs."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, Literal, TypeVar

import orjson
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from bndrift.api.answers import PROBLEM_TYPE, Problem
from bndrift.api.bodies import bounded, received
from bndrift.errors import InvalidInput, Unavailable, quoted
from bndrift.service.context import Service
from bndrift.unpacking import Body

Outcome = TypeVar("Outcome")
Role = Literal["read", "write", "admin"]

_ROLE_OF_METHOD: dict[str, Role] = {"GET": "read", "DELETE": "admin"}
_HEAVY_AT_ONCE = 4
_HEAVY_WAITING = 128


def role(name: Role) -> dict[str, Any]:
    """The `openapi_extra` of a route whose role is not its method's: read, write or admin."""
    return {"x-role": name}


def new_router(prefix: str, tag: str) -> APIRouter:
    content = {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    problems: dict[int | str, dict[str, Any]] = {
        "default": {
            "description": "A problem whose `detail` names the cause",
            "model": Problem,
            "content": content,
        }
    }
    return APIRouter(prefix=prefix, tags=[tag], route_class=StrictRoute, responses=problems)


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def heavy(request: Request, work: Callable[[], Outcome]) -> Outcome:
    """Run work that writes or computes on threads of its own, which polling never waits for."""
    limiter = service_of(request).part(_heavy_limiter)
    if limiter.statistics().tasks_waiting >= _HEAVY_WAITING:
        raise Unavailable("too many requests are waiting; try again shortly")
    return await to_thread.run_sync(work, limiter=limiter)


async def with_body(
    request: Request, work: Callable[[Body], Outcome], limit: str = "body_bytes"
) -> Outcome:
    """Receive a table or other file, and do heavy work on it."""
    async with received(request, service_of(request).limits, limit) as body:
        return await heavy(request, partial(work, body))


class StrictRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        (method,) = options["methods"]
        default = role(_ROLE_OF_METHOD.get(method, "write"))
        options["openapi_extra"] = default | (options.get("openapi_extra") or {})
        self.role: Role = options["openapi_extra"]["x-role"]
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        parameters = self._query_parameters()

        async def strict(request: Request) -> Response:
            _check_query(request, parameters)
            return await handle(await _as_json(request) if self.body_field else request)

        return strict

    def _query_parameters(self) -> set[str]:
        names = set()
        for parameter in self.dependant.query_params:
            model_fields = getattr(parameter.field_info.annotation, "model_fields", None)
            names |= set(model_fields or [parameter.alias])
        return names


def _heavy_limiter() -> CapacityLimiter:
    return CapacityLimiter(_HEAVY_AT_ONCE)


def _check_query(request: Request, parameters: set[str]) -> None:
    for name, value in request.query_params.multi_items():
        if name not in parameters:
            known = ", ".join(sorted(parameters)) or "none"
            raise InvalidInput(f"unknown query parameter {quoted(name)}; this route takes {known}")
        if "\0" in value:
            raise InvalidInput(f"{name}: a NUL character is not allowed")


async def _as_json(request: Request) -> Request:
    """The request with its body read as JSON, whatever its label: `curl -d` calls it a form."""
    chunks = bounded(request, service_of(request).limits, "options_bytes")
    body = b"".join([chunk async for chunk in chunks]).removeprefix(b"\xef\xbb\xbf")
    try:
        # The standard parser would let in NaN, lone surrogates and any depth.
        orjson.loads(body or b"null")
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"the body is not valid JSON: {error}") from error
    headers = [(name, value) for name, value in request.scope["headers"] if name != b"content-type"]
    scope = {**request.scope, "headers": [*headers, (b"content-type", b"application/json")]}
    return Request(scope, _replay(body))


def _replay(body: bytes) -> Callable[[], Awaitable[dict[str, Any]]]:
    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return receive
