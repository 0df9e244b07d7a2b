"""A library's occasions, titled by place, date and theme. They are not stored."""

import threading
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
import sqlalchemy as sa

from annotator.arrays import unit
from annotator.themes.occasions import find_occasions
from indexer.catalog import schema
from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog, read_state
from indexer.catalog.versions import ModelVersion
from indexer.lookup import as_pictures, by_ids
from indexer.models.versions import Models
from indexer.queries.themes import COVER
from indexer.records import Facets, Occasion, Occasions, Picture
from indexer.search.documents import seconds
from indexer.search.sync import SyncedIndex

FEWEST_PICTURES = 5
TYPICAL = 0.4
"""A theme is in an occasion's title if it has this share of the pictures."""
NEARLY_ALL = 0.8
COVER_CANDIDATES = 48
_NOWHERE = (np.nan, np.nan)


@dataclass(frozen=True, slots=True)
class Shot:
    id: str
    taken: datetime
    position: tuple[float, float]

    @property
    def is_placed(self) -> bool:
        return self.position is not _NOWHERE


Run = Sequence[Shot]
"""One occasion's pictures, in the order of time."""


class Timeline:
    """The pictures whose date is known, and not only that of a file. It follows the catalog's revisions."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lock = catalog, threading.Lock()
        self._revision = 0
        self._shots: dict[str, Shot] = {}
        self._runs: list[Run] = []

    def runs(self) -> list[Run]:
        """Oldest first."""
        with self._lock:
            if self._catch_up():
                self._runs = _runs(sorted(self._shots.values(), key=lambda shot: (shot.taken, shot.id)))
            return self._runs

    def _catch_up(self) -> bool:
        c, differs = schema.pictures.c, False
        query = sa.select(c.id, c.taken, c.facts, c.listed, c.status).where(c.revision > self._revision)
        with self._catalog.reading() as connection:
            revision = read_state(connection).revision
            for id, taken, facts, listed, status in connection.execute(query):
                before = self._shots.pop(id, None)
                if listed and status == "done" and facts and facts.get("dated"):
                    position = tuple(facts["position"]) if "position" in facts else _NOWHERE
                    self._shots[id] = Shot(id, taken.replace(microsecond=0), position)
                differs = differs or before != self._shots.get(id)
        self._revision = revision
        return differs


def _runs(shots: Sequence[Shot]) -> list[Run]:
    times = np.array([seconds(shot.taken) for shot in shots], np.int64)
    numbers = find_occasions(times, np.array([shot.position for shot in shots]))
    starts = np.flatnonzero(np.diff(numbers, prepend=-1, append=-1)).tolist()
    return [shots[a:b] for a, b in pairwise(starts) if b - a >= FEWEST_PICTURES]


class OccasionFinder:
    def __init__(self, catalog: Catalog, models: Models, index: SyncedIndex) -> None:
        self._catalog, self._models, self._index = catalog, models, index
        self._timeline = Timeline(catalog)

    def newest(self, limit: int | None, offset: int, filter: str) -> Occasions:
        if (version := self._models.current()) is None:
            return Occasions(0, ())
        runs = self._timeline.runs()[::-1]
        if filter and runs:
            inside = set(self._index.search(version).ids(filter=filter))
            runs = [own for run in runs if len(own := [s for s in run if s.id in inside]) >= FEWEST_PICTURES]
        page = runs[offset:][:limit]
        return Occasions(len(runs), tuple(self._described(version, run, filter) for run in page))

    def at(self, moment: datetime, filter: str) -> Occasion | None:
        runs, version = self._timeline.runs(), self._models.current()
        at = bisect_right(runs, moment, key=lambda run: run[0].taken) - 1
        if version is None or at < 0 or runs[at][-1].taken < moment:
            return None
        run = runs[at]
        if filter:
            inside = self._index.search(version).among((shot.id for shot in run), filter)
            run = [shot for shot in run if shot.id in inside]
        return self._described(version, run, filter) if len(run) >= FEWEST_PICTURES else None

    def _described(self, version: ModelVersion, run: Run, filter: str) -> Occasion:
        first, last = run[0].taken, run[-1].taken
        query = f"taken:{first.isoformat(timespec='seconds')}..{last.isoformat(timespec='seconds')}"
        page = self._index.search(version).find(query, 0, facets=True, filter=filter)
        with self._catalog.reading() as connection:
            arranged = arrangement(connection)
        theme = _typical_theme(arranged, page.facets, page.total)
        spread = run[:: len(run) // COVER_CANDIDATES + 1]
        sample = as_pictures(self._catalog, by_ids(self._catalog, [shot.id for shot in spread]))
        place, when = _place(spread, sample), dates_in_words(first, last)
        title = " · ".join(part for part in (place, when, theme and arranged.title(theme)) if part)
        return Occasion(title, first, last, page.total, query, place, theme, self._cover(version, sample))

    def _cover(self, version: ModelVersion, sample: Sequence[Picture]) -> tuple[Picture, ...]:
        from annotator.themes.covers import cover

        stored = self._models.vectors(version).source.features([picture.id for picture in sample])
        if not (sample := [picture for picture in sample if picture.id in stored]):
            return ()
        points = unit(np.array([stored[picture.id] for picture in sample]))
        points = unit(points - 0.8 * points.mean(axis=0))
        # A picture of something known is likelier to be worth showing than a floor or a receipt.
        merit = np.array([0.2 * bool(picture.themes) for picture in sample])
        return tuple(sample[at] for at in cover(np.arange(len(sample)), points, merit, ())[:COVER])


def _typical_theme(arranged: Arrangement, facets: Facets, total: int) -> str | None:
    """The commonest, or a narrower one that has nearly as many of the pictures."""
    counts = {
        count.value: count.pictures
        for count in facets.themes
        if count.pictures >= TYPICAL * total and count.value in arranged.parents
        if not arranged.is_hidden(count.value)
    }
    return max(counts, key=lambda id: counts[id] * 1.3 ** len(arranged.ancestors(id)), default=None)


def _place(shots: Run, pictures: Sequence[Picture]) -> str | None:
    """The narrowest place, or pair of places, that holds nearly all the pictures. Failing positions, the
    place that people wrote."""
    from annotator.metadata.places import place_at

    positions = Counter((round(s.position[0], 2), round(s.position[1], 2)) for s in shots if s.is_placed)
    places = [place for at, count in positions.items() if (place := place_at(at)) for _ in range(count)]
    for level, most in (("town", 1), ("town", 2), ("region", 1), ("country", 1), ("country", 2)):
        commonest = Counter(filter(None, (getattr(place, level) for place in places))).most_common(most)
        if commonest and sum(count for _, count in commonest) >= NEARLY_ALL * len(places):
            return " and ".join(name for name, _ in commonest)
    written = Counter(name for picture in pictures for name in picture.place or ())
    return next((name for name, count in written.most_common(1) if count >= TYPICAL * len(pictures)), None)


def dates_in_words(first: datetime, last: datetime) -> str:
    """As short as they can be: "3–5 July 2024", "30 June – 2 July 2024"."""
    start, end = ([str(day.day), f"{day:%B}", str(day.year)] for day in (first, last))
    while start and start[-1] == end[len(start) - 1]:
        start.pop()
    return " ".join(start) + ("", "–", " – ", " – ")[len(start)] + " ".join(end)
