"""Creating, describing, trying and deleting channels."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any

import orjson
from pydantic import AfterValidator, Field, SecretStr
from sqlalchemy import Connection

from bndrift.channel_resources import Attempt, ChannelInfo, ChannelKind, Delivery
from bndrift.errors import Conflict, InvalidInput, NotFound, quoted
from bndrift.resources import NAME_PATTERN, AlertKind
from bndrift.service import delivery
from bndrift.service.context import Service
from bndrift.service.creation import refuse_other_content
from bndrift.service.options import Options
from bndrift.service.outbox import receiver_of
from bndrift.store import channels, deliveries, oversight
from bndrift.store.columns import Record
from bndrift.store.paging import Listing, NameWindow, TimeWindow

_LONGEST_SECRET = 4096
_AS_SET = AfterValidator(lambda items: sorted(set(items)) or None)
_Name = Annotated[str, Field(pattern=NAME_PATTERN)]


class ChannelChanges(Options):
    url: SecretStr | None = None
    secret: SecretStr | None = None
    """A webhook's `whsec_…` signing key, or a bearer token for Alertmanager."""
    monitors: Annotated[list[_Name], Field(max_length=10_000), _AS_SET] | None = None
    """All by default."""
    kinds: Annotated[list[AlertKind], _AS_SET] | None = None
    """All by default."""

    def revealed(self, *, only_given: bool = False) -> dict[str, Any]:
        return {
            field: value.get_secret_value().strip() if isinstance(value, SecretStr) else value
            for field, value in self
            if field in self.model_fields_set or not only_given
        }


class ChannelOptions(ChannelChanges):
    kind: ChannelKind
    url: SecretStr


def create(service: Service, name: str, options: ChannelOptions) -> tuple[ChannelInfo, bool]:
    """The channel, and whether it is new."""
    values = options.revealed()
    refreshed = _check(values)
    digest = hashlib.sha256(orjson.dumps(values, option=orjson.OPT_SORT_KEYS)).hexdigest()
    with service.database.writing() as connection:
        service.database.lock_name(connection, "channel", name)
        if not (used := channels.find(connection, name)):
            refresh_at = service.now() if refreshed else None
            channels.add(
                connection, name=name, first_digest=digest, refresh_at=refresh_at, **values
            )
        elif used.first_digest != digest:
            other = [
                f"{field} differs" for field in values if values[field] != getattr(used, field)
            ]
            refuse_other_content("channel", name, other, "PATCH it, or use a new name")
    return describe(service, name), not used


def change(service: Service, name: str, changes: ChannelChanges) -> ChannelInfo:
    """Messages that are waiting go out at once, to the new URL and with the new secret."""
    values = changes.revealed(only_given=True)
    with service.database.writing() as connection:
        service.database.lock_name(connection, "channel", name)
        channel = _found(channels.find(connection, name), name)
        _check(channel._asdict() | values)
        channels.change(connection, channel.id, disabled=False, **values)
        deliveries.bring_forward(connection, channel.id, service.now())
    return describe(service, name)


def delete(service: Service, name: str, *, purge: bool) -> None:
    with service.database.writing() as connection:
        service.database.lock_name(connection, "channel", name)
        channel = _found(channels.find(connection, name), name)
        if not purge and (pending := _infos(connection, [channel])[0].pending):
            raise Conflict(
                f"channel {quoted(name)} has {pending:,} messages that have not arrived yet;"
                " add purge=true to delete them with it"
            )
        channels.remove(connection, channel.id)


def describe(service: Service, name: str) -> ChannelInfo:
    with service.database.reading() as connection:
        return _infos(connection, [_found(channels.find(connection, name), name)])[0]


def page(service: Service, window: NameWindow) -> list[ChannelInfo]:
    with service.database.reading() as connection:
        return _infos(connection, channels.page(connection, window))


def send_trial(service: Service, name: str) -> Delivery:
    """One attempt, at once and ahead of whatever is waiting."""
    with service.database.writing() as connection:
        channel, now = _found(channels.keep(connection, name), name), service.now()
        trial = {"line": "trial", "type": "channel.test", "claimed_until": now + delivery.CLAIM}
        claimed = deliveries.add(connection, channel.id, now, **trial)
    return _delivery(claimed._asdict() | delivery.attempt(service, channel, claimed, []))


def deliveries_of(service: Service, name: str, window: TimeWindow) -> Listing[Delivery]:
    with service.database.reading() as connection:
        channel = _found(channels.find(connection, name), name)
        rows = deliveries.page(connection, channel.id, window)
    rows, following = window.cut(rows, "created_at")
    return [_delivery(row._asdict()) for row in rows], following


def _check(values: Mapping[str, Any]) -> bool:
    """Refuse a URL or secret that cannot work. True for a kind that needs refreshing."""
    from bndrift.notify.targets import check_url

    for field in ("url", "secret"):
        if len(values[field] or "") > _LONGEST_SECRET:
            raise InvalidInput(f"{field}: longer than {_LONGEST_SECRET:,} characters")
    check_url(values["url"] or "")
    receiver = receiver_of(values["kind"], values["url"], values["secret"])
    if values["secret"] is not None:
        receiver.check_secret(values["secret"])
    return receiver.refresh_every is not None


def _found(channel: Record | None, name: str) -> Record:
    if channel:
        return channel
    raise NotFound(f"there is no channel {quoted(name)}")


def _infos(connection: Connection, rows: Sequence[Record]) -> list[ChannelInfo]:
    counts = {key: row.messages for key, row in deliveries.backlogs(connection).items()}
    return [
        ChannelInfo(
            name=row.name,
            kind=row.kind,
            monitors=row.monitors,
            kinds=row.kinds,
            unknown_monitors=oversight.unknown_monitors(connection, row.monitors or []),
            signed=row.kind == "webhook" and row.secret is not None,
            disabled=row.disabled,
            pending=counts.get((row.id, "pending"), 0),
            failed=counts.get((row.id, "failed"), 0),
        )
        for row in rows
    ]


def _delivery(row: Mapping[str, Any]) -> Delivery:
    attempts = [
        Attempt(datetime.fromisoformat(attempt["time"]), attempt["status"], attempt["error"])
        for attempt in row["recent_attempts"]
    ]
    as_stored = ("id", "message_id", "type", "state", "created_at", "attempts", "finished_at")
    return Delivery(
        **{field: row[field] for field in as_stored},
        monitor=row["alerts"][0]["monitor"] if row["alerts"] else None,
        alerts=[alert["id"] for alert in row["alerts"]],
        error=attempts[-1].error if attempts else None,
        next_attempt_at=row["next_attempt_at"] if row["state"] == "pending" else None,
        recent_attempts=attempts,
    )
