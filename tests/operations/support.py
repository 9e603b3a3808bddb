"""A mock receiver on loopback, and ways to wait and to run commands."""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from benchmarks.serving import free_port
from bndrift.cli.tokens import app
from tests.monitors.support import ok

SECRET = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
SECRET_PATH = "/hooks/very-private-path"

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Answers with each of `replies`, as (status, headers, body), and then with 200."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}{SECRET_PATH}"
        self.received, self.replies = [], deque()
        self.answering = threading.Event()
        self.answering.set()
        self._server = None

    def start(self, tls=None):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                receiver.received.append(Received(self.path, dict(self.headers), body))
                receiver.answering.wait()
                status, headers, text = (receiver.replies or deque([(200, {}, b"ok")])).popleft()
                self.send_response(status)
                for name, value in {**headers, "content-length": len(text)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def stop(self):
        self.answering.set()
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def wait_for(self, number):
        eventually(lambda: len(self.received) >= number)
        return [request.json for request in self.received]


class Channel:
    def __init__(self, client, url, kind="webhook", name="team", **options):
        self.client, self.path = client, f"/v1/channels/{name}"
        ok(client.put(self.path, json={"kind": kind, "url": url, **options}), 201)

    def info(self):
        return ok(self.client.get(self.path))

    def deliveries(self):
        return ok(self.client.get(f"{self.path}/deliveries?order=asc"))["items"]

    def after_attempts(self, number):
        """The deliveries, once this many attempts are recorded in all."""
        eventually(lambda: sum(item["attempts"] for item in self.deliveries()) >= number)
        return self.deliveries()

    def trial(self):
        return ok(self.client.post(f"{self.path}/test"))


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return outcome


def token_command(database_url, *arguments):
    """What `bndrift token …` prints."""
    command = [*arguments, "--database", database_url]
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout.strip()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}
