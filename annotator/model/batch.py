"""Scoring many pictures together, without doing again what was stored of them and still holds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.annotation import Annotation, ThemeWeight
from annotator.arrays import Floats, Ints
from annotator.methods.protocol import Given
from annotator.model import pipeline
from annotator.model.overlay import Overlay
from annotator.model.scores import Scores, searchable_tags
from annotator.model.snapshot import Snapshot
from annotator.model.stored_scores import StoredScores, digest, entries_of, floored
from annotator.model.theme_weights import coded_themes, weighted
from annotator.sparse.dictionary import Query
from annotator.themes.membership import Voters

_NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True, slots=True)
class Annotated:
    annotation: Annotation
    scores: bytes
    """`StoredScores`, which mean something only to the snapshot that made them."""


@dataclass(frozen=True, slots=True)
class EncodedPicture:
    features: Floats
    key: str | None = None
    """The picture of this name is left out of the dictionary, and does not learn from itself."""
    given: Collection[str] = ()
    rejected: Collection[str] = ()
    regions: Ints | None = None
    given_theme: str | None = None
    earlier: Annotated | None = None
    """What the same snapshot said of it before."""


class Batch:
    """Each picture's result is the same in any batch, and with or without its `earlier` one."""

    def __init__(self, snapshot: Snapshot, overlay: Overlay, pictures: Sequence[EncodedPicture]) -> None:
        self._snapshot, self._overlay, self._pictures = snapshot, overlay, pictures
        self._words = overlay.words  # First, since that settles which spellings are namesakes.
        self._features = np.array([picture.features for picture in pictures], np.float32)
        self._given = [self._given_of(picture) for picture in pictures]
        self._refused = [overlay.label_index.numbers(picture.rejected) for picture in pictures]
        self._queries: dict[int, Query] = {}

    def queries(self, rows: Sequence[int]) -> list[Query]:
        if new := [row for row in rows if row not in self._queries]:
            overlay, pictures = self._overlay, [self._pictures[row] for row in new]
            held_out, regions = [p.key in overlay.rows for p in pictures], [p.regions for p in pictures]
            found = pipeline.encode(
                self._snapshot.dictionary,
                overlay.labels,
                self._features[new],
                held_out,
                overlay.present,
                regions,
            )
            self._queries |= zip(new, found, strict=True)
        return [self._queries[row] for row in rows]

    def scores(self) -> list[Scores]:
        """Made anew, and with nothing to store."""
        rows, every_word = range(len(self._pictures)), np.arange(len(self._words))
        probabilities = self._corrected(self._fuse(rows))
        ranks = self._snapshot.ranking.ranks(probabilities)
        themes = self._themes(rows, self._voters(rows), probabilities)
        return [
            Scores(self._words, probabilities[row], ranks[row], np.delete(every_word, decided), themes[row])
            for row, decided in enumerate(self._decided())
        ]

    def annotated(self, fusion_state: bytes, voters_state: bytes) -> list[Annotated]:
        """The states are digests of the overlay's part in fusion, and in the choice of voters."""
        membership, earlier = self._snapshot.membership, [picture.earlier for picture in self._pictures]
        rows = range(len(earlier))
        stored = [StoredScores.from_bytes(each.scores) if each else None for each in earlier]
        fused_from = [self._inputs(row, fusion_state) for row in rows]
        fused = self._fused(stored, fused_from)
        probabilities = self._corrected(fused)

        voters_from = [digest(voters_state, each) for each in fused_from]
        voters = {
            row: Voters(self._features[row], self._placed[row], each.twins, each.voters)
            for row, each in enumerate(stored)
            if each and each.voters_from == voters_from[row]
        }
        voters |= self._voters([row for row in rows if row not in voters])

        of_themes = floored(probabilities[:, membership.words if membership else []])
        themes_from = list(map(digest, voters_from, of_themes, map(np.array, self._refused)))
        stale = [row for row, each in enumerate(stored) if not each or each.themes_from != themes_from[row]]
        themes = {row: each.annotation.themes for row, each in enumerate(earlier) if each}
        themes |= self._themes(stale, voters, probabilities)

        known = [each.annotation.tags if each else () for each in earlier]
        tags = searchable_tags(self._words, probabilities, self._decided(), known)
        results = []
        for row, digests in enumerate(zip(fused_from, themes_from, voters_from, strict=True)):
            kept = StoredScores(*digests, voters[row].twins, voters[row].rows, entries_of(fused[row]))
            results.append(Annotated(Annotation(tags[row], themes[row]), kept.to_bytes()))
        return results

    def _decided(self) -> list[list[int]]:
        return [[*given.words, *refused] for given, refused in zip(self._given, self._refused, strict=True)]

    @cached_property
    def _placed(self) -> Floats:
        """Those that were prefetched have their place already."""
        placed = np.empty_like(self._features)
        for row, query in self._queries.items():
            placed[row] = query.picture
        if rest := [row for row in range(len(placed)) if row not in self._queries]:
            placed[rest] = self._snapshot.dictionary.place(self._features[rest])
        return placed

    def _corrected(self, fused: Floats) -> Floats:
        keys, regions = [p.key for p in self._pictures], [p.regions for p in self._pictures]
        return pipeline.corrected(self._overlay, fused, self._placed, keys, regions)

    def _voters(self, rows: Sequence[int]) -> dict[int, Voters]:
        """The papers' themes have none."""
        if membership := self._snapshot.membership:
            return dict(zip(rows, map(membership.voters, self.queries(rows)), strict=True))
        return {row: Voters(self._features[row], self._placed[row], _NO_ROWS, _NO_ROWS) for row in rows}

    def _themes(
        self, rows: Sequence[int], voters: Mapping[int, Voters], probabilities: Floats
    ) -> dict[int, tuple[ThemeWeight, ...]]:
        snapshot, membership, themes = self._snapshot, self._snapshot.membership, {}
        coded = [row for row in rows if not membership or self._pictures[row].given_theme]
        for row, query in zip(coded, self.queries(coded), strict=True):
            themes[row] = coded_themes(snapshot, query, self._given[row], self._pictures[row].given_theme)
        if membership and (voted := [row for row in rows if row not in themes]):
            shares = membership.themes_of(
                snapshot.dictionary,
                [voters[row] for row in voted],
                floored(probabilities[voted]),
                [self._given[row].words for row in voted],
                [self._refused[row] for row in voted],
            )
            themes |= {row: weighted(snapshot, each.items()) for row, each in zip(voted, shares, strict=True)}
        return themes

    def _given_of(self, picture: EncodedPicture) -> Given:
        words = self._overlay.label_index.numbers(picture.given)
        if not picture.given_theme:
            return Given(words)
        return Given(words, self._snapshot.members(picture.given_theme, self._overlay.present))

    def _inputs(self, row: int, state: bytes) -> bytes:
        # The numbers of words taught since the training differ between processes, and take no part in fusion.
        words = [word for word in self._given[row].words if word < len(self._snapshot.words)]
        counts = np.array([self._pictures[row].regions is not None, len(self._given[row].words), *words])
        return digest(state, self._features[row], counts, self._given[row].rows)

    def _fused(self, stored: Sequence[StoredScores | None], fused_from: Sequence[bytes]) -> Floats:
        fused, stale = np.zeros((len(fused_from), len(self._snapshot.words)), np.float32), []
        for row, each in enumerate(stored):
            if each and each.fused_from == fused_from[row]:
                fused[row, each.entries["word"]] = each.entries["score"]
            else:
                stale.append(row)
        if stale:
            fused[stale] = self._fuse(stale)
        return fused

    def _fuse(self, rows: Sequence[int]) -> Floats:
        overlay, given = self._overlay, [self._given[row] for row in rows]
        return self._snapshot.fuse(self.queries(rows), overlay.labels, overlay.weights, given)
