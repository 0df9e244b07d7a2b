"""The library's model versions. The newest is in use; the log holds what people have said since."""

from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from annotator.annotation import Theme
from indexer.catalog import schema

table = schema.versions

RESTORED = -1

_NEWEST = sa.select(table).order_by(table.c.number.desc()).limit(1)


@dataclass(frozen=True, slots=True)
class ModelVersion:
    name: str
    """Of the model's folder in the store."""
    method: str
    encoder: str
    source: str | None
    """The hash of the last model that `add --model` took in."""
    request: int
    """The person's request that it answers; 0 if the library trained by itself; RESTORED after an undo."""
    log: int
    """It was trained on the log up to this position."""
    log_seen: int
    done_seen: int
    """With `log_seen`, what growth is measured from."""
    examples: int
    before: dict[str, Any] | None = None
    after: dict[str, Any] | None = None
    """For a person's request: the replaced model's quality and its own, on the same pictures."""
    threshold: float | None = None
    """The score from which tags are shown, if the owner has chosen one."""
    own_words: bool | None = None
    """Whether the model keeps to the words that people have used."""
    undone: bool = False
    number: int = 0

    @property
    def outgrown_at(self) -> int:
        """The number of pictures at which the library has grown by half, and a training is due."""
        return self.done_seen + max(1, max(self.done_seen, self.examples) // 2)


@dataclass(frozen=True, slots=True)
class Summary:
    """What search and `status` need to know of a model, so that they need not load it."""

    name: str
    vocabulary: str | None
    """As text, if it is closed."""
    words: list[str]
    themes: list[Theme]
    report: dict[str, Any]


def current(connection: sa.Connection) -> ModelVersion | None:
    return _newest(connection)


def last_requested(connection: sa.Connection) -> ModelVersion | None:
    return _newest(connection, table.c.request > 0)


def last_trained(connection: sa.Connection) -> ModelVersion | None:
    """The current version, or the one that an undo has replaced."""
    return _newest(connection, table.c.request != RESTORED)


def answering(connection: sa.Connection, request: int) -> ModelVersion | None:
    return _newest(connection, table.c.request == request)


def preceding(connection: sa.Connection, version: ModelVersion) -> ModelVersion | None:
    return _newest(connection, table.c.number < version.number)


def _newest(connection: sa.Connection, *conditions: Any) -> ModelVersion | None:
    row = connection.execute(_NEWEST.where(*conditions) if conditions else _NEWEST).first()
    return ModelVersion(**row._asdict()) if row else None


def install(connection: sa.Connection, version: ModelVersion) -> None:
    connection.execute(sa.insert(table), {k: v for k, v in asdict(version).items() if k != "number"})


def mark_undone(connection: sa.Connection, version: ModelVersion) -> None:
    connection.execute(sa.update(table).where(table.c.number == version.number).values(undone=True))


def add_summary(connection: sa.Connection, summary: Summary) -> None:
    connection.execute(sa.insert(schema.models), asdict(summary))


def keep_summaries(connection: sa.Connection, names: set[str]) -> None:
    connection.execute(sa.delete(schema.models).where(schema.models.c.name.not_in(names)))


def summarised(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(schema.models.c.name)))


def summary_part(connection: sa.Connection, version: ModelVersion, part: str) -> Any:
    """One field of the Summary: the others may be megabytes."""
    return connection.scalar(sa.select(schema.models.c[part]).where(schema.models.c.name == version.name))
