"""The tables of networks and monitors. docs/sql.md describes the views on them.

`batches` and `events` are the record. `results`, `latent_blocks`, `checkpoints` and the fold's
alerts are derived from it, and are worked out again when it changes.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from bndrift.store.columns import Id, Json, Time, id_column, metadata


def _owner(table: str, name: str, *, primary_key: bool = False) -> Column[int]:
    owner = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Id, owner, nullable=False, primary_key=primary_key)


networks = Table(
    "networks",
    metadata,
    id_column(),
    Column("name", Text, nullable=False, unique=True),
    Column("skipped_columns", Json, nullable=False),
    Column("definition", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

monitors = Table(
    "monitors",
    metadata,
    id_column(),
    Column("name", Text, nullable=False, unique=True),
    Column("first_options", Json, nullable=False),
    Column("options", Json, nullable=False),
    sqlite_autoincrement=True,
)

# What changes with every batch, in a small row of its own.
progress = Table(
    "progress",
    metadata,
    _owner("monitors", "monitor_id", primary_key=True),
    _owner("layouts", "layout_id"),
    # Redrawn whenever the past is rewritten, which outdates every process's cached state.
    Column("revision", BigInteger, nullable=False),
    Column("head_time", Time, nullable=False),
    Column("head_rank", BigInteger, nullable=False),
    Column("batches", BigInteger, nullable=False),
    Column("cases", Double, nullable=False),
    Column("calm_status", Text, nullable=False),
    Column("last_batch", BigInteger),
    Column("last_batch_at", Time),
    Column("last_arrival", Time, nullable=False),
)

layouts = Table(
    "layouts",
    metadata,
    id_column(),
    _owner("monitors", "monitor_id"),
    Column("network_id", Id, ForeignKey("networks.id"), nullable=False),
    # Nothing before it can be changed: it is the end of the layout before.
    Column("starts_at", Time, nullable=False),
    Column("options", Json, nullable=False),
    Column("definition", LargeBinary, nullable=False),
    Index(None, "monitor_id"),
    sqlite_autoincrement=True,
)

latent_cells = Table(
    "latent_cells",
    metadata,
    _owner("layouts", "layout_id", primary_key=True),
    Column("block", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("edge_position", Integer, nullable=False),
    Column("parent", Text, nullable=False),
    Column("child", Text, nullable=False),
    Column("parent_state", Text, nullable=False),
    Column("child_state", Text, nullable=False),
)

batches = Table(
    "batches",
    metadata,
    id_column(),
    _owner("monitors", "monitor_id"),
    Column("layout_id", BigInteger, nullable=False),
    Column("time", Time, nullable=False),
    Column("key", Text),
    Column("cases", BigInteger, nullable=False),
    Column("ignored_columns", Json, nullable=False),
    Column("absent_columns", Json, nullable=False),
    Column("counts", LargeBinary, nullable=False),
    UniqueConstraint("monitor_id", "key"),
    Index(None, "monitor_id", "time", "id"),
    sqlite_autoincrement=True,
)

events = Table(
    "events",
    metadata,
    id_column(),
    _owner("layouts", "layout_id"),
    Column("time", Time, nullable=False),
    Column("action", Text, nullable=False),
    Column("content", Json, nullable=False),
    Index(None, "layout_id", "time"),
    sqlite_autoincrement=True,
)

results = Table(
    "results",
    metadata,
    _owner("batches", "batch_id", primary_key=True),
    Column("status", Text, nullable=False),
    Column("calm_status", Text, nullable=False),
    Column("drifted", Json, nullable=False),
    # An array per node, in the order of `resources.NodeResult`.
    Column("nodes", Json, nullable=False),
)

# A block is a run of edges, so that one edge of a large network is read without all the others.
latent_blocks = Table(
    "latent_blocks",
    metadata,
    _owner("batches", "batch_id", primary_key=True),
    Column("block", Integer, primary_key=True),
    # [cases, dirichlet_log_psi] per edge.
    Column("edges", Json, nullable=False),
    # [count, total, mu, psi, dirichlet_mu] per cell.
    Column("cells", Json, nullable=False),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    _owner("layouts", "layout_id", primary_key=True),
    Column("time", Time, primary_key=True),
    Column("rank", BigInteger, primary_key=True),
    Column("options", Json, nullable=False),
    Column("state", LargeBinary, nullable=False),
)

alert_records = Table(
    "alert_records",
    metadata,
    id_column(),
    _owner("monitors", "monitor_id"),
    # Null for an alert that is not, or is no longer, derived from the record.
    Column("layout_id", BigInteger),
    Column("node", Text),
    Column("kind", Text, nullable=False),
    Column("resolution", Text),
    Column("opened_batch", BigInteger),
    Column("opened_at", Time, nullable=False),
    Column("onset_batch", BigInteger),
    Column("resolved_batch", BigInteger),
    Column("resolved_at", Time),
    Column("resolved_time", Time),
    Column("resolved_rank", BigInteger),
    Column("score", Double),
    Column("effect", Double),
    Column("acknowledged", Boolean, nullable=False, default=False),
    Column("notes", Json, nullable=False, default=[]),
    Column("updated_at", Time, nullable=False),
    Column("summary", Text, nullable=False),
    Column("changes", Json, nullable=False, default=[]),
    Column("edges", Json, nullable=False, default=[]),
    Column("suspects", Json, nullable=False, default=[]),
    Column("impact", Json),
    # What the impact is worked out from: the node's counts before and after, and the targets.
    Column("tables", LargeBinary),
    Index(None, "opened_at", "id"),
    Index(None, "monitor_id", "opened_at", "id"),
    Index(None, "resolution", "monitor_id"),
    Index(None, "layout_id", "resolved_time"),
    Index(None, "updated_at"),
    sqlite_autoincrement=True,
)
