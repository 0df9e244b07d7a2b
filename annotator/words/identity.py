"""Which spellings are one word. Search, corrections, training and export all ask here."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from annotator.annotation import Tag
from annotator.words.matching import composed, fold, numberless
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from annotator.words.word_list import EMPTY_WORD_LIST, WordList

_REMEMBERED = 2**16


class WordIdentity:
    """The words of one library or model: its closed vocabulary, if it has one, and its owner's word list.

    No answer depends on which words are on pictures, so that tagging a picture never changes another's.
    """

    def __init__(self, closed: Vocabulary | None = None, word_list: WordList = EMPTY_WORD_LIST) -> None:
        self.closed, self.word_list = closed, word_list
        self.key = lru_cache(_REMEMBERED)(self._key)
        self.name = lru_cache(_REMEMBERED)(self._name)
        self.respelled = lru_cache(_REMEMBERED)(self._respelled)
        self.broader = lru_cache(_REMEMBERED)(self._broader)
        self.meaning = lru_cache(_REMEMBERED)(self._meaning)
        self.synonyms = lru_cache(_REMEMBERED)(self._synonyms)

    @cached_property
    def listed(self) -> Vocabulary:
        """The words whose meaning is known with no training."""
        return self.closed or built_in_vocabulary()

    def _owners(self, typed: str) -> str | None:
        """The word of the owner's list that this is a spelling of. Listing "glass" leaves "glasses" alone."""
        names, plain = self.word_list.vocabulary.names_of(typed), numberless(composed(typed))
        alike = [name for name in names if numberless(name) == plain]
        return names[0] if alike and self._sense(typed) in map(self._sense, alike) else None

    def _sense(self, typed: str) -> str | None:
        """The listed word that this is, but for case and number."""
        plain = numberless(typed)
        return next((word for word in self.listed.spelt_like(typed) if numberless(word) == plain), None)

    def _respelled(self, typed: str) -> str:
        """`respelled`: the word as the owner's list has it, or else as it was typed."""
        return self._owners(self.name(typed)) or typed

    def _name(self, typed: str) -> str:
        """`name`: the word as the owner's list or the closed vocabulary has it, or else as it was typed."""
        if self.closed and self._owners(typed) is None:
            typed = self.closed.find(typed) or typed
        return self._owners(typed) or typed

    def _key(self, typed: str) -> str:
        """`key`: the same for all spellings of a word, in any case and number, and for the owner's synonyms.

        Accents count, since Swedish "får" is not "far". So does a difference that a list makes, as between
        "glass" and "glasses". Built-in synonyms are too loose to overrule people who use both.
        """
        name = composed(self.name(typed))
        listed = self._owners(name) or self._sense(name)
        return numberless(name) if listed is None else f"={listed}"

    def _meaning(self, typed: str) -> str | None:
        """`meaning`: today's name of the listed word that typed text may be, by any spelling or synonym."""
        name = self.name(typed)
        found = self.listed.find(name)
        if self._owners(name) is None:
            return self.name(found) if found else self.word_list.vocabulary.find(name)
        # Two words that the owner lists are two, even if the built-in list calls one the other's synonym.
        return name if found is None or self._owners(found) else found

    def allows(self, typed: str) -> bool:
        """Whether it can be a word at all: in a closed vocabulary, only listed ones can."""
        return self.closed is None or self.meaning(typed) is not None

    def is_banned(self, typed: str) -> bool:
        return bool(self.word_list.banned) and self.name(typed) in self.word_list.banned

    def spreads(self, typed: str) -> bool | None:
        """The owner's choice, if there is one."""
        return False if self.is_banned(typed) else self.word_list.spread.get(self.name(typed))

    def _broader(self, typed: str) -> tuple[str, ...]:
        """`broader`: the words above it in the owner's list and the closed vocabulary, nearest first.

        The built-in tree does not count: a horse called Daisy is no flower.
        """
        own, found = self.word_list.vocabulary, [self.name(typed)]
        for word in found:
            above = [*own.broader(word)]
            for name in (word, *own.synonyms(word)) if self.closed else ():
                above += map(self.name, self.listed.broader(name))
            found += [each for each in dict.fromkeys(above) if each not in found]
        return tuple(found[1:])

    def _synonyms(self, typed: str) -> tuple[str, ...]:
        """`synonyms`: every listed name of what typed text may stand for, its own first."""
        if (word := self.meaning(typed)) is None:
            return ()
        own = self.word_list.vocabulary
        names = [word, *own.synonyms(word)]
        names += [synonym for name in names for synonym in self.listed.names_of(name)]
        names += [synonym for name in names for synonym in own.names_of(name)]
        return tuple(name for name in dict.fromkeys(names) if self.meaning(name) == word)

    def kept(self, words: Iterable[str]) -> tuple[str, ...]:
        """People's words, respelled, without the banned ones."""
        return tuple(self.respelled(word) for word in words if not self.is_banned(word))

    def above(self, words: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(above for word in words for above in self.broader(word)))

    def other_than(self, words: Iterable[str], unwanted: Iterable[str]) -> tuple[str, ...]:
        keys = set(map(self.key, unwanted))
        return tuple(word for word in words if self.key(word) not in keys) if keys else tuple(words)

    def as_listed(self, tags: Iterable[Tag]) -> tuple[Tag, ...]:
        """A model's tags, best first, as the owner's list has them: renamed, merged, with their broader
        words, and without those that may not spread."""
        if not self.word_list.vocabulary.words:
            return tuple(tags)
        found: dict[str, Tag] = {}
        for tag in tags:
            if self.spreads(tag.word) is not False:
                for word in (self.name(tag.word), *self.broader(tag.word)):
                    if word not in found and self.spreads(word) is not False:
                        found[word] = Tag(word, tag.score)
        return tuple(found.values())

    def among(self, words: Iterable[str]) -> "Spellings":
        return Spellings(self, words)


OPEN = WordIdentity()
"""With no list of any kind but the built-in one."""


class Spellings:
    """Some words, such as those on a library's pictures, to be looked up by typed text."""

    def __init__(self, identity: WordIdentity, words: Iterable[str]) -> None:
        self._identity = identity
        self._folded: dict[str, list[str]] = defaultdict(list)
        for word in dict.fromkeys(words):
            self._folded[fold(word)].append(word)

    def find(self, typed: str) -> tuple[str, ...]:
        """Every word that typed text may mean: its other spellings, its synonyms, and its namesakes (the
        horse `Daisy`, the flower `daisy`). The one spelt as typed is first. More words never find fewer."""
        identity, meaning = self._identity, self._identity.meaning(typed)
        names = dict.fromkeys(map(fold, (typed, *identity.synonyms(typed))))
        alike = (word for name in names for word in self._folded.get(name, ()))
        found = [
            word
            for word in alike
            if identity.meaning(word) == meaning and (meaning or _accents_agree(word, typed))
        ]
        return tuple(sorted(found, key=composed(typed).__ne__))

    def nearest(self, typed: str) -> tuple[str, ...]:
        """Those of `find` that are the very word, if any is: removing "bad" leaves "båd" beside it."""
        found, key = self.find(typed), self._identity.key
        return tuple(word for word in found if key(word) == key(typed)) or found


def _accents_agree(one: str, other: str) -> bool:
    """People leave accents out, but do not type others in their place: "má" is not "mà"."""
    plain = numberless(one), numberless(other)
    return plain[0] == plain[1] or fold(one) in plain
