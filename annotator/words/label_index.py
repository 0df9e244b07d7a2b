"""The numbers of a model's words, found from what people typed."""

from collections.abc import Callable, Collection, Iterable
from functools import cache

from annotator.words.vocabulary import Vocabulary


class LabelIndex:
    """Finds a model's words from what people typed. A closed vocabulary also knows synonyms and plurals."""

    def __init__(self, words: Iterable[str], vocabulary: Vocabulary | None) -> None:
        self.words = list(words)
        self._vocabulary = vocabulary
        self._find: Callable[[str], str | None] = cache(vocabulary.find) if vocabulary else str
        self._numbers = {word.casefold(): i for i, word in enumerate(self.words)}
        self._numbers |= {word: i for i, word in enumerate(self.words)}

    def number(self, typed: str) -> int | None:
        word = self._find(typed)
        return None if word is None else self._numbers.get(word, self._numbers.get(word.casefold()))

    def numbers(self, typed: Collection[str]) -> list[int]:
        return [number for number in map(self.number, typed) if number is not None]

    def implied(self, typed: str) -> list[int]:
        """The word, and in a closed vocabulary its broader words."""
        broader = self._vocabulary.broader(self._find(typed) or "") if self._vocabulary else ()
        return self.numbers((typed, *broader))

    def learn(self, typed: str) -> None:
        """Make it a word of its own, unless it is known or the vocabulary is closed."""
        if self._vocabulary is None and self.number(typed) is None:
            self._numbers[typed.casefold()] = len(self.words)
            self.words.append(typed)
