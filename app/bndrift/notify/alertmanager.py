"""Alertmanager's API v2. It keeps nothing over a restart, so firing alerts are sent again."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson

from bndrift.errors import InvalidInput
from bndrift.notify.receiver import Message, Receiver
from bndrift.notify.transport import Post
from bndrift.resources import Alert

_PATH = b"/api/v2/alerts"
# Resolutions are sent, so this only has to outlast an outage of bndrift without clearing alerts.
_VALID_FOR = timedelta(hours=1)
_TRIAL_FOR = timedelta(minutes=2)


class Alertmanager(Receiver):
    longest_wait = refresh_every = timedelta(seconds=30)

    def check_secret(self, secret: str) -> None:
        if not re.fullmatch(r"[!-~]+", secret):
            raise InvalidInput("secret: a bearer token is ASCII, without spaces")

    def lines(self, alerts: Sequence[Alert]) -> dict[str, Sequence[Alert]]:
        # Refreshes share this one line, so that none can overtake a resolution and undo it.
        return {"": alerts}

    def post(self, message: Message) -> Post:
        now = datetime.now(UTC)
        alerts = [_alert(alert, now) for alert in message.alerts] or [_trial(now)]
        path, mark, query = self.url.raw_path.partition(b"?")
        path = path.rstrip(b"/").removesuffix(_PATH) + _PATH
        headers = {"authorization": f"Bearer {self.secret}"} if self.secret else {}
        return Post(self.url.copy_with(raw_path=path + mark + query), orjson.dumps(alerts), headers)

    def is_final(self, status: int) -> bool:
        # Its other 4xx come from a gateway in front of it, and may pass.
        return status in (400, 410, 422)


def _alert(alert: Mapping[str, Any], now: datetime) -> dict[str, Any]:
    changed = min(datetime.fromisoformat(alert["updated_at"]), now)
    # The labels are the alert's identity, so they hold nothing that a replay can change.
    labels = {
        "alertname": "Bndrift" + alert["kind"].title().replace("_", ""),
        "alert_id": alert["id"],
        "severity": "warning",
        **{name: alert[name] for name in ("monitor", "kind", "node")},
    }
    details = ("summary", "score", "effect", "opened_batch", "resolution")
    return {
        "labels": _texts(labels),
        "annotations": _texts({name: alert[name] for name in details}),
        # A batch may be timed ahead of the clock.
        "startsAt": min(datetime.fromisoformat(alert["opened_at"]), changed),
        "endsAt": now + _VALID_FOR if alert["state"] == "firing" else changed,
        "generatorURL": alert["url"],
    }


def _trial(now: datetime) -> dict[str, Any]:
    return {
        "labels": {"alertname": "BndriftTrial", "severity": "info"},
        "annotations": {"summary": "This is a trial from bndrift. It ends by itself."},
        "startsAt": now,
        "endsAt": now + _TRIAL_FOR,
    }


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value is not None}
