"""`bndrift serve` as a real process, started wrongly, stopped and killed."""

import json
import os
import resource
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from benchmarks import durability
from benchmarks.serving import PostgreSQL, free_port, kill_service
from tests.monitors.support import FALSE_ALARMS, HOUSE, Monitor, cases, refused
from tests.operations.support import (
    SECRET,
    SECRET_PATH,
    Channel,
    bearer,
    eventually,
    sqlite_only,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these read /proc and set limits")

TOKEN = "a-token-from-the-environment"


def test_kills_lose_and_double_nothing_on_sqlite():
    with durability.site_on(None) as site:
        load = durability.survive(site, [site.kill_worker, site.kill_all], longest_pause=0.2)
    assert load.retried


@pytest.mark.usefixtures("postgresql_server")
def test_kills_and_a_crash_of_the_database_lose_and_double_nothing_on_postgresql():
    with PostgreSQL() as server, durability.site_on(server.url) as site:
        blows = [lambda: durability.restart(server), site.kill_all]
        load = durability.survive(site, blows, longest_pause=0.2)
    assert load.retried


def test_an_alert_outlasts_a_receiver_that_is_down_and_a_kill(served, database_url, receiver):
    receiver.stop()
    http = served.start(database_url, BNDRIFT_ADMIN_TOKEN=TOKEN)
    http.headers.update(bearer(TOKEN))
    channel = Channel(http, receiver.url, secret=SECRET)
    opened = Monitor.create(http).send(FALSE_ALARMS, 1)["opened"]
    assert channel.after_attempts(1)[0]["state"] == "pending"
    kill_service(served.process)

    receiver.start()
    served.start(database_url, BNDRIFT_ADMIN_TOKEN=TOKEN)
    assert [event["data"]["id"] for event in receiver.wait_for(1)] == opened
    eventually(lambda: channel.deliveries()[0]["state"] == "delivered")
    log = served.log.read_text()
    assert f"serving at http://127.0.0.1:{served.port}" in log and "channel team" in log
    assert not [secret for secret in (SECRET[6:], SECRET_PATH, TOKEN) if secret in log]


@sqlite_only
def test_a_full_disk_gives_503_and_shutdown_finishes_what_was_accepted(served, database_url):
    monitor = Monitor.create(served.start(database_url))
    limits = resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    assert "full" in refused(monitor.post(cases(), 1), 503)
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, limits)
    monitor.send(HOUSE, 1)
    assert monitor.info()["batches"] == 1

    body = json.dumps(cases()).encode()
    head = f"POST {monitor.path}/batches HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    with socket.create_connection(("127.0.0.1", served.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        assert b"100 Continue" in connection.recv(1000)
        served.process.terminate()
        eventually(lambda: not is_listening(served.port))
        connection.sendall(body)
        assert b"201 Created" in connection.recv(1000)
    served.process.wait()


@sqlite_only
def test_workers_share_their_metrics_and_end_with_their_supervisor(served, database_url):
    http = served.start(database_url, "--workers", "2")
    for _ in range(30):
        http.get("/v1/alerts", headers={"Connection": "close"})
    counted = 'bndrift_http_requests_total{method="GET",route="/v1/alerts",status="200"} 30.0'
    eventually(lambda: counted in http.get("/metrics").text)
    served.process.kill()
    eventually(lambda: not is_listening(served.port))


def is_listening(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        ("--port {used}", {}, "is in use"),
        ("--host 0.0.0.0", {}, "needs a token"),
        ("--database mysql://me:private@127.0.0.1/db", {}, "sqlite:///FILE or postgresql://"),
        ("--database postgresql://me:p@private@127.0.0.1/db", {}, "%40"),
        ("--database postgresql://me:private@127.0.0.1:{closed}/db", {}, "Connection refused"),
        ("--database sqlite:///absent/bndrift.db", {}, "No such file or directory"),
        ("--database sqlite:///notes.txt", {}, "file is not a database"),
        ("", {"BNDRIFT_ADMIN_TOKEN": "private words"}, "BNDRIFT_ADMIN_TOKEN: "),
        ("", {"BNDRIFT_MAX_NODES": "many"}, "BNDRIFT_MAX_NODES: "),
    ],
)
def test_a_wrong_start_gives_one_line(arguments, environment, cause, tmp_path):
    (tmp_path / "notes.txt").write_text("These are notes.\n" * 100)
    with socket.create_server(("127.0.0.1", 0)) as used:
        arguments = arguments.format(used=used.getsockname()[1], closed=free_port()).split()
        ended = subprocess.run(
            [sys.executable, "-m", "bndrift", "serve", *arguments],
            env=os.environ | {"BNDRIFT_PORT": str(free_port())} | environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=60,
        )
    (line,) = ended.stderr.splitlines()
    assert ended.returncode and not ended.stdout
    assert cause in line and "private" not in line
