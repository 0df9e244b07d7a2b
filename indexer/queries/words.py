"""A library's words, with their counts and quality, and what has been decided of them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from annotator.report import WordQuality
from annotator.words.identity import WordIdentity
from indexer.models.versions import Models
from indexer.search.documents import Field, score_points
from indexer.search.query import NOTHING, Has, Scored, any_of
from indexer.search.sync import SyncedIndex


@dataclass(frozen=True, slots=True)
class Word:
    word: str
    synonyms: tuple[str, ...]
    """Its earlier names, and the words that were merged into it."""
    broader: tuple[str, ...]
    """The words directly above it."""
    people: int
    """Pictures that have it, or a narrower word, from people."""
    model: int
    """Pictures on which the model shows it."""
    built_in: bool
    banned: bool
    spreads: bool
    """Whether the model gives it to pictures."""
    spread: bool | None
    """The owner's choice, which overrules the library's judgement."""
    quality: WordQuality | None


def tagged_words(models: Models, index: SyncedIndex) -> Collection[str]:
    if (version := models.current()) is None:
        return ()
    index.search(version)  # Catches up after a process that was killed.
    return index.backend.counts(Field.WORD).keys()


def list_words(
    models: Models, index: SyncedIndex, unused: bool = False, only: str | None = None
) -> list[Word]:
    """Those that are shown on a picture or listed by the owner, commonest first; or `only` this one."""
    version, rules = models.current(), models.rules()
    identity, listed = rules.identity, rules.identity.word_list.vocabulary
    report, modelled = (models.report(version), models.words(version)) if version else (None, [])
    tagged = tagged_words(models, index)
    spellings = _spellings(identity, [*listed.words, *modelled], [*tagged, *([only] if only else [])])
    qualities = {identity.name(each.word): each for each in report.by_word} if report else {}
    unseen = set(map(identity.name, report.unseen_words)) if report else set()
    entries = {entry.word: entry for each in (identity.closed, listed) if each for entry in each.entries}
    spellings = {word: spelt for word, spelt in spellings.items() if only in (None, *spelt)}

    def scored(words: Sequence[str], least: float) -> Scored:
        return Scored(
            any_of([Has(Field.WORD, word) for word in words if word in tagged]), score_points(least)
        )

    asked = {scored(spelt, least) for spelt in spellings.values() for least in (rules.threshold, 1)}
    asked |= {scored([each], 1) for spelt in spellings.values() for each in spelt}
    queries = [query for query in asked if query.part != NOTHING]
    totals = dict(zip(queries, index.backend.totals(queries), strict=True)) if queries else {}

    def count(words: Sequence[str], least: float) -> int:
        return totals.get(scored(words, least), 0)

    def described(word: str, spelt: Sequence[str]) -> Word:
        entry, chosen, banned = (
            entries.get(word),
            identity.word_list.spread.get(word),
            identity.is_banned(word),
        )
        shown, people = count(spelt, rules.threshold), count(spelt, 1)
        names = (word, *listed.synonyms(word))
        usual = max(spelt, key=lambda each: count([each], 1)) if people and len(spelt) > 1 else word
        return Word(
            identity.name(usual),
            entry.synonyms if entry else (),
            tuple(map(identity.name, entry.broader)) if entry else (),
            people,
            shown - people,
            built_in=identity.closed is None and any(map(identity.listed.find, names)),
            banned=banned,
            spreads=not banned and (word not in unseen if chosen is None else chosen),
            spread=chosen,
            quality=qualities.get(word),
        )

    words = (described(word, spelt) for word, spelt in spellings.items())
    wanted = (w for w in words if unused or only or w.people or w.model or w.word in entries)
    return sorted(wanted, key=lambda each: (-each.people - each.model, each.word))


def _spellings(identity: WordIdentity, words: Sequence[str], others: Sequence[str]) -> dict[str, list[str]]:
    """Each of `words` is one of its own, as namesakes are. `others` join those that they spell."""
    found: dict[str, list[str]] = defaultdict(list, {identity.name(word): [] for word in words})
    by_key = {identity.key(word): word for word in reversed(found)}
    for word in (*found, *others):
        name = identity.name(word)
        found[name if name in found else by_key.setdefault(identity.key(word), name)].append(word)
    return {word: list(dict.fromkeys(spelt)) for word, spelt in found.items()}
