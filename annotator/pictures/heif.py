"""Keeping from pi-heif the damage on which it would end the process.

Version 1.4 has a segmentation fault where an item's type is not UTF-8. Only the GPL pillow-heif has the fix.
"""

from collections.abc import Iterator
from io import SEEK_END
from typing import BinaryIO

_FULL_BOX = 4
"""Bytes of version and flags, with which each of these boxes starts."""


def check_items(file: BinaryIO) -> None:
    """Raises UnicodeDecodeError if an entry in the list of items holds anything but text."""
    for meta, meta_end in _boxes(file, b"meta", 0, file.seek(0, SEEK_END)):
        for items, items_end in _boxes(file, b"iinf", meta + _FULL_BOX, meta_end):
            count_bytes = 2 if _read(file, items, 1) == b"\0" else 4
            for item, end in _boxes(file, b"infe", items + _FULL_BOX + count_bytes, items_end):
                number_bytes = 4 if _read(file, item, 1) >= b"\3" else 2
                # Two bytes of protection lie between the item's number and its type, name and content type.
                _read(file, item, end - item)[_FULL_BOX + number_bytes + 2 :].decode()


def _boxes(file: BinaryIO, kind: bytes, at: int, end: int) -> Iterator[tuple[int, int]]:
    """Where the content of each box of this kind starts and ends."""
    while at + 8 <= end:
        header = _read(file, at, 16)
        size = int.from_bytes(header[:4]) or end - at
        size, content = (int.from_bytes(header[8:]), at + 16) if size == 1 else (size, at + 8)
        at = min(max(at + size, content), end)
        if header[4:8] == kind and content < at:
            yield content, at


def _read(file: BinaryIO, at: int, length: int) -> bytes:
    file.seek(at)
    return file.read(length)
