"""What the service answers about channels. A channel's URL and secret are never among it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bndrift.resources import AlertKind

ChannelKind = Literal["webhook", "slack", "alertmanager"]
DeliveryType = Literal["alert.opened", "alert.resolved", "alert.refresh", "channel.test"]
DeliveryState = Literal["pending", "delivered", "failed"]


@dataclass
class ChannelInfo:
    name: str
    kind: ChannelKind
    monitors: list[str] | None
    """Null is all of them, and likewise for `kinds`."""
    kinds: list[AlertKind] | None
    unknown_monitors: list[str]
    """Those of `monitors` that do not exist: yet to be made, or misspelt."""
    signed: bool
    disabled: bool
    """The receiver answered 410. Messages wait for a PATCH, or for a trial that arrives."""
    pending: int
    failed: int


@dataclass
class Attempt:
    time: datetime
    status: int | None
    """The receiver's HTTP status; null if it gave none."""
    error: str | None


@dataclass
class Delivery:
    id: int
    message_id: str
    """The `webhook-id` header, which is the same on every attempt."""
    type: DeliveryType
    monitor: str | None
    alerts: list[int]
    state: DeliveryState
    created_at: datetime
    attempts: int
    error: str | None
    """Of the last attempt."""
    next_attempt_at: datetime | None
    finished_at: datetime | None
    recent_attempts: list[Attempt]
