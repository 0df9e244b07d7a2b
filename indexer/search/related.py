"""Related pictures: shared words, shared themes and visual likeness, one picture for each shot."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest

import numpy as np

from annotator.arrays import Floats
from indexer.search.documents import Field
from indexer.search.index import Index, Profile
from indexer.search.query import AllOf, Blend, Has, Not, Pictures, Query, in_theme
from indexer.search.results import Related
from indexer.vectors.nearest import Vectors

COPY_LIKENESS = 0.94
"""Pictures with this cosine are taken for one shot. Most resized, cropped or recompressed copies reach it."""

UNTAGGED = 4
"""The true words that two pictures are taken to have beyond their tags. Without them, a picture of which
little is known would seem to overlap with everything."""

FEWEST_CANDIDATES = 160
MOST_CANDIDATES = 2_560

_STRONGEST = 8
"""How many of a picture's words, and of its themes, fetch candidates."""


@dataclass(frozen=True, slots=True)
class Weights:
    """Chosen on held-out training rows, with `python -m benchmarks.related --tune`."""

    words: float = 0.92
    themes: float = 0.02
    looks: float = 0.06


@dataclass(frozen=True, slots=True)
class _Picture:
    id: str
    profile: Profile
    features: Floats


@dataclass(frozen=True, slots=True)
class RelatedPictures:
    index: Index
    vectors: Vectors
    weights: Weights = Weights()

    def find(self, id: str, limit: int, among: Query, theme: str | None = None) -> list[Related]:
        """A picture that is not tagged yet has no related pictures."""
        found = self._pictures([id], {})
        if not found:
            return []
        [picture] = found
        pool = max(FEWEST_CANDIDATES, 2 * limit)
        while True:
            candidates, more = self._candidates(picture, pool, among, theme)
            chosen = _distinct(self._ranked(picture, candidates))[:limit]
            # Copies of a few shots may have filled the pool.
            if len(chosen) == limit or not more or pool >= MOST_CANDIDATES:
                break
            pool = min(4 * pool, MOST_CANDIDATES)
        return [Related(other.id, score, theme or _link(picture, other)) for score, other in chosen]

    def _candidates(
        self, picture: _Picture, pool: int, among: Query, theme: str | None
    ) -> tuple[list[_Picture], bool]:
        """The nearest pictures, then those that share most words and themes; and whether there are more."""
        nearest = {other.id: other.features for other in self.vectors.nearest(picture.features, pool // 2)}
        words, themes = (_strongest(scores) for scores in (picture.profile.words, picture.profile.themes))
        parts: list[tuple[Query, int]] = [(Pictures(dict.fromkeys(nearest, 1)), 100_000)]
        parts += [(Has(Field.WORD, word), math.ceil(10 * score)) for word, score in words.items()]
        parts += [(Has(Field.THEME, shared), math.ceil(100 * weight)) for shared, weight in themes.items()]
        # Twice negated, the caller's query filters without ranking.
        required = [Not(Not(among)), Not(Pictures({picture.id: 1}))]
        if theme is not None:
            parts.append((in_theme(theme), 50))
            required.append(Not(Not(in_theme(theme))))
        page = self.index.search(AllOf((Blend(tuple(parts)), *required)), pool)
        return self._pictures([hit.id for hit in page.hits], nearest), page.next is not None

    def _pictures(self, ids: Sequence[str], known: Mapping[str, Floats]) -> list[_Picture]:
        profiles = self.index.profiles(ids)
        features = {**known, **self.vectors.source.features([id for id in ids if id not in known])}
        return [_Picture(id, profiles[id], features[id]) for id in ids if id in profiles and id in features]

    def _ranked(self, picture: _Picture, others: Sequence[_Picture]) -> list[tuple[float, _Picture]]:
        likeness = np.array([other.features @ picture.features for other in others])
        looks = self.vectors.closeness(picture.features, likeness).tolist()
        scores = [
            self.weights.words * _overlap(picture.profile.words, other.profile.words)
            + self.weights.themes * _cosine(picture.profile.themes, other.profile.themes)
            + self.weights.looks * look
            for other, look in zip(others, looks, strict=True)
        ]
        return sorted(zip(scores, others, strict=True), key=lambda pair: (-pair[0], pair[1].id))


def _distinct(ranked: Sequence[tuple[float, _Picture]]) -> list[tuple[float, _Picture]]:
    """Leave out each picture that is a copy of a better one, even of one that is left out itself."""
    if not ranked:
        return []
    features = np.array([picture.features for _, picture in ranked], np.float32)
    copies = np.tril(features @ features.T >= COPY_LIKENESS, -1).any(axis=1)
    return [ranked[place] for place in np.flatnonzero(~copies).tolist()]


def _link(picture: _Picture, other: _Picture) -> str | None:
    ours, theirs = picture.profile.themes, other.profile.themes
    return max(
        sorted(ours.keys() & theirs.keys()), key=lambda theme: ours[theme] * theirs[theme], default=None
    )


def _strongest(scores: Mapping[str, float]) -> dict[str, float]:
    return dict(nlargest(_STRONGEST, scores.items(), key=lambda item: (item[1], item[0])))


def _overlap(ours: Mapping[str, float], theirs: Mapping[str, float]) -> float:
    """The words that both pictures are expected to show, as a share of those that either is.

    It is scaled so that a picture whose words are all certain overlaps fully with itself.
    """
    both, own = _dot(ours, theirs), sum(ours.values())
    return both and both / (own + sum(theirs.values()) - both + UNTAGGED) * (own + UNTAGGED) / own


def _cosine(ours: Mapping[str, float], theirs: Mapping[str, float]) -> float:
    shared = _dot(ours, theirs)
    return shared and shared / math.hypot(*ours.values()) / math.hypot(*theirs.values())


def _dot(ours: Mapping[str, float], theirs: Mapping[str, float]) -> float:
    return math.fsum(ours[key] * theirs[key] for key in ours.keys() & theirs.keys())
