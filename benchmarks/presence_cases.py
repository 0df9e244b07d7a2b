"""Searches in libraries drawn from training pictures, for each of which it is known if the thing is there."""

import string
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial, reduce

import numpy as np

from annotator.arrays import Ints
from annotator.words import presence
from annotator.words.phrase_fits import Signals
from benchmarks import datasets, phrase_queries
from benchmarks.phrase_pools import Pool
from benchmarks.phrase_queries import JOINTS, content
from indexer.search.guesses import WITNESSES
from indexer.vectors.nearest import SAMPLE

PRESENT = ("phrases", "sentences", "words", "rare", "pairs", "described", "searches")
SIZES = (3, 10, 30, 100, 300, 1_000, 1_000, presence.LARGEST_LIBRARY)
ONE_SUBJECT = 0.2
"""The share of libraries that are the pictures nearest to one picture, as an album or a shop's are."""
OWN_WORDS = 0.2
"""The share of libraries without the built-in vocabulary, in which no word of a search is listed."""
RARE_IN_FLICKR = 6
NONE = np.empty(0, int)


@dataclass(frozen=True)
class Case:
    dataset: str
    source: str
    """One of PRESENT; or "absent" from the list, "gibberish", "apart", or "removed" with its pictures."""
    text: str
    size: int
    has_vocabulary: bool
    kind: str
    signals: Signals
    """Of the witnesses."""
    own: tuple[str, ...]
    """The names of those that depend on the encoder."""

    @property
    def fold(self) -> int:
        return zlib.crc32(self.text.encode()) % 3


class Source:
    """A data set's training pictures, and every word that is written of each."""

    def __init__(self, dataset: str, encoder: str) -> None:
        self.dataset, self.pictures = dataset, datasets.examples_with_regions(dataset, "train", encoder)
        self.pool, self._random = Pool(self.pictures, encoder), np.random.default_rng(0)
        self.rows = {picture.key: row for row, picture in enumerate(self.pictures)}
        written = phrase_queries.flickr_captions("train") if dataset == "flickr8k" else {}
        for key, each in phrase_queries.described(dataset).items():
            written[key] = [each.sentence, *each.searches]
        self.naming: dict[str, list[int]] = defaultdict(list)
        for row, picture in enumerate(self.pictures):
            for word in content(" ".join((*picture.words, *written.get(picture.key, ())))):
                self.naming[word].append(row)

    def having(self, text: str) -> Ints:
        each = [np.array(self.naming[word], int) for word in content(text)]
        return reduce(np.intersect1d, each) if each else NONE

    def cases(
        self, source: str, text: str, count: int, right: Ints = NONE, without: Ints = NONE
    ) -> Iterator[Case]:
        features, fits_of = self.pool.features, cache(partial(self.pool.fits, text))
        for size in self._random.choice(SIZES, count, replace=False).tolist():
            has_vocabulary = self._random.random() >= OWN_WORDS
            if not (fits := fits_of(has_vocabulary)):
                continue
            rows, cosines = self._library(size, right, without), features @ fits.phrase.subject
            nearest = rows[np.argsort(-cosines[rows])[:WITNESSES]]
            best = nearest[presence.witnesses(fits.of_rows(nearest))]
            library = presence.LibrarySample(len(rows), features[rows[:SAMPLE]])
            # Repeated, so that a tiny library has as many witnesses as any.
            best = np.resize(best, presence.WITNESSES)
            some = fits.of_rows(best)
            own = presence.own_signals(some, [self.pool.regions[row] for row in best])
            signals = presence.whole_signals(some, library) | own
            kind = presence.kind_of(fits)
            yield Case(self.dataset, source, text, size, has_vocabulary, kind, signals, tuple(own))

    def _library(self, size: int, right: Ints, without: Ints) -> Ints:
        features, random = self.pool.features, self._random
        rows = random.permutation(np.setdiff1d(np.arange(len(features)), without))
        one = random.choice(next(some for some in (right, without, rows) if len(some)))
        if random.random() < ONE_SUBJECT:
            rows = rows[np.argsort(-(features @ features[one])[rows])[: max(size, len(rows) // 20)]]
        rows = random.permutation(rows)[:size]
        if len(right) and not np.isin(right, rows).any():
            rows[0] = one
        return rows


def cases(encoder: str) -> list[Case]:
    flickr, coco, corel = sources = [Source(name, encoder) for name in ("flickr8k", "coco", "corel5k")]
    found = [*_of_flickr(flickr), *_of_pairs(coco), *_of_described(coco), *_of_described(corel)]
    texts = {case.text: case.dataset for case in found if case.source != "words"}
    return [*found, *_removed(flickr, coco, texts), *(case for each in sources for case in _absent(each))]


def _of_flickr(source: Source) -> Iterator[Case]:
    for part in range(6):
        collection = phrase_queries.flickr("train", part, source.pool.encoder.name)
        for name, count in {"phrases": 4, "sentences": 1, "words": 2, "rare": 2}.items():
            for text, is_right in getattr(collection, name).items():
                right = np.flatnonzero(is_right) + part * phrase_queries.PICTURES
                # What is rare stays so in a larger library.
                others = np.setdiff1d(source.having(text), right) if name == "rare" else NONE
                yield from source.cases(name, text, count, right, others)


def _of_pairs(source: Source) -> Iterator[Case]:
    for part in range(2):
        collection = phrase_queries.coco("train", part, source.pool.encoder.name)
        rows = np.array([source.rows[picture.key] for picture in collection.pictures])
        for text, is_right in collection.phrases.items():
            yield from source.cases("pairs", text, 3, rows[is_right])
    # Both things are there, but never in one picture.
    objects = sorted({word for picture in source.pictures for word in picture.words})
    random = np.random.default_rng(0)
    for number in range(500):
        pair = random.choice(objects, 2, replace=False).tolist()
        if not len(source.having(" ".join(pair))):
            yield from source.cases("apart", JOINTS[number % len(JOINTS)].join(pair), 2)


def _of_described(source: Source) -> Iterator[Case]:
    for key, each in phrase_queries.described(source.dataset).items():
        if key in source.rows:
            right = np.array([source.rows[key]])
            yield from source.cases("described", each.sentence, 2, right)
            for text in each.searches:
                yield from source.cases("searches", text, 4, right)


def _removed(flickr: Source, coco: Source, texts: dict[str, str]) -> Iterator[Case]:
    """The same wording as is found elsewhere, so that the wording alone does not tell. COCO's labels are
    complete, and five captions seldom all miss a rare thing."""
    objects = sorted({word for picture in coco.pictures for word in picture.words} - {"person", "orange"})
    of_objects = [(content(word), coco.having(word)) for word in objects]
    for text, dataset in texts.items():
        words = content(text)
        if named := [rows for word, rows in of_objects if word <= words]:
            yield from coco.cases("removed", text, 1, without=min(named, key=len))
        rarest = min((flickr.naming[word] for word in sorted(words)), key=len)
        if dataset != flickr.dataset and len(rarest) <= RARE_IN_FLICKR:
            yield from flickr.cases("removed", text, 2, without=np.array(rarest, int))


def _absent(source: Source) -> Iterator[Case]:
    for text in phrase_queries.absent_from([], "train"):
        if len(named := source.having(text)) <= RARE_IN_FLICKR:
            yield from source.cases("absent", text, 5, without=named)
    random = np.random.default_rng(0)
    for number in range(150):
        words = ("".join(random.choice(list(string.ascii_lowercase), random.integers(4, 10))) for _ in "ab")
        yield from source.cases("gibberish", " ".join(words) if number % 3 == 0 else next(words), 2)
