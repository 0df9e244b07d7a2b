"""A small thing, taught from a few pictures: the region that they have in common.

Nobody says where the thing is, so this is multiple-instance learning. Each picture's regions are weighted by
their likeness to what the other pictures have chosen, and a picture is then scored by its best region.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import logit, softmax

from annotator.arrays import Flags, Floats, Ints, unit
from annotator.feedback.kernel_ridge import probability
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
WEIGHTS = np.array([0.59, 0.2, 0.3, 2.4, -1.06, 0.08, -0.8])


@dataclass(frozen=True)
class Prototype:
    direction: Floats
    """Scores regions as the encoder gives them, so that only the taught pictures need be placed."""
    scales: Floats
    """What its scores are measured against: see `signals`."""

    @classmethod
    def fit(cls, added: Floats, removed: Floats, ordinary: "OrdinaryRegions", others: Flags) -> "Prototype":
        """`added` and `removed` are (pictures, regions, dimensions), placed. `others` are those of the
        ordinary pictures that were not given the word."""
        chosen = unit(added.mean(axis=1))
        for _ in range(ROUNDS if len(added) > 1 else 0):
            fits = (added @ _of_the_others(chosen)[..., None])[..., 0]
            chosen = unit((softmax(SHARPNESS * fits, axis=1)[:, None] @ added)[:, 0])
        placed = chosen.mean(axis=0)
        if len(removed):
            mistaken = removed[np.arange(len(removed)), (removed @ placed).argmax(axis=1)]
            placed = placed - REMOVED * mistaken.sum(axis=0) / (len(removed) + len(added))
        direction, length = ordinary.unplaced(placed), float(np.linalg.norm(placed))
        # The lower half only: the upper one holds those that have the thing.
        low, usual = np.quantile((ordinary.regions @ direction).max(axis=1)[others], [0.16, 0.5])
        spread = max(usual - low, 0.01 * length, 1e-6)
        return cls(direction, np.array([usual, spread, length, len(added), len(removed)]))

    def presence(self, regions: Ints) -> Floats:
        """How far each of a picture's regions is above what is usual in a whole picture."""
        return np.maximum(region_scores(self.direction[None], regions)[0] - self.scales[0], 0)


@dataclass(frozen=True)
class OrdinaryRegions:
    regions: Floats
    """(pictures, regions, dimensions), of unit length."""
    space: Space
    """Whitened, because sky, grass and walls would otherwise be what any two pictures have in common."""
    length: float
    """A region's typical length when it is centred and whitened."""

    @classmethod
    def of(cls, regions: Ints) -> "OrdinaryRegions":
        rows = _rows(regions)
        space, sample = Space.fit(rows, WHITENING), rows[:: len(rows) // 256 + 1]
        length = np.median(np.linalg.norm(_whitened(space, sample - space.centre), axis=1))
        return cls(rows.reshape(regions.shape), space, max(float(length), 1e-6))

    def place(self, regions: Ints) -> Floats:
        return self.space.place(_rows(regions)).reshape(regions.shape)

    def unplaced(self, direction: Floats) -> Floats:
        """A vector that scores regions about as `direction` scores placed ones, but for a constant."""
        return _whitened(self.space, direction) / self.length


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

    def raised(self, pulls: Floats, regions: Sequence[Ints | None]) -> Floats:
        """The whole pictures' pulls, with what their regions add to those that have a prototype."""
        if not (present := {row: parts for row, parts in enumerate(regions) if parts is not None}):
            return pulls
        best = np.array([region_scores(self.directions, parts).max(axis=1) for parts in present.values()])
        pulls, cells = pulls.copy(), np.ix_(np.array([*present]), self.places)
        pulls[cells] = pull_with_regions(pulls[cells], best, self.scales)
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
        keys, ordinary = self._ordinary
        wanted, unwanted = (
            np.array([placed for placed in map(self._placed, some[-LATEST:]) if placed is not None])
            for some in (added, removed)
        )
        others = ~np.isin(keys, added)
        if not len(wanted) or others.sum() < LEAST_ORDINARY:
            return None
        return Prototype.fit(wanted, unwanted, ordinary, others)

    def _read(self, key: str) -> Floats | None:
        regions = self._source([key]).get(key) if self._source else None
        return None if regions is None or self._ordinary is None else self._ordinary[1].place(regions)

    @cached_property
    def _ordinary(self) -> tuple[list[str], OrdinaryRegions] | None:
        found = dict(sorted(self._source(self._keys).items())) if self._source else {}
        if len(found) < LEAST_ORDINARY:
            return None
        return list(found), OrdinaryRegions.of(np.array([*found.values()]))


def region_scores(directions: Floats, regions: Ints) -> Floats:
    """(directions, regions) for one picture."""
    rows = regions.astype(np.float32)
    return directions @ rows.T / np.sqrt(np.maximum(np.vecdot(rows, rows), 1))


def signals(pull: Floats, scores: Floats, scales: Floats) -> list[Floats]:
    """The whole picture's pull, and how far the best region's score is above the usual one: in the ordinary
    pictures' spread, and as a cosine."""
    usual, spread, length, examples, others = scales
    above = np.maximum(scores - usual, 0)
    apart, several = np.log1p(above / spread), 1 - 1 / examples
    of_word = several, np.log1p(others), np.ones_like(usual)
    return [logit(0.005 + 0.99 * pull), apart, apart * several, above / length, *of_word]


def pull_with_regions(pull: Floats, scores: Floats, scales: Floats) -> Floats:
    """As `kernel_ridge.pull_of`, it leaves an ordinary picture exactly as it was. It is never less than
    `pull`: where most pictures have the word, no region stands out."""
    sure = probability(WEIGHTS, signals(pull, scores, scales))
    ordinary = probability(WEIGHTS, signals(np.zeros(()), scales[0], scales))
    return np.maximum((sure - ordinary) / (1 - ordinary), pull)


def _whitened(space: Space, vectors: Floats) -> Floats:
    return replace(space, scales=1 / space.scales).directions(vectors)


def _rows(regions: Ints) -> Floats:
    return unit(regions.reshape(-1, regions.shape[-1]).astype(np.float32))


def _of_the_others(rows: Floats) -> Floats:
    return unit(rows.sum(axis=0) - rows)
