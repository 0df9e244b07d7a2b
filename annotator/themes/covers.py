"""Covers: a theme's pictures that are typical of it, good to look at, and unlike each other."""

from collections.abc import Collection

import numpy as np

from annotator.arrays import Floats, Ints, unit
from annotator.encoders import Encoder
from annotator.words.text_cache import encode_cached
from annotator.words.text_embeddings import BEAUTY_PROMPTS

SHOWN = 3
CHOSEN = 8
"""More than are shown, since some may be deleted, or lie outside a filter."""
BEAUTY, VARIETY = 0.06, 0.5
"""The weights of beauty and of unlikeness to earlier picks, beside 1 for typicality."""


def beauty(features: Floats, encoder: Encoder) -> Floats:
    """In standard deviations, by pairs of opposite prompts as in CLIP-IQA (Wang, Chan and Loy, 2023)."""
    if not encoder.reads_text or not len(features):
        return np.zeros(len(features), np.float32)
    texts = encode_cached(encoder, BEAUTY_PROMPTS)
    scores = features @ unit(texts[::2] - texts[1::2]).sum(axis=0)
    return (scores - scores.mean()) / (scores.std() + 1e-6)


def cover(rows: Ints, points: Floats, merit: Floats, used: Collection[int]) -> list[int]:
    """Maximal marginal relevance over a theme's `rows`. Those `used` on other covers come last."""
    if not len(rows):
        return []
    scores = merit + points @ unit(points.mean(axis=0)) - np.isin(rows, list(used))
    likeness = np.zeros(len(rows))
    chosen: list[int] = []
    for _ in range(min(CHOSEN, len(rows))):
        best = int((scores - VARIETY * likeness).argmax())
        chosen.append(int(rows[best]))
        scores[best] = -np.inf
        cosines = points @ points[best]
        likeness = np.maximum(likeness, cosines + (cosines > 0.8))
    return chosen
