"""Against a real Alertmanager, on loopback and with no cluster."""

import shutil
import subprocess
from contextlib import contextmanager, suppress
from datetime import timedelta

import httpx
import pytest

from benchmarks.serving import free_port
from tests.monitors.support import FALSE_ALARMS, Monitor, cases, ok
from tests.operations.support import Channel, eventually

PROGRAM = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="Alertmanager is not installed")


@contextmanager
def alertmanager(folder, port):
    """A function that gives its active alerts."""
    (folder / "config.yml").write_text("route: {receiver: none}\nreceivers: [{name: none}]\n")
    options = [f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="]
    command = [PROGRAM, "--config.file=config.yml", "--storage.path=data", *options]

    def alerts():
        with suppress(httpx.TransportError):
            return http.get(f"http://127.0.0.1:{port}/api/v2/alerts").json()

    with (
        httpx.Client(trust_env=False) as http,
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process,
    ):
        try:
            eventually(lambda: alerts() is not None)
            yield alerts
        finally:
            process.kill()


def test_alerts_fire_outlast_a_restart_and_resolve(client, clock, tmp_path):
    port = free_port()
    monitor = Monitor.create(client)
    with alertmanager(tmp_path, port) as active:
        channel = Channel(client, f"http://127.0.0.1:{port}", "alertmanager")
        ahead = (clock() + timedelta(hours=20)).isoformat()
        ok(monitor.post(cases(FALSE_ALARMS), time=ahead))
        (alert,), (sent,) = monitor.alerts(), eventually(active)
    assert sent["labels"] == {
        "alertname": "BndriftMechanism",
        "alert_id": str(alert["id"]),
        "severity": "warning",
        "monitor": "house",
        "kind": "mechanism",
        "node": "Alarm",
    }
    assert (sent["annotations"]["summary"], sent["generatorURL"]) == (
        alert["summary"],
        alert["url"],
    )

    with alertmanager(tmp_path, port) as active:
        clock.ahead += timedelta(seconds=30)
        assert eventually(active)[0]["fingerprint"] == sent["fingerprint"]
        ok(client.post(f"/v1/alerts/{alert['id']}/accept"))
        eventually(lambda: active() == [])

        clock.ahead += timedelta(seconds=30)
        ok(client.patch(channel.path, json={"url": f"http://127.0.0.1:{port}/api/v2/alerts"}))
        assert channel.trial()["state"] == "delivered"
        assert [alert["labels"]["alertname"] for alert in active()] == ["BndriftTrial"]

        ok(client.delete(f"/v1/alerts/{alert['id']}/accept"))
        eventually(lambda: len(active()) == 2)
    assert channel.info()["failed"] == 0
