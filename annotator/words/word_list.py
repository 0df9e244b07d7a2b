"""What a library's owner has decided about words, and the text that holds it.

The text is a vocabulary's, with comments of three kinds that mean something:

    #! ban: man
    #! spread: Rex
    #! no-spread: Italy 2019
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from annotator.errors import ThemetagError
from annotator.words.matching import composed
from annotator.words.vocabulary import MAX_WORD_LENGTH, Entry, Vocabulary

_RULE = re.compile(r"\s*#!\s*([^:]*?)\s*:(.*)")


@dataclass(frozen=True)
class WordList:
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary(()))
    """Every word that something was decided of. Its synonyms are its earlier names, and words merged in."""
    banned: frozenset[str] = frozenset()
    spread: Mapping[str, bool] = field(default_factory=dict)
    """Where the owner overrules the library's judgement of whether a word spreads."""

    @classmethod
    def parse(cls, text: str, name: str) -> "WordList":
        """`name` stands for the text in errors."""
        rules: dict[str, list[str]] = {"ban": [], "spread": [], "no-spread": []}
        for number, line in enumerate(text.splitlines(), start=1):
            if found := _RULE.fullmatch(line):
                rule, word = found[1].casefold(), found[2].strip()
                if rule not in rules or not 0 < len(word) <= MAX_WORD_LENGTH:
                    raise ThemetagError(
                        f"{name}, line {number}: write '#! ban: WORD', '#! spread: WORD' or "
                        "'#! no-spread: WORD'"
                    )
                rules[rule].append(composed(word))
        listed = Vocabulary.parse(text, name)
        named = {word: listed.find(word) or word for words in rules.values() for word in words}
        spread = {named[word]: rule == "spread" for rule in ("spread", "no-spread") for word in rules[rule]}
        vocabulary = Vocabulary([*listed.entries, *map(Entry, named.values())], name)
        return cls(vocabulary, frozenset(named[word] for word in rules["ban"]), spread)

    def to_text(self) -> str:
        rules = [f"#! ban: {word}\n" for word in sorted(self.banned)]
        rules += [f"#! {'' if on else 'no-'}spread: {word}\n" for word, on in sorted(self.spread.items())]
        return self.vocabulary.to_text() + "".join(rules)

    def listing(self, words: Iterable[str]) -> "WordList":
        """With these words on the list, each a word of its own from now on unless it is a synonym already."""
        synonyms = {synonym for entry in self.vocabulary.entries for synonym in entry.synonyms}
        new = (Entry(word) for word in words if word not in synonyms)
        return replace(self, vocabulary=Vocabulary([*self.vocabulary.entries, *new], "the word list"))

    def renamed(self, word: str, name: str) -> "WordList":
        """If `name` is a word already, the two become one, and what was decided of `name` stands."""
        merges = name != word and name in self.vocabulary.words
        # Words between the two in the tree cannot stay both above and below the merged word.
        circular = {name, *self._below(word, name)}

        def moved(entry: Entry) -> Entry:
            own = name if entry.word == word else entry.word
            synonyms = (*entry.synonyms, word) if entry.word == word else entry.synonyms
            broader = (name if above == word else above for above in entry.broader)
            return Entry(
                own,
                tuple(synonym for synonym in synonyms if synonym != name),
                tuple(above for above in broader if own != name or above not in circular),
            )

        vocabulary = Vocabulary(map(moved, self.listing([word]).vocabulary.entries), "the word list")
        banned = self.banned - {word} | ({name} if word in self.banned and not merges else set())
        spread = {name if each == word else each: on for each, on in self.spread.items() if each == word}
        spread |= {each: on for each, on in self.spread.items() if each != word}
        return WordList(vocabulary, banned, spread)

    def with_broader(self, word: str, broader: Iterable[str]) -> "WordList":
        """In place of the word's broader words."""
        entries = self.listing([word]).vocabulary.entries
        changed = (replace(e, broader=tuple(broader)) if e.word == word else e for e in entries)
        return replace(self, vocabulary=Vocabulary(changed, "the word list"))

    def with_ban(self, word: str, banned: bool) -> "WordList":
        return replace(self.listing([word]), banned=self.banned | {word} if banned else self.banned - {word})

    def with_spread(self, word: str, spread: bool | None) -> "WordList":
        """None leaves it to the library."""
        others = {each: on for each, on in self.spread.items() if each != word}
        return replace(self.listing([word]), spread=others if spread is None else others | {word: spread})

    def over(self, other: "WordList") -> "WordList":
        """With what `other` says of the words that this list does not have."""
        own = self.vocabulary
        new = [
            replace(entry, synonyms=tuple(name for name in entry.synonyms if own.find(name) is None))
            for entry in other.vocabulary.entries
            if own.find(entry.word) is None
        ]
        words = {entry.word for entry in new}
        spread = {word: on for word, on in other.spread.items() if word in words} | dict(self.spread)
        return WordList(
            Vocabulary([*own.entries, *new], "the word list"), self.banned | other.banned & words, spread
        )

    def _below(self, *words: str) -> set[str]:
        return {each for each in self.vocabulary.words if set(words) & set(self.vocabulary.broader(each))}


EMPTY_WORD_LIST = WordList()
