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


def upgrade() -> None:
    for change in _TOPICS:
        change()
