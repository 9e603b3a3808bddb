"""The limits on input. Each is set by its name in capitals after `BNDRIFT_MAX_`."""

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from bndrift.errors import TooLarge

MEGABYTE = 2**20


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BNDRIFT_MAX_", frozen=True)

    body_bytes: PositiveInt = 1024 * MEGABYTE
    """A table, as sent and again after unpacking."""
    network_bytes: PositiveInt = 128 * MEGABYTE
    """A network file, as sent and again after unpacking."""
    options_bytes: PositiveInt = 8 * MEGABYTE
    """A JSON body that is not a table."""
    columns: PositiveInt = 20_000
    json_depth: PositiveInt = 32
    nodes: PositiveInt = 10_000
    table_cells: PositiveInt = 5_000_000
    """All the tables of one network together."""
    unknown_values: PositiveInt = 20
    """Distinct unknown values named per node and batch; the others are only counted."""
    sample_values: PositiveInt = 1_000_000_000
    """Cases times nodes in one simulated sample."""
    replay_work: PositiveInt = 2_000_000
    """Batches times nodes (counted as at least 100) that one backfill or replay may work out."""

    def check(self, name: str, amount: int, what: str) -> None:
        """Refuse `amount` if it is past the limit `name`. `what` is the subject of the message."""
        limit = getattr(self, name)
        if amount > limit:
            raise TooLarge(
                f"{what} is past the limit of {limit:,}; BNDRIFT_MAX_{name.upper()} sets it"
            )
