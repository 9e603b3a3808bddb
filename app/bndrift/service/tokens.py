"""Access tokens. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from bndrift.errors import Conflict, NotFound, quoted
from bndrift.service.context import Service
from bndrift.settings import Settings, is_loopback
from bndrift.store import tokens

Role = Literal["read", "write", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""

TRUSTED_SECONDS = 0.5
"""How long a process goes by the keys that it has read."""


class Caller(NamedTuple):
    name: str
    role: Role


@dataclass(frozen=True)
class Keys:
    callers: Mapping[str, Caller]
    """By the digest of their token."""
    is_open: bool
    """Local programs need no token."""


@dataclass
class TokenInfo:
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


def digest(token: str) -> str:
    # 256 random bits need neither salt nor a slow hash.
    return hashlib.sha256(token.encode()).hexdigest()


def create(service: Service, name: str, role: Role) -> str:
    token = f"bnd_{secrets.token_urlsafe(32)}"
    with service.database.writing() as connection:
        service.database.lock_name(connection, "token", name)
        if any(row.name == name and not row.revoked_at for row in tokens.every(connection)):
            raise Conflict(f"token {quoted(name)} exists; revoke it first, or use a new name")
        tokens.add(connection, digest=digest(token), name=name, role=role, created_at=service.now())
    return token


def revoke(service: Service, name: str) -> None:
    with service.database.writing() as connection:
        if not tokens.revoke(connection, name, service.now()):
            raise NotFound(f"there is no token {quoted(name)} in force")


def every(service: Service) -> list[TokenInfo]:
    with service.database.reading() as connection:
        rows = tokens.every(connection)
    return [TokenInfo(row.name, row.role, row.created_at, row.revoked_at) for row in rows]


def keys_of_settings(settings: Settings) -> dict[str, Caller]:
    token = settings.admin_token
    caller = Caller("BNDRIFT_ADMIN_TOKEN", "admin")
    return {digest(token.get_secret_value()): caller} if token else {}


def keys(service: Service) -> Keys:
    with service.database.reading() as connection:
        rows = tokens.every(connection)
    stored = {row.digest: Caller(row.name, row.role) for row in rows if not row.revoked_at}
    given = keys_of_settings(service.settings)
    return Keys(stored | given, is_loopback(service.settings.host) and not rows and not given)
