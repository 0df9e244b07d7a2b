"""Taking pictures out of the library and of what its model knows, and bringing them back."""

import os
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from annotator.pictures.names import absolute
from indexer.catalog import files, forgotten, incidents, jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.forgotten import KEPT_DAYS, KEPT_SECONDS, Stash
from indexer.catalog.incidents import Incident
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.corrections.erasing import erase, put_away
from indexer.lookup import Name, NotFound, find
from indexer.models.neighbours import neighbours
from indexer.models.versions import Models
from indexer.records import Forgotten
from indexer.store.local import Store


@dataclass(frozen=True, slots=True)
class Choice:
    """The pictures that some names stand for."""

    entries: list[Entry]
    folders: dict[int, str] = field(default_factory=dict)
    """By number, the folder of each that was not named itself."""
    gone: Collection[int] = ()
    """Those of them that have left that folder."""


def to_forget(catalog: Catalog, names: Sequence[Name], also_forgotten: bool = False) -> Choice:
    """A folder stands for the pictures that have no file elsewhere, be it on a drive that is unplugged."""
    if not all(map(os.fspath, names)):
        raise NotFound("an empty name is no picture: give an ID, a path or a folder")
    entries: dict[int, Entry] = {}
    beneath: dict[int, tuple[File, str]] = {}
    for name in names:
        if named := _named(catalog, name, also_forgotten):
            entries[named.number] = named
        else:
            beneath |= {file.number: (file, str(absolute(name))) for file in _beneath(catalog, name)}
    folders = {f.picture: folder for f, folder in beneath.values() if f.picture and f.picture not in entries}
    with catalog.reading() as connection:
        owners, present = pictures.load(connection, folders), files.of_pictures(connection, folders)
    for number, entry in owners.items():
        elsewhere = (file for file in present.get(number, []) if file.number not in beneath)
        if not entry.upload and all(file.is_deleted() for file in elsewhere):
            entries[number] = entry
    there = {file.picture for file, _ in beneath.values() if not file.is_gone()}
    chosen = [entry for entry in entries.values() if also_forgotten or not entry.forgotten]
    return Choice(chosen, folders, folders.keys() - there)


def forget(catalog: Catalog, store: Store, models: Models, choice: Choice, for_good: bool = False) -> None:
    """An upload is always erased: whoever deletes it relies on that, and it has no file to come back from."""
    version = models.current()
    taught = (entry for entry in choice.entries if entry.people_labels)
    near = neighbours(catalog, models, version, taught) if version else []
    with catalog.writing() as connection:
        entries = pictures.load(connection, (entry.number for entry in choice.entries)).values()
        erased = {entry.number for entry in entries if for_good or entry.upload or entry.ref}
        now = time.time()
        stashes = [
            Stash(e.number, now, forgotten.work_of(e), choice.folders.get(e.number), e.number in choice.gone)
            for e in entries
            if not e.forgotten
        ]
        with_files = {file.picture for file in files.having(connection, "picture", erased)}
        forgotten.keep(connection, [s for s in stashes if s.picture in with_files or s.picture not in erased])
        unneeded = (
            put_away(connection, [s.picture for s in stashes if s.picture not in erased]),
            erase(connection, erased, is_asked_for=for_good),
        )
        jobs.enqueue(connection, Kind.TAG, near, Priority.NEIGHBOURS)
    for each in unneeded:
        each.remove_from(store)


def bring_back(catalog: Catalog, names: Sequence[Name]) -> list[Entry]:
    """By IDs, files or folders."""
    numbers: list[int] = []
    for name in names:
        named = _named(catalog, name, also_forgotten=True)
        with catalog.reading() as connection:
            owners = [named.number] if named else [file.picture or 0 for file in _beneath(catalog, name)]
            found = [n for n, entry in pictures.load(connection, owners).items() if entry.forgotten]
            is_kept = any(stash.work for stash in forgotten.load(connection, found).values())
            if not (is_kept or files.of_pictures(connection, found)):
                state = (
                    f"was erased, or forgotten over {KEPT_DAYS} days ago" if found else "was not forgotten"
                )
                raise NotFound(f"{name} {state}, so there is nothing to bring back")
        numbers += found
    with catalog.writing() as connection:
        return forgotten.bring_back(connection, numbers)


def listed(catalog: Catalog, limit: int | None = None) -> list[Forgotten]:
    """Those whose work is still kept, newest first."""
    with catalog.reading() as connection:
        stashes = forgotten.undoable(connection, limit)
        entries = pictures.load(connection, (stash.picture for stash in stashes))
    return [_record(stash, entries[stash.picture]) for stash in stashes if entries[stash.picture].forgotten]


def _record(stash: Stash, entry: Entry) -> Forgotten:
    since, until = (datetime.fromtimestamp(int(stash.since + later), UTC) for later in (0, KEPT_SECONDS))
    return Forgotten(entry.id, entry.path, stash.onto(entry).people_labels.keywords, since, until)


def _named(catalog: Catalog, name: Name, also_forgotten: bool) -> Entry | None:
    try:
        return find(catalog, name, also_forgotten)
    except NotFound:
        return None


def _beneath(catalog: Catalog, name: Name) -> Iterable[File]:
    """Also the files that are gone: their pictures still teach the model."""
    found = [file for page in files.under(catalog, absolute(name), also_missing=True) for file in page]
    if any(file.picture for file in found):
        return found
    with catalog.reading() as connection:
        is_unlistable = str(absolute(name)) in incidents.causes(connection, Incident.PATH)
    if found or is_unlistable:
        raise NotFound(f"{name} never became a picture: delete or move it, and `add` its folder again")
    raise NotFound(f"{name} is not in the library: give a picture's ID or path, or `themetag add` it first")
