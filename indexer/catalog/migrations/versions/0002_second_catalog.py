"""The catalog of version 0.2.0."""

from collections.abc import Callable

revision = "0002"
down_revision = "0001"

_TOPICS: list[Callable[[], None]] = []


def _topic(change: Callable[[], None]) -> Callable[[], None]:
    """Marks a function that holds one topic's changes. They run in the order in which they are written."""
    _TOPICS.append(change)
    return change


def upgrade() -> None:
    for change in _TOPICS:
        change()
