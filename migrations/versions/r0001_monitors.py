"""Networks, monitors, their history and alerts, and the views that plain SQL reads."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIME = sa.DateTime(timezone=True)

ALERTS = """
CREATE VIEW alerts AS
SELECT a.id, m.name AS monitor, a.node, a.kind,
  CASE WHEN a.resolution IS NULL THEN 'firing' ELSE 'resolved' END AS state, a.resolution,
  a.opened_batch, a.opened_at, a.onset_batch, a.resolved_batch, a.resolved_at,
  a.score, a.effect, a.acknowledged, a.updated_at, a.summary
FROM alert_records a JOIN monitors m ON m.id = a.monitor_id
"""

NODE_SCORES = """
CREATE VIEW node_scores AS
SELECT m.name AS monitor, b.id AS batch, b.time, {fields}
FROM monitors m
JOIN batches b ON b.monitor_id = m.id
JOIN results r ON r.batch_id = b.id
CROSS JOIN {items}
"""

LATENT_HISTORY = """
CREATE VIEW latent_history AS
SELECT m.name AS monitor, b.id AS batch, b.time, c.parent, c.child, c.parent_state, c.child_state,
  {fields}
FROM monitors m
JOIN batches b ON b.monitor_id = m.id
JOIN latent_blocks k ON k.batch_id = b.id
CROSS JOIN {items}
CROSS JOIN latent_cells c
WHERE c.layout_id = b.layout_id AND c.block = k.block AND c.position = {position}
"""

NODE_FIELDS = [
    "node",
    "status",
    "cases",
    "score",
    "threshold",
    "effect",
    "dispersion",
    "missing",
    "unknown",
]
CELL_FIELDS = ["count", "total", "mu", "psi", "dirichlet_mu"]
EDGE_FIELDS = ["edge_cases", "dirichlet_log_psi"]
TEXTS = {"node", "status"}
WHOLE_NUMBERS = {"cases", "missing", "unknown", "count", "total", "edge_cases"}


def upgrade() -> None:
    create_tables()
    op.execute(ALERTS)
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    if on_sqlite:
        items, position = "json_each({}) AS item", "item.key"
        edge = "json_extract(k.edges, '$[' || c.edge_position || ']')"
    else:
        items = "LATERAL jsonb_array_elements({}::jsonb) WITH ORDINALITY AS item(value, number)"
        position, edge = "item.number - 1", "(k.edges::json -> c.edge_position)"
    nodes = fields("item.value", NODE_FIELDS, on_sqlite)
    op.execute(NODE_SCORES.format(fields=nodes, items=items.format("r.nodes")))
    cells = (
        f"{fields('item.value', CELL_FIELDS, on_sqlite)}, {fields(edge, EDGE_FIELDS, on_sqlite)}"
    )
    op.execute(
        LATENT_HISTORY.format(fields=cells, items=items.format("k.cells"), position=position)
    )


def fields(array: str, names: list[str], on_sqlite: bool) -> str:
    """SQL that gives the items of a JSON array their names and types."""
    columns = []
    for index, name in enumerate(names):
        value = f"json_extract({array}, '$[{index}]')" if on_sqlite else f"({array} ->> {index})"
        if name not in TEXTS:
            value = f"CAST({value} AS DOUBLE PRECISION)"
        if name in WHOLE_NUMBERS:
            value = f"CAST({value} AS BIGINT)"
        columns.append(f'{value} AS "{name}"')
    return ", ".join(columns)


def create_tables() -> None:
    op.create_table(
        "monitors",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("first_options", sa.Text, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_monitors"),
        sa.UniqueConstraint("name", name="uq_monitors_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "networks",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("skipped_columns", sa.Text, nullable=False),
        sa.Column("definition", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_networks"),
        sa.UniqueConstraint("name", name="uq_networks_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "alert_records",
        sa.Column("id", ID, nullable=False),
        sa.Column("monitor_id", ID, nullable=False),
        sa.Column("layout_id", sa.BigInteger),
        sa.Column("node", sa.Text),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("resolution", sa.Text),
        sa.Column("opened_batch", sa.BigInteger),
        sa.Column("opened_at", TIME, nullable=False),
        sa.Column("onset_batch", sa.BigInteger),
        sa.Column("resolved_batch", sa.BigInteger),
        sa.Column("resolved_at", TIME),
        sa.Column("resolved_time", TIME),
        sa.Column("resolved_rank", sa.BigInteger),
        sa.Column("score", sa.Double),
        sa.Column("effect", sa.Double),
        sa.Column("acknowledged", sa.Boolean, nullable=False),
        sa.Column("notes", sa.Text, nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("changes", sa.Text, nullable=False),
        sa.Column("edges", sa.Text, nullable=False),
        sa.Column("suspects", sa.Text, nullable=False),
        sa.Column("impact", sa.Text),
        sa.Column("tables", sa.LargeBinary),
        sa.ForeignKeyConstraint(
            ["monitor_id"], ["monitors.id"], name="fk_alert_records_monitor_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_alert_records"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_alert_records_layout_id_resolved_time", "alert_records", ["layout_id", "resolved_time"]
    )
    op.create_index(
        "ix_alert_records_monitor_id_opened_at_id",
        "alert_records",
        ["monitor_id", "opened_at", "id"],
    )
    op.create_index("ix_alert_records_opened_at_id", "alert_records", ["opened_at", "id"])
    op.create_index(
        "ix_alert_records_resolution_monitor_id", "alert_records", ["resolution", "monitor_id"]
    )
    op.create_index("ix_alert_records_updated_at", "alert_records", ["updated_at"])
    op.create_table(
        "batches",
        sa.Column("id", ID, nullable=False),
        sa.Column("monitor_id", ID, nullable=False),
        sa.Column("layout_id", sa.BigInteger, nullable=False),
        sa.Column("time", TIME, nullable=False),
        sa.Column("key", sa.Text),
        sa.Column("cases", sa.BigInteger, nullable=False),
        sa.Column("ignored_columns", sa.Text, nullable=False),
        sa.Column("absent_columns", sa.Text, nullable=False),
        sa.Column("counts", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["monitor_id"], ["monitors.id"], name="fk_batches_monitor_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_batches"),
        sa.UniqueConstraint("monitor_id", "key", name="uq_batches_monitor_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_batches_monitor_id_time_id", "batches", ["monitor_id", "time", "id"])
    op.create_table(
        "layouts",
        sa.Column("id", ID, nullable=False),
        sa.Column("monitor_id", ID, nullable=False),
        sa.Column("network_id", ID, nullable=False),
        sa.Column("starts_at", TIME, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("definition", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["monitor_id"], ["monitors.id"], name="fk_layouts_monitor_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["network_id"], ["networks.id"], name="fk_layouts_network_id"),
        sa.PrimaryKeyConstraint("id", name="pk_layouts"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_layouts_monitor_id", "layouts", ["monitor_id"])
    op.create_table(
        "checkpoints",
        sa.Column("layout_id", ID, nullable=False),
        sa.Column("time", TIME, nullable=False),
        sa.Column("rank", sa.BigInteger, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("state", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["layout_id"], ["layouts.id"], name="fk_checkpoints_layout_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("layout_id", "time", "rank", name="pk_checkpoints"),
    )
    op.create_table(
        "events",
        sa.Column("id", ID, nullable=False),
        sa.Column("layout_id", ID, nullable=False),
        sa.Column("time", TIME, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["layout_id"], ["layouts.id"], name="fk_events_layout_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_layout_id_time", "events", ["layout_id", "time"])
    op.create_table(
        "latent_blocks",
        sa.Column("batch_id", ID, nullable=False),
        sa.Column("block", sa.Integer, nullable=False),
        sa.Column("edges", sa.Text, nullable=False),
        sa.Column("cells", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name="fk_latent_blocks_batch_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("batch_id", "block", name="pk_latent_blocks"),
    )
    op.create_table(
        "latent_cells",
        sa.Column("layout_id", ID, nullable=False),
        sa.Column("block", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("edge_position", sa.Integer, nullable=False),
        sa.Column("parent", sa.Text, nullable=False),
        sa.Column("child", sa.Text, nullable=False),
        sa.Column("parent_state", sa.Text, nullable=False),
        sa.Column("child_state", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["layout_id"], ["layouts.id"], name="fk_latent_cells_layout_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("layout_id", "block", "position", name="pk_latent_cells"),
    )
    op.create_table(
        "progress",
        sa.Column("monitor_id", ID, nullable=False),
        sa.Column("layout_id", ID, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("head_time", TIME, nullable=False),
        sa.Column("head_rank", sa.BigInteger, nullable=False),
        sa.Column("batches", sa.BigInteger, nullable=False),
        sa.Column("cases", sa.Double, nullable=False),
        sa.Column("calm_status", sa.Text, nullable=False),
        sa.Column("last_batch", sa.BigInteger),
        sa.Column("last_batch_at", TIME),
        sa.Column("last_arrival", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["layout_id"], ["layouts.id"], name="fk_progress_layout_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["monitor_id"], ["monitors.id"], name="fk_progress_monitor_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("monitor_id", name="pk_progress"),
    )
    op.create_table(
        "results",
        sa.Column("batch_id", ID, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("calm_status", sa.Text, nullable=False),
        sa.Column("drifted", sa.Text, nullable=False),
        sa.Column("nodes", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name="fk_results_batch_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("batch_id", name="pk_results"),
    )
