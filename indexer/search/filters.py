"""The `name:value` terms of a query."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from indexer.search.clauses import Clause, Like
from indexer.search.dates import dates_in_filter
from indexer.search.documents import Field, Flag, as_number, attribute_flag, score_points
from indexer.search.lexicon import Lexicon
from indexer.search.query import NOTHING, Between, Has, Not, Query, any_of, holding, in_folder
from indexer.search.syntax import Token
from indexer.search.terms import WRITTEN, Source

NAMES = ("folder", "is", "like", "name", "place", "ref", "score", "source", "taken", "text", "theme")

_SOURCES = {"place": Source.PLACE, "name": Source.FILE | Source.STEM, "text": Source.CAPTION | Source.PRINT}
_STATES: dict[str, Query] = {
    "tagged": Has(Field.FLAG, Flag.PERSON),
    "untagged": Not(Has(Field.FLAG, Flag.PERSON)),
}
_HINTS = {
    "is": "write is:tagged or is:untagged",
    "source": "write source:model or source:person",
    "score": "write a word and a range from 0 to 1, as in dog score:0.8..",
}
_PERSON = score_points(1)


@dataclass(frozen=True, slots=True)
class Filters:
    lexicon: Lexicon
    exists: Callable[[Query], bool]
    theme: Callable[[str], Query]
    is_strict: bool
    """Whether `a:b` can only be an attribute, and not also a keyword or text."""

    def clause(self, token: Token, is_narrowing: bool) -> Clause:
        name, value, tokens = (token.name or "").lower(), token.value, [token]
        match name:
            case "theme":
                return Clause("theme", value, tokens, self.theme(value))
            case "folder":
                unknown = f'no folder is named {value}: accents count, and spaces need quotes: folder:"Day 1"'
                return Clause("folder", value, tokens, in_folder(value), unknown, in_folder(value))
            case "like":
                return Clause("like", value, tokens, Like(value))
            case "ref":
                return Clause("attribute", token.typed, tokens, Has(Field.ATTRIBUTE, f"ref:{value}"))
            case "taken":
                dates = dates_in_filter(value)
                problem = (
                    None if dates else f"{value} is not a date: write 2024, 2024-07 or 2024-07-14..2024-08"
                )
                return Clause("date", value, tokens, dates or NOTHING, problem)
            case "place" if is_narrowing and self.exists(Has(Field.PLACE, value)):
                return Clause("place", value, tokens, Has(Field.PLACE, value))
            # An attribute may have the name of one of the filters below.
            case "place" | "name" | "text":
                return Clause(
                    name, value, tokens, any_of([holding(value, _SOURCES[name]), _attribute(token)])
                )
            case "is" if value.lower() in _STATES:
                return Clause("filter", token.typed, tokens, _STATES[value.lower()])
            case "source" if value.lower() in (Flag.PERSON, Flag.MODEL):
                return Clause("filter", token.typed, tokens, Has(Field.FLAG, value.lower()))
        return self._other(token)

    def _other(self, token: Token) -> Clause:
        name = token.name or ""
        in_use = Has(Field.FLAG, attribute_flag(name))
        if not self.is_strict:
            # `people:Anna` may be a keyword, and `10:30` or `https://example.org` text.
            others = [Has(Field.WORD, word) for word in self.lexicon.find(token.typed) or ()]
            is_text = not name[0].isalpha() or token.value.startswith("//")
            texts = [holding(token.typed, WRITTEN | Source.PRINT)] if is_text else []
            if (others or texts) and not self.exists(in_use):
                return Clause("word", token.typed, [token], any_of([*others, *texts]))
        problem = (
            f"{name}: is neither a filter nor an attribute of any picture; the filters are {', '.join(NAMES)}"
        )
        if hint := _HINTS.get(name.lower()):
            problem = f"{token.typed} is not understood: {hint}"
        return Clause("attribute", f"{name}:{token.value}", [token], _attribute(token), problem, in_use)


def points_range(token: Token) -> tuple[int, int] | None:
    """The points that `source:` or `score:` allows a query's words. None for any other token."""
    name, value = (token.name or "").lower(), token.value.lower()
    if name == "source" and value in (Flag.PERSON, Flag.MODEL):
        return (_PERSON, _PERSON) if (value == Flag.PERSON) != token.negated else (1, _PERSON - 1)
    ends = _range(value if ".." in value else f"{value}..") if name == "score" and not token.negated else None
    if ends is None or not all(0 <= end <= 1 or math.isinf(end) for end in ends):
        return None
    return score_points(max(ends[0], 0)), score_points(min(ends[1], 1))


def _attribute(token: Token) -> Query:
    exact = Has(Field.ATTRIBUTE, f"{token.name}:{token.value}")
    ends = None if token.quoted else _range(token.value)
    return any_of([exact, Between(token.name or "", *ends)]) if ends else exact


def _range(text: str) -> tuple[float, float] | None:
    first, dots, last = text.partition("..")
    least, most = as_number(first) if first else -math.inf, as_number(last) if last else math.inf
    return (least, most) if dots and (first or last) and least is not None and most is not None else None
