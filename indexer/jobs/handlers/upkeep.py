"""The UPKEEP job: erase what was forgotten long ago, remove the traces of the erased, and take a snapshot."""

import json
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from annotator.annotation import Annotation
from annotator.progress import Progress
from indexer import snapshots
from indexer.backends import Backends
from indexer.catalog import forgotten, jobs, pictures, upkeep, versions
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.rows import ROWS_A_QUERY
from indexer.catalog.upkeep import Erasure
from indexer.catalog.versions import ModelVersion
from indexer.corrections.erasing import erase
from indexer.store.keys import model_key

_MOST_LOOKED_UP = 200
"""Of more words than this, some are taken to be private without asking."""


def keep_up(backends: Backends, progress: Progress) -> None:
    catalog, store = backends.catalog, backends.store
    with catalog.reading() as connection:
        is_check_due = upkeep.is_check_due(connection)
    if is_check_due:
        catalog.verify()
        with catalog.writing(durable=False) as connection:
            upkeep.note_check(connection)
    _erase_expired(backends)
    with catalog.reading() as connection:
        erasures = upkeep.erasures(connection)
    if erasures and not _purge(backends, erasures, progress):
        return
    snapshots.take(catalog, store)
    with catalog.writing(durable=False) as connection:
        upkeep.pause(connection)


def _erase_expired(backends: Backends) -> None:
    while True:
        with backends.catalog.writing() as connection:
            numbers = forgotten.expired(connection, ROWS_A_QUERY)
            # An upload of the same bytes may have brought one back.
            still = [n for n, entry in pictures.load(connection, numbers).items() if entry.forgotten]
            forgotten.drop(connection, set(numbers) - set(still))
            unneeded = erase(connection, still)
        unneeded.remove_from(backends.store)
        if len(numbers) < ROWS_A_QUERY:
            return


def _purge(backends: Backends, erasures: Sequence[Erasure], progress: Progress) -> bool:
    """Returns False if a training has to come first. This job is then due again after it."""
    catalog, version = backends.catalog, backends.models.current()
    # A site deletes uploads all day, and the next training is soon enough for words that others have too.
    is_thorough = any(each.is_asked_for for each in erasures) or _has_private_word(catalog, erasures)
    if is_thorough and version:
        if taught := [e.picture for e in erasures if e.words and e.log > version.log and not e.has_asked]:
            with catalog.writing() as connection:
                upkeep.note_training(connection, taught)
                jobs.enqueue(connection, Kind.LEARN, [jobs.AUTOMATIC], Priority.LEARN)
            return False
        if any(each.words for each in erasures):
            _drop_earlier_models(backends, version)
        backends.index.reindex(progress)
    with catalog.reading() as connection:
        ids = {entry.id for entry in pictures.load(connection, (each.picture for each in erasures)).values()}
    snapshots.scrub(catalog.folder, backends.store, ids)
    with catalog.writing() as connection:
        upkeep.drop_erasures(connection, (each.picture for each in erasures))
    catalog.empty_log()
    return True


def _has_private_word(catalog: Catalog, erasures: Sequence[Erasure]) -> bool:
    """One that people have given to no other picture."""
    words = {word for erasure in erasures for word in erasure.words}
    said = [sa.cast(pictures.table.c[name], sa.Text) for name in ("keywords", "labels", "corrections")]

    def is_known(word: str) -> bool:
        mentions = sa.or_(*(text.contains(json.dumps(word), autoescape=True) for text in said))
        with catalog.reading() as connection:
            return connection.scalar(sa.select(pictures.table.c.number).where(mentions).limit(1)) is not None

    return len(words) > _MOST_LOOKED_UP or not all(map(is_known, words))


def _drop_earlier_models(backends: Backends, version: ModelVersion) -> None:
    """With what they said of pictures that no retagging reaches, such as those whose files are away."""
    catalog, known = backends.catalog, set(backends.models.words(version))
    with catalog.writing() as connection:
        if versions.current(connection) != version:
            return
        earlier = versions.summarised(connection) - {version.name}
        versions.keep_summaries(connection, {version.name})
        if requested := versions.last_requested(connection):
            versions.mark_undone(connection, requested)
    for name in earlier:
        backends.store.remove(model_key(name))

    def cleared(entry: pictures.Entry) -> pictures.Entry:
        tags = tuple(tag for tag in entry.annotation.tags if tag.word in known)
        return (
            replace(entry, annotation=Annotation(tags, ())) if (entry.base or 0) < version.number else entry
        )

    for page in pictures.pages(catalog, pictures.table.c.base < version.number, ~pictures.table.c.forgotten):
        with catalog.writing() as connection:
            pictures.edit(connection, (entry.number for entry in page), cleared)
