"""Fingerprints: a picture's size and a tiny grey copy, which tell a rewritten photo from another one."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa
from PIL import Image

from annotator.arrays import Floats, unit
from annotator.pictures.decode import Decoded
from indexer.catalog import schema
from indexer.catalog.rows import select_in

table = schema.fingerprints

_SIDE = 16
_SAME_EDGES = 0.8


@dataclass(frozen=True, slots=True)
class Fingerprint:
    width: int
    height: int
    sketch: bytes

    @classmethod
    def of(cls, picture: Decoded) -> "Fingerprint":
        sketch = picture.image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX)
        return cls(picture.width, picture.height, sketch.tobytes())

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Fingerprint":
        """Raises ValueError if it is damaged."""
        sketch = b64decode(stored["sketch"])
        if len(sketch) != _SIDE**2:
            raise ValueError("not a sketch")
        return cls(stored["width"], stored["height"], sketch)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"sketch": b64encode(self.sketch).decode()}

    def matches(self, other: "Fingerprint") -> bool:
        """Whether the two show one photo, be it turned, mirrored, resized or toned."""
        mine, theirs = (
            np.frombuffer(fingerprint.sketch, np.uint8).reshape(_SIDE, _SIDE) for fingerprint in (self, other)
        )
        turned = (np.rot90(side, turns) for side in (theirs, theirs.T) for turns in range(4))
        return self.sketch == other.sketch or any(
            _edges(mine) @ _edges(grey) >= _SAME_EDGES for grey in turned
        )


def _edges(grey: np.ndarray) -> Floats:
    # Second differences, because brightness itself is much alike in any two photos with a sky.
    steps = [np.diff(grey.astype(np.float32), n=2, axis=axis).ravel() for axis in (0, 1)]
    return unit(np.concatenate(steps))


def load(connection: sa.Connection, content_hashes: Iterable[str]) -> dict[str, Fingerprint]:
    rows = select_in(connection, sa.select(table), table.c.content_hash, content_hashes)
    return {row.content_hash: Fingerprint(row.width, row.height, row.sketch) for row in rows}


def save(connection: sa.Connection, fingerprints: Mapping[str, Fingerprint]) -> None:
    known = load(connection, fingerprints)
    if rows := [
        {"content_hash": content_hash, **asdict(fingerprint)}
        for content_hash, fingerprint in fingerprints.items()
        if content_hash not in known
    ]:
        connection.execute(sa.insert(table), rows)


def erase(connection: sa.Connection, content_hash: str) -> None:
    connection.execute(sa.delete(table).where(table.c.content_hash == content_hash))
