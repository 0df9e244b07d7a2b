"""The catalog of version 0.2.0."""

import os
import time
from collections import Counter
from collections.abc import Callable
from hashlib import blake2s
from pathlib import PurePath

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
    _queue_blocks("reread", size=128, priority=60)


@_topic
def _stored_scores() -> None:
    op.add_column("pictures", sa.Column("scores", sa.LargeBinary))


@_topic
def _theme_choices() -> None:
    """A named theme gets the pictures that it has now as its examples, by which trainings keep it."""
    choices = op.create_table(
        "theme_choices",
        sa.Column("theme", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("hidden", sa.Boolean, nullable=False),
        sa.Column("merged_into", sa.Text),
        sa.Column("lineage", sa.JSON, nullable=False),
    )
    examples = op.create_table(
        "theme_examples",
        sa.Column("theme", sa.Text, primary_key=True),
        sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True),
    )
    read = op.get_bind().execute
    names = {row.theme: row.name for row in read(sa.text("SELECT theme, name FROM theme_names"))}
    op.drop_table("theme_names")
    if not names:
        return
    newest = "SELECT themes FROM models JOIN bases ON models.name = bases.name ORDER BY number DESC LIMIT 1"
    themes = {theme["id"]: theme for theme in read(sa.text(newest).columns(themes=sa.JSON)).scalar() or ()}
    weights: dict[str, Counter[int]] = {id: Counter() for id in names if id in themes}
    tagged = sa.text("SELECT number, annotation FROM pictures WHERE listed").columns(annotation=sa.JSON)
    for number, (_, own) in read(tagged):
        for id, _, weight in own:
            while id in themes:
                weights.get(id, Counter())[number] += weight
                id = themes[id]["parent"]

    def named_line(id: str | None) -> list[dict[str, object]]:
        if id is None:
            return []
        above = named_line(themes[id]["parent"])
        return [*above, themes[id] | {"parent": above[-1]["id"] if above else None}] if id in names else above

    for id, pictures in weights.items():
        lineage = named_line(id)
        op.bulk_insert(choices, [{"theme": id, "name": names[id], "hidden": False, "lineage": lineage}])
        # A picture that has only a trace of the theme is no example of it.
        least = min(0.3, max(pictures.values(), default=0))
        best = [number for number, weight in pictures.most_common(1000) if weight >= least]
        op.bulk_insert(examples, [{"theme": id, "picture": number} for number in best])


@_topic
def _progress() -> None:
    op.create_table(
        "progress",
        sa.Column("task", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("done", sa.BigInteger, nullable=False),
        sa.Column("total", sa.BigInteger),
        sa.Column("updated", sa.Double, nullable=False),
    )


@_topic
def _keeping_work() -> None:
    def of_picture(name: str, *columns: sa.Column) -> sa.Table:
        picture = sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True)
        return op.create_table(name, picture, *columns)

    op.add_column("replaced_labels", sa.Column("sources", sa.JSON))
    of_picture("agreements", sa.Column("agreement", sa.JSON, nullable=False))
    of_picture("label_sources", sa.Column("sources", sa.JSON, nullable=False))
    of_picture(
        "asides",
        sa.Column("reason", sa.Text, primary_key=True),
        sa.Column("words", sa.JSON),
        sa.Column("successor", sa.BigInteger, index=True),
        sa.Column("since", sa.Double, nullable=False),
    )
    of_picture(
        "forgotten",
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("work", sa.JSON),
        sa.Column("folder", sa.LargeBinary),
        sa.Column("was_gone", sa.Boolean, nullable=False),
    )
    kept = sa.text("work IS NOT NULL")
    op.execute(
        "INSERT INTO forgotten (picture, since, was_gone) SELECT number, 0, false FROM pictures "
        "WHERE forgotten AND number IN (SELECT picture FROM files)"
    )
    op.create_index("ix_forgotten_undoable", "forgotten", ["since"], sqlite_where=kept, postgresql_where=kept)
    of_picture(
        "erasures",
        sa.Column("words", sa.JSON, nullable=False),
        sa.Column("is_asked_for", sa.Boolean, nullable=False),
        sa.Column("log", sa.BigInteger, nullable=False),
        sa.Column("has_asked", sa.Boolean, nullable=False),
    )
    upkeep = op.create_table(
        "upkeep",
        sa.Column("due", sa.Double, nullable=False),
        sa.Column("checked", sa.Double, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    op.bulk_insert(upkeep, [{"due": time.time() + 600, "checked": 0, "digest": "", "revision": 0}])
    clues = (sa.Column(clue, sa.BigInteger, index=True) for clue in ("look", "document", "shot", "name"))
    _fill_origins(of_picture("origins", *clues))


def _fill_origins(origins: sa.Table) -> None:
    """A folder may have moved before the upgrade, and its files are then never read where they were."""

    def number_of(clue: bytes) -> int:
        return int.from_bytes(blake2s(clue, digest_size=8).digest(), signed=True)

    def name_of(path: bytes) -> bytes:
        return os.fsencode(PurePath(os.fsdecode(bytes(path))).stem.lower())

    known = "SELECT number, sketch, path FROM pictures JOIN looks USING (content) WHERE upload IS NULL"
    for rows in op.get_bind().execute(sa.text(known)).partitions(1000):
        clues = ((number, number_of(sketch), number_of(name_of(path))) for number, sketch, path in rows)
        op.bulk_insert(origins, [dict(zip(("picture", "look", "name"), each, strict=True)) for each in clues])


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
    _queue_blocks("ocr_survey", size=1024, priority=70)


@_topic
def _regions() -> None:
    """A new model scores regions. Its retagging finds the pictures that have none, and queues them."""
    op.execute(
        "INSERT INTO jobs (kind, subject, priority, attempts, again) SELECT 'learn', 0, 50, 0, false "
        "WHERE EXISTS (SELECT 1 FROM bases WHERE encoder LIKE 'clip%' OR encoder LIKE 'siglip2%') "
        "AND NOT EXISTS (SELECT 1 FROM jobs WHERE kind = 'learn' AND subject = 0)"
    )


def _queue_blocks(kind: str, size: int, priority: int) -> None:
    """A job for each block that has a picture. PostgreSQL leaves gaps in the pictures' numbers."""
    op.execute(
        "INSERT INTO jobs (kind, subject, priority, attempts, again) "
        f"SELECT DISTINCT '{kind}', number - (number - 1) % {size}, {priority}, 0, false FROM pictures"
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


@_topic
def _documents_with_equal_ids() -> None:
    op.add_column("documents", sa.Column("shared_id", sa.LargeBinary))
    op.create_index("ix_documents_shared_id", "documents", ["shared_id"])


@_topic
def _references_and_home() -> None:
    op.create_table(
        "home",
        sa.Column("name", sa.Text, nullable=False),
        *(sa.Column(part, sa.LargeBinary, nullable=False) for part in ("host", "place", "number")),
    )
    op.add_column("pictures", sa.Column("reference", sa.Text))
    op.execute("UPDATE pictures SET reference = ref WHERE ref IS NOT NULL")
    labelled = sa.text("SELECT number, labels FROM pictures WHERE ref IS NULL AND labels IS NOT NULL")
    rows = op.get_bind().execute(labelled.columns(labels=sa.JSON))
    if refs := [{"row": number, "ref": labels["ref"]} for number, labels in rows if labels.get("ref")]:
        op.get_bind().execute(sa.text("UPDATE pictures SET reference = :ref WHERE number = :row"), refs)
    some = sa.text("reference IS NOT NULL")
    op.create_index(
        "ix_pictures_reference", "pictures", ["reference"], sqlite_where=some, postgresql_where=some
    )


@_topic
def _numbers_from_a_sequence() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute("SELECT setval(pg_get_serial_sequence('pictures', 'number'), max(number)) FROM pictures")


@_topic
def _turns() -> None:
    op.add_column("state", sa.Column("turns", sa.BigInteger, nullable=False, server_default="0"))
