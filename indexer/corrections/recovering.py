"""Work that was kept aside: listing it, putting it back, and letting it go."""

from dataclasses import replace
from datetime import UTC, datetime

from annotator.errors import ThemetagError
from annotator.metadata.baseline import digests
from annotator.metadata.keywords import Keywords
from indexer.catalog import agreements, asides, features, files, jobs, pictures
from indexer.catalog.agreements import NO_AGREEMENT
from indexer.catalog.asides import OF_PICTURE, Aside, Reason
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.descriptions import NO_DESCRIPTION, NO_FACTS
from indexer.ingest import merging
from indexer.ingest.succession import hand_on
from indexer.lookup import NotFound
from indexer.models.versions import Models
from indexer.records import KeptAside

_LIKELY = 0.85
"""The cosine above which the nearest picture is offered for work whose own picture is gone."""


def listed(catalog: Catalog, models: Models, limit: int | None) -> list[KeptAside]:
    with catalog.reading() as connection:
        waiting = asides.waiting(connection, limit)
        entries = pictures.load(connection, (aside.picture for aside in waiting))
    return [_record(aside, entries[aside.picture], _heir(catalog, models, aside)) for aside in waiting]


def put_back(catalog: Catalog, models: Models, entry: Entry, onto: Entry | None) -> Entry:
    """Returns the picture that has the work now. `entry` has it kept aside, or has taken that one's place."""
    waiting = _concerning(catalog, entry)
    heirs = [onto or _heir(catalog, models, aside) for aside in waiting]
    if not waiting and onto and not entry.listed:
        waiting, heirs = [Aside(entry.number, Reason.GONE)], [onto]
    if not waiting:
        raise NotFound(f"no work is kept aside for {entry.path}: `themetag recover` lists what is")
    if not all(heirs):
        raise ThemetagError(
            f"no picture looks like {entry.path}: name the one that gets its work with --onto"
        )
    for aside, heir in zip(waiting, filter(None, heirs), strict=True):
        _put_back(catalog, aside, heir.number)
    with catalog.reading() as connection:
        return pictures.load(connection, [heir.number])[heir.number]


def dismiss(catalog: Catalog, entry: Entry) -> None:
    """A picture whose file is gone keeps its work all the same, should the file turn up."""
    if not (waiting := _concerning(catalog, entry)):
        raise NotFound(f"no work is kept aside for {entry.path}: `themetag recover` lists what is")
    with catalog.writing() as connection:
        asides.drop(connection, {aside.picture for aside in waiting})


def _concerning(catalog: Catalog, entry: Entry) -> list[Aside]:
    with catalog.reading() as connection:
        return [
            a
            for column in ("picture", "successor")
            for a in asides.having(connection, column, [entry.number])
        ]


def _put_back(catalog: Catalog, aside: Aside, heir: int) -> None:
    with catalog.writing() as connection:
        asides.drop(connection, [aside.picture], [Reason(aside.reason)])
        if aside.reason in OF_PICTURE:
            hand_on(connection, aside.picture, heir)
            return
        entry, known = pictures.load(connection, [heir])[heir], agreements.load(connection, [heir])
        agreement = known.get(heir, NO_AGREEMENT)
        if aside.reason != Reason.OVERRULED:
            agreement = replace(agreement, deleted=agreement.deleted - digests(aside.words.added))
            merged = merging.hold(entry, agreement, Keywords(aside.words.added), NO_DESCRIPTION, NO_FACTS)
            merging.save(connection, [merged], known)
            entry = merged.entry
        else:
            entry = replace(entry, corrections=aside.words.then(entry.corrections))
        pictures.edit(connection, [heir], lambda _: entry)
        jobs.enqueue(connection, Kind.TAG, [heir], Priority.FRESH)
        jobs.enqueue(connection, Kind.SPREAD, [heir], Priority.NEIGHBOURS)


def _heir(catalog: Catalog, models: Models, aside: Aside) -> Entry | None:
    """The picture to which the work most likely belongs."""
    with catalog.reading() as connection:
        entries = pictures.load(connection, [aside.picture, aside.successor or aside.picture])
        own, successor = entries[aside.picture], entries[aside.successor or aside.picture]
        if aside.reason not in OF_PICTURE or successor.listed:
            return successor
        at_path = [file.picture for file in files.having(connection, "path", [own.path]) if file.picture]
        if namesake := next((e for e in pictures.load(connection, at_path).values() if e.listed), None):
            return namesake
        if (version := models.current()) is None:
            return None
        stored = features.load(connection, version.encoder, [own.content_hash])
    nearest = [near for vector in stored.values() for near in models.vectors(version).nearest(vector, 2)]
    with catalog.reading() as connection:
        ids = [near.id for near in nearest if near.id != own.id and near.likeness >= _LIKELY]
        return next(iter(pictures.having(connection, "id", ids[:1])), None)


def _record(aside: Aside, entry: Entry, heir: Entry | None) -> KeptAside:
    labels = entry.people_labels
    added, removed = (
        (labels.keywords, labels.removed)
        if aside.reason in OF_PICTURE
        else (aside.words.added, aside.words.removed)
    )
    since = datetime.fromtimestamp(int(aside.since), UTC)
    onto = (heir.id, heir.path) if heir else (None, None)
    return KeptAside(entry.id, entry.path, str(aside.reason), added, removed, since, *onto)
