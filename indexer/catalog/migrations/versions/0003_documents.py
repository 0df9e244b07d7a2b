"""The documents of other people's indexes, for `enrich`."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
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
