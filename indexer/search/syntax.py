"""Splits a query's text into tokens. It knows nothing of a library, and no text is a syntax error."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import datetime

from annotator.errors import ThemetagError
from indexer.search.documents import plain
from indexer.search.query import NOTHING, Query, Taken

MAX_CHARACTERS = 2_000
MAX_TOKENS = 100

_TOKEN = re.compile(
    r"""(?P<minus>-)?
        (?P<typed>
            (?:(?P<name>[^\s:"“„]+):)?
            (?:"(?P<quoted>(?:[^"]|"")*)"? | [“„](?P<curled>[^“”]*)[“”]? | (?P<bare>\S+))
        )""",
    re.VERBOSE,
)
_DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")


@dataclass(frozen=True, slots=True)
class Token:
    """`-name:"value"`, of which only the value must be there."""

    typed: str
    """All of it but the minus."""
    name: str | None
    value: str
    quoted: bool
    negated: bool


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_CHARACTERS:
        raise ThemetagError(f"the query has {len(text):,} characters: shorten it to {MAX_CHARACTERS:,}")
    tokens = [_token(found) for found in _TOKEN.finditer(plain(text))]
    if len(tokens) > MAX_TOKENS:
        raise ThemetagError(f"the query has {len(tokens)} terms: shorten it to {MAX_TOKENS}")
    return tokens


def quote(value: str) -> str:
    """Write any word, folder or attribute value so that a query reads it back unchanged."""
    return '"' + value.replace('"', '""') + '"'


def read_dates(text: str) -> Query:
    """`2024`, `2024-06..2024-08-15`, `..2020` or `2020..`. What is not a date matches nothing."""
    first, dots, last = text.partition("..")
    last = last if dots else first
    try:
        return Taken(
            _period(first).first if first else datetime.min, _period(last).last if last else datetime.max
        )
    except ValueError:
        return NOTHING


def _period(text: str) -> Taken:
    found = _DATE.fullmatch(text)
    if found is None:
        raise ValueError(text)
    year, month, day = found.groups()
    first = datetime(int(year), int(month or 1), int(day or 1))
    last_month = int(month or 12)
    last_day = int(day or monthrange(first.year, last_month)[1])
    return Taken(first, datetime(first.year, last_month, last_day, 23, 59, 59))


def _token(found: re.Match[str]) -> Token:
    value = found["bare"] or found["curled"] or (found["quoted"] or "").replace('""', '"')
    return Token(found["typed"], found["name"], value, not found["bare"], bool(found["minus"]))
