"""A row of a label file, from the fields that people give it under their many names."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from string import digits
from typing import Literal

from annotator.errors import ThemetagError
from annotator.labels.label_studio import answer_columns
from annotator.metadata.keywords import distinct

MAX_SMALL_FILE_BYTES = 10_000_000

Role = Literal["path", "keywords", "caption", "context", "ref"]

# In lower case, without gaps, and without a number or an "s" at the end. Earlier names are preferred.
_DATA_SETS_KEYWORDS = "choice labelname classname clas classe category categorie object"
_NAMES: dict[Role, str] = {
    "path": "path filepath imagepath sourcefile filename file imagefile imagefilename imagename"
    " image img picture photo imageid imageurl",
    "keywords": f"keyword tag label subject {_DATA_SETS_KEYWORDS}",
    "caption": "caption description comment sentence text",
    "context": "context",
    "ref": "ref reference accessionnumber accessionno accession inventorynumber",
}
_ROLES = {name: (rank, role) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
# Read only if no better field is there: `comment` is Flickr30k's caption, but a remark beside keywords.
_LAST_RESORTS = {
    "subject": {"keywords"},
    **{name: {"keywords", "caption"} for name in ("comment", "text", *_DATA_SETS_KEYWORDS.split())},
}
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


class BadLabels(ThemetagError):
    """What is wrong with a label file, and in which row. The reader adds the file's name."""

    def __init__(self, problem: str, row: int | None = None) -> None:
        super().__init__(problem)
        self.row = row

    def about(self, path: Path) -> str:
        return f"{path}, row {self.row}: {self}" if self.row else f"{path}: {self}"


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


@dataclass(frozen=True, slots=True)
class LabelledPicture:
    path: Path
    named: str
    """The path as it was typed."""
    row: int
    """The first row that names the picture."""
    keywords: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    context: str = ""
    ref: str | None = None

    def __or__(self, other: "LabelledPicture") -> "LabelledPicture":
        keywords, captions = (
            distinct(self.keywords + other.keywords),
            distinct(self.captions + other.captions),
        )
        return replace(self, keywords=keywords, captions=captions, ref=self.ref or other.ref)


@dataclass(frozen=True, slots=True)
class Labels:
    rows: tuple[LabelledPicture, ...]
    missing: tuple[LabelledPicture, ...]
    """Pictures whose file is not there. They are not among `rows`."""
    notes: tuple[str, ...] = ()
    """Choices made in reading that the user should hear of."""


@lru_cache(maxsize=64)
def columns_of(names: tuple[str, ...]) -> dict[Role, list[int]]:
    """Which of these field names play which role, the best first."""
    plain = [re.sub(r"[\W_]", "", name.casefold()).rstrip(digits).removesuffix("s") for name in names]
    columns: dict[Role, list[int]] = {}
    known = [at for at, name in enumerate(plain) if name in _ROLES]
    for column in sorted(known, key=lambda at: (plain[at] in _LAST_RESORTS, _ROLES[plain[at]])):
        name = plain[column]
        if not _LAST_RESORTS.get(name, set()) & columns.keys():
            columns.setdefault(_ROLES[name][1], []).append(column)
    # Beside a column that is known for keywords, one of another name may be the task's own data.
    answers = answer_columns(names)
    if "keywords" in columns:
        columns["keywords"] += (
            at for at in answers if plain[at] == "choice" and at not in columns["keywords"]
        )
    elif unknown := [at for at in answers if at not in known]:
        columns["keywords"] = unknown
    return columns


def decoded(content: bytes) -> tuple[str, bool]:
    """The text, and whether it was Unicode. If not, it is what Excel's plain "CSV" means in the West."""
    for encoding in (json.detect_encoding(content), "cp1252"):
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := content.decode(encoding)):
                return text, encoding != "cp1252"
    raise BadLabels('not text in a known encoding; in a spreadsheet, save it as "CSV UTF-8"')


def small_file(path: Path) -> bytes:
    """One of a data set's many small files."""
    with path.open("rb") as file:
        content = file.read(MAX_SMALL_FILE_BYTES + 1)
    if len(content) > MAX_SMALL_FILE_BYTES:
        raise BadLabels(f"{path} is past the limit of {MAX_SMALL_FILE_BYTES // 10**6} MB for such a file")
    return content


def lines_of(text: str) -> Iterator[str]:
    """One at a time, each ending in a line feed. StringIO would copy the text at four bytes a character."""
    return (f"{line[1]}\n" for line in _LINE.finditer(text) if line[0])
