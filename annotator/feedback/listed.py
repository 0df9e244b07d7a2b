"""What the listed words, which need no training, can tell about people's corrections."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import softmax

from annotator.arrays import Floats, Ints
from annotator.feedback.visibility import Background, evenly
from annotator.words.fallback import ZeroShotFallback

ORDINARY = 128
LOOKED_AT = 8
"""Of a word's added pictures, and of its removed ones."""
KINDS = 4
MISSED, RARE, DENIED = 0.02, 0.05, 0.8
"""A kind may be missed in a picture of it; none counts as much rarer than this; a removal speaks so far."""
NO_KIND = 2.0
"""The log-likelihood that a listed word must beat."""
HINT = 0.35
"""A kind's pictures get so much of the word: hits, but no tag until they also look like the examples."""

SEARCHED, CANDIDATES, TYPICAL = 8192, 48, 24
"""Among so many pictures, those that a word's text fits best are scored, and the surest are kept."""


@dataclass(frozen=True)
class Hint:
    """The listed words that a new word's pictures have in common, as "horse" for Daisy."""

    words: Ints
    weights: Floats


class ListedWords:
    def __init__(self, fallback: ZeroShotFallback, background: Background) -> None:
        self._fallback, self._background = fallback, background
        self._words = set(fallback.columns.tolist())
        self._of_picture = lru_cache(1024)(self._score)
        self.typical = lru_cache(1024)(self._typical)

    def __contains__(self, word: int) -> bool:
        return word in self._words

    def hint(self, added: Floats, removed: Floats) -> Hint:
        """Each kind is weighted by the likelihood that the pictures were drawn from it. So a rare word that
        they share beats a common one."""
        yeses, noes = (
            [self._of_picture(p.tobytes()) for p in each[-LOOKED_AT:]] for each in (added, removed)
        )
        fits = np.log((np.array(yeses) + MISSED) / self._usual).sum(axis=0)
        fits += np.log1p(-DENIED * np.array(noes)).sum(axis=0)
        fits[self._fallback.columns < 0] = -np.inf
        best = np.argsort(-fits, kind="stable")[:KINDS]
        return Hint(self._fallback.columns[best], HINT * softmax(np.append(fits[best], NO_KIND))[:-1])

    def _typical(self, word: int) -> dict[int, float]:
        """`typical`: the background's surest rows of a listed word, with their weights."""
        background, columns = self._background, np.flatnonzero(self._fallback.columns == word)
        direction = background.space.directions(self._fallback.zero_shot.vectors[columns].mean(axis=0))
        step = len(background.features) // SEARCHED + 1
        rows = step * np.argsort(-(background.features[::step] @ direction), kind="stable")[:CANDIDATES]
        sureness = self._scores(background.pictures(rows))[:, columns].max(axis=1, initial=0)
        best = np.argsort(-sureness, kind="stable")[:TYPICAL]
        return dict(zip(rows[best].tolist(), (sureness[best] ** 2).tolist(), strict=True))

    @cached_property
    def _usual(self) -> Floats:
        pictures = self._background.pictures(evenly(len(self._background.features), ORDINARY))
        return self._scores(pictures).sum(axis=0) / max(len(pictures), 1) + RARE

    def _score(self, picture: bytes) -> Floats:
        return self._scores(np.frombuffer(picture, np.float32)[None])[0]

    def _scores(self, pictures: Floats) -> Floats:
        """A model keeps only the placed pictures, so their features are worked out again."""
        return self._fallback.zero_shot.probabilities(self._background.space.unplace(pictures))
