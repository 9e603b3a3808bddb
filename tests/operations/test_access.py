import re
import sqlite3
from contextlib import closing

import pytest

from bndrift.errors import Conflict, InvalidInput, NotFound
from tests.monitors.support import ok, refused
from tests.operations.support import bearer, sqlite_only, token_command

ROLES = ["read", "write", "admin"]
READING_POSTS = ("/query", "/predict")


def role_for(method, path):
    """As the documentation has it, and not as the routes declare it."""
    if method == "GET" or path.endswith(READING_POSTS):
        return "read"
    is_deletion = method == "DELETE" and not path.endswith("/accept")
    return "admin" if is_deletion or path.startswith("/v1/channels") else "write"


def test_every_route_is_closed_to_no_token_and_to_too_low_a_role(client, database_url):
    tokens = {role: token_command(database_url, "create", role, "--role", role) for role in ROLES}
    paths = ok(client.get("/openapi.json", headers=bearer(tokens["read"])))["paths"]
    del paths["/healthz"]
    routes = [(method.upper(), path) for path in paths for method in paths[path]]
    assert len(routes) > 40
    for method, path in routes:
        url, needed = re.sub(r"\{\w+\}", "1", path), role_for(method, path)
        assert paths[path][method.lower()]["x-role"] == needed, (method, path)
        for headers in ({}, bearer("bnd_wrong"), {"Authorization": f"Basic {tokens['admin']}"}):
            answer = client.request(method, url, headers=headers)
            assert answer.status_code == 401, (method, path)
            assert answer.headers["www-authenticate"] == "Bearer"
        for role, token in tokens.items():
            status = client.request(method, url, headers=bearer(token)).status_code
            is_too_low = ROLES.index(role) < ROLES.index(needed)
            assert status == 403 if is_too_low else status not in (401, 403), (method, path, role)


@sqlite_only
def test_only_health_and_the_sign_in_page_need_no_token(start):
    with start(admin_token="from-the-environment\n") as client:
        ok(client.get("/healthz"))
        assert client.get("/").status_code != 401
        for path in ("/docs", "/openapi.json", "/metrics", "/nowhere", "/healthz/", "//v1/alerts"):
            refused(client.get(f"http://127.0.0.1:8000{path}"), 401)
        refused(client.post("/"), 401)
        assert client.head("/v1/alerts").status_code == 401
        elsewhere = {"Host": "drift.example.com", "X-Forwarded-For": "203.0.113.9"}
        ok(client.get("/v1/alerts", headers=elsewhere | bearer("from-the-environment")))


def test_tokens_take_effect_when_the_command_ends_and_the_service_stays_closed(start, database_url):
    with start() as one, start() as other:
        for client in (one, other):
            ok(client.get("/v1/alerts"))
        token = token_command(database_url, "create", "airflow", "--role", "write")
        for client in (one, other):
            refused(client.get("/v1/alerts"), 401)
            ok(client.get("/v1/alerts", headers=bearer(token)))
        token_command(database_url, "revoke", "airflow")
        for client in (one, other):
            assert "revoked" in refused(client.get("/v1/alerts", headers=bearer(token)), 401)
            refused(client.get("/v1/alerts"), 401)
    listed = token_command(database_url, "list")
    assert re.fullmatch(r"airflow  write  created \S+  revoked \S+", listed)


def test_only_a_hash_is_stored_and_mistakes_are_named(tmp_path):
    file = tmp_path / "bndrift.db"
    url = f"sqlite:///{file}"
    with pytest.raises(NotFound, match="--database"):
        token_command(url, "list")
    assert not file.exists()
    token = token_command(url, "create", "ci", "--role", "read")
    with closing(sqlite3.connect(file)) as connection:
        assert token[4:] not in "".join(connection.iterdump())
    assert file.stat().st_mode & 0o077 == 0
    with pytest.raises(Conflict, match="'ci' exists"):
        token_command(url, "create", "ci", "--role", "admin")
    with pytest.raises(InvalidInput, match="a name is"):
        token_command(url, "create", "two words", "--role", "read")
    with pytest.raises(NotFound, match="'other'"):
        token_command(url, "revoke", "other")


@sqlite_only
def test_an_open_service_serves_local_programs_only(client):
    for headers in (
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Host": "example.com:8000"},
        {"Host": "example.com:8000", "Origin": "http://example.com:8000"},
        {"Host": "127.0.0.1.example.com"},
        {"Host": "localhost:8000@example.com"},
        {"Forwarded": "for=203.0.113.9"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "https"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ):
        for path in ("/v1/alerts", "/"):
            assert "bndrift token create" in refused(client.get(path, headers=headers), 403)
        options = {"network": "chest-clinic"}
        refused(client.put("/v1/monitors/m", json=options, headers=headers), 403)
    for headers in (
        {"Host": "localhost:9000"},
        {"Host": "[::1]:8000"},
        {"Origin": "http://127.0.0.1:8000", "Sec-Fetch-Site": "same-origin"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        bearer("left-over-from-elsewhere"),
    ):
        assert ok(client.get("/v1/monitors", headers=headers))["items"] == []


@sqlite_only
def test_no_way_of_starting_opens_the_service_beyond_loopback(start):
    with start(host="0.0.0.0") as client:
        refused(client.get("/v1/alerts"), 401)
    with start() as client:
        # The test client opens no socket: it tells the application that this was its address.
        answer = client.get("http://192.0.2.1/v1/alerts", headers={"Host": "localhost"})
        assert "other than loopback" in refused(answer, 403)
