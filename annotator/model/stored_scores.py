"""A picture's fused scores and nearest voters, kept so that a correction need not find them again.

They are most of the cost of scoring, and few corrections change them. Each part is kept with a digest of what
it was computed from, and is used only while that is the same.
"""

from dataclasses import dataclass
from hashlib import blake2b
from struct import Struct

import numpy as np

from annotator.arrays import Floats, Ints

FLOOR = 0.02
"""Lower scores are not kept, so corrections and themes take them for 0. Some 60 words are above it."""
DIGEST_SIZE = 8
ENTRY = np.dtype([("word", "<u4"), ("score", "<f4")])

_LAYOUT = b"sc01"
"""What is stored in another layout is made anew."""
_HEAD, _ROW = Struct(f"<4s{DIGEST_SIZE}s{DIGEST_SIZE}s{DIGEST_SIZE}sHH"), np.dtype("<u4")


@dataclass(frozen=True, slots=True)
class StoredScores:
    fused_from: bytes
    themes_from: bytes
    voters_from: bytes
    twins: Ints
    voters: Ints
    """The rows of its `Voters`, if its themes are from any."""
    entries: np.ndarray

    @classmethod
    def from_bytes(cls, stored: bytes) -> "StoredScores | None":
        if not stored.startswith(_LAYOUT):
            return None
        _, fused_from, themes_from, voters_from, twins, voters = _HEAD.unpack_from(stored)
        rows = np.frombuffer(stored, _ROW, twins + voters, _HEAD.size)
        entries = np.frombuffer(stored, ENTRY, offset=_HEAD.size + rows.nbytes)
        return cls(fused_from, themes_from, voters_from, rows[:twins], rows[twins:], entries)

    def to_bytes(self) -> bytes:
        digests = self.fused_from, self.themes_from, self.voters_from
        rows = self.twins.astype(_ROW).tobytes() + self.voters.astype(_ROW).tobytes()
        return (
            _HEAD.pack(_LAYOUT, *digests, len(self.twins), len(self.voters)) + rows + self.entries.tobytes()
        )


def entries_of(fused: Floats) -> np.ndarray:
    words = np.flatnonzero(fused >= FLOOR)
    entries = np.empty(len(words), ENTRY)
    entries["word"], entries["score"] = words, fused[words]
    return entries


def floored(scores: Floats) -> Floats:
    return scores * (scores >= FLOOR)


def digest(*parts: bytes | np.ndarray) -> bytes:
    hasher = blake2b(digest_size=DIGEST_SIZE)
    for part in parts:
        data = part if isinstance(part, bytes) else part.tobytes()
        hasher.update(len(data).to_bytes(8, "little") + data)
    return hasher.digest()
