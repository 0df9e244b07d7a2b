"""The items of a HEIF or AVIF file (ISO/IEC 23008-12): pictures, tiles, thumbnails and their properties."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from io import SEEK_END, BytesIO
from typing import BinaryIO

_FULL_BOX = 4
"""Bytes of version and flags, with which many boxes start."""
_MAX_ENTRIES = 100_000
"""Tiles, extents or references in one list. A picture at the limit of pixels has about 1,200 tiles."""


@dataclass(slots=True)
class Item:
    kind: bytes
    properties: list[tuple[bytes, bytes]] = field(default_factory=list)
    """The kind and content of each, in the order in which they apply."""
    references: dict[bytes, list[int]] = field(default_factory=dict)
    extents: list[tuple[int, int]] = field(default_factory=list)

    def get(self, kind: bytes, start: bytes = b"") -> bytes:
        """The content of a property, or nothing."""
        return next((body for its, body in self.properties if its == kind and body.startswith(start)), b"")

    @property
    def size(self) -> tuple[int, int]:
        """As it is coded: not yet cropped or turned."""
        extent = self.get(b"ispe")
        return int.from_bytes(extent[4:8]), int.from_bytes(extent[8:12])


class Container:
    """Raises ValueError or LookupError for a damaged file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        meta = dict(_meta_boxes(file))
        self.items = dict(_listed(file, meta[b"iinf"]))
        version, fields = self._full(meta[b"pitm"])
        self._primary = fields.number(4 if version else 2)
        self.primary = self.items[self._primary]
        self._locate(meta[b"iloc"], meta.get(b"idat", (0, 0))[0])
        self._add_properties(meta[b"iprp"])
        if b"iref" in meta:
            self._add_references(meta[b"iref"])

    def content(self, item: Item) -> bytes:
        if sum(length for _, length in item.extents) > self._file.seek(0, SEEK_END):
            raise ValueError("an item is longer than its file")
        return b"".join(_read(self._file, at, at + length) for at, length in item.extents)

    def attached(self, kind: bytes) -> list[Item]:
        """The items that refer to the primary one in this way, such as `thmb` for its thumbnails."""
        return [item for item in self.items.values() if self._primary in item.references.get(kind, ())]

    def _full(self, box: tuple[int, int]) -> tuple[int, "_Fields"]:
        fields = _Fields(_read(self._file, *box))
        return fields.number(_FULL_BOX) >> 24, fields

    def _locate(self, box: tuple[int, int], inline_data: int) -> None:
        version, fields = self._full(box)
        offset, length, base, index = (int(digit, 16) for digit in fields.read(2).hex())
        wide = 4 if version >= 2 else 2
        for _ in fields.count(wide):
            item = self.items[fields.number(wide)]
            origin = (0, inline_data)[fields.number(2) & 15 if version else 0]
            fields.number(2)
            origin += fields.number(base)
            for _ in fields.count(2):
                fields.number(index if version else 0)
                item.extents.append((origin + fields.number(offset), fields.number(length or 4)))

    def _add_properties(self, box: tuple[int, int]) -> None:
        boxes = list(_boxes(self._file, *box))
        listed = _boxes(self._file, *dict(boxes)[b"ipco"])
        properties = [(kind, _read(self._file, *span)) for kind, span in listed]
        for fields in (_Fields(_read(self._file, *span)) for kind, span in boxes if kind == b"ipma"):
            version, flags = fields.number(1), fields.number(3)
            # The first bit of an index says whether the property is essential.
            width, mask = (2, 0x7FFF) if flags & 1 else (1, 0x7F)
            for _ in fields.count(4):
                item = self.items[fields.number(4 if version else 2)]
                indexes = (fields.number(width) & mask for _ in fields.count(1))
                item.properties += [properties[index - 1] for index in indexes if index]

    def _add_references(self, box: tuple[int, int]) -> None:
        wide = 4 if self._full(box)[0] else 2
        for kind, span in _boxes(self._file, box[0] + _FULL_BOX, box[1]):
            fields = _Fields(_read(self._file, *span))
            references = self.items[fields.number(wide)].references.setdefault(kind, [])
            references += (fields.number(wide) for _ in fields.count(2))


def check_items(file: BinaryIO) -> None:
    """Raises UnicodeDecodeError if an entry in the list of items holds anything but text.

    On that, pi-heif 1.4 has a segmentation fault. Only the GPL pillow-heif has the fix.
    """
    for kind, span in _meta_boxes(file):
        if kind == b"iinf":
            dict(_listed(file, span))


def top_boxes(file: BinaryIO) -> Iterator[tuple[bytes, tuple[int, int]]]:
    """The kind of each box of an ISO media file, and where its content starts and ends."""
    return _boxes(file, 0, file.seek(0, SEEK_END))


class _Fields(BytesIO):
    def number(self, length: int) -> int:
        if len(digits := self.read(length)) < length:
            raise ValueError("a box is cut short")
        return int.from_bytes(digits)

    def count(self, length: int) -> range:
        if (count := self.number(length)) > _MAX_ENTRIES:
            raise ValueError("a list is too long")
        return range(count)


def _meta_boxes(file: BinaryIO) -> Iterator[tuple[bytes, tuple[int, int]]]:
    for kind, (start, end) in top_boxes(file):
        if kind == b"meta":
            yield from _boxes(file, start + _FULL_BOX, end)


def _listed(file: BinaryIO, box: tuple[int, int]) -> Iterator[tuple[int, Item]]:
    start, end = box
    count_bytes = 2 if _read(file, start, start + 1) == b"\0" else 4
    for kind, span in _boxes(file, start + _FULL_BOX + count_bytes, end):
        if kind == b"infe" and span[0] < span[1]:
            entry = _read(file, *span)
            after_number = _FULL_BOX + (4 if entry[0] >= 3 else 2)
            # Two bytes of protection lie between the item's number and its type, name and content type.
            texts = entry[after_number + 2 :].decode()
            yield int.from_bytes(entry[_FULL_BOX:after_number]), Item(texts[:4].encode())


def _boxes(file: BinaryIO, at: int, end: int) -> Iterator[tuple[bytes, tuple[int, int]]]:
    while at + 8 <= end:
        header = _read(file, at, at + 16)
        size = int.from_bytes(header[:4]) or end - at
        size, content = (int.from_bytes(header[8:]), at + 16) if size == 1 else (size, at + 8)
        at = min(max(at + size, content), end)
        yield header[4:8], (min(content, at), at)


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)
