"""A person's decisions: a word added or removed, and a picture forgotten."""

import os
from collections.abc import Sequence
from dataclasses import replace
from unicodedata import category

from annotator.errors import ThemetagError
from annotator.pictures.names import absolute
from annotator.words.matching import Matcher, composed
from annotator.words.vocabulary import MAX_WORD_LENGTH, Vocabulary
from indexer.catalog import features, files, jobs, pictures
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import NO_ANNOTATION, Entry
from indexer.descriptions import Corrections, Description, once_each, without
from indexer.lookup import Name, NotFound, find
from indexer.parts import Parts
from indexer.store.keys import thumbnail_key
from indexer.work.tagging import neighbours

MAX_WORDS = 1000
_SPREAD_AT_ONCE = 100
"""A correction of more pictures than this lets other work go ahead of their neighbours."""


def correct(
    parts: Parts, entries: Sequence[Entry], add: Sequence[str], remove: Sequence[str], withdraw: Sequence[str]
) -> list[Entry]:
    base = parts.base()
    vocabulary = parts.vocabulary(base) if base else None
    added = once_each(_allowed(word, vocabulary) for word in _checked(add))
    removed, withdrawn = _checked(remove), _checked(withdraw)
    if both := without(added, without(added, removed)):
        raise ThemetagError(f"{both[0]!r} is both added and removed: choose one")
    in_model = Matcher(parts.words(base) if base and removed else (), vocabulary)
    known = [word for typed in removed for word in in_model.match(typed)]

    def corrected(entry: Entry) -> Entry:
        earlier = entry.corrections
        gone = _meant(removed, [*(tag.word for tag in entry.tags), *known], vocabulary)
        undone = _meant(withdrawn, earlier.added + earlier.removed, vocabulary)
        later = earlier.then(Corrections(added, without(gone, added)), undone)
        return entry if entry.forgotten else replace(entry, corrections=later)

    numbers = [entry.number for entry in entries]
    spread = Priority.NEIGHBOURS if len(numbers) <= _SPREAD_AT_ONCE else Priority.RETAG
    with parts.catalog.writing() as connection:
        after = pictures.edit(connection, numbers, corrected)
        jobs.enqueue(connection, Kind.TAG, numbers, Priority.FRESH)
        jobs.enqueue(connection, Kind.SPREAD, numbers, spread)
    return after


def _meant(typed: Sequence[str], words: Sequence[str], vocabulary: Vocabulary | None) -> tuple[str, ...]:
    """Matched as in a search, so that removing "cats" takes off the tag `cat`."""
    matcher = Matcher(words, vocabulary)
    return once_each(word for text in typed for word in matcher.match(text) or [text])


def _checked(words: Sequence[str]) -> tuple[str, ...]:
    words = [words] if isinstance(words, str) else words
    if len(words) > MAX_WORDS:
        raise ThemetagError(f"a correction can hold {MAX_WORDS:,} words at most, not {len(words):,}")
    tidied = once_each(map(composed, words))
    for word in tidied:
        if not 0 < len(word) <= MAX_WORD_LENGTH or any(category(letter) in ("Cc", "Cs") for letter in word):
            raise ThemetagError(
                f"{word[:60]!r} cannot be a tag: give 1 to {MAX_WORD_LENGTH} characters of text"
            )
    return tidied


def _allowed(word: str, vocabulary: Vocabulary | None) -> str:
    if vocabulary is None:
        return word
    if (found := vocabulary.find(word)) is None:
        raise ThemetagError(
            f"{word!r} is not in this library's closed vocabulary: add it to the list, "
            "and run `themetag learn --words FILE`"
        )
    return found


def to_forget(parts: Parts, names: Sequence[Name]) -> list[Entry]:
    """A folder stands for the pictures that have no file elsewhere.

    Forgetting a folder of copies must not erase the corrections of their originals.
    """
    if not all(map(os.fspath, names)):
        raise NotFound("an empty name is no picture: give an ID, a path or a folder")
    entries: list[Entry] = []
    beneath: list[files.File] = []
    for name in names:
        try:
            entries.append(find(parts, name))
        except NotFound:
            if not (found := [file for page in files.under(parts.catalog, absolute(name)) for file in page]):
                raise
            if not any(file.picture for file in found):
                raise NotFound(
                    f"{name} never became a picture: delete or move it, and `add` its folder again"
                ) from None
            beneath += found
    named = {file.number for file in beneath}
    with parts.catalog.reading() as connection:
        owners = pictures.load(connection, {file.picture for file in beneath if file.picture})
        present = files.of_pictures(connection, owners)
    for number, entry in owners.items():
        if not entry.upload and all(f.number in named or f.is_gone() for f in present.get(number, [])):
            entries.append(entry)
    return list({entry.number: entry for entry in entries if not entry.forgotten}.values())


def forget(parts: Parts, entries: Sequence[Entry]) -> None:
    """Only a tombstone stays: the ID, the paths, and enough to know the picture's bytes again."""
    base = parts.base()
    near = neighbours(parts, base, (entry for entry in entries if entry.said)) if base else []
    unneeded = []

    def erased(entry: Entry) -> Entry:
        unneeded.append(entry.upload)
        return _tombstone(entry)

    with parts.catalog.writing() as connection:
        numbers = [entry.number for entry in pictures.edit(connection, (e.number for e in entries), erased)]
        jobs.enqueue(connection, Kind.TAG, near, Priority.NEIGHBOURS)
        for content in pictures.unshared(connection, pictures.contents_of(connection, numbers)):
            features.erase(connection, content)
            unneeded.append(thumbnail_key(content))
    for key in filter(None, unneeded):
        parts.store.remove(key)


def _tombstone(entry: Entry) -> Entry:
    return replace(
        entry,
        forgotten=True,
        upload=None,
        attributes={},
        error=None,
        keywords=Description(),
        labels=Description(),
        corrections=Corrections(),
        annotation=NO_ANNOTATION,
        encoded=None,
    )
