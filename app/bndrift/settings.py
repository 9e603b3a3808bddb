"""How the service runs. Each setting is read from its name in capitals after `BNDRIFT_`."""

import re
from ipaddress import ip_address
from typing import Any, Literal

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bndrift.errors import InvalidInput
from bndrift.limits import Limits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BNDRIFT_", env_ignore_empty=True, frozen=True)

    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = 1
    database: str = Field(default="sqlite:///bndrift.db", repr=False)
    public_url: str | None = None
    """Where people reach the service, for the links in alerts."""
    admin_token: SecretStr | None = None
    """A token that is not stored, for containers."""
    log_level: Literal["info", "warning", "error"] = "info"
    limits: Limits = Field(default_factory=Limits)

    @field_validator("public_url")
    @classmethod
    def _check_public_url(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^\s/<>|?#@]+[^\s<>|?#]*", url):
            raise ValueError("expected an address such as https://drift.example.com")
        return url

    @field_validator("admin_token")
    @classmethod
    def _check_admin_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        # A token that is read from a file ends with a line break.
        text = token.get_secret_value().strip()
        if not re.fullmatch(r"[!-~]+", text):
            raise ValueError("a token is ASCII, without spaces")
        return SecretStr(text)

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: str) -> str:
        return level.lower()

    @property
    def local_url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def base_url(self) -> str:
        return (self.public_url or self.local_url).rstrip("/")


def read_settings(**given: Any) -> Settings:
    """The settings, or a one-line error that does not repeat the value, which may be a secret."""
    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        prefix = "BNDRIFT_MAX_" if error.title == Limits.__name__ else "BNDRIFT_"
        reason = first["msg"].removeprefix("Value error, ")
        field = str(first["loc"][0])
        name = field if field.startswith("BNDRIFT_") else prefix + field.upper()
        raise InvalidInput(f"{name}: {reason}") from None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
