"""Label files that are tables: CSV, TSV and workbooks, and Flickr's captions."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice

from annotator.labels.rows import BadLabels, Role, Row, columns_of, lines_of
from annotator.pictures.names import is_picture_name
from annotator.words.workbook import sheets_of

Record = tuple[int, list[str]]
"""A row's number and its cells."""

MODEL_COLUMN = "model_tags"
"""Where our export puts the model's tags. It is never read."""

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_YES = {"1", "1.0", "1,0", "1.00", "x", "y", "yes", "true", "ja", "wahr", "oui", "vrai", "sí", "✓", "✔"}
_NO = {
    "",
    "0",
    "0.0",
    "0,0",
    "0.00",
    "-1",
    "-1.0",
    "-",
    "n",
    "no",
    "false",
    "nein",
    "nej",
    "falsch",
    "non",
    "faux",
}
_NO_WORD = re.compile(
    r"|id|annotation_id|annotator|index|unnamed: \d+|unlabell?ed|fold|split|is_?(train|val|valid|test)",
    re.IGNORECASE,
)
_FLICKR_LINE = re.compile(r"(.+?)#\d+\t(.*)")
# A spreadsheet is told by an apostrophe that a cell is text, not a formula. Our export also puts one after
# a ";", which starts a cell in many countries.
_FORMULA_GUARD = re.compile(r"""(?<![^;])'(?=[ "']*[-+=@＝＋－＠])""")


def is_flickr(text: str) -> bool:
    first = _FLICKR_LINE.match(next(filter(str.strip, lines_of(text)), ""))
    return bool(first and is_picture_name(first[1].strip()))


def flickr_rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(lines_of(text), start=1):
        if match := _FLICKR_LINE.match(line):
            yield Row(number, match[1].strip(), captions=(match[2],))
        elif line.strip():
            raise BadLabels("expected a line like `a.jpg#0`, a tab, and a caption", number)


def table_rows(text: str) -> Iterator[Row]:
    above, delimiter, header = _find_header(text)
    columns = columns_of(header)
    everything = _records(text, above + 1, delimiter, columns["path"][0])
    records: Iterable[Record] = (
        (n, cells) for n, cells in everything if any(cells) and tuple(cells) != header
    )
    words: list[int] = []
    if not {"keywords", "caption"} & columns.keys():
        words = _word_columns(header, records := list(records), columns)
        if not words and len(columns) == 1:
            raise _no_header(text)
    for number, cells in records:
        fields = _fields(number, cells, len(header), columns, delimiter)
        captions = fields.get("caption", [])
        if MODEL_COLUMN in header:
            # Our export has a caption on each line of the cell, where people only wrap one.
            captions = "\n".join(captions).splitlines()
        yield Row(
            number,
            named=next(iter(fields["path"]), ""),
            keywords=tuple(header[at] for at in words if at < len(cells) and cells[at].casefold() in _YES),
            captions=tuple(captions),
            context=" ".join(fields.get("context", ())),
            ref=next(iter(fields.get("ref", ())), ""),
            cells=tuple(fields.get("keywords", ())),
        )


def workbook_rows(content: bytes) -> Iterator[Row]:
    """Of each visible sheet that has a header."""
    try:
        sheets = sheets_of(content)
    except ValueError as error:
        raise BadLabels(str(error)) from error
    refusals = []
    for name, cells in sheets.items():
        table = StringIO()
        csv.writer(table).writerows(cells)
        try:
            yield from table_rows(table.getvalue())
        except BadLabels as error:
            refusals.append(BadLabels(f"in the sheet {name!r}, {error}", error.row))
            if error.row:
                raise refusals[-1] from error
    if refusals and len(refusals) == len(sheets):
        raise refusals[0]


def _word_columns(header: Sequence[str], records: list[Record], columns: dict[Role, list[int]]) -> list[int]:
    """Those that are named for a word, and say only whether each picture has it."""
    taken = {at for found in columns.values() for at in found}
    pictures = [cells for _, cells in records if any(cells[at : at + 1] != [""] for at in columns["path"])]
    words = []
    for at in (at for at, name in enumerate(header) if at not in taken and not _NO_WORD.fullmatch(name)):
        if {cells[at].casefold() for cells in pictures if at < len(cells)} <= _YES | _NO:
            words.append(at)
    return words


def _find_header(text: str) -> tuple[int, str, tuple[str, ...]]:
    """The header tells the delimiter: only the right one splits a line into the names of known columns."""
    with_only_paths = None
    for above, line in enumerate(islice(lines_of(text), _LINES_ABOVE_HEADER)):
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
            )
            header = tuple(cell.strip() for cell in cells)
            if "path" in columns_of(header) and len(columns_of(header)) > 1:
                return above, delimiter, header
            if "path" in columns_of(header) and sum(map(bool, header)) > 1:
                with_only_paths = with_only_paths or (above, delimiter, header)
    if with_only_paths:
        return with_only_paths
    raise _no_header(text)


def _no_header(text: str) -> BadLabels:
    first = next(filter(str.strip, lines_of(text)), "").strip()[:80]
    return BadLabels(
        f"no header with a `path` column and a `keywords` or `caption` column; the file starts with {first!r}"
    )


def _records(text: str, skipped: int, delimiter: str, path_column: int) -> Iterator[Record]:
    """Each with its number in a spreadsheet, where a cell of several lines is still one row."""
    lines = islice(lines_of(text), skipped, None)
    number = skipped + 1
    try:
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            if any(_holds_rows(cell, delimiter, path_column) for cell in cells if "\n" in cell):
                raise BadLabels("a quotation mark is not closed, and takes in the rows below", number)
            yield number, [_FORMULA_GUARD.sub("", cell.strip()) for cell in cells]
            number += 1
    except csv.Error as error:
        limit = f"the limit of {csv.field_size_limit():,} characters"
        raise BadLabels(f"a cell is past {limit}, or a quotation mark is not closed", number) from error


def _holds_rows(cell: str, delimiter: str, path_column: int) -> bool:
    rows = (line.split(delimiter) for line in cell.split("\n")[1:])
    return any(len(row) > max(1, path_column) and is_picture_name(row[path_column].strip()) for row in rows)


def _fields(
    number: int, cells: list[str], width: int, columns: dict[Role, list[int]], delimiter: str
) -> dict[Role, list[str]]:
    if any(cells[width:]):
        # People who type a file leave out the quotes around a last cell that holds the delimiter.
        if width - 1 not in columns.get("keywords", []) + columns.get("caption", []):
            raise BadLabels(
                f"more cells than the header has; quote each cell that holds {delimiter!r}", number
            )
        cells = [*cells[: width - 1], f"{delimiter} ".join(filter(None, cells[width - 1 :]))]
    return {
        role: [cells[at] for at in found if at < len(cells) and cells[at]] for role, found in columns.items()
    }
