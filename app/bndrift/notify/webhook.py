"""Standard Webhooks: one signed message for each alert that opens or resolves."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime

import orjson
import standardwebhooks

from bndrift.errors import InvalidInput
from bndrift.notify.receiver import Message, Receiver
from bndrift.notify.transport import Post
from bndrift.resources import Alert

_LEAST_KEY_BYTES = 16


class Webhook(Receiver):
    shows_impact = True

    def check_secret(self, secret: str) -> None:
        text = secret.removeprefix("whsec_").rstrip("=")
        try:
            key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
        except ValueError:
            key = b""
        if len(key) < _LEAST_KEY_BYTES:
            raise InvalidInput(
                f"secret: expected whsec_ and the base64 of at least {_LEAST_KEY_BYTES} random"
                " bytes, as from: echo whsec_$(openssl rand -base64 32)"
            )

    def lines(self, alerts: Sequence[Alert]) -> dict[str, Sequence[Alert]]:
        return {f"alert {alert.id}": [alert] for alert in alerts}

    def post(self, message: Message) -> Post:
        data = message.alerts[0] if message.alerts else {}
        event = {"type": message.type, "timestamp": message.time, "data": data}
        body, now = orjson.dumps(event, option=orjson.OPT_UTC_Z), datetime.now(UTC)
        headers = {"webhook-id": message.id, "webhook-timestamp": str(int(now.timestamp()))}
        if self.secret:
            signer = standardwebhooks.Webhook(self.secret)
            headers["webhook-signature"] = signer.sign(message.id, now, body.decode())
        return Post(self.url, body, headers)

    def is_final(self, status: int) -> bool:
        # A 404 or 401 often comes from a gateway while the receiver is being deployed.
        return status == 410
