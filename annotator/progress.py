"""How long work reports how far it has come, without knowing who listens."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the steps done, and the steps in all if they are known."""


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress listener that shows nothing."""
