"""The limits on input. Each is set by its name in capitals after `BNDRIFT_MAX_`."""

from typing import Literal

from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from bndrift.errors import TooLarge

MEGABYTE = 2**20

CodePage = Literal[
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258",
    "cp874", "cp932", "cp949", "gb18030", "big5hkscs", "mac-roman",
]  # fmt: skip


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BNDRIFT_MAX_", frozen=True)

    body_bytes: PositiveInt = 1024 * MEGABYTE
    """A table, as sent and again after unpacking."""
    network_bytes: PositiveInt = 128 * MEGABYTE
    """A network file, as sent and again after unpacking."""
    options_bytes: PositiveInt = 8 * MEGABYTE
    """A JSON body that is not a table."""
    counts_bytes: PositiveInt = 32 * MEGABYTE
    """The body of `POST /counts`, as sent and again after unpacking."""
    columns: PositiveInt = 20_000
    empty_cells: PositiveInt = 10_000_000
    """Cells that a JSON table or a sheet leaves out, beyond one for each of its bytes."""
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
    code_page: CodePage = Field(default="cp1252", validation_alias="BNDRIFT_CODE_PAGE")
    """The one encoding that is admitted beside Unicode."""

    def check(self, name: str, amount: int, what: str) -> None:
        """Refuse `amount` if it is past the limit `name`. `what` is the subject of the message."""
        limit = getattr(self, name)
        if amount > limit:
            raise TooLarge(
                f"{what} is past the limit of {limit:,}; BNDRIFT_MAX_{name.upper()} sets it"
            )
