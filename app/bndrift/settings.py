"""How the service runs. Each setting is read from its name in capitals after `BNDRIFT_`."""

from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from bndrift.limits import Limits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BNDRIFT_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = 1
    database: str = Field(default="sqlite:///bndrift.db", repr=False)
    public_url: str | None = None
    """Where people reach the service, for the links in alerts."""
    limits: Limits = Field(default_factory=Limits)

    @property
    def base_url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.public_url or f"http://{host}:{self.port}").rstrip("/")
