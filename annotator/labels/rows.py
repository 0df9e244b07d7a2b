"""A row of a label file, from the fields that people give it under their many names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from string import digits
from typing import Literal

from annotator.errors import ThemetagError

Role = Literal["path", "keywords", "caption", "context", "ref"]

# In lower case, without gaps, and without a number or an "s" at the end. Earlier names are preferred.
_NAMES: dict[Role, str] = {
    "path": "path filepath imagepath sourcefile filename file imagefile imagefilename imagename"
    " image img picture photo",
    "keywords": "keyword tag label subject",
    "caption": "caption description comment sentence",
    "context": "context",
    "ref": "ref reference accessionnumber accessionno accession inventorynumber",
}
_ROLES = {name: (rank, role) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
# Read only if no better field is there: `comment` is Flickr30k's caption, but a remark beside keywords.
_LAST_RESORTS = {"comment": {"keywords", "caption"}, "subject": {"keywords"}}
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


class BadLabels(ThemetagError):
    """What is wrong with a label file, and in which row. The reader adds the file's name."""

    def __init__(self, problem: str, row: int | None = None) -> None:
        super().__init__(problem)
        self.row = row


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    named: str
    keywords: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    context: str = ""
    ref: str = ""
    cells: tuple[str, ...] = ()
    """Keywords that are still joined: only the whole file tells their separator."""

    @property
    def describes(self) -> bool:
        return any(text.strip() for text in (*self.keywords, *self.cells, *self.captions))

    @property
    def says_something(self) -> bool:
        return self.describes or bool(self.context.strip() or self.ref.strip())


@lru_cache(maxsize=64)
def columns_of(names: tuple[str, ...]) -> dict[Role, list[int]]:
    """Which of these field names play which role, the best first."""
    plain = [re.sub(r"[\W_]", "", name.casefold()).rstrip(digits).removesuffix("s") for name in names]
    columns: dict[Role, list[int]] = {}
    for column in sorted(
        (at for at, name in enumerate(plain) if name in _ROLES), key=lambda at: _ROLES[plain[at]]
    ):
        name = plain[column]
        if not _LAST_RESORTS.get(name, set()) & columns.keys():
            columns.setdefault(_ROLES[name][1], []).append(column)
    return columns


def lines_of(text: str) -> Iterator[str]:
    """One at a time, each ending in a line feed. StringIO would copy the text at four bytes a character."""
    return (f"{line[1]}\n" for line in _LINE.finditer(text) if line[0])
