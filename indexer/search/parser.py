"""Reads a query against one library's words. Every back end gets its queries from here."""

import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Literal

from annotator.errors import ThemetagError
from indexer.search.documents import Field
from indexer.search.lexicon import Lexicon
from indexer.search.query import (
    EVERYTHING,
    NOTHING,
    AllOf,
    AnyOf,
    Blend,
    Has,
    Not,
    Query,
    in_folder,
    in_theme,
)
from indexer.search.syntax import Token, read_dates, tokenize

MAX_VECTOR_TERMS = 8
"""Phrases and `like:` terms in one query: each is a search of its own."""

LONGEST_WORD = 6
"""A tag made of more words than this needs quotes."""

_FILLERS = frozenset("a an and at by for from in is of on the to with".split())  # noqa: SIM905


@dataclass(frozen=True, slots=True)
class _Term:
    kind: Literal["word", "unknown", "filler", "or", "complete"]
    """The first three are loose text, which may yet become part of a phrase."""
    text: str = ""
    query: Query = NOTHING
    negated: bool = False

    def is_loose(self) -> bool:
        return self.kind in ("word", "unknown", "filler") and not self.negated


def parse(text: str, lexicon: Lexicon, phrase: Callable[[str], Query], like: Callable[[str], Query]) -> Query:
    """`phrase` finds the pictures that show some free text, and `like` those that look like a picture."""
    tokens = tokenize(text)
    return _Parser(lexicon, phrase, like).query(tokens) if tokens else EVERYTHING


@dataclass
class _Parser:
    lexicon: Lexicon
    phrase: Callable[[str], Query]
    like: Callable[[str], Query]
    vector_terms: int = 0

    def query(self, tokens: Sequence[Token]) -> Query:
        groups: list[list[Query]] = []
        joins = False
        for term in self._with_phrases(self._terms(tokens)):
            if term.kind == "or":
                joins = bool(groups)
            elif term.kind != "filler":
                if not joins:
                    groups.append([])
                groups[-1].append(Not(term.query) if term.negated else term.query)
                joins = False
        return _all_of([_any_of(group) for group in groups]) if groups else NOTHING

    def _terms(self, tokens: Sequence[Token]) -> Iterator[_Term]:
        while tokens:
            term, length = self._longest_word(tokens) or (self._single(tokens[0]), 1)
            yield term
            tokens = tokens[length:]

    def _longest_word(self, tokens: Sequence[Token]) -> tuple[_Term, int] | None:
        """The library's word that the unquoted tokens begin with, and how many of them it takes."""
        first = tokens[0]
        if first.quoted or first.typed == "OR" or (first.name or "").lower() in self._filters():
            return None
        following = takewhile(lambda token: not (token.quoted or token.negated), tokens[1:LONGEST_WORD])
        pieces = [token.typed for token in (first, *following)]
        for length in range(len(pieces), 0, -1):
            text = " ".join(pieces[:length])
            if (query := self._word(text)) is not None:
                return _Term("word", text, self._or_each(query, pieces[:length]), first.negated), length
        return None

    def _or_each(self, word: Query, pieces: Sequence[str]) -> Query:
        """`polar bear` also finds what somebody tagged `polar` and `bear`."""
        each = [query for piece in pieces if (query := self._word(piece)) not in (None, NOTHING)]
        if not 1 < len(pieces) == len(each):
            return word
        return AnyOf((Blend(((word, len(each)),)), _all_of(each)))

    def _single(self, token: Token) -> _Term:
        if token.name is not None:
            query = self._filter(token.name, token.value)
        elif token.value.lower() == "or" and not (token.quoted or token.negated):
            return _Term("or")
        elif (token.quoted or token.negated) and (word := self._word(token.value)) is not None:
            query = word
        elif not (bare := _bare(token.value)) or (bare.lower() in _FILLERS and not token.quoted):
            return _Term("filler", bare)
        elif token.quoted or token.negated:
            query = self._by_vector(self.phrase, token.value)
        else:
            return _Term("unknown", token.value)
        return _Term("complete", query=query, negated=token.negated)

    def _with_phrases(self, terms: Iterator[_Term]) -> Iterator[_Term]:
        """Loose text with an unknown word in it is one phrase.

        The encoder cannot know who Anna is, so in `Anna swimming` the library's own word is still required.
        """
        for _, group in groupby(terms, _Term.is_loose):
            run = list(group)
            if all(term.kind != "unknown" for term in run):
                yield from run
                continue
            own = [
                term.query for term in run if term.kind == "word" and self.lexicon.is_own(_bare(term.text))
            ]
            text = " ".join(term.text for term in run if term.text)
            yield _Term("complete", query=_all_of([self._by_vector(self.phrase, text), *own]))

    def _word(self, text: str) -> Query | None:
        for spelling in dict.fromkeys((text, _bare(text))):
            if spelling and (words := self.lexicon.find(spelling)) is not None:
                return _any_of([Has(Field.WORD, word) for word in words])
        return None

    def _filter(self, name: str, value: str) -> Query:
        known = self._filters().get(name.lower())
        return known(value) if known else Has(Field.ATTRIBUTE, f"{name}:{value}")

    def _filters(self) -> dict[str, Callable[[str], Query]]:
        return {
            "theme": in_theme,
            "folder": in_folder,
            "taken": read_dates,
            "ref": lambda ref: Has(Field.ATTRIBUTE, f"ref:{ref}"),
            "like": lambda id: self._by_vector(self.like, id),
        }

    def _by_vector(self, search: Callable[[str], Query], text: str) -> Query:
        self.vector_terms += 1
        if self.vector_terms > MAX_VECTOR_TERMS:
            raise ThemetagError(
                f"the query has over {MAX_VECTOR_TERMS} phrases and like: terms: leave some out"
            )
        return search(text)


def _bare(text: str) -> str:
    return text.strip(string.punctuation + string.whitespace)


def _all_of(parts: Sequence[Query]) -> Query:
    return parts[0] if len(parts) == 1 else AllOf(tuple(parts))


def _any_of(parts: Sequence[Query]) -> Query:
    return parts[0] if len(parts) == 1 else AnyOf(tuple(parts))
