"""The encoders of the released fixtures. The stored features came from these sums: never change them."""

import hashlib
import re

import numpy as np

from tests.indexer.tiny import TinyEncoder

SUBJECTS = ("dog", "beach", "pizza", "horse")
OTHER_MEANINGS = 61
"""All other texts share so many directions, which lets the stored vocabulary compress."""


class FrozenEncoder(TinyEncoder):
    """`frozen` and `frozen-text`: the colours of a 4 by 4 grid. A subject's name reads as its colours."""

    side = 32
    multilingual = False

    def __init__(self, name, progress=None):
        self.name, self.dimensions = name, 48
        self.reads_text = {"frozen": False, "frozen-text": True}[name]

    def encode(self, pictures):
        pixels = np.array([np.asarray(picture.resize((32, 32))) for picture in pictures], float)
        return _unit(pixels.reshape(-1, 4, 8, 4, 8, 3).mean(axis=(2, 4)) - 127.5)

    def encode_text(self, texts):
        return _unit(np.array([_meaning(text) for text in texts]))


def noise(seed, *shape):
    """Numbers from -1 to 1. NumPy's random streams may change between its versions, and a hash does not."""
    digest = hashlib.shake_128(seed.encode()).digest(int(np.prod(shape)))
    return np.frombuffer(digest, np.uint8).reshape(shape) / 127.5 - 1


def _meaning(text):
    name = text.lower().removeprefix("a photo of ").split(",")[0]
    if name in SUBJECTS:
        return noise(name, 48)
    other = noise(str(hashlib.sha256(name.encode()).digest()[0] % OTHER_MEANINGS), 48)
    return other + sum(noise(word, 48) for word in re.findall(r"\w+", name) if word in SUBJECTS)


def _unit(rows):
    rows = rows.reshape(-1, 48)
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
