"""Offers a near spelling for a word that nothing in the library has."""

from collections.abc import Callable, Mapping
from functools import cache

from annotator.words.dictionary import is_english
from annotator.words.matching import unaccented
from indexer.search.clauses import Parsed, Phrase, Word
from indexer.search.lexicon import Lexicon
from indexer.search.query import Query

SHORTEST = 4
LONG = 8
"""From this length on, a word may have two mistakes."""


def respelled(
    parsed: Parsed, lexicon: Lexicon, counts: Callable[[], Mapping[str, int]], exists: Callable[[Query], bool]
) -> str | None:
    """The query with such words replaced. `counts` gives the words and places that pictures have."""
    phrases = [c.wanted for group in parsed.groups for c in group if isinstance(c.wanted, Phrase)]
    doubtful = [word for phrase in phrases for word in phrase.words if _is_doubtful(word)]
    known = cache(counts)
    text = parsed.text
    for word in reversed(doubtful):
        if not exists(word.found) and (nearest := _nearest(word.text, known(), lexicon)):
            start, end = word.tokens[0].start, word.tokens[0].end
            text = text[:start] + text[start:end].replace(word.text, nearest, 1) + text[end:]
    return text if text != parsed.text else None


def _is_doubtful(word: Word) -> bool:
    is_unknown = not word.is_listed and not word.tags and word.text.isalpha()
    return is_unknown and len(word.text) >= SHORTEST and not is_english(word.text)


def _nearest(typed: str, counts: Mapping[str, int], lexicon: Lexicon) -> str | None:
    """The one with the fewest mistakes, and of those the commonest."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    names = lexicon.listed_parts | lexicon.parts_of(counts)
    mistakes = 1 + (len(typed) >= LONG)
    near = process.extract(
        unaccented(typed), list(names), scorer=OSA.distance, score_cutoff=mistakes, limit=None
    )
    best = min(near, key=lambda found: (found[1], -counts.get(names[found[0]], 0), found[0]), default=None)
    return names[best[0]] if best and best[1] else None
