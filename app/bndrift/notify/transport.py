"""One attempt to post a message.

It uses httpx's transport and not its client, which would write the URL to the log.
"""

import asyncio
import base64
import socket
import ssl
import time
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache

import httpx

from bndrift.errors import InvalidInput
from bndrift.notify.targets import addresses_of
from bndrift.settings import is_loopback

TIMEOUT_SECONDS = 15
_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Post:
    url: httpx.URL
    body: bytes
    headers: dict[str, str]


@dataclass(frozen=True)
class Reply:
    status: int | None = None
    error: str | None = None
    """In our own words, since a receiver's or a library's may repeat the URL."""
    text: bytes = b""
    retry_after: float = 0


def send(post: Post) -> Reply:
    try:
        proxy = _proxy_for(post.url)
        hosts = [post.url.host] if proxy else addresses_of(post.url)
        # A receiver that trickles its answer outlasts any timeout on single reads.
        return asyncio.run(asyncio.wait_for(_send_to_any(post, hosts, proxy), TIMEOUT_SECONDS))
    except InvalidInput as error:
        return Reply(error=str(error))
    except socket.gaierror:
        return Reply(error="the receiver's host name was not found")
    except (TimeoutError, httpx.TimeoutException):
        return Reply(error="the receiver did not answer in time")
    except (httpx.TransportError, OSError, ValueError, httpx.InvalidURL, ImportError) as error:
        # The last three come from a proxy variable that is malformed, or that names SOCKS.
        return Reply(error=_cause(error))


def _proxy_for(url: httpx.URL) -> str | None:
    if is_loopback(url.host) or urllib.request.proxy_bypass(url.host):
        return None
    if proxy := urllib.request.getproxies().get(url.scheme):
        # Behind a proxy, outside names often resolve only there.
        with suppress(socket.gaierror):
            addresses_of(url)
    return proxy


async def _send_to_any(post: Post, hosts: list[str], proxy: str | None) -> Reply:
    async with httpx.AsyncHTTPTransport(verify=_trust(), proxy=proxy) as transport:
        for host in hosts[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await _send_to(transport, post, host)
        return await _send_to(transport, post, hosts[-1])


async def _send_to(transport: httpx.AsyncHTTPTransport, post: Post, host: str) -> Reply:
    url = post.url
    headers = {"content-type": "application/json", "user-agent": "bndrift", **post.headers}
    if url.userinfo:
        pair = base64.b64encode(f"{url.username}:{url.password}".encode())
        headers["authorization"] = f"Basic {pair.decode()}"
    request = httpx.Request(
        "POST",
        url.copy_with(host=host, userinfo=b""),
        headers={**headers, "host": url.netloc.decode()},
        content=post.body,
        extensions={
            "sni_hostname": url.raw_host.decode(),
            "timeout": {"connect": _CONNECT_SECONDS},
        },
    )
    response = await transport.handle_async_request(request)
    if response.is_success:
        return Reply(response.status_code)
    error = f"the receiver answered {response.status_code}"
    if 300 <= response.status_code < 400:
        error += ", a redirect, which is not followed"
    text = await anext(aiter(response.aiter_raw()), b"")
    return Reply(response.status_code, error, text, _seconds(response.headers.get("retry-after")))


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _seconds(retry_after: str | None) -> float:
    with suppress(ValueError, OverflowError):
        if retry_after and retry_after.isdigit():
            return float(retry_after)
        return max(parsedate_to_datetime(retry_after or "").timestamp() - time.time(), 0)
    return 0


def _cause(error: BaseException) -> str:
    link: BaseException | None = error
    while link:
        if isinstance(link, ssl.SSLCertVerificationError):
            return "the receiver's certificate is not trusted, or is for another host"
        link = link.__cause__ or link.__context__
    if isinstance(error, httpx.ProxyError):
        return "the proxy refused to reach the receiver"
    if isinstance(error, httpx.ConnectError):
        return "the connection to the receiver was refused or could not be made"
    return f"the exchange with the receiver broke off ({type(error).__name__})"
