"""Reads a run of loose words: the dates and names in it, which must hold, and a phrase of the rest.

Captions and text in pictures only ever add hits, and so do file names, unless one is pasted whole.
"""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from annotator.words.describing import is_description
from annotator.words.dictionary import is_adjective, is_english
from indexer.records import TermKind
from indexer.search.clauses import Clause, Phrase, Word
from indexer.search.dates import LONGEST_DATE, dates_in_words, is_impossible, month_of_any_year, years_of
from indexer.search.documents import Field, score_points
from indexer.search.fillers import FILLERS, STAYS
from indexer.search.lexicon import Lexicon
from indexer.search.paths import path_clause
from indexer.search.query import (
    EVERYTHING,
    NOTHING,
    Blend,
    Flat,
    Has,
    Not,
    Query,
    Scored,
    all_of,
    any_of,
    holding,
)
from indexer.search.syntax import Token, text_of
from indexer.search.terms import WRITTEN, Source

LONGEST_WORD = 6
"""A tag made of more words than this needs quotes."""

LONGEST_PHRASE = 12
"""Later words count only in a phrase's meaning: OpenSearch takes 1,024 clauses in a query."""

SURE_NAMES = Source.PROPER | Source.PLACE
NAMES = SURE_NAMES | Source.CAPITAL
ALONE = Source.WHOLE_PLACE | Source.SHORT_NAME

EXACT = score_points(1)
"""What a hit in text gives: as much as a person's tag."""
IN_PICTURE = 100
"""A screenshot that mentions a dog comes after the pictures that show one, and before the weak guesses."""

_POSSESSIVE = re.compile(r"(?<=[^\W\d])['\u2019]s$")


@dataclass(frozen=True, slots=True)
class LooseText:
    lexicon: Lexicon
    exists: Callable[[Query], bool]
    has_names: Callable[[], bool]
    """Whether any word of the query is in a name. One search saves one for each word."""
    is_there: Callable[[Sequence[str]], bool]
    """Whether the tags of a listed word are more than chance."""
    can_guess: Callable[[Phrase], bool]
    """Whether the encoder takes it for something that a picture can show."""
    points: tuple[int, int] | None = None
    """From `source:` and `score:`. With them, every word is a tag."""
    has_paths: bool = False
    """Whether to look for paths among other words."""
    names: Source = NAMES
    spells_place: bool = False
    """Two of the words are side by side in a place's name, as in `long beach`."""

    def clauses(self, tokens: Sequence[Token], is_beside_or: bool) -> list[Clause]:
        """In the order in which they were typed.

        Many people give every keyword a capital. Beside other words it must hold, as a name must, but by
        itself `Greyhound` finds all that it found before it was a keyword.
        """
        if path := self._path(text_of(tokens), tokens):
            return [path]
        if not self.spells_place and self._spells_place(tokens):
            return replace(self, spells_place=True).clauses(tokens, is_beside_or)
        clauses = self._clauses(tokens, is_beside_or)
        if [clause.kind for clause in clauses if clause.kind != "date"] == ["text"]:
            as_words = replace(self, names=SURE_NAMES)._clauses(tokens, is_beside_or)
            wanted = [clause.wanted for clause in as_words if clause.kind != "date"]
            if len(wanted) == 1 and isinstance(wanted[0], Phrase) and self.can_guess(wanted[0]):
                return as_words
        return clauses

    def negated(self, tokens: Sequence[Token]) -> tuple[Clause | None, int]:
        """What a minus stands before, and how many tokens that takes."""
        piece, length = self.piece(tokens)
        return (self.clauses(tokens[:length], False)[0] if piece else None), length

    def quoted(self, token: Token) -> Clause | None:
        """A tag, if there is such a word. Otherwise these words side by side in text, and what they mean."""
        tags = self._tags(token.value)
        if tags is not None or self.points:
            tagged = self._tagged(tags or ())
            word = replace(self._word([token], token.value), found=tagged)
            return Clause("word", word.text, [token], Phrase(word.text, (word,), tagged, is_guessed=False))
        if not _bare(token.value):
            return None
        if path := self._path(token.value, [token]):
            return path
        whole = self._word([token], token.value)
        if self._is_name(whole.text):
            return Clause("text", whole.text, [token], whole.found)
        parts = [replace(token, typed=part, value=part) for part in token.value.split()[:LONGEST_PHRASE]]
        words = [self._word([part]) for part in parts if not self._is_filler(part.typed)]
        # Only the whole, side by side, is an exact hit.
        words = [replace(word, exact=whole.exact) for word in words] or [whole]
        return Clause(
            "meaning", token.value, [token], Phrase(token.value, tuple(words), whole.found, is_guessed=True)
        )

    def _path(self, text: str, tokens: Sequence[Token]) -> Clause | None:
        is_other = self.points or self._tags(text) is not None or dates_in_words(text)
        return None if is_other else path_clause(text, tokens, self.exists)

    def _clauses(self, tokens: Sequence[Token], is_beside_or: bool) -> list[Clause]:
        pieces = list(self._pieces(tokens))
        facts = [piece for piece in pieces if isinstance(piece, Clause)]
        words = [piece for piece in pieces if isinstance(piece, Word)]
        if places := [_fixed(fact) for fact in facts if fact.kind == "place"]:
            words = [word for word in words if not self._is_stay(word, places)]
        if not words:
            return facts
        if self.points or (is_beside_or and all(word.is_listed for word in words)):
            phrases = [self._phrase([word], word.tokens) for word in words]
        else:
            rest = [token for token in tokens if not any(token in fact.tokens for fact in facts)]
            phrases = [self._phrase(words, _trimmed(rest, words))]
        return sorted([*facts, *phrases], key=lambda clause: clause.tokens[0].start)

    def _pieces(self, tokens: Sequence[Token], longest: int | None = None) -> Iterator[Clause | Word | None]:
        while tokens:
            piece, length = self.piece(tokens[:longest])
            yield piece
            tokens = tokens[length:]

    def piece(self, tokens: Sequence[Token]) -> tuple[Clause | Word | None, int]:
        """The longest path, tag, date or name that the tokens begin with. None for a filler."""
        for length in range(min(len(tokens), LONGEST_PHRASE) if self.has_paths else 0, 0, -1):
            if path := self._path(text_of(tokens[:length]), tokens[:length]):
                return path, length
        for length in range(min(len(tokens), max(LONGEST_WORD, LONGEST_DATE)), 1, -1):
            span = tokens[:length]
            if date := self._date(span):
                return date, length
            if self._tags(text_of(span)) is not None:
                return self._compound(span), length
            if text_of(span).lower() in FILLERS:
                return None, length
        if date := self._date(tokens[:1]):
            return date, 1
        if self._is_filler(tokens[0].typed):
            return None, 1
        if name := self._longest_name(tokens):
            kind: TermKind = "place" if self._is_place(name.text) else "text"
            # The pictures of a place or a person come before those in a folder of that name.
            found = all_of([name.found, any_of([Flat(holding(name.text, SURE_NAMES), 2), EVERYTHING])])
            return Clause(kind, name.text, name.tokens, found), len(name.tokens)
        return self._word(tokens[:1]), 1

    def _compound(self, tokens: Sequence[Token]) -> Clause | Word:
        """`polar bear` also finds what has `polar` and `bear`."""
        whole = self._word(tokens)
        if self.points:
            return whole
        parts = [part for token in tokens if (part := self.piece([token])[0])]
        each = all_of([part.found if isinstance(part, Word) else _fixed(part) for part in parts])
        found = any_of([Blend(((whole.found, len(parts)),)), each]) if len(parts) > 1 else whole.found
        if not whole.is_listed and (self._is_name(whole.text) or any(isinstance(p, Clause) for p in parts)):
            return Clause("text", whole.text, tokens, found)
        if whole.is_listed:
            return replace(whole, found=found)
        words = tuple(piece for piece in self._pieces(tokens, len(tokens) - 1) if isinstance(piece, Word))
        apart = all_of([word.found for word in words]) if len(words) not in (0, len(parts)) else NOTHING
        return replace(whole, found=any_of([found, apart]), parts=words)

    def _date(self, tokens: Sequence[Token]) -> Clause | None:
        text = _bare(text_of(tokens))
        if self.points and self._tags(text):
            return None
        # "may" and "march" are also what people may do.
        is_month = text.lower() not in ("may", "march") or text[0].isupper()
        dates = dates_in_words(text) or (month_of_any_year(text) if is_month else None)
        if dates is None and not is_impossible(text):
            return None
        # A scan in the folder 1975 is from 1975, but IMG_1975.jpg is not.
        stated = [holding(year, Source.CAPTION | Source.LABEL) for year in years_of(text)]
        if len(stated) != 1:
            stated.append(holding(text, WRITTEN if text.isalpha() else WRITTEN | Source.PRINT))
        # 20190503 may be a ref or a file's whole name.
        is_code = len(stated) == len(tokens) == 1 and not years_of(text) and not text.isalpha()
        found = any_of([Flat(any_of(stated), 3 if is_code else 1), self._tagged(self._tags(text))])
        if dates is None:
            return Clause("date", text, tokens, found, f"the calendar has no {text}", found)
        return Clause("date", text, tokens, any_of([Flat(dates, 2), found]))

    def _longest_name(self, tokens: Sequence[Token]) -> Word | None:
        """`New York`, although `new` is no name."""
        for length in range(min(len(tokens), 3), 0, -1):
            span = tokens[:length]
            if self._is_name(_bare(text_of(span))) and not self._is_filler(span[-1].typed):
                return self._word(span)
        return None

    def _is_name(self, text: str) -> bool:
        """Whether it is something that the encoder cannot see: who Anna is, or which file is IMG_4471."""
        parts = text.split()
        if self.points or not parts or self.lexicon.is_listed(text):
            return False
        if len(parts) == 1 and sum(map(str.isdigit, text)) >= 3:
            return True
        if not text[0].isupper() and all(map(self.lexicon.is_listed, parts)):
            return False
        if not self.has_names() or not self.exists(named := holding(text, self.names)):
            return False
        # A town called Red Bank must not turn `Red shirt` into a search for it.
        if _is_ordinary(text) and not self.exists(all_of([named, holding(text, _naming(text))])):
            return False
        # A town called Nice must not turn `nice dog` into a search for it.
        return text[0].isupper() or not all(map(is_english, parts))

    def _is_stay(self, word: Word, places: Sequence[Query]) -> bool:
        """`holiday` beside a place narrows it only if that is a tag there."""
        return word.text.lower() in STAYS and not self.exists(all_of([self._tagged(word.tags), *places]))

    def _spells_place(self, tokens: Sequence[Token]) -> bool:
        pairs = [holding(text_of(pair), Source.PLACE) for pair in pairwise(tokens)]
        return bool(pairs) and self.has_names() and self.exists(any_of(pairs))

    def _is_place(self, name: str) -> bool:
        return self.exists(holding(name, Source.PLACE)) and not self.exists(holding(name, Source.PROPER))

    def _phrase(self, words: Sequence[Word], tokens: Sequence[Token]) -> Clause:
        text = _bare(text_of(tokens)) or text_of(tokens)
        # `dog beach` is a list of tags. `a dog on the beach` and `stone bench` describe a picture.
        is_joined = any(self._is_filler(token.typed) for token in tokens)
        is_sentence = (len(words) > 1 and is_joined) or is_description([word.text for word in words])
        is_open = is_sentence or not all(word.is_listed for word in words)
        is_guessed = is_open and not self.points and any(map(str.isalpha, text))
        words = words[:LONGEST_PHRASE] if is_guessed else words
        found = all_of([word.found for word in words])
        return Clause("meaning", text, tokens, Phrase(text, tuple(words), found, is_guessed))

    def _word(self, tokens: Sequence[Token], typed: str | None = None) -> Word:
        typed = text_of(tokens) if typed is None else typed
        text, tags = _bare(typed) or typed, self._tags(typed) or ()
        is_listed, tagged = self.lexicon.is_listed(text), self._tagged(tags)
        sources, rejected = self._sources(text, is_listed), holding(text, Source.REJECTED)
        written = any_of(
            [Flat(holding(text, sources), EXACT - 1), Flat(holding(text, Source.PRINT), IN_PICTURE)]
        )
        trusted = tagged if self.points or not is_listed or self.is_there(tags) else NOTHING
        # Not being rejected gives the last point.
        found = any_of([trusted, all_of([written, Not(rejected)])])
        stated = all_of([holding(text, sources | Source.PRINT), Not(rejected)])
        exact = any_of([Scored(tagged, EXACT) if tags else NOTHING, stated])
        return Word(text, tokens, tags, is_listed, tagged if self.points else found, exact, rejected)

    def _sources(self, text: str, is_listed: bool) -> Source:
        """Where a word is looked for. `mountain` is not in Mountain View, nor `green` in Green Bay."""
        is_plain = text.isalpha() if is_listed else not text[:1].isupper() and _is_ordinary(text)
        sources = (
            WRITTEN & ~Source.PLACE | Source.WHOLE_PLACE if is_plain and not self.spells_place else WRITTEN
        )
        return sources if is_listed else sources | Source.STEM

    def _tags(self, typed: str) -> tuple[str, ...] | None:
        spellings = (self.lexicon.find(each) for each in dict.fromkeys((typed, _bare(typed))) if each)
        return next((tags for tags in spellings if tags is not None), None)

    def _tagged(self, tags: Sequence[str] | None) -> Query:
        tagged = any_of([Has(Field.WORD, tag) for tag in tags or ()])
        return Scored(tagged, *self.points) if self.points else tagged

    def _is_filler(self, typed: str) -> bool:
        bare = _bare(typed)
        return (not bare or bare.lower() in FILLERS) and not self._tags(typed)


def _is_ordinary(text: str) -> bool:
    """One word that many names have as a part: `red`, `la`, `1`."""
    return text.isascii() and text.isalnum() and (len(text) <= 2 or is_english(text))


def _naming(word: str) -> Source:
    """Where an ordinary word is a name. Any part of a person's is, but for the Brown of `Brown dog`."""
    return ALONE if len(word) <= 2 or is_adjective(word) else ALONE | Source.PROPER


def _fixed(clause: Clause) -> Query:
    assert isinstance(clause.wanted, Query)
    return clause.wanted


def _trimmed(tokens: Sequence[Token], words: Sequence[Word]) -> list[Token]:
    """From the first word to the last: `dog in 2019` leaves `dog`."""
    return [
        token for token in tokens if words[0].tokens[0].start <= token.start <= words[-1].tokens[-1].start
    ]


def _bare(text: str) -> str:
    return _POSSESSIVE.sub("", text.strip(string.punctuation + string.whitespace))
