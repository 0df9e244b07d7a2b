"""Turns a parsed query into one that a back end answers, by looking for its phrases and example pictures."""

from collections.abc import Iterator
from dataclasses import replace

from annotator.arrays import Floats
from indexer.records import Term
from indexer.search.clauses import Clause, Group, Like, Parsed, Phrase
from indexer.search.guesses import Guesses, Ranking
from indexer.search.index import Index
from indexer.search.loose import EXACT
from indexer.search.query import NOTHING, Blend, Flat, Not, Query, all_of, any_of, holding, narrowed
from indexer.search.syntax import text_of, without
from indexer.search.terms import WRITTEN


class Resolver:
    """For one request. Everything that is certain narrows the pictures among which the best are guessed."""

    def __init__(
        self, parsed: Parsed, within: Query, example: Floats | None, index: Index, guesses: Guesses
    ) -> None:
        self._parsed, self._within, self._example = parsed, within, example
        self._index, self._guesses = index, guesses

    def matches(self) -> Query:
        if self._parsed.is_void:
            return NOTHING
        groups = self._parsed.groups
        certain = [group for group in groups if not any(clause.is_guessed for clause in group)]
        among = all_of([self._within, *(self._group(group, self._within) for group in certain)])
        parts = [self._group(group, among) for group in groups]
        if self._example is not None:
            parts.append(self._guesses.like(self._example, among).matches)
        found = all_of(parts)
        if (verbatim := self._parsed.verbatim) != NOTHING and self._example is None:
            found = Blend(((Flat(verbatim, EXACT), len(parts) + 1), (found, 1)))
        return narrowed(found, self._limits())

    def closest(self, matches: Query) -> Query:
        """The nearest pictures that are no matches. Dates, names, filters and minus terms still hold."""
        groups = self._parsed.groups
        loose = [group for group in groups if any(map(_can_be_near, group))]
        if self._parsed.is_void or (not loose and self._example is None):
            return NOTHING
        among = all_of([self._within, *(self._group(g, self._within) for g in groups if g not in loose)])
        parts = [any_of([self._ranking(c, among).nearest for c in g if _can_be_near(c)]) for g in loose]
        if self._example is not None:
            parts.append(self._guesses.like(self._example, among).nearest)
        nearest = Blend(tuple((part, 1) for part in parts))
        return narrowed(nearest, all_of([among, self._limits(), Not(matches)]))

    def reading(self) -> Iterator[Term]:
        parts = [part for clause in self._clauses() for part in self._parts(clause)]
        for part in parts:
            rest = without(self._parsed.text, self._parsed.tokens, [*part.tokens, *part.attached])
            # What remains beside the only part are fillers.
            yield Term(part.kind, text_of(part.tokens), part.label, part.negated, rest if parts[1:] else "")

    def problems(self, has_hits: bool) -> Iterator[str]:
        """An attribute's name is looked up only where nothing was found, since that takes a search."""
        if self._parsed.is_void:
            yield "the query has no word to search for: put a word such as photo in quotes to find it in text"
        for clause in self._clauses():
            if clause.problem and (clause.unless == NOTHING or not has_hits or clause.negated):
                known = narrowed(clause.unless, self._within)
                if known == NOTHING or not self._index.search(known, 0).total:
                    yield clause.problem

    def _parts(self, clause: Clause) -> list[Clause]:
        """A list of tags is shown word by word."""
        phrase = clause.wanted
        if not isinstance(phrase, Phrase) or self._is_by_meaning(phrase) or clause.tokens[0].quoted:
            return [clause]
        if clause.attached:
            return [replace(clause, kind="word")]
        return [replace(clause, kind="word", label=word.text, tokens=word.tokens) for word in phrase.words]

    def _clauses(self) -> Iterator[Clause]:
        return (clause for group in (*self._parsed.groups, *self._parsed.narrowing) for clause in group)

    def _limits(self) -> Query:
        return all_of([self._within, *(self._group(g, self._within) for g in self._parsed.narrowing)])

    def _group(self, group: Group, among: Query) -> Query:
        queries = ((clause, self._clause(clause, among)) for clause in group)
        return any_of([Not(query) if clause.negated else query for clause, query in queries])

    def _clause(self, clause: Clause, among: Query) -> Query:
        match wanted := clause.wanted:
            case Like():
                return self._ranking(clause, among).matches
            case Phrase() if self._is_by_meaning(wanted):
                return _fused(wanted, self._ranking(clause, among))
            case Phrase():
                return wanted.found
        return wanted

    def _is_by_meaning(self, phrase: Phrase) -> bool:
        return phrase.is_guessed and self._guesses.can_match(phrase)

    def _ranking(self, clause: Clause, among: Query) -> Ranking:
        if isinstance(clause.wanted, Like):
            return self._guesses.like_picture(clause.wanted.id, among)
        assert isinstance(clause.wanted, Phrase)
        return self._guesses.showing(clause.wanted, among)


def _can_be_near(clause: Clause) -> bool:
    return isinstance(clause.wanted, Phrase | Like) and not clause.negated


def _fused(phrase: Phrase, ranking: Ranking) -> Query:
    """Exact hits first, and of those the ones with the words side by side. Then those that have the words
    or fit the meaning, by how well they fit it."""
    rejected = any_of([word.rejected for word in phrase.words])
    matches = any_of([phrase.found, all_of([ranking.matches, Not(rejected)])])
    exact = all_of([word.exact for word in phrase.words])
    # A single word's tags are from a model that people may have taught, which knows better.
    tags = phrase.found if len(phrase.words) == 1 else Flat(phrase.found)
    whole = holding(phrase.text, WRITTEN) if len(phrase.words) > 1 else NOTHING
    parts = (Flat(whole, EXACT), Flat(exact, EXACT), ranking.nearest, tags)
    return narrowed(Blend(tuple((part, 1) for part in parts)), matches)
