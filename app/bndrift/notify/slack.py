"""Slack's incoming webhooks: one message for all that a batch changed on a monitor."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from bndrift.errors import InvalidInput
from bndrift.notify.receiver import Message, Receiver
from bndrift.notify.transport import Post, Reply
from bndrift.resources import Alert

# Slack advises under 4,000 characters.
_MOST_CHARACTERS = 3800
_TRIAL = "This is a trial from bndrift. Alerts will arrive here."


class Slack(Receiver):
    def check_secret(self, secret: str) -> None:
        raise InvalidInput("secret: Slack takes none; its URL is the secret")

    def lines(self, alerts: Sequence[Alert]) -> dict[str, Sequence[Alert]]:
        return {f"monitor {alerts[0].monitor}": alerts}

    def post(self, message: Message) -> Post:
        text = _text(message.alerts) if message.alerts else _TRIAL
        # Without markup, the stars and underscores in users' names stay as they are.
        body = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        return Post(self.url, orjson.dumps(body), {})

    def error(self, reply: Reply) -> str | None:
        reason = re.fullmatch(rb"[a-z_]{1,50}", reply.text)
        return f"{reply.error}: {reply.text.decode()}" if reason else reply.error


def _text(alerts: Sequence[Mapping[str, Any]]) -> str:
    opened = sum(alert["state"] == "firing" for alert in alerts)
    counts = {"opened": opened, "resolved": len(alerts) - opened}
    changes = ", ".join(f"{count} {change}" for change, count in counts.items() if count)
    text = f"bndrift alerts on {alerts[0]['monitor']}: {changes}"
    in_order = sorted(alerts, key=lambda alert: (alert["state"], -(alert["score"] or 0)))
    for shown, line in enumerate(map(_line, in_order)):
        if len(text) + len(line) > _MOST_CHARACTERS:
            return f"{text}\n… and {len(alerts) - shown} more"
        text += f"\n{line}"
    return text


def _line(alert: Mapping[str, Any]) -> str:
    subject = alert["kind"] + (f" at {_plain(alert['node'], 100)}" if alert["node"] else "")
    link = html.escape(alert["url"], quote=False)
    if alert["state"] == "firing":
        return f"• Opened, {subject}: {_plain(alert['summary'], 500)} <{link}>"
    return f"• Resolved as {alert['resolution']}, {subject} <{link}>"


def _plain(text: str, longest: int) -> str:
    """One line in which nothing, such as a state named `<!channel>`, is a command."""
    line = " ".join(text.split())
    return html.escape(line[:longest] + "…" * (len(line) > longest), quote=False)
