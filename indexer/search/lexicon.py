"""The words of one library: those on its pictures, and those that its model could give."""

import re
from collections.abc import Collection, Iterable
from functools import cache, cached_property, lru_cache

from annotator.words.identity import Spellings, WordIdentity
from annotator.words.matching import unaccented

_REMEMBERED = 4096
_PARTS = re.compile(r"[^\W_]+")


class Lexicon:
    def __init__(self, tagged: Collection[str], modelled: Collection[str], identity: WordIdentity) -> None:
        self.tagged = frozenset(tagged)
        self._identity = identity
        self._on_pictures = identity.among(sorted(tagged))
        self._modelled = modelled
        self._unaccented = cache(unaccented)
        self.find = lru_cache(_REMEMBERED)(self._find)
        self.is_listed = lru_cache(_REMEMBERED)(self._is_listed)

    def _find(self, typed: str) -> tuple[str, ...] | None:
        """The words on pictures that typed text means: () if only the model knows it, None if unknown."""
        if not self._may_know(typed):
            return None
        if self._identity.is_banned(typed):
            return ()
        if words := self._on_pictures.find(typed):
            return words
        return () if self.is_listed(typed) or self._in_model.find(typed) else None

    def _is_listed(self, typed: str) -> bool:
        """Whether the vocabulary has it, by any name. That does not depend on what pictures have."""
        if not self._may_know(typed):
            return False
        names = self._identity.synonyms(typed)
        # A model that keeps to people's words leaves the built-in ones to be found by their meaning.
        is_given = any(map(self._identity.listed.find, names)) and bool(self._in_model.find(typed))
        return is_given or self._identity.is_banned(typed)

    def _may_know(self, typed: str) -> bool:
        """The parser tries every run of a query's words, and nearly all of them are no word."""
        return " " not in typed or _opening(typed) in self._openings

    @cached_property
    def _openings(self) -> set[str]:
        own = self._identity.word_list
        entries = (*self._identity.listed.entries, *own.vocabulary.entries)
        listed = (name for entry in entries for name in (entry.word, *entry.synonyms))
        return {
            _opening(name)
            for name in (*self.tagged, *self._modelled, *own.banned, *listed)
            if not name.isalpha()
        }

    def completions(self, prefix: str, words: Iterable[str]) -> dict[str, int]:
        """Those of the words that the prefix may be the start of, with how far each is from it.

        0 if the word itself begins so, 1 if a later part of it does, 2 if a synonym does.
        """
        start = " " + " ".join(unaccented(prefix).split())
        found = {}
        for word in words:
            names = self._names.get(word) or f" {unaccented(word)}"
            if (place := names.find(start)) >= 0:
                found[word] = 0 if place == 0 else 2 if "\n" in names[:place] else 1
        return found

    def parts_of(self, words: Iterable[str]) -> dict[str, str]:
        """Each part of these words as it is spelt, by its form without case and accents."""
        return {self._unaccented(part): part for word in words for part in word.split()}

    @cached_property
    def listed_parts(self) -> dict[str, str]:
        entries = self._identity.listed.entries
        return self.parts_of(name for entry in entries for name in (entry.word, *entry.synonyms))

    @cached_property
    def _in_model(self) -> Spellings:
        return self._identity.among(self._modelled)

    @cached_property
    def _names(self) -> dict[str, str]:
        """Each word's names, a line each, with a space before every part."""
        return {
            word: "\n".join(f" {unaccented(name)}" for name in (word, *self._identity.synonyms(word)))
            for word in self.tagged
        }


def _opening(text: str) -> str:
    """The first part, and the start of the second, which no plural changes."""
    first, second, *_ = *_PARTS.findall(unaccented(text)), "", ""
    return f"{first} {second[:1]}"
