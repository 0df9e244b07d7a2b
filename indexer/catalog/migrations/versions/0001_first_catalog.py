"""The first catalog."""

from secrets import token_hex

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def upgrade() -> None:
    op.create_table(
        "bases",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("source", sa.Text()),
        sa.Column("request", sa.BigInteger(), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
        sa.Column("log", sa.BigInteger(), nullable=False),
        sa.Column("log_seen", sa.BigInteger(), nullable=False),
        sa.Column("done_seen", sa.BigInteger(), nullable=False),
        sa.Column("examples", sa.BigInteger(), nullable=False),
        sa.Column("before", sa.JSON()),
        sa.Column("after", sa.JSON()),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "features",
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("content", "encoder"),
    )
    op.create_table(
        "jobs",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.BigInteger(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("request", sa.JSON()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("again", sa.Boolean(), nullable=False),
        sa.Column("lease", sa.Text()),
        sa.Column("expires", sa.Double()),
        sa.Column("error", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("kind", "subject"),
    )
    _partial_index("ix_jobs_failed", "jobs", ["number"], "error IS NOT NULL")
    _partial_index("ix_jobs_leased", "jobs", ["lease"], "lease IS NOT NULL")
    _partial_index("ix_jobs_waiting", "jobs", ["priority", "number"], "lease IS NULL AND error IS NULL")
    op.create_table(
        "looks",
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("sketch", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("content"),
    )
    op.create_table(
        "models",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("vocabulary", sa.Text()),
        sa.Column("words", sa.JSON(), nullable=False),
        sa.Column("themes", sa.JSON(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "pictures",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("upload", sa.Text()),
        sa.Column("ref", sa.Text()),
        sa.Column("attributes", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error", sa.LargeBinary()),
        sa.Column("width", sa.Integer()),
        sa.Column("height", sa.Integer()),
        sa.Column("taken", sa.DateTime(), nullable=False),
        sa.Column("keywords", sa.JSON()),
        sa.Column("labels", sa.JSON()),
        sa.Column("corrections", sa.JSON()),
        sa.Column("annotation", sa.JSON()),
        sa.Column("base", sa.BigInteger()),
        sa.Column("log", sa.BigInteger(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.Column("forgotten", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("encoded", sa.BigInteger()),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("ix_pictures_content", "pictures", ["content"])
    op.create_index("ix_pictures_encoded", "pictures", ["encoded"])
    _partial_index("ix_pictures_failed", "pictures", ["number"], "error IS NOT NULL")
    op.create_index("ix_pictures_revision", "pictures", ["revision"])
    op.create_table(
        "state",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("encoded", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("log", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("requests", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("queued", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("done", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("failed", sa.BigInteger(), server_default="0", nullable=False),
    )
    op.create_table(
        "troubles",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.LargeBinary(), nullable=False),
        sa.Column("cause", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "theme_names",
        sa.Column("theme", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("theme"),
    )
    op.create_table(
        "files",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("mtime_ns", sa.BigInteger(), nullable=False),
        sa.Column("sidecars", sa.JSON(), nullable=False),
        sa.Column("sidecar_mtime_ns", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.Text()),
        sa.Column("picture", sa.BigInteger()),
        sa.Column("pending", sa.Boolean(), nullable=False),
        sa.Column("missing", sa.Boolean(), nullable=False),
        sa.Column("error", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["picture"], ["pictures.number"]),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("path"),
        sqlite_autoincrement=True,
    )
    _partial_index("ix_files_failed", "files", ["number"], "error IS NOT NULL")
    op.create_index("ix_files_picture", "files", ["picture"])
    op.create_table(
        "identities",
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("picture", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["picture"], ["pictures.number"]),
        sa.PrimaryKeyConstraint("content", "ref"),
    )
    op.create_index("ix_identities_picture", "identities", ["picture"])
    op.create_table(
        "log",
        sa.Column("position", SERIAL, autoincrement=False, nullable=False),
        sa.Column("picture", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["picture"], ["pictures.number"]),
        sa.PrimaryKeyConstraint("position"),
    )
    op.create_table(
        "replaced_labels",
        sa.Column("request", sa.BigInteger(), nullable=False),
        sa.Column("picture", sa.BigInteger(), nullable=False),
        sa.Column("labels", sa.JSON()),
        sa.ForeignKeyConstraint(["picture"], ["pictures.number"]),
        sa.PrimaryKeyConstraint("request", "picture"),
    )
    op.create_table(
        "synced",
        sa.Column("place", sa.Text(), primary_key=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "pace",
        sa.Column("second", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("pictures", sa.Integer(), nullable=False),
    )
    op.create_table(
        "documents",
        sa.Column("id", sa.LargeBinary(), primary_key=True),
        sa.Column("source", sa.Text(), primary_key=True),
        sa.Column("index", sa.Text(), nullable=False),
        sa.Column("routing", sa.LargeBinary()),
        sa.Column("feed", sa.Text(), nullable=False),
        sa.Column("seq_no", sa.BigInteger(), nullable=False),
        sa.Column("photos", sa.JSON(), nullable=False),
        sa.Column("checked", sa.Double(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
    )
    op.create_index("ix_documents_feed", "documents", ["feed", "seq_no"])
    op.create_index("ix_documents_unfollowed", "documents", ["source", "feed", "id"])
    op.create_index("ix_documents_stage", "documents", ["source", "stage", "checked"])
    op.create_index("ix_documents_failures", "documents", ["source", "failures"])

    op.execute(sa.text("INSERT INTO state (id) VALUES (:id)").bindparams(id=token_hex(6)))
