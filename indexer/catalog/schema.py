"""The catalog's tables. A change here needs a migration. Some keep an older name in the database."""

import os

import sqlalchemy as sa

VERSION = "0002"
"""The newest migration. Stated here so that opening a current library need not import Alembic."""


class RawText(sa.TypeDecorator[str]):
    """Text that may hold a file name, and so bytes that are not UTF-8."""

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else os.fsdecode(value)


# SQLite numbers rows by itself only in a column of exactly the type INTEGER, which has 64 bits there.
Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Json = sa.JSON(none_as_null=True)

metadata = sa.MetaData()


def _partial_index(name: str, *columns: str, where: str) -> sa.Index:
    # Only the migration gives the condition to the database: `postgresql_where` here would import that
    # whole dialect into every search.
    return sa.Index(name, *columns, info={"where": where})


state = sa.Table(
    "state",
    metadata,
    sa.Column("id", sa.Text, nullable=False),
    *(
        sa.Column(counter, sa.BigInteger, nullable=False, server_default="0")
        for counter in ("revision", "encoded", "log", "requests", "queued", "done", "failed")
    ),
    # How often a writer has had the whole turn.
    sa.Column("turns", sa.BigInteger, nullable=False, server_default="0"),
)

home = sa.Table(
    "home",
    metadata,
    sa.Column("name", sa.Text, nullable=False),
    *(sa.Column(part, RawText, nullable=False) for part in ("host", "place", "number")),
)

synced = sa.Table(
    "synced",
    metadata,
    sa.Column("place", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
)

throughput = sa.Table(
    "pace",
    metadata,
    sa.Column("second", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("pictures", sa.Integer, nullable=False),
)

pictures = sa.Table(
    "pictures",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("key", RawText, nullable=False, unique=True),
    sa.Column("content", sa.Text, nullable=False, index=True, key="content_hash"),
    sa.Column("path", RawText, nullable=False),
    sa.Column("upload", sa.Text),
    sa.Column("ref", sa.Text),
    sa.Column("attributes", Json, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("error", RawText),
    sa.Column("width", sa.Integer),
    sa.Column("height", sa.Integer),
    sa.Column("taken", sa.DateTime, nullable=False),
    sa.Column("keywords", Json),
    sa.Column("facts", Json),
    sa.Column("labels", Json),
    sa.Column("corrections", Json),
    sa.Column("steps", Json),
    sa.Column("annotation", Json),
    sa.Column("scores", sa.LargeBinary),
    sa.Column("base", sa.BigInteger),
    sa.Column("log", sa.BigInteger, nullable=False),
    sa.Column("listed", sa.Boolean, nullable=False),
    sa.Column("forgotten", sa.Boolean, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False, index=True),
    sa.Column("encoded", sa.BigInteger, index=True),
    sa.Column("reference", sa.Text),
    _partial_index("ix_pictures_reference", "reference", where="reference IS NOT NULL"),
    _partial_index("ix_pictures_failed", "number", where="error IS NOT NULL"),
)

files = sa.Table(
    "files",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("path", RawText, nullable=False, unique=True),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("mtime_ns", sa.BigInteger, nullable=False),
    sa.Column("sidecars", Json, nullable=False),
    sa.Column("sidecar_mtime_ns", sa.BigInteger, nullable=False),
    sa.Column("content", sa.Text, key="content_hash"),
    sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), index=True),
    sa.Column("pending", sa.Boolean, nullable=False),
    sa.Column("missing", sa.Boolean, nullable=False),
    sa.Column("error", RawText),
    _partial_index("ix_files_failed", "number", where="error IS NOT NULL"),
    sqlite_autoincrement=True,
)

roots = sa.Table("roots", metadata, sa.Column("path", RawText, primary_key=True))

identities = sa.Table(
    "identities",
    metadata,
    sa.Column("content", sa.Text, primary_key=True, key="content_hash"),
    sa.Column("ref", sa.Text, primary_key=True),
    sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), nullable=False, index=True),
)

fingerprints = sa.Table(
    "looks",
    metadata,
    sa.Column("content", sa.Text, primary_key=True, key="content_hash"),
    sa.Column("width", sa.Integer, nullable=False),
    sa.Column("height", sa.Integer, nullable=False),
    sa.Column("sketch", sa.LargeBinary, nullable=False),
)

features = sa.Table(
    "features",
    metadata,
    sa.Column("content", sa.Text, primary_key=True, key="content_hash"),
    sa.Column("encoder", sa.Text, primary_key=True),
    sa.Column("vector", sa.LargeBinary, nullable=False),
)

printed = sa.Table(
    "printed",
    metadata,
    sa.Column(
        "picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True, autoincrement=False
    ),
    sa.Column("content_hash", sa.Text, nullable=False),
    sa.Column("lines", Json, nullable=False),
)

log = sa.Table(
    "log",
    metadata,
    sa.Column("position", Serial, primary_key=True, autoincrement=False),
    sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), nullable=False),
)

versions = sa.Table(
    "bases",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("method", sa.Text, nullable=False),
    sa.Column("encoder", sa.Text, nullable=False),
    sa.Column("source", sa.Text),
    sa.Column("request", sa.BigInteger, nullable=False),
    sa.Column("undone", sa.Boolean, nullable=False),
    sa.Column("log", sa.BigInteger, nullable=False),
    sa.Column("log_seen", sa.BigInteger, nullable=False),
    sa.Column("done_seen", sa.BigInteger, nullable=False),
    sa.Column("examples", sa.BigInteger, nullable=False),
    sa.Column("before", Json),
    sa.Column("after", Json),
    sa.Column("threshold", sa.Double),
    sa.Column("own_words", sa.Boolean),
)

word_lists = sa.Table(
    "word_lists",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("undo_to", sa.BigInteger),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("vocabulary", sa.Text),
    sa.Column("words", Json, nullable=False),
    sa.Column("themes", Json, nullable=False),
    sa.Column("report", Json, nullable=False),
)

replaced_labels = sa.Table(
    "replaced_labels",
    metadata,
    sa.Column("request", sa.BigInteger, primary_key=True),
    sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True),
    sa.Column("labels", Json),
    sa.Column("sources", Json),
)

progress = sa.Table(
    "progress",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("done", sa.BigInteger, nullable=False),
    sa.Column("total", sa.BigInteger),
    sa.Column("updated", sa.Double, nullable=False),
)

corrections = sa.Table(
    "corrections",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("made", sa.Double, nullable=False, index=True),
    sa.Column("request", Json, nullable=False),
    *(sa.Column(count, sa.BigInteger, nullable=False) for count in ("pictures", "changed", "remaining")),
    sa.Column("undone", sa.Boolean, nullable=False),
    sqlite_autoincrement=True,
)

correction_steps = sa.Table(
    "correction_steps",
    metadata,
    sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True),
    sa.Column("correction", sa.BigInteger, sa.ForeignKey("corrections.number"), primary_key=True),
    sa.Column("applied", sa.Boolean, nullable=False),
    sa.Column("before", Json),
    sa.Column("after", Json),
    sa.Index("ix_correction_steps_correction", "correction", "applied", "picture"),
)


def _of_picture(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    picture = sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True)
    return sa.Table(name, metadata, picture, *parts)


agreements = _of_picture("agreements", sa.Column("agreement", Json, nullable=False))

label_sources = _of_picture("label_sources", sa.Column("sources", Json, nullable=False))

origins = _of_picture(
    "origins", *(sa.Column(clue, sa.BigInteger, index=True) for clue in ("look", "document", "shot", "name"))
)

asides = _of_picture(
    "asides",
    sa.Column("reason", sa.Text, primary_key=True),
    sa.Column("words", Json),
    sa.Column("successor", sa.BigInteger, index=True),
    sa.Column("since", sa.Double, nullable=False),
)

forgotten = _of_picture(
    "forgotten",
    sa.Column("since", sa.Double, nullable=False),
    sa.Column("work", Json),
    sa.Column("folder", RawText),
    sa.Column("was_gone", sa.Boolean, nullable=False),
    _partial_index("ix_forgotten_undoable", "since", where="work IS NOT NULL"),
)

erasures = _of_picture(
    "erasures",
    sa.Column("words", Json, nullable=False),
    sa.Column("is_asked_for", sa.Boolean, nullable=False),
    sa.Column("log", sa.BigInteger, nullable=False),
    sa.Column("has_asked", sa.Boolean, nullable=False),
)

upkeep = sa.Table(
    "upkeep",
    metadata,
    sa.Column("due", sa.Double, nullable=False),
    sa.Column("checked", sa.Double, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
)

theme_choices = sa.Table(
    "theme_choices",
    metadata,
    sa.Column("theme", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("hidden", sa.Boolean, nullable=False),
    sa.Column("merged_into", sa.Text),
    sa.Column("lineage", Json, nullable=False),
    info={"work": True},
)

theme_examples = sa.Table(
    "theme_examples",
    metadata,
    sa.Column("theme", sa.Text, primary_key=True),
    sa.Column("picture", sa.BigInteger, sa.ForeignKey("pictures.number"), primary_key=True),
    info={"work": True},
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("subject", sa.BigInteger, nullable=False),
    sa.Column("priority", sa.Integer, nullable=False),
    sa.Column("request", Json),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("again", sa.Boolean, nullable=False),
    sa.Column("lease", sa.Text),
    sa.Column("expires", sa.Double),
    sa.Column("error", RawText),
    sa.UniqueConstraint("kind", "subject"),
    _partial_index("ix_jobs_waiting", "priority", "number", where="lease IS NULL AND error IS NULL"),
    _partial_index("ix_jobs_leased", "lease", where="lease IS NOT NULL"),
    _partial_index("ix_jobs_failed", "number", where="error IS NOT NULL"),
)

incidents = sa.Table(
    "troubles",
    metadata,
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("subject", RawText, nullable=False),
    sa.Column("cause", RawText, nullable=False),
)

documents = sa.Table(
    "documents",
    metadata,
    sa.Column("id", RawText, primary_key=True),
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("index", sa.Text, nullable=False),
    sa.Column("routing", RawText),
    sa.Column("feed", sa.Text, nullable=False),
    sa.Column("seq_no", sa.BigInteger, nullable=False),
    sa.Column("photos", Json, nullable=False),
    sa.Column("checked", sa.Double, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("shared_id", RawText, index=True),
    sa.Index("ix_documents_feed", "feed", "seq_no"),
    sa.Index("ix_documents_unfollowed", "source", "feed", "id"),
    sa.Index("ix_documents_stage", "source", "stage", "checked"),
    sa.Index("ix_documents_failures", "source", "failures"),
)
