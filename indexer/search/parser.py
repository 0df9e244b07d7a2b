"""Reads a query against one library's words. Every back end gets its queries from here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile

from annotator.errors import ThemetagError
from indexer.search.clauses import Clause, Group, Parsed, Phrase
from indexer.search.documents import Field, plain
from indexer.search.fillers import ALL
from indexer.search.filters import Filters, points_range
from indexer.search.lexicon import Lexicon
from indexer.search.loose import LONGEST_WORD, NAMES, LooseText
from indexer.search.negation import excluded
from indexer.search.paths import has_few_paths
from indexer.search.query import EVERYTHING, NOTHING, Has, Holds, Not, Query, any_of, holding, in_theme
from indexer.search.syntax import Token, ands, minuses, text_of, tokenize
from indexer.search.terms import Source, indexed_terms

MAX_VECTOR_TERMS = 8
"""Phrases and `like:` terms in one query: each is a search of its own."""


def parse(
    text: str,
    lexicon: Lexicon,
    exists: Callable[[Query], bool],
    theme: Callable[[str], Query] = in_theme,
    is_filter: bool = False,
    is_there: Callable[[Sequence[str]], bool] = bool,
    can_guess: Callable[[Phrase], bool] = lambda phrase: False,
) -> Parsed:
    """`exists` tells whether a query finds any picture, and `theme` gives the pictures of a theme's ID."""
    tokens = tokenize(text)
    ranges = {token: found for token in tokens if (found := points_range(token))}
    if all(token.name is not None for token in tokens):
        ranges = {}
    points = (max(r[0] for r in ranges.values()), min(r[1] for r in ranges.values())) if ranges else None

    @cache
    def has_names() -> bool:
        return exists(
            any_of([Holds(term, NAMES) for token in tokens for term in indexed_terms(token.value)[:1]])
        )

    parser = _Parser(
        LooseText(lexicon, exists, has_names, is_there, can_guess, points, has_few_paths(tokens)),
        Filters(lexicon, exists, theme, is_filter),
        ranges,
    )
    before = list(takewhile(lambda token: not token.is_bar, tokens))
    after = [token for token in tokens[len(before) :] if not token.is_bar]
    groups, narrowing = parser.groups(before, False), parser.groups(after, True)
    if sum(clause.is_guessed for group in (*groups, *narrowing) for clause in group) > MAX_VECTOR_TERMS:
        groups, narrowing = (tuple(tuple(map(_by_its_tags, g)) for g in side) for side in (groups, narrowing))
    clauses = [clause for group in (*groups, *narrowing) for clause in group]
    if sum(clause.is_guessed for clause in clauses) > MAX_VECTOR_TERMS:
        raise ThemetagError(f"the query has over {MAX_VECTOR_TERMS} phrases and like: terms: leave some out")
    is_for_all = not is_filter and any(token.is_loose and token.typed.lower() in ALL for token in before)
    is_void = not is_for_all and (bool(before and not groups) or bool(tokens and not clauses))
    is_sentence = all(token.is_loose for token in before) and any(c.attached for g in groups for c in g)
    verbatim = holding(text_of(before), Source.CAPTION | Source.PRINT) if is_sentence else NOTHING
    return Parsed(plain(text), tokens, groups, narrowing, is_void, verbatim)


def _run(tokens: Sequence[Token], start: int, stops: set[int]) -> list[Token]:
    """The loose tokens from a place on."""
    places = takewhile(lambda n: n not in stops and tokens[n].is_loose, range(start, len(tokens)))
    return [tokens[n] for n in places]


def _by_its_tags(clause: Clause) -> Clause:
    """A long list of the library's own words is answered without guesses, rather than refused."""
    phrase = clause.wanted
    if isinstance(phrase, Phrase) and all(word.tags for word in phrase.words):
        return replace(clause, wanted=replace(phrase, is_guessed=False))
    return clause


@dataclass(frozen=True, slots=True)
class _Parser:
    loose: LooseText
    filters: Filters
    modifiers: dict[Token, tuple[int, int]]
    """The `source:` and `score:` terms that apply to the query's words."""

    def groups(self, tokens: Sequence[Token], is_narrowing: bool) -> tuple[Group, ...]:
        groups: list[list[Clause]] = []
        joins = False
        for clause in self._clauses(tokens, is_narrowing):
            if clause is None:
                joins = bool(groups)
                continue
            if not joins:
                groups.append([])
            groups[-1].append(clause)
            joins = False
        return tuple(map(tuple, groups))

    def _clauses(self, tokens: Sequence[Token], is_narrowing: bool) -> Iterator[Clause | None]:
        """None stands for OR."""
        ors, joints, negations = self._ors(tokens), ands(tokens), self._minuses(tokens)
        place = 0
        while place < len(tokens):
            token, length = tokens[place], 1
            if place in ors:
                yield None
            elif place in joints:
                pass
            elif end := negations.get(place):
                stops = {*joints, *negations, *(n for n in ors if tokens[n].typed == "OR")}
                clauses, length = self._excluded(tokens[place:], end - place, _run(tokens, end, stops))
                yield from clauses
            elif token in self.modifiers:
                # It has changed the words already, and must itself let everything through.
                yield Clause("filter", token.typed, [token], Not(EVERYTHING) if token.negated else EVERYTHING)
            elif token.name is not None:
                yield self.filters.clause(token, is_narrowing)
            elif is_narrowing and token.value in self.loose.lexicon.tagged:
                yield Clause("word", token.value, [token], Has(Field.WORD, token.value))
            elif token.quoted:
                yield from filter(None, [self.loose.quoted(token)])
            else:
                run = [token, *(() if is_narrowing else _run(tokens, place + 1, {*ors, *joints, *negations}))]
                if token.negated:
                    clause, length = self.loose.negated(run)
                    yield from filter(None, [clause])
                else:
                    length = len(run)
                    yield from self.loose.clauses(run, bool({place - 1, place + length} & ors))
            place += length

    def _excluded(
        self, tokens: Sequence[Token], start: int, run: Sequence[Token]
    ) -> tuple[list[Clause], int]:
        """What the first tokens exclude: something in the run, or else the filter or quote after it."""
        clauses, length = excluded(self.loose, tokens[:start], run)
        after = start + len(run)
        for token in () if clauses else tokens[after : after + 1]:
            if not (token.is_loose or token.negated or token in self.modifiers):
                found = self._clauses([replace(token, negated=True)], False)
                return [replace(clause, attached=tokens[:after]) for clause in found if clause], after + 1
        return clauses, start + length

    def _ors(self, tokens: Sequence[Token]) -> set[int]:
        """The places of OR. In lower case it may be a tag, or part of one: `trick or treat`."""
        return {
            place
            for place, token in enumerate(tokens)
            if token.is_loose
            and token.typed.lower() == "or"
            and (token.typed == "OR" or not self._is_in_tag(tokens, place))
        }

    def _minuses(self, tokens: Sequence[Token]) -> dict[int, int]:
        """But for those in a keyword or in the name of a file or a folder: `not for sale`, `not sorted`."""

        def is_in_name(place: int) -> bool:
            spans = (tokens[max(0, start) : start + 3] for start in range(max(place - 2, -1), place + 1))
            whole = (text_of(span) for span in spans if len(span) == 3 or (place == 0 and len(span) == 2))
            return self.loose.exists(any_of([holding(text, Source.LABEL | Source.FILE) for text in whole]))

        found = minuses(tokens).items()
        return {n: end for n, end in found if not (self._is_in_tag(tokens, end - 1) or is_in_name(end - 1))}

    def _is_in_tag(self, tokens: Sequence[Token], place: int) -> bool:
        starts = range(max(0, place - LONGEST_WORD + 1), place + 1)
        spans = (tokens[s:e] for s in starts for e in range(place + 1, s + LONGEST_WORD + 1))
        return any(self.loose.lexicon.find(text_of(span)) is not None for span in spans)
