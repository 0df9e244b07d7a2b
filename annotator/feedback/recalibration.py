"""What repeated removals say of a listed word as a whole: that in this library its scores run too high.

The dogs that were called horses need not look alike, so similarity does not reach the next one. But they
score lower than the horses do.
"""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np
from scipy.special import logit

from annotator.arrays import Floats
from annotator.words.fallback import ZeroShotFallback

SLIPS = 2
"""So many removals say nothing of the word as a whole."""
LOOKED_AT = 32
MOST_SHIFT = 2.0


class Recalibration:
    def __init__(self, fallback: ZeroShotFallback) -> None:
        self._fallback = fallback
        self._decided: dict[str, tuple[Collection[int], Collection[int]]] = {}
        self._added: Counter[int] = Counter()
        self._removed: dict[int, dict[str, Floats]] = defaultdict(dict)
        self._levels: dict[int, float] = {}

    def set(self, key: str, features: Floats, added: Collection[int], removed: Collection[int]) -> None:
        """Replace what a picture teaches."""
        self.drop(key)
        self._decided[key] = {*added}, {*removed}
        self._added.update({*added})
        for word in removed:
            self._removed[word][key] = features
            self._levels.pop(word, None)

    def drop(self, key: str) -> None:
        added, removed = self._decided.pop(key, ((), ()))
        self._added.subtract(added)
        for word in removed:
            del self._removed[word][key]
            self._levels.pop(word, None)

    def adjust(self, probabilities: Floats) -> None:
        """In place, lower each word's log-odds towards the level at which it was removed: the further the
        more removals there are, and the fewer additions."""
        for word, removed in self._removed.items():
            if len(removed) > SLIPS:
                odds = np.exp(
                    -self._level(word) * (len(removed) - SLIPS) / (len(removed) + self._added[word] + 1)
                )
                probabilities[:, word] *= odds / (1 - probabilities[:, word] * (1 - odds))

    def _level(self, word: int) -> float:
        """The median zero-shot log-odds of the pictures that it was removed from."""
        if word not in self._levels:
            removed = self._removed[word]
            features = np.array([removed[key] for key in sorted(removed)[:LOOKED_AT]], np.float32)
            scores = self._fallback.zero_shot.probabilities(features)[:, self._fallback.columns == word]
            self._levels[word] = float(
                np.clip(logit(np.median(scores.max(axis=1, initial=0))), 0, MOST_SHIFT)
            )
        return self._levels[word]
