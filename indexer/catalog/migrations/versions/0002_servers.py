"""What several machines need: the library's ID, a sync position for each index, and the workers' pace."""

from secrets import token_hex

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "synced",
        sa.Column("place", sa.Text(), primary_key=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
    )
    op.execute("INSERT INTO synced (place, revision) SELECT 'embedded', synced FROM state")
    op.drop_column("state", "synced")

    op.add_column("state", sa.Column("id", sa.Text()))
    op.execute(sa.text("UPDATE state SET id = :id").bindparams(id=token_hex(6)))

    op.create_table(
        "pace",
        sa.Column("second", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("pictures", sa.Integer(), nullable=False),
    )
