"""Related pictures: shared words, shared themes and visual likeness, one picture for each shot."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest

import numpy as np

from annotator.arrays import Floats
from indexer.search.candidates import nearest_candidates
from indexer.search.documents import Field
from indexer.search.index import Index, Profile
from indexer.search.query import EVERYTHING, AtPositions, Blend, Has, Query, all_of, in_theme, narrowed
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
        profiles, features = self.index.profiles([id]), self.vectors.source.features([id])
        if not (profiles and features):
            return []
        picture = _Picture(id, profiles[id], features[id])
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
        nearest = nearest_candidates(self.index, self.vectors, picture.features, pool // 2, EVERYTHING)
        words, themes = (_strongest(scores) for scores in (picture.profile.words, picture.profile.themes))
        parts: list[tuple[Query, int]] = []
        if nearest:
            parts.append((AtPositions(dict.fromkeys(nearest.positions.tolist(), 1)), 100_000))
        parts += [(Has(Field.WORD, word), math.ceil(10 * score)) for word, score in words.items()]
        parts += [(Has(Field.THEME, shared), math.ceil(100 * weight)) for shared, weight in themes.items()]
        if theme is not None:
            parts.append((in_theme(theme), 50))
            among = all_of([among, in_theme(theme)])
        page = self.index.search(narrowed(Blend(tuple(parts)), among), pool + 1)
        ids = [hit.id for hit in page.hits if hit.id != picture.id]
        return self._pictures(ids[:pool]), page.next is not None or len(ids) > pool

    def _pictures(self, ids: Sequence[str]) -> list[_Picture]:
        """With the vector file's features: in the catalog each would be a few pages of the disk."""
        if not (profiles := self.index.profiles(ids)):
            return []
        features = self.vectors.scan().features_at(np.array([each.position for each in profiles.values()]))
        return list(map(_Picture, profiles, profiles.values(), features))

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
