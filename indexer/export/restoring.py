"""Putting a backup's work into a library, whose own decisions stand."""

import time
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from annotator.annotation import checked_threshold
from annotator.encoders.parallel import in_parallel
from annotator.errors import ThemetagError, UnreadablePicture
from annotator.metadata.baseline import digest, digests
from annotator.metadata.keywords import Keywords
from annotator.pictures.decode import read_picture
from annotator.words.vocabulary import Vocabulary
from indexer.catalog import (
    agreements,
    asides,
    files,
    fingerprints,
    forgotten,
    history,
    identities,
    jobs,
    origins,
    pictures,
    theme_choices,
    versions,
    word_lists,
)
from indexer.catalog.agreements import NO_AGREEMENT, Agreement
from indexer.catalog.asides import Aside, Reason
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.fingerprints import Fingerprint
from indexer.catalog.forgotten import Stash
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.origins import Origin
from indexer.catalog.pictures import Entry, Newcomer
from indexer.catalog.rows import batched
from indexer.catalog.theme_choices import Choice
from indexer.corrections.erasing import Unneeded, put_away
from indexer.descriptions import NO_CORRECTIONS, Corrections, once_each, without
from indexer.export import backup
from indexer.export.backup import Line, Saved
from indexer.ingest import label_sources, merging
from indexer.ingest.identity import hash_content
from indexer.ingest.merging import Merged
from indexer.ingest.succession import keep_aside
from indexer.models.retraining import Request
from indexer.records import Failure
from indexer.store.local import Store

_SIDE = 224
_FORGOTTEN = "it was forgotten; add the file itself, then learn this backup again"


@dataclass
class Restored:
    pictures: int = 0
    waiting: int = 0
    """Those of them that have no file in the library yet."""
    overruled: int = 0
    """Those with words that another program has deleted or added again since the backup."""
    skipped: list[Failure] = field(default_factory=list)
    request: Request = field(default_factory=Request)
    """The backup's choices of words and threshold, unless this library's owner has made their own."""

    @property
    def notes(self) -> tuple[str, ...]:
        notes = {
            "are not here yet, and get their tags when they are added": self.waiting,
            "have tags that another program has changed since: see `themetag recover`": self.overruled,
        }
        return tuple(f"{count:,} of the pictures {note}." for note, count in notes.items() if count)


def restore(catalog: Catalog, store: Store, path: Path) -> Restored:
    # A damaged line is found before anything is changed.
    parts = [each for each in backup.read(path) if not isinstance(each, Line)]
    restored, choices = Restored(), []
    named: dict[str, list[int]] = defaultdict(list)
    examples: dict[str, list[int]] = defaultdict(list)
    try:
        with catalog.writing() as connection:
            for part in parts:
                choices += _choices(part)
                _restore_library(connection, part)
                if part.get("model") and not versions.last_requested(connection):
                    restored.request = _request(part["model"], path)
    except (ValueError, TypeError, AttributeError) as error:
        raise ThemetagError(f"{path} is damaged, so nothing was imported: {error}") from error
    for batch in batched(line for line in backup.read(path) if isinstance(line, Line)):
        current = _with_bytes_of_today(catalog, store, batch)
        with catalog.writing() as connection:
            known = set(pictures.numbers_of(connection, (line.id for line in current)))
            lines = {_owner(connection, line): line for line in current}
            # Whether a picture that this very library knows is forgotten is its own decision.
            lines = {n: line for n, line in lines.items() if line.since is None or n not in known}
            after, overruled = _restore_pictures(connection, lines, known)
            unneeded = _forget(connection, [e for e in after if lines[e.number].since is not None], lines)
        unneeded.remove_from(store)
        for number, line in lines.items():
            for place in (
                *map(named.__getitem__, line.themetag.theme_names),
                *map(examples.__getitem__, line.themetag.example_of),
            ):
                place.append(number)
        kept = [entry for entry in after if lines[entry.number].since is None]
        restored.skipped += [Failure(entry.path, _FORGOTTEN, entry.id) for entry in kept if entry.forgotten]
        restored.overruled += overruled
        restored.pictures += sum(not entry.forgotten for entry in kept)
        restored.waiting += sum(not (entry.forgotten or entry.listed) for entry in kept)
    with catalog.writing() as connection:
        _restore_themes(connection, choices, examples)
        theme_choices.name_pictures(connection, named)
    return restored


def _restore_library(connection: sa.Connection, parts: Mapping[str, Any]) -> None:
    """The counterpart of `indexer.catalog.work.PARTS`. The model's part is for the training that follows."""
    if text := parts.get("word_list"):
        word_lists.restore(connection, text)


def _with_bytes_of_today(catalog: Catalog, store: Store, batch: Sequence[Line]) -> list[Line]:
    """A file may have been rewritten since the backup, and not be in the library yet."""
    with catalog.reading() as connection:
        known = identities.owners(connection, (line.themetag.content_hash for line in batch))

    def current(line: Line) -> Line:
        saved, path = line.themetag, Path(line.path)
        if saved.upload and not store.exists(saved.upload):
            saved = replace(saved, upload=None)
        # An upload's path is only the name that somebody gave it.
        if saved.content_hash not in known and saved.fingerprint and path.is_absolute():
            with suppress(UnreadablePicture):
                content_hash = hash_content(path)
                if content_hash != saved.content_hash and saved.fingerprint.matches(
                    Fingerprint.of(read_picture(path, _SIDE))
                ):
                    saved = replace(saved, content_hash=content_hash, fingerprint=None)
        return replace(line, themetag=saved)

    return list(in_parallel(current, batch))


def _owner(connection: sa.Connection, line: Line) -> int:
    """By bytes, then by ID, then by its pixels at its path or anywhere. One that is not here yet waits,
    out of search, to be added."""
    saved = line.themetag
    if known := identities.owners(connection, [saved.content_hash], saved.ref):
        return known[saved.content_hash]
    if same := pictures.numbers_of(connection, [line.id]):
        return same[0]
    is_file = not (saved.ref or saved.upload)
    origin = Origin.of(line.path, saved.fingerprint.sketch, saved.facts) if saved.fingerprint else Origin()
    for file in files.having(connection, "path", [line.path]):
        if file.picture and not file.missing and _may_show(connection, file, saved, origin):
            return file.picture
    if is_file and len(twins := origins.sharing(connection, [Origin(origin.look)])) == 1:
        return min(twins)
    (number,) = pictures.create(
        connection, [Newcomer(saved.content_hash, line.path, line.taken, saved.ref, id=line.id)]
    )
    # With these, a scan knows the photo though its file has been rewritten and moved meanwhile.
    if saved.fingerprint and is_file:
        fingerprints.save(connection, {saved.content_hash: saved.fingerprint})
        origins.save(connection, {number: origin})
    return number


def _may_show(connection: sa.Connection, file: File, saved: Saved, origin: Origin) -> bool:
    """With nothing to compare, the path decides."""
    seen = fingerprints.load(connection, [str(file.content_hash)]).get(str(file.content_hash))
    shots = [each.shot for each in origins.load(connection, [file.picture or 0]).values() if each.shot]
    return not (saved.fingerprint and seen) or origin.shot in shots or saved.fingerprint.matches(seen)


def _restore_pictures(
    connection: sa.Connection, lines: Mapping[int, Line], seen: Container[int]
) -> tuple[list[Entry], int]:
    """Also returns the number of pictures of which some words were kept aside.

    Of the pictures that this very library has `seen`, it knows best what is still aside.
    """
    known, last_correction = agreements.load(connection, lines), history.last_number(connection)
    merged: list[Merged] = []

    def restored(entry: Entry) -> Entry:
        if entry.forgotten:
            return entry
        line, agreement = lines[entry.number], known.get(entry.number, NO_AGREEMENT)
        # A library that has not followed these files since the backup goes on from where the backup ends.
        if (agreement == NO_AGREEMENT or entry.id != line.id) and agreement.exported == NO_CORRECTIONS:
            agreement = _continued(agreement, line.themetag.agreement, entry, last_correction)
        merged.append(_with_work(entry, agreement, line.themetag))
        return merged[-1].entry

    after = pictures.edit(connection, lines, restored)
    merging.save(connection, merged, known)
    kept = [entry for entry in after if not entry.forgotten]
    label_sources.add(connection, {e.number: lines[e.number].themetag.label_sources for e in kept})
    reread = (
        e.number
        for e in kept
        if e.listed and (e.status == "queued" or lines[e.number].themetag.agreement.files)
    )
    jobs.enqueue(connection, Kind.READ, reread, Priority.BACKFILL)
    for entry in kept:
        if entry.number not in seen:
            earlier = lines[entry.number].themetag.kept_aside.items()
            asides.note(connection, [Aside(entry.number, reason, words) for reason, words in earlier])
    keep_aside(connection, (entry for entry in kept if not entry.ref))
    return after, sum(bool(each.asides) for each in merged)


def _continued(own: Agreement, saved: Agreement, entry: Entry, last_correction: int) -> Agreement:
    if not saved.files:
        return own
    decided = entry.corrections.added + entry.corrections.removed
    exported = saved.exported.then(NO_CORRECTIONS, decided)
    return replace(saved, own=own.held, held=own.held, exported=exported, correction=last_correction)


def _with_work(entry: Entry, agreement: Agreement, saved: Saved) -> Merged:
    """What other programs have reversed since the backup is kept aside."""
    then = saved.agreement
    own = then.own if then.own.words else Keywords(saved.keywords.keywords)
    # What was deleted before the backup and is in it all the same waits for a correction's withdrawal.
    deleted = agreement.deleted - then.deleted - agreement.refused
    # Without the record of an export, the files may only still hold what it had taken off.
    has_followed = any(each.stamps for each in agreement.files.values())
    said = digests(agreement.own.words) - digests(agreement.held.words) if has_followed else frozenset()
    given = once_each((*own.words, *saved.labels.keywords, *saved.corrections.added))
    reversals = Corrections(
        without((word for word in given if digest(word) in deleted), saved.corrections.removed),
        tuple(w for w in then.exported.removed if digest(w) in said and w in saved.corrections.removed),
    ).then(NO_CORRECTIONS, entry.corrections.added + entry.corrections.removed)
    merged = merging.hold(entry, replace(agreement, deleted=deleted), own, saved.keywords, saved.facts)
    labels = replace(saved.labels, keywords=without(saved.labels.keywords, reversals.added))
    decisions = saved.corrections.then(NO_CORRECTIONS, reversals.added + reversals.removed)
    changed = replace(
        merged.entry,
        attributes=saved.attributes | dict(entry.attributes),
        labels=labels | entry.labels,
        corrections=decisions.then(entry.corrections),
        upload=entry.upload or saved.upload,
    )
    aside = [Aside(entry.number, Reason.OVERRULED, reversals)] if reversals != NO_CORRECTIONS else []
    return Merged(changed, replace(merged.agreement, deleted=agreement.deleted), asides=aside)


def _forget(connection: sa.Connection, entries: Sequence[Entry], lines: Mapping[int, Line]) -> Unneeded:
    """Those that were forgotten in the backup's library. Here too that can be undone for a while."""
    now = time.time()
    stashes = [
        Stash(e.number, now, forgotten.work_of(e) if e.listed or not lines[e.number].erased else None)
        for e in entries
        if not (e.forgotten or e.upload)
    ]
    forgotten.keep(connection, stashes)
    return put_away(connection, [stash.picture for stash in stashes])


def _request(model: Mapping[str, Any], path: Path) -> Request:
    """The method and the encoder are the library's own: another encoder would read every picture again."""
    text, threshold = model.get("vocabulary"), model.get("threshold")
    if threshold:
        checked_threshold(threshold)
    vocabulary = Vocabulary.parse(text, f"the vocabulary in {path}").to_text() if text else None
    return Request(
        vocabulary=vocabulary, threshold=threshold, own_words=True if model.get("own_words") else None
    )


def _choices(parts: Mapping[str, Any]) -> list[Choice]:
    """Raises ValueError if they are damaged."""
    from pydantic import TypeAdapter

    choices = TypeAdapter(list[Choice]).validate_python(parts.get("themes", []))
    if not all(choice.lineage and f"{choice.name}{choice.id}".isprintable() for choice in choices):
        raise ValueError("a theme cannot be read")
    return choices


def _restore_themes(
    connection: sa.Connection, choices: Sequence[Choice], examples: Mapping[str, list[int]]
) -> None:
    """The training that follows keeps them."""
    own = theme_choices.load(connection)
    for choice in choices:
        if all(choice.id != each.id and not (choice.name and choice.name == each.name) for each in own):
            theme_choices.save(connection, choice, examples.get(choice.id, ()))
