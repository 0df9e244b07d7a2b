"""A picture's fused scores, kept so that a correction need not score it again.

Fusion is most of the cost of scoring, and few corrections change it. Each part is kept with a digest of what
it was computed from, and is used only while that is the same.
"""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from annotator.arrays import Floats

FLOOR = 0.02
"""Lower scores are not kept, so corrections and themes take them for 0. Some 60 words are above it."""
DIGEST_SIZE = 8
ENTRY = np.dtype([("word", "<u4"), ("score", "<f4")])


@dataclass(frozen=True, slots=True)
class StoredScores:
    fused_from: bytes
    themes_from: bytes
    entries: np.ndarray

    @classmethod
    def of(cls, fused_from: bytes, themes_from: bytes, fused: Floats) -> "StoredScores":
        words = np.flatnonzero(fused >= FLOOR)
        entries = np.empty(len(words), ENTRY)
        entries["word"], entries["score"] = words, fused[words]
        return cls(fused_from, themes_from, entries)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "StoredScores":
        digests = stored[:DIGEST_SIZE], stored[DIGEST_SIZE : 2 * DIGEST_SIZE]
        return cls(*digests, np.frombuffer(stored, ENTRY, offset=2 * DIGEST_SIZE))

    def to_bytes(self) -> bytes:
        return self.fused_from + self.themes_from + self.entries.tobytes()


def floored(scores: Floats) -> Floats:
    return scores * (scores >= FLOOR)


def digest(*parts: bytes | np.ndarray) -> bytes:
    hasher = blake2b(digest_size=DIGEST_SIZE)
    for part in parts:
        data = part if isinstance(part, bytes) else part.tobytes()
        hasher.update(len(data).to_bytes(8, "little") + data)
    return hasher.digest()
