"""The numbers of a model's words, found from what people typed."""

from collections.abc import Collection, Iterable

import numpy as np

from annotator.arrays import Ints
from annotator.words.identity import OPEN, WordIdentity


class LabelIndex:
    """A word has one number, however it is spelt. A namesake, such as the horse `Daisy`, has its own."""

    def __init__(
        self, words: Iterable[str], identity: WordIdentity = OPEN, namesakes: Collection[str] = ()
    ) -> None:
        self.words, self.identity = list(words), identity
        self.namesakes = set(namesakes)
        self._apart = {word: i for i, word in enumerate(self.words) if word in self.namesakes}
        self._numbers: dict[str, int] = {}
        for number, word in enumerate(self.words):
            if word not in self.namesakes:
                self._numbers.setdefault(identity.key(word), number)

    def number(self, typed: str) -> int | None:
        if typed in self.namesakes:
            return self._apart.get(typed)
        return self._numbers.get(self.identity.key(typed))

    def numbers(self, typed: Iterable[str]) -> list[int]:
        return [number for number in map(self.number, typed) if number is not None]

    def columns(self, listed: Iterable[str]) -> Ints:
        """The number of each listed word, which is never a namesake's."""
        return np.array([self._numbers[self.identity.key(word)] for word in listed], np.int64)

    def implied(self, typed: str) -> list[int]:
        """The word, and the broader words that the owner's lists give it."""
        return self.numbers((typed, *self.identity.broader(typed)))

    def learn(self, typed: str) -> None:
        """Make it a word of its own, unless it is known or the vocabulary is closed."""
        if self.identity.closed is None and self.number(typed) is None:
            if typed in self.namesakes:
                self._apart[typed] = len(self.words)
            else:
                self._numbers[self.identity.key(typed)] = len(self.words)
            self.words.append(typed)
