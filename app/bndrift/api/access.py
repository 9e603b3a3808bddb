"""Who is let in: the holder of a token or, while there has never been one, a local program."""

import asyncio
import math
import re
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from bndrift.api.answers import problem
from bndrift.api.lanes import promptly
from bndrift.dashboard import is_page
from bndrift.errors import BndriftError, Forbidden, Unauthorized, quoted
from bndrift.service import tokens
from bndrift.service.context import Service
from bndrift.service.tokens import ROLES, Caller, Keys, Role
from bndrift.settings import is_loopback

CALLER = "bndrift.caller"
"""The key in a request's scope of whoever was let in."""

_LOCAL_PROGRAM = Caller("-", "admin")
_HOST = re.compile(r"\[([^\]]+)\](?::[0-9]+)?|([^:]+)(?::[0-9]+)?")
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def require(scope: Scope, role: Role) -> None:
    if not (caller := scope.get(CALLER)):
        raise _no_token()
    if ROLES.index(caller.role) < ROLES.index(role):
        raise Forbidden(
            f"this needs a token with the role {role}; {quoted(caller.name)} has {caller.role}"
        )


class Gate:
    """Middleware that closes every path, routed or not, unless it is known to hold no data."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._keyring = app, _Keyring(service)
        self._given = tokens.keys_of_settings(service.settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            try:
                scope[CALLER] = await self._caller(scope)
            except BndriftError as error:
                app = problem(error.status, str(error))
        await app(scope, receive, send)

    async def _caller(self, scope: Scope) -> Caller | None:
        headers, path = Headers(scope=scope), scope["path"]
        if scope["method"] in ("GET", "HEAD") and (path == "/healthz" or is_page(path)):
            foreign = not self._given and _foreign(scope, headers)
            if foreign and (await self._keyring.keys()).is_open:
                raise _not_local(foreign)
            return None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        digest = tokens.digest(token.strip()) if scheme.lower() == "bearer" else None
        if digest in self._given:
            return self._given[digest]
        keys = await self._keyring.keys()
        if keys.is_open:
            if foreign := _foreign(scope, headers):
                raise _not_local(foreign)
            return _LOCAL_PROGRAM
        if digest is None:
            raise _no_token()
        if digest not in keys.callers:
            raise Unauthorized("the token is unknown, or has been revoked")
        return keys.callers[digest]


class _Keyring:
    """The stored tokens, read again once they are old. If that fails, nobody gets in."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._keys, self._read_at = Keys({}, is_open=False), -math.inf
        self._reading: asyncio.Task[None] | None = None

    async def keys(self) -> Keys:
        asked_at = time.monotonic()
        while asked_at - self._read_at >= tokens.TRUSTED_SECONDS:
            # Requests that arrive together share one query, and its failure.
            if not self._reading or self._reading.done():
                self._reading = asyncio.create_task(self._read())
            await asyncio.shield(self._reading)
        return self._keys

    async def _read(self) -> None:
        started_at = time.monotonic()
        self._keys = await promptly(self._service, lambda: tokens.keys(self._service))
        self._read_at = started_at


def _foreign(scope: Scope, headers: Headers) -> str | None:
    """What shows that a request is not a local program's, if anything does."""
    host = headers.get("host", "localhost")
    if not ((name := _HOST.fullmatch(host)) and is_loopback(name[1] or name[2])):
        return f"it is for the host {quoted(host)}"
    if (server := scope.get("server")) and not is_loopback(server[0]):
        return "it arrived on an address other than loopback"
    if (origin := headers.get("origin")) not in (None, f"http://{host}"):
        return f"it comes from the web page {quoted(origin)}"
    # Browsers name no origin for images and scripts. A link that a person follows is harmless.
    is_link = headers.get("sec-fetch-dest") == "document" and scope["method"] == "GET"
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link:
        return "it comes from another site's web page"
    if proxied := [header for header in headers if header.startswith(_PROXY_HEADERS)]:
        return f"it came through a proxy, as its header {quoted(proxied[0])} shows"
    return None


def _not_local(reason: str) -> Forbidden:
    return Forbidden(
        f"without a token, only local programs are served, and {reason}."
        " Create one with: bndrift token create NAME --role admin"
    )


def _no_token() -> Unauthorized:
    return Unauthorized("a token is needed, in the header Authorization: Bearer TOKEN")
