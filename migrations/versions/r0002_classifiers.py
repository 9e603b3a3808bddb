"""Classifiers, their versions and the history of their training."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "classifiers",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("batches", sa.BigInteger, nullable=False),
        sa.Column("claimant", sa.Text),
        sa.Column("claimed_until", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_classifiers"),
        sa.UniqueConstraint("name", name="uq_classifiers_name"),
        sqlite_autoincrement=True,
    )
    create_owned(
        "classifier_versions",
        ["classifier_id", "version"],
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("part_keys", sa.Text, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("head", sa.LargeBinary, nullable=False),
    )
    create_owned(
        "classifier_parts",
        ["classifier_id", "key"],
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    create_owned(
        "classifier_trainings",
        ["id"],
        sa.Column("id", ID, nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("parent", sa.BigInteger, nullable=False),
        sa.Column("undone", sa.Boolean, nullable=False),
        sa.Column("key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("answer", sa.Text, nullable=False),
        sa.Index("ix_classifier_trainings_classifier_id_time_id", "classifier_id", "time", "id"),
        sa.Index("ix_classifier_trainings_classifier_id_key", "classifier_id", "key"),
    )


def create_owned(name: str, key: list[str], *members: sa.schema.SchemaItem) -> None:
    owner = sa.ForeignKey("classifiers.id", name=f"fk_{name}_classifier_id", ondelete="CASCADE")
    op.create_table(
        name,
        sa.Column("classifier_id", ID, owner, nullable=False),
        *members,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"),
        sqlite_autoincrement=key == ["id"],
    )
