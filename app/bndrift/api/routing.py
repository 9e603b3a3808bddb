"""What every route shares: its role, strict queries, bounded bodies, and where it works."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from bndrift.api.access import require
from bndrift.api.answers import PROBLEM_TYPE, Problem
from bndrift.api.bodies import bounded, parse_json
from bndrift.api.lanes import heavily
from bndrift.errors import InvalidInput, quoted
from bndrift.service.context import Service
from bndrift.service.tokens import Role

Outcome = TypeVar("Outcome")

_ROLE_OF_METHOD: dict[str, Role] = {"GET": "read", "DELETE": "admin"}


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
    return await heavily(service_of(request), work)


class StrictRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        (method,) = options["methods"]
        default = role(_ROLE_OF_METHOD.get(method, "write"))
        options["openapi_extra"] = default | (options.get("openapi_extra") or {})
        self.role: Role = options["openapi_extra"]["x-role"]
        options["openapi_extra"]["security"] = [{"token": []}]
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        parameters = self._query_parameters()

        async def strict(request: Request) -> Response:
            require(request.scope, self.role)
            _check_query(request, parameters)
            return await handle(await _as_json(request) if self.body_field else request)

        return strict

    def _query_parameters(self) -> set[str]:
        names = set()
        for parameter in self.dependant.query_params:
            model_fields = getattr(parameter.field_info.annotation, "model_fields", None)
            names |= set(model_fields or [parameter.alias])
        return names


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
    body = b"".join([chunk async for chunk in chunks])
    if body:
        # The standard parser would let in NaN, lone surrogates and any depth.
        parse_json(body)
    headers = [(name, value) for name, value in request.scope["headers"] if name != b"content-type"]
    scope = {**request.scope, "headers": [*headers, (b"content-type", b"application/json")]}
    return Request(scope, _replay(body))


def _replay(body: bytes) -> Callable[[], Awaitable[dict[str, Any]]]:
    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return receive
