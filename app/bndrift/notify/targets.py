"""Where a message may go. A URL is a secret, so no error here repeats any part of it."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from bndrift.errors import InvalidInput

# Clouds serve a machine's credentials on link-local addresses, and these two on others.
_METADATA = {ip_address("fd00:ec2::254"), ip_address("100.100.100.200")}
_NAT64 = ip_network("64:ff9b::/96")


def check_url(text: str) -> None:
    """Refuse what can be refused without a look-up. Names are checked at each attempt."""
    try:
        url = httpx.URL(text)
        url.raw_host.decode().encode("idna")
        usable = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 2**16
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise InvalidInput("url: expected an http:// or https:// address")
    with suppress(socket.gaierror):
        # The system's parser knows every spelling of an address, such as one decimal number.
        addresses_of(url, socket.AI_NUMERICHOST)


def addresses_of(url: httpx.URL, flags: int = 0) -> list[str]:
    """The host's addresses, all checked. Connect to these: another look-up could differ."""
    host = url.raw_host.partition(b"%")[0]
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)
    addresses = list(dict.fromkeys(str(place[0]) for *_, place in found))
    if any(is_refused(ip_address(address)) for address in addresses):
        raise InvalidInput(
            "url: link-local, multicast, unspecified and cloud metadata addresses are refused"
        )
    return addresses


def is_refused(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    special = address.is_link_local or address.is_multicast or address.is_unspecified
    return special or address in _METADATA
