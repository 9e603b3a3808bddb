"""Requests, their retries, and the service's problems as exceptions."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from typing import IO, Any
from urllib.parse import quote, urlencode

import orjson
import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError

from bndrift import errors
from bndrift.client.decoding import Resource, decoded
from bndrift.errors import BndriftError, InvalidInput, Unauthorized, Unavailable, quoted
from bndrift.resources import NAME_PATTERN

Content = bytes | memoryview | IO[bytes]

_ERRORS = {kind.status: kind for kind in errors.BndriftError.__subclasses__()}
_PASSING = (408, 429, 502, 503, 504)
_CONNECT_SECONDS = 10
_BLOCK_BYTES = 2**20
_HEADER_SAFE = "".join(map(chr, range(32, 127)))


def path_of(kind: str, name: str) -> str:
    """A name is checked here, since one such as `..` would lead to another route."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput(
            f"{quoted(name)} is not a name: use 1 to 64 of a-z A-Z 0-9 . _ -,"
            " starting with a letter or digit"
        )
    return f"/v1/{kind}/{name}"


class Transport:
    def __init__(self, url: str, token: str | None, timeout: float, retries: int) -> None:
        address = _address(url)
        self.url = address.url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {_header(token)}"} if token else {}
        self._retries = retries
        limits = urllib3.Timeout(connect=min(_CONNECT_SECONDS, timeout), read=timeout)
        self._pool = _pool(address, timeout=limits, maxsize=16, blocksize=_BLOCK_BYTES)

    def fetch(self, kind: type[Resource], method: str, path: str, **request: Any) -> Resource:
        body = self.request(method, path, **request).data
        try:
            return decoded(kind, orjson.loads(body))
        except (ValueError, KeyError, TypeError) as error:
            raise BndriftError(
                f"{self.url} did not answer as this release of bndrift does; check the URL"
            ) from error

    def chunks(self, path: str, query: Mapping[str, Any]) -> Iterator[bytes]:
        response = self.request("GET", path, query=query, stream=True)
        with self._reaching(repeatable=True), response:
            yield from response.stream(_BLOCK_BYTES)

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        json: Any = None,
        content: Content | None = None,
        key: str | None = None,
        repeatable: bool = True,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        """A request that is not `repeatable` is tried again only if it cannot have arrived."""
        headers = dict(self._headers)
        if key is not None:
            headers["Idempotency-Key"] = _header(str(key))
        if json is not None:
            content, headers["Content-Type"] = _as_json(json), "application/json"
        elif content is not None:
            headers["Content-Length"] = str(_size(content))
        with self._reaching(repeatable):
            response = self._pool.urlopen(
                method,
                f"{self.url}{path}?{_query(query or {})}".removesuffix("?"),
                body=content,
                headers=headers,
                retries=self._retry(repeatable),
                redirect=False,
                preload_content=not stream,
            )
            if response.status >= 300 and not _deleted_before(method, response):
                raise self._refusal(response)
        return response

    def close(self) -> None:
        self._pool.clear()

    def _retry(self, repeatable: bool) -> urllib3.Retry:
        again = None if repeatable else 0
        return urllib3.Retry(
            total=self._retries,
            read=again,
            status=again,
            other=0,
            allowed_methods=None,
            status_forcelist=_PASSING,
            backoff_factor=0.25,
            backoff_jitter=0.25,
            backoff_max=30,
            raise_on_status=False,
        )

    @contextmanager
    def _reaching(self, repeatable: bool) -> Iterator[None]:
        try:
            yield
        except HTTPError as error:
            cause: BaseException = error
            if isinstance(error, MaxRetryError) and error.reason:
                cause = error.reason.__cause__ or error.reason
            advice = "Is `bndrift serve` running there?"
            if not repeatable and not isinstance(cause, ConnectionRefusedError):
                advice = "The request may have taken effect, so it was not sent again."
            raise Unavailable(f"no answer from {self.url}: {cause}. {advice}") from error

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> BndriftError:
        if response.headers.get("Content-Type", "").startswith("application/problem+json"):
            detail = str(response.json().get("detail"))
        else:
            target = response.headers.get("Location")
            detail = f"{self.url} answered {response.status} {response.reason}"
            detail += f"; it points to {quoted(target, 200)}" if target else ""
        if response.status == Unauthorized.status and not self._headers:
            detail = f"{self.url} needs a token; set BNDRIFT_TOKEN"
        passing = response.status in _PASSING
        error = (Unavailable if passing else _ERRORS.get(response.status, BndriftError))(detail)
        error.status = response.status
        return error


def _address(url: str) -> urllib3.util.Url:
    try:
        address = urllib3.util.parse_url(url.strip())
    except HTTPError:
        address = urllib3.util.Url()
    if address.scheme not in ("http", "https") or not address.host or address.query or address.auth:
        raise InvalidInput(
            "url: expected one such as http://127.0.0.1:8000, with no password in it"
        )
    return address


def _pool(address: urllib3.util.Url, **options: Any) -> urllib3.PoolManager:
    """Through the environment's proxy, except on loopback."""
    host = address.host or ""
    if host != "localhost" and not re.fullmatch(r"127(\.\d+){3}|\[::1\]", host):
        from urllib.request import getproxies, proxy_bypass

        if (url := getproxies().get(address.scheme or "")) and not proxy_bypass(host):
            return _proxy_pool(url if "://" in url else f"http://{url}", options)
    return urllib3.PoolManager(**options)


def _proxy_pool(url: str, options: dict[str, Any]) -> urllib3.PoolManager:
    from urllib.parse import unquote

    login = urllib3.util.parse_url(url).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(url, proxy_headers=headers, **options)


def _deleted_before(method: str, response: urllib3.BaseHTTPResponse) -> bool:
    """Whether an attempt whose answer was lost has done the deletion."""
    retried = bool(response.retries and response.retries.history)
    return method == "DELETE" and response.status == 404 and retried


def _header(text: str) -> str:
    return quote(text.strip(), _HEADER_SAFE, errors="backslashreplace")


def _size(content: Content) -> int:
    if isinstance(content, bytes | memoryview):
        return len(content)
    return os.fstat(content.fileno()).st_size


def _as_json(content: Any) -> bytes:
    try:
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise InvalidInput(f"an option cannot be sent as JSON: {error}") from error


def _query(parameters: Mapping[str, Any]) -> str:
    given = {
        name: value.isoformat() if isinstance(value, date) else value
        for name, value in parameters.items()
        if value is not None
    }
    return urlencode(given, doseq=True, errors="backslashreplace")
