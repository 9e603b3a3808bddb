"""What a kind of channel decides: how alerts are grouped and worded, and what is retried."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import httpx

from bndrift.channel_resources import DeliveryType
from bndrift.notify.transport import Post, Reply
from bndrift.resources import Alert


@dataclass(frozen=True)
class Message:
    id: str
    type: DeliveryType
    time: datetime
    alerts: Sequence[Mapping[str, Any]]
    """As JSON, in the form that the API gives."""


class Receiver(ABC):
    longest_wait = timedelta(minutes=5)
    """Between two attempts."""
    refresh_every: timedelta | None = None
    """For a receiver that forgets alerts which are not sent again."""
    shows_impact = False

    def __init__(self, url: str, secret: str | None) -> None:
        self.url, self.secret = httpx.URL(url), secret

    @abstractmethod
    def check_secret(self, secret: str) -> None:
        """Refuse a secret that this kind cannot use."""

    @abstractmethod
    def lines(self, alerts: Sequence[Alert]) -> dict[str, Sequence[Alert]]:
        """One transaction's alerts as messages. Those under one key are delivered in order."""

    @abstractmethod
    def post(self, message: Message) -> Post:
        """Made anew for each attempt."""

    def is_final(self, status: int) -> bool:
        """Whether sending the same again is of no use."""
        return 400 <= status < 500 and status not in (408, 429)

    def error(self, reply: Reply) -> str | None:
        return reply.error
