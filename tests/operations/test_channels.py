import shutil
import socket
import ssl
import subprocess
from ipaddress import ip_address

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bndrift.errors import InvalidInput
from bndrift.notify import transport
from bndrift.notify.targets import addresses_of, check_url, is_refused
from tests.monitors.support import ok, refused
from tests.operations.support import SECRET, SECRET_PATH, Channel, Receiver, sqlite_only

PATH = "/v1/channels/team"


def test_a_channel_is_put_changed_and_deleted_without_showing_its_secrets(client, receiver):
    options = {"kind": "webhook", "url": receiver.url, "secret": SECRET, "monitors": ["b", "a"]}
    answers = [
        client.put(PATH, json=options),
        client.put(PATH, json=options | {"monitors": ["a", "b"]}),
        client.put(PATH, json=options | {"url": f"{receiver.url}2"}),
        client.patch(PATH, json={"url": f"{receiver.url}2", "kinds": ["stale"]}),
        client.put(PATH, json=options),
        client.post(f"{PATH}/test"),
        client.get("/v1/channels"),
        client.get(f"{PATH}/deliveries"),
        client.get("/metrics"),
        client.delete(PATH),
        client.get(PATH),
    ]
    assert [a.status_code for a in answers] == [201, 200, 409, *[200] * 6, 204, 404]
    assert answers[0].json()["unknown_monitors"] == ["a", "b"]
    assert "url differs" in answers[2].text
    assert answers[4].json()["kinds"] == ["stale"]
    assert [request.path for request in receiver.received] == [f"{SECRET_PATH}2"]
    assert not [a.text for a in answers if SECRET_PATH in a.text or SECRET[6:] in a.text]


@sqlite_only
def test_bad_options_are_named_but_not_repeated(client, receiver):
    for change, cause in (
        ({"url": "ftp://127.0.0.1/private"}, "url: expected"),
        ({"url": "private"}, "url: expected"),
        ({"url": "http://127.0.0.1:99999/private"}, "url: expected"),
        ({"url": "http://127.0.0.1/private\0"}, "url: expected"),
        ({"url": "http://127.0.0.1/" + "private" * 1000}, "url: longer"),
        ({"secret": "private"}, "whsec_"),
        ({"secret": "whsec_é-private"}, "whsec_"),
        ({"kind": "slack", "secret": "private"}, "Slack takes none"),
        ({"kind": "alertmanager", "secret": "private\r\nx: y"}, "bearer token"),
        ({"kind": "mail"}, "kind"),
        ({"kinds": ["drift"]}, "kinds"),
        ({"token": "private"}, "token: not an option"),
    ):
        options = {"kind": "webhook", "url": receiver.url, **change}
        detail = refused(client.put(PATH, json=options), 422)
        assert cause in detail and "private" not in detail
    assert "private" not in refused(client.put(PATH, json=receiver.url), 422)
    assert ok(client.get("/v1/channels"))["items"] == []
    Channel(client, receiver.url)
    refused(client.patch(PATH, json={"url": None}), 422)


@sqlite_only
def test_a_trial_reports_how_it_went_and_follows_no_redirect(client, receiver):
    channel = Channel(client, receiver.url.replace("//127.0.0.1", "//me:p%40ss@localhost"))
    assert channel.trial()["state"] == "delivered"
    (request,) = receiver.received
    assert request.json["type"] == "channel.test"
    assert request.headers["host"] == f"localhost:{receiver.port}"
    assert request.headers["authorization"] == "Basic bWU6cEBzcw=="

    receiver.replies.append((307, {"location": "/moved"}, SECRET_PATH.encode()))
    trial = channel.trial()
    assert trial["state"] == "failed"
    assert trial["error"] == "the receiver answered 307, a redirect, which is not followed"
    assert len(receiver.received) == 2

    receiver.stop()
    assert "refused" in channel.trial()["error"]


@sqlite_only
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_a_certificate_is_checked_against_the_name(client, receiver, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key -out cert"
    names = ["-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    receiver.stop(), receiver.start(tls)
    by_name = Channel(client, f"https://localhost:{receiver.port}")
    assert "not trusted" in by_name.trial()["error"]

    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    monkeypatch.setattr(transport, "_trust", transport._trust.__wrapped__)
    assert by_name.trial()["state"] == "delivered"
    by_address = Channel(client, f"https://127.0.0.1:{receiver.port}", name="address")
    assert "another host" in by_address.trial()["error"]


@sqlite_only
def test_a_proxy_is_used_beyond_loopback_only(client, receiver, monkeypatch):
    proxy, channel = Receiver().start(), Channel(client, receiver.url)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    monkeypatch.setenv("no_proxy", "")
    channel.trial()
    monkeypatch.setattr(transport, "is_loopback", lambda _: False)
    channel.trial()
    proxy.stop()
    assert [request.path for request in receiver.received] == [SECRET_PATH]
    assert [request.path for request in proxy.received] == [receiver.url]
    monkeypatch.setenv("http_proxy", "nonsense://127.0.0.1")
    assert channel.trial()["state"] == "failed"


# The guard is tried as a function. Nothing below opens a connection or asks a name server.


@pytest.mark.parametrize(
    "host",
    [
        "169.254.0.7",
        "2851995655",
        "0xa9fe0007",
        "169.254.7",
        "[fe80::7]",
        "[::ffff:169.254.0.7]",
        "[64:ff9b::a9fe:7]",
        "0.0.0.0",
        "224.0.0.7",
        "me@169.254.0.7",
    ],
)
def test_link_local_targets_are_refused_in_any_spelling(host):
    with pytest.raises(InvalidInput, match="link-local"):
        check_url(f"http://{host}/hook")


@pytest.mark.parametrize("address", ["127.0.0.1", "::1", "10.1.2.3", "fd12::1", "203.0.113.9"])
def test_loopback_private_and_public_targets_are_allowed(address):
    assert not is_refused(ip_address(address))


@given(st.text("[]:@%./\\?#-_ 019afxné\0。"), st.sampled_from(["", "xn--", "[::", "1."]))
def test_any_url_is_taken_or_refused_with_a_reason(rest, start):
    try:
        check_url(url := f"http://{start}{rest}")
    except InvalidInput as error:
        assert str(error).startswith("url: ")
    else:
        assert httpx.URL(url).host


def test_a_name_is_refused_if_any_of_its_addresses_is(monkeypatch):
    found = [(0, 0, 0, "", (address, 0)) for address in ("10.1.2.3", "169.254.0.7")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    with pytest.raises(InvalidInput, match="link-local"):
        addresses_of(httpx.URL("https://hooks.example.com/"))
