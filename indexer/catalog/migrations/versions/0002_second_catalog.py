"""The catalog of version 0.2.0."""

from collections.abc import Callable

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_TOPICS: list[Callable[[], None]] = []


def _topic(change: Callable[[], None]) -> Callable[[], None]:
    """Marks a function that holds one topic's changes. They run in the order in which they are written."""
    _TOPICS.append(change)
    return change


@_topic
def _facts() -> None:
    """More is read from files now. No sidecar has the time -1, so a scan takes each file for changed."""
    op.add_column("pictures", sa.Column("facts", sa.JSON(none_as_null=True)))
    op.execute("UPDATE files SET sidecar_mtime_ns = -1")
    op.execute(
        "INSERT INTO jobs (kind, subject, priority, attempts, again) "
        "SELECT 'reread', number, 60, 0, false FROM pictures WHERE number % 128 = 1"
    )


@_topic
def _history_of_corrections() -> None:
    op.create_table(
        "corrections",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("made", sa.Double, nullable=False, index=True),
        sa.Column("request", sa.JSON, nullable=False),
        *(sa.Column(count, sa.BigInteger, nullable=False) for count in ("pictures", "changed", "remaining")),
        sa.Column("undone", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "correction_steps",
        sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True),
        sa.Column("correction", sa.BigInteger, sa.ForeignKey("corrections.number"), primary_key=True),
        sa.Column("applied", sa.Boolean, nullable=False),
        sa.Column("before", sa.JSON),
        sa.Column("after", sa.JSON),
        sa.Index("ix_correction_steps_correction", "correction", "applied", "picture"),
    )


@_topic
def _roots() -> None:
    op.create_table("roots", sa.Column("path", sa.LargeBinary, primary_key=True))


@_topic
def _text_in_pictures() -> None:
    op.create_table(
        "printed",
        sa.Column(
            "picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True, autoincrement=False
        ),
        sa.Column("content_hash", sa.Text, nullable=False),
        sa.Column("lines", sa.JSON(none_as_null=True), nullable=False),
    )
    op.execute(
        "INSERT INTO jobs (kind, subject, priority, attempts, again) "
        "SELECT 'ocr_survey', number, 70, 0, false FROM pictures WHERE number % 1024 = 1"
    )


def upgrade() -> None:
    for change in _TOPICS:
        change()


@_topic
def _words() -> None:
    op.add_column("pictures", sa.Column("steps", sa.JSON(none_as_null=True)))
    op.add_column("bases", sa.Column("threshold", sa.Double))
    op.add_column("bases", sa.Column("own_words", sa.Boolean))
    op.create_table(
        "word_lists",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("undo_to", sa.BigInteger),
    )
