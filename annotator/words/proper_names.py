"""Tells the name of a person, a pet or a place from a word for something that a picture can show.

An encoder fits "Anna" to any young woman and "Madrid" to any sunny square, which makes neither a match.
"""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from annotator.arrays import Floats, unit
from annotator.encoders import Encoder
from annotator.words.phrases import SUBJECT, read_subject
from annotator.words.text_cache import encode_cached
from annotator.words.vocabulary import built_in_vocabulary

RIDGE = 1.0
LEAST_SCORE = 0.45
_EVERY = 4
"""Every so many built-in words are examples of a word too."""


def is_proper_name(encoder: Encoder, text: str) -> bool:
    known = _examples(encoder.multilingual).get(text.lower())
    return _is_like_one(encoder, text.lower()) if known is None else known


@lru_cache(maxsize=2048)
def _is_like_one(encoder: Encoder, text: str) -> bool:
    centre, weights, share = _classifier(encoder)
    return bool(share + unit(read_subject(encoder, text) - centre) @ weights > LEAST_SCORE)


@cache
def _examples(is_multilingual: bool) -> dict[str, bool]:
    """To an encoder that reads only English, a foreign word is no different from a name."""
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()[1:]
    rows = (line.split(": ") for line in lines)
    read = ((kind, words) for kind, words in rows if is_multilingual or kind != "foreign")
    return {word: kind == "name" for kind, words in read for word in words.split(", ")}


@lru_cache(maxsize=2)
def _classifier(encoder: Encoder) -> tuple[Floats, Floats, float]:
    """Ridge regression: the examples' mean, the weights, and the share of names."""
    is_name = dict.fromkeys(built_in_vocabulary().words[::_EVERY], False) | _examples(encoder.multilingual)
    features = encode_cached(encoder, list(map(SUBJECT.format, is_name)))
    centre, targets = features.mean(axis=0), np.array(list(is_name.values()), np.float32)
    rows, share = unit(features - centre), float(targets.mean())
    gram = rows @ rows.T + RIDGE * np.eye(len(rows), dtype=np.float32)
    return centre, np.linalg.solve(gram, targets - share) @ rows, share
