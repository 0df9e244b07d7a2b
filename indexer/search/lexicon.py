"""The words of one library: those on its pictures, and those that its model could give."""

from collections.abc import Collection, Iterable
from functools import cached_property

from annotator.words.matching import Matcher, composed, unaccented
from annotator.words.vocabulary import Vocabulary


class Lexicon:
    def __init__(
        self, tagged: Collection[str], modelled: Iterable[str], vocabulary: Vocabulary | None
    ) -> None:
        self.tagged = frozenset(tagged)
        self._vocabulary = vocabulary
        names_of = vocabulary.names_of if vocabulary else None
        self._on_pictures = Matcher(sorted(tagged), names_of)
        self._in_model = Matcher(modelled, names_of)

    def find(self, typed: str) -> tuple[str, ...] | None:
        """The words on pictures that typed text means: () if only the model knows it, None if unknown."""
        if words := self._on_pictures.match(typed):
            meant = words if composed(typed) in words else words + self._meant_too(typed)
            return tuple(dict.fromkeys(meant)) if typed != typed.lower() else self._in_any_case(meant)
        return () if self._in_model.match(typed) else None

    def is_own(self, typed: str) -> bool:
        """Whether a word is somebody's own, such as a name, rather than one of the vocabulary."""
        return self._vocabulary is None or self._vocabulary.find(typed) is None

    def completions(self, prefix: str) -> dict[str, int]:
        """The words that the prefix may be the start of, with how far each is from it.

        0 if the word itself begins so, 1 if a later part of it does, 2 if a synonym does.
        """
        start = " " + unaccented(prefix)
        found = {}
        for word, names in self._names.items():
            if (place := names.find(start)) >= 0:
                found[word] = 0 if place == 0 else 2 if "\n" in names[:place] else 1
        return found

    def _meant_too(self, typed: str) -> tuple[str, ...]:
        """One picture's keyword `People` must not keep `people` from finding the vocabulary's `person`."""
        # Somebody who types an accent does not mean the word without it.
        word = self._vocabulary.find(typed) if self._vocabulary and typed.isascii() else None
        return self._in_any_case([word]) if word else ()

    def _in_any_case(self, words: Iterable[str]) -> tuple[str, ...]:
        """To the model `Dog` and `dog` are one word, which a picture has once: lower case finds both."""
        return tuple(dict.fromkeys(found for word in words for found in self._on_pictures.in_any_case(word)))

    @cached_property
    def _names(self) -> dict[str, str]:
        """Each word's names, a line each, with a space before every part."""
        synonyms = self._vocabulary.synonyms if self._vocabulary else lambda word: ()
        return {
            word: "\n".join(f" {unaccented(name)}" for name in (word, *synonyms(word)))
            for word in self.tagged
        }
