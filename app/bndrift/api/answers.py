"""JSON answers, and problem details (RFC 9457) for every error."""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from bndrift.errors import BndriftError, quoted

PROBLEM_TYPE = "application/problem+json"
REPEAT: dict[int | str, dict[str, Any]] = {200: {"description": "A repeat, which changed nothing"}}
"""The `responses` of a route that answers with `created`."""

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
_MOST_ERRORS = 5


@dataclass
class Problem:
    type: str
    title: str
    status: int
    detail: str


def answer(content: Any, status: int = 200) -> Response:
    body = orjson.dumps(content, option=orjson.OPT_UTC_Z | orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, status, media_type="application/json")


def created(outcome: tuple[Any, bool]) -> Response:
    """201 for what is new, and 200 for a repeat."""
    content, is_new = outcome
    return answer(content, 201 if is_new else 200)


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    text = detail.encode(errors="backslashreplace").decode()
    body = orjson.dumps(Problem("about:blank", HTTPStatus(status).phrase, status, text))
    return Response(body, status, headers or _HEADERS.get(status), PROBLEM_TYPE)


def answer_errors_as_problems(app: FastAPI) -> None:
    @app.exception_handler(BndriftError)
    async def expected(_: Request, error: BndriftError) -> Response:
        return problem(error.status, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem(422, "; ".join(map(_sentence, error.errors()[:_MOST_ERRORS])))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        detail = f"{request.method} {quoted(request.scope['path'])}: {error.detail}"
        return problem(error.status_code, detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, __: ClientDisconnect) -> Response:
        return problem(400, "the request was cut off, and nothing was stored")


def _sentence(error: Mapping[str, Any]) -> str:
    source, *path = error["loc"]
    place = ".".join(str(part)[:80] for part in path) or source
    if error["type"] == "extra_forbidden":
        return f"{place}: not an option here"
    given = error.get("input")
    # A whole body that was sent as one string may hold a channel's secrets.
    shown = f", not {quoted(given)}" if path and isinstance(given, str | int | float) else ""
    return f"{place}: {error['msg'].removeprefix('Value error, ')}{shown}"
