"""The owner's decisions on words, and the REWORD job that carries them to search.

Nothing that is stored of a picture changes. Its tags are read through the word list, so a decision holds at
once, and going back to the earlier list undoes it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import sqlalchemy as sa

from annotator.errors import ThemetagError
from annotator.words.identity import WordIdentity
from annotator.words.matching import fold
from annotator.words.vocabulary import MAX_WORD_LENGTH
from annotator.words.word_list import WordList
from indexer.catalog import jobs, pictures, versions, word_lists
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import ROWS_A_QUERY
from indexer.corrections.correcting import checked
from indexer.lookup import NotFound
from indexer.models.versions import Models

Spread = bool | Literal["auto"]


@dataclass(frozen=True, slots=True)
class WordChange:
    """Whatever is None stays as it is."""

    rename: str | None = None
    ban: bool | None = None
    broader: Sequence[str] | None = None
    spread: Spread | None = None


def resolve(identity: WordIdentity, known: Iterable[str], typed: str) -> str | None:
    """The one of a library's words that somebody means."""
    words = (*identity.word_list.vocabulary.words, *known, *identity.listed.words)
    found = identity.among(words).nearest(typed)
    return identity.name(found[0]) if found else None


def change(
    catalog: Catalog, models: Models, tagged: Collection[str], typed: str, how: WordChange
) -> tuple[str, bool]:
    """Returns the word's name afterwards, and whether a training may give it to more pictures."""
    (typed,) = checked([typed], MAX_WORD_LENGTH)
    name = None if how.rename is None else checked([how.rename], MAX_WORD_LENGTH)[0]
    above = checked(how.broader or (), MAX_WORD_LENGTH)
    before = models.identity()
    concerned = [each for word in (typed, name or typed, *above) for each in (word, *before.synonyms(word))]
    modelled = _model_words(models, tagged, {*concerned, *_names(before.word_list)})
    known = [*modelled, *tagged]
    with catalog.writing() as connection:
        identity = word_lists.rules(connection).identity
        # A word may be banned before it turns up.
        if (word := resolve(identity, known, typed) or (typed if how.ban else None)) is None:
            raise NotFound(f"the library has no word {typed!r}: `themetag words` lists them")
        words, merges = _with_namesakes(identity.word_list.listing([word]), modelled), False
        if name is not None:
            if (other := _same(identity, known, name)) and other != word:
                name, merges = other, True
            words, word = words.listing([name] if merges else []).renamed(word, name), name
        if how.broader is not None:
            now = WordIdentity(identity.closed, words)
            words = words.with_broader(word, dict.fromkeys(_same(now, known, each) or each for each in above))
        if how.ban is not None:
            words = words.with_ban(word, how.ban)
        if how.spread is not None:
            words = words.with_spread(word, None if how.spread == "auto" else how.spread)
        _install(connection, _with_namesakes(words, modelled))
    return word, merges or how.ban is False or how.spread in (True, "auto")


def replace_list(catalog: Catalog, models: Models, tagged: Collection[str], words: WordList) -> None:
    words = _with_namesakes(words, _model_words(models, tagged, _names(words)))
    with catalog.writing() as connection:
        _install(connection, words)


def undo(catalog: Catalog) -> None:
    with catalog.writing() as connection:
        since = word_lists.newest_number(connection)
        if not word_lists.go_back(connection):
            raise ThemetagError("there is no change to the words left to undo")
        _queue(connection, since)


def blocks_left(catalog: Catalog) -> int:
    with catalog.reading() as connection:
        return sum(not job.error for job in jobs.of_kind(connection, Kind.REWORD))


def reword(catalog: Catalog, first: int, since: int) -> None:
    """Give a new revision to those pictures of a block whose tags differ under any list from `since` on."""
    with catalog.reading() as connection:
        identities = word_lists.identities_since(connection, since)
        block = pictures.table.c.number.between(first, first + ROWS_A_QUERY - 1)
        entries = pictures.where(connection, block, limit=ROWS_A_QUERY)

    @cache
    def differs(word: str) -> bool:
        return len({_reading(identity, word) for identity in identities}) > 1

    if changed := [entry.number for entry in entries if any(map(differs, _stored_words(entry)))]:
        with catalog.writing() as connection:
            pictures.edit(connection, changed)


def _same(identity: WordIdentity, known: Iterable[str], typed: str) -> str | None:
    """The library's word of which this is a spelling, and not merely a synonym."""
    word = resolve(identity, known, typed)
    return word if word and identity.key(word) == identity.key(typed) else None


def _reading(identity: WordIdentity, word: str) -> object:
    words = (word, *identity.broader(word))
    return tuple(
        (identity.respelled(w), identity.key(w), identity.spreads(w), identity.is_banned(w)) for w in words
    )


def _stored_words(entry: Entry) -> Iterable[str]:
    description, corrections = entry.description, entry.corrections
    yield from (*description.keywords, *description.ancestors, *description.caption_words)
    yield from (*corrections.added, *corrections.removed, *(tag.word for tag in entry.annotation.tags))


def _model_words(models: Models, tagged: Collection[str], concerned: Iterable[str]) -> list[str]:
    """As at the training, unless one of the `concerned` has gained a second spelling since. Only the live
    model can tell whether that is a namesake, and it may first have many corrections to replay."""
    if (version := models.current()) is None:
        return []
    trained = models.words(version)
    new = set(tagged).difference(trained, _names(models.identity().word_list))
    spellings, wanted = Counter(map(fold, {*trained, *tagged})), set(map(fold, concerned))
    if not any(spellings[key] > 1 and key in wanted for key in map(fold, new)):
        return trained
    with models.live.current(version) as replayed:
        return list(replayed.model.words)


def _with_namesakes(words: WordList, modelled: Sequence[str]) -> WordList:
    """What is decided of the horse `Daisy` leaves the flower alone, once the list names both."""
    names = _names(words)
    listed = {word.casefold() for word in modelled if word in names}
    return words.listing(word for word in modelled if word.casefold() in listed and word not in names)


def _names(words: WordList) -> set[str]:
    return {name for entry in words.vocabulary.entries for name in (entry.word, *entry.synonyms)}


def _install(connection: sa.Connection, words: WordList) -> None:
    since = word_lists.newest_number(connection)
    if word_lists.install(connection, words):
        _queue(connection, since)


def _queue(connection: sa.Connection, since: int) -> None:
    """A block that is still waiting keeps its earlier `since`. The training renews what was learned."""
    if versions.current(connection):
        blocks = range(1, pictures.last_number(connection) + 1, ROWS_A_QUERY)
        jobs.enqueue(connection, Kind.REWORD, blocks, Priority.REWORD, {"since": since})
        jobs.enqueue(connection, Kind.LEARN, [jobs.AUTOMATIC], Priority.LEARN)
