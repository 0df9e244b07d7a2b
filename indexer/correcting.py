"""A person's decisions: a word added or removed, and a picture forgotten."""

from collections.abc import Sequence
from dataclasses import replace
from unicodedata import category

from annotator.errors import ThemetagError
from annotator.words.matching import composed
from annotator.words.vocabulary import MAX_WORD_LENGTH, Vocabulary
from indexer import features
from indexer.catalog import jobs, pictures
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import NO_ANNOTATION, Entry
from indexer.descriptions import Corrections, Description, distinct, spelling, without
from indexer.parts import Parts
from indexer.store import thumbnail_key
from indexer.work.tagging import neighbours

MAX_WORDS = 1000
_SPREAD_AT_ONCE = 100
"""A correction of more pictures than this lets other work go ahead of their neighbours."""


def correct(
    parts: Parts, entries: Sequence[Entry], add: Sequence[str], remove: Sequence[str], withdraw: Sequence[str]
) -> list[Entry]:
    base = parts.base()
    vocabulary = parts.vocabulary(base) if base else None
    added = distinct(_allowed(word, vocabulary) for word in _checked(add))
    removed, withdrawn = _checked(remove), _checked(withdraw)
    if both := without(added, without(added, removed)):
        raise ThemetagError(f"{both[0]!r} is both added and removed: choose one")
    known = parts.words(base) if base and removed else ()

    def corrected(entry: Entry) -> Entry:
        # The model knows a word by one spelling, and has to be told of that one.
        spelt = {spelling(word): word for word in (*known, *(tag.word for tag in entry.tags))}
        later = Corrections(added, tuple(spelt.get(spelling(word), word) for word in removed))
        return (
            entry if entry.forgotten else replace(entry, corrections=entry.corrections.then(later, withdrawn))
        )

    numbers = [entry.number for entry in entries]
    spread = Priority.NEIGHBOURS if len(numbers) <= _SPREAD_AT_ONCE else Priority.RETAG
    with parts.catalog.writing() as connection:
        after = pictures.edit(connection, numbers, corrected)
        jobs.enqueue(connection, Kind.TAG, numbers, Priority.FRESH)
        jobs.enqueue(connection, Kind.SPREAD, numbers, spread)
    return after


def _checked(words: Sequence[str]) -> tuple[str, ...]:
    words = [words] if isinstance(words, str) else words
    if len(words) > MAX_WORDS:
        raise ThemetagError(f"a correction can hold {MAX_WORDS:,} words at most, not {len(words):,}")
    tidied = distinct(map(composed, words))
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
