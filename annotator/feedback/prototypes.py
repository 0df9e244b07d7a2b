"""A small thing, taught from a few pictures: the region that they have in common.

Nobody says where the thing is, so this is multiple-instance learning. Each picture's regions are weighted by
their likeness to what the other pictures have chosen, and a picture is then scored by its best region.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit, logit, softmax

from annotator.arrays import Floats, Ints, unit
from annotator.sparse.space import Space

RegionSource = Callable[[Sequence[str]], Mapping[str, Ints]]
"""Gives the regions of pictures by their keys, as far as it has them."""

ORDINARY, LEAST_ORDINARY = 96, 16
LATEST = 24
"""Of a word's added pictures, and of its removed ones, so many are looked at."""
WHITENING = 0.5
SHARPNESS = 20.0
ROUNDS = 3
REMOVED = 0.5
"""How much of the removed pictures' best regions is taken from the prototype."""

# Of the signals below. `python -m benchmarks.prototype_fit` fits them on training rows, and prints them.
WEIGHTS = np.array([0.56, 0.21, 0.28, 3.07, -1.03, 0.08, -0.93])


@dataclass(frozen=True)
class Prototype:
    direction: Floats
    scales: Floats
    """What its scores are measured against: see `signals`."""

    @classmethod
    def fit(cls, added: Floats, removed: Floats, ordinary: Floats) -> "Prototype":
        """Each argument is (pictures, regions, dimensions), placed."""
        chosen = unit(added.mean(axis=1))
        for _ in range(ROUNDS if len(added) > 1 else 0):
            fits = (added @ _of_the_others(chosen)[..., None])[..., 0]
            chosen = unit((softmax(SHARPNESS * fits, axis=1)[:, None] @ added)[:, 0])
        direction = chosen.mean(axis=0)
        if len(removed):
            mistaken = removed[np.arange(len(removed)), (removed @ direction).argmax(axis=1)]
            direction = direction - REMOVED * mistaken.sum(axis=0) / (len(removed) + len(added))
        # The lower half only: the upper one holds those that have the thing.
        low, usual = np.quantile((ordinary @ direction).max(axis=1), [0.16, 0.5])
        spread = max(usual - low, 0.01 * float(np.linalg.norm(direction)), 1e-6)
        return cls(direction, np.array([usual, spread, np.linalg.norm(direction), len(added), len(removed)]))

    def presence(self, regions: Floats) -> Floats:
        """How far each of a picture's placed regions is above what is usual in a whole picture."""
        return np.maximum(regions @ self.direction - self.scales[0], 0)


@dataclass(frozen=True)
class PrototypeTable:
    """Prototypes, laid out to be scored together."""

    places: Ints
    directions: Floats
    scales: Floats
    """Each prototype's scales, as a column."""

    @classmethod
    def of(cls, prototypes: Sequence[Prototype | None]) -> "PrototypeTable | None":
        if not (present := {place: each for place, each in enumerate(prototypes) if each}):
            return None
        directions, scales = zip(*((each.direction, each.scales) for each in present.values()), strict=True)
        return cls(np.array([*present]), np.array(directions, np.float32), np.array(scales).T)

    def raised(self, pulls: Floats, regions: Floats) -> Floats:
        """The whole picture's pulls, with what its placed regions add to those that have a prototype."""
        pulls, best = pulls.copy(), (self.directions @ regions.T).max(axis=1)
        pulls[self.places] = pull_with_regions(pulls[self.places], best, self.scales)
        return pulls


class Prototypes:
    """Fits prototypes against a library's ordinary pictures. Regions are read when first needed."""

    def __init__(self, source: RegionSource | None, keys: Sequence[str]) -> None:
        self._source, self._keys = source, keys[:: len(keys) // ORDINARY + 1]
        self._placed = lru_cache(4 * LATEST)(self._read)

    def fit(self, added: Sequence[str], removed: Sequence[str]) -> Prototype | None:
        """None if too few pictures have regions."""
        if self._ordinary is None:
            return None
        _, keys, ordinary = self._ordinary
        wanted, unwanted = (
            np.array([placed for placed in map(self._placed, some[-LATEST:]) if placed is not None])
            for some in (added, removed)
        )
        others = ~np.isin(keys, added)
        if not len(wanted) or others.sum() < LEAST_ORDINARY:
            return None
        return Prototype.fit(wanted, unwanted, ordinary[others])

    def place(self, regions: Ints) -> Floats:
        """Only once a prototype has been fitted."""
        assert self._ordinary is not None
        return place(self._ordinary[0], regions)

    def _read(self, key: str) -> Floats | None:
        regions = self._source([key]).get(key) if self._source else None
        return None if regions is None else self.place(regions)

    @cached_property
    def _ordinary(self) -> tuple[Space, list[str], Floats] | None:
        found = dict(sorted(self._source(self._keys).items())) if self._source else {}
        if len(found) < LEAST_ORDINARY:
            return None
        regions = np.array([*found.values()])
        space = region_space(regions)
        return space, list(found), place(space, regions)


def region_space(regions: Ints) -> Space:
    """Whitened, because sky, grass and walls would otherwise be what any two pictures have in common."""
    return Space.fit(_rows(regions), WHITENING)


def place(space: Space, regions: Ints) -> Floats:
    return space.place(_rows(regions)).reshape(regions.shape)


def signals(pull: Floats, scores: Floats, scales: Floats) -> Floats:
    """The whole picture's pull, and how far the best region's score is above the usual one: in the ordinary
    pictures' spread, and as a cosine."""
    usual, spread, length, examples, others = scales
    above = np.maximum(scores - usual, 0)
    apart, several = np.log1p(above / spread), 1 - 1 / examples
    parts = logit(0.005 + 0.99 * pull), apart, apart * several, above / length, several, np.log1p(others), 1
    return np.stack(np.broadcast_arrays(*parts))


def pull_with_regions(pull: Floats, scores: Floats, scales: Floats) -> Floats:
    """As `kernel_ridge.pull_of`, it leaves an ordinary picture exactly as it was. It is never less than
    `pull`: where most pictures have the word, no region stands out."""
    sure = expit(WEIGHTS @ signals(pull, scores, scales))
    ordinary = expit(WEIGHTS @ signals(0 * pull, scales[0] + 0 * scores, scales))
    return np.maximum((sure - ordinary) / (1 - ordinary), pull)


def _rows(regions: Ints) -> Floats:
    return unit(regions.reshape(-1, regions.shape[-1]).astype(np.float32))


def _of_the_others(rows: Floats) -> Floats:
    return unit(rows.sum(axis=0) - rows)
