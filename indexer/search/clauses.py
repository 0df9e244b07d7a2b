"""A query as it was read, before its phrases and example pictures are looked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from indexer.records import TermKind
from indexer.search.query import NOTHING, Query
from indexer.search.syntax import Token

_GRAMMAR = {
    *(
        "about",
        "above",
        "across",
        "after",
        "against",
        "along",
        "another",
        "around",
        "as",
        "be",
        "behind",
        "being",
    ),
    *(
        "below",
        "beside",
        "between",
        "but",
        "down",
        "each",
        "has",
        "have",
        "he",
        "her",
        "his",
        "inside",
        "into",
    ),
    *("it", "its", "my", "off", "one", "onto", "other", "our", "out", "over", "she", "some", "that", "their"),
    *(
        "them",
        "there",
        "they",
        "this",
        "three",
        "through",
        "together",
        "toward",
        "towards",
        "two",
        "under",
        "up",
    ),
    *("very", "was", "were", "which", "while", "who"),
}


@dataclass(frozen=True, slots=True)
class Word:
    """One word of a phrase, which may be a listed word of several: `polar bear`."""

    text: str
    tokens: Sequence[Token]
    tags: tuple[str, ...]
    """The words on pictures that it means."""
    is_listed: bool
    """It is in the vocabulary, so every picture has been judged for it."""
    found: Query
    """By a tag or in text."""
    exact: Query
    """By a person's tag or in text."""
    rejected: Query
    parts: tuple["Word", ...] = ()
    """Of a keyword of several words: those that it would be read as if no picture had it."""


@dataclass(frozen=True, slots=True)
class Phrase:
    """Loose words that say what a picture shows."""

    text: str
    words: tuple[Word, ...]
    found: Query
    """The pictures that have all its words."""
    is_guessed: bool
    """Whether the encoder is asked for further matches, and not only for the closest pictures."""

    @property
    def content(self) -> list[Word]:
        """The words that a picture could show."""
        words = [part for word in self.words for part in word.parts or [word]]
        return [word for word in words if word.text.lower() not in _GRAMMAR] or words


@dataclass(frozen=True, slots=True)
class Like:
    id: str


@dataclass(frozen=True, slots=True)
class Clause:
    kind: TermKind
    label: str
    tokens: Sequence[Token]
    wanted: Query | Phrase | Like
    problem: str | None = None
    """Why it may find nothing."""
    unless: Query = NOTHING
    """The problem stands only if this finds nothing either."""
    attached: Sequence[Token] = ()
    """Words that leave the query with it, such as `without a`."""

    @property
    def negated(self) -> bool:
        return self.tokens[0].negated

    @property
    def is_guessed(self) -> bool:
        return isinstance(self.wanted, Like) or (isinstance(self.wanted, Phrase) and self.wanted.is_guessed)


Group = tuple[Clause, ...]
"""Clauses joined by OR."""


@dataclass(frozen=True, slots=True)
class Parsed:
    text: str
    tokens: Sequence[Token]
    groups: tuple[Group, ...]
    narrowing: tuple[Group, ...] = ()
    """Those after a bar, which only take away from the hits of the others."""
    is_void: bool = False
    """Something was typed, and none of it can be searched for."""
    verbatim: Query = NOTHING
    """The pictures whose text is this query, minus words and all: `Man with no name`."""
