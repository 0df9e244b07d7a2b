"""Reads a query against one library's words. Every back end gets its queries from here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile

from annotator.errors import ThemetagError
from indexer.search.clauses import Clause, Group, Parsed, Phrase
from indexer.search.documents import Field, plain
from indexer.search.filters import Filters, points_range
from indexer.search.lexicon import Lexicon
from indexer.search.loose import LONGEST_WORD, NAMES, LooseText
from indexer.search.query import EVERYTHING, Has, Holds, Not, Query, any_of, in_theme
from indexer.search.syntax import Token, ands, tokenize
from indexer.search.terms import indexed_terms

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
        LooseText(lexicon, exists, has_names, is_there, can_guess, points),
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
    return Parsed(
        plain(text),
        tokens,
        groups,
        narrowing,
        is_void=bool(before and not groups) or bool(tokens and not clauses),
    )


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
        ors, joints = self._ors(tokens), ands(tokens)
        place = 0
        while place < len(tokens):
            token, length = tokens[place], 1
            if place in ors:
                yield None
            elif place in joints:
                pass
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
                later = takewhile(
                    lambda n: n not in ors | joints and tokens[n].is_loose, range(place + 1, len(tokens))
                )
                run = [token, *(() if is_narrowing else (tokens[n] for n in later))]
                if token.negated:
                    clause, length = self.loose.negated(run)
                    yield from filter(None, [clause])
                else:
                    length = len(run)
                    yield from self.loose.clauses(run, bool({place - 1, place + length} & ors))
            place += length

    def _ors(self, tokens: Sequence[Token]) -> set[int]:
        """The places of OR. In lower case it may be a tag, or part of one: `trick or treat`."""

        def is_in_tag(place: int) -> bool:
            starts = range(max(0, place - LONGEST_WORD + 1), place + 1)
            spans = (tokens[s:e] for s in starts for e in range(place + 1, s + LONGEST_WORD + 1))
            return any(self.loose.lexicon.find(" ".join(t.typed for t in span)) is not None for span in spans)

        return {
            place
            for place, token in enumerate(tokens)
            if token.is_loose
            and token.typed.lower() == "or"
            and (token.typed == "OR" or not is_in_tag(place))
        }
