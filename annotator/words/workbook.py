"""The cells of a spreadsheet's own file, as text: Excel's formats and OpenDocument's."""

import re
import zipfile
from datetime import datetime
from io import BytesIO

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 50_000_000

_ZIP, _OLD_EXCEL = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_EXTENT = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
"""A cell with content."""


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def sheets_of(content: bytes) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, by its name. Raises ValueError with the cause."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if content.startswith(_ZIP):
            _check_size(content)
        workbook = CalamineWorkbook.from_filelike(BytesIO(content))
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        names = [sheet.name for sheet in workbook.sheets_metadata if (sheet.typ, sheet.visible) == shown]
        loaded = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in loaded}
    except (CalamineError, zipfile.BadZipFile, OSError, RuntimeError) as error:
        raise ValueError(f'not a workbook that can be read ({error}); save it as "CSV UTF-8"') from error
    return {name: [list(map(_shown, row)) for row in rows] for name, rows in sheets.items()}


def _check_size(content: bytes) -> None:
    """A sheet is held as a full rectangle, so one stray cell in a far corner would exhaust the memory."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise ValueError(f"past the limit of {MAX_UNPACKED_BYTES // 10**6} MB for a workbook, unpacked")
        for part in (part for part in parts if "worksheets/" in part.filename):
            columns, rows = set[bytes](), 0
            for cell in _EXTENT.finditer(archive.read(part)):
                columns.add(cell[1])
                rows = max(rows, int(cell[2]))
            if rows * max(map(_column_number, columns), default=0) > MAX_CELLS:
                raise ValueError(f"past the limit of {MAX_CELLS:,} cells for a sheet; delete its far cells")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _shown(value: object) -> str:
    """A spreadsheet keeps the keyword 2019 as a float."""
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
