"""Scoring many pictures together, without doing again what was stored of them and still holds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.annotation import Annotation
from annotator.arrays import Floats, Ints
from annotator.methods.protocol import Given
from annotator.model import pipeline
from annotator.model.overlay import Overlay
from annotator.model.scores import Scores
from annotator.model.snapshot import Snapshot
from annotator.model.stored_scores import StoredScores, digest, floored
from annotator.model.theme_weights import picture_themes
from annotator.sparse.dictionary import Query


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
        self._features = np.array([picture.features for picture in pictures], np.float32)
        self._given = [self._given_of(picture) for picture in pictures]
        self._stored = [p.earlier and StoredScores.from_bytes(p.earlier.scores) for p in pictures]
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

    def scores(self, state: bytes) -> list[tuple[Scores, StoredScores]]:
        """`state` is a digest of the overlay's part in fusion."""
        snapshot, overlay, pictures = self._snapshot, self._overlay, self._pictures
        fused_from = [self._inputs(row, state) for row in range(len(pictures))]
        fused = self._fused(fused_from)
        placed = snapshot.dictionary.place(self._features)
        probabilities = pipeline.corrected(
            overlay, fused, placed, [p.key for p in pictures], [p.regions for p in pictures]
        )

        refused = [overlay.label_index.numbers(picture.rejected) for picture in pictures]
        of_themes = floored(probabilities[:, snapshot.membership.words if snapshot.membership else []])
        themes_from = [
            digest(*each) for each in zip(fused_from, of_themes, map(np.array, refused), strict=True)
        ]
        stale = [
            row
            for row, stored in enumerate(self._stored)
            if not stored or stored.themes_from != themes_from[row]
        ]
        themes = {row: p.earlier.annotation.themes for row, p in enumerate(pictures) if p.earlier}
        for row, query in zip(stale, self.queries(stale), strict=True):
            known = self._given[row], refused[row], pictures[row].given_theme
            themes[row] = picture_themes(snapshot, query, floored(probabilities[row]), *known)

        names, every_word = overlay.words, np.arange(probabilities.shape[1])
        results = []
        for row, own in enumerate(probabilities):
            decided = [*self._given[row].words, *refused[row]]
            offered = np.delete(every_word, decided) if decided else every_word
            scores = Scores(names, own, snapshot.ranking.ranks(own), offered, themes[row])
            results.append((scores, StoredScores.of(fused_from[row], themes_from[row], fused[row])))
        return results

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

    def _fused(self, fused_from: Sequence[bytes]) -> Floats:
        fused, stale = np.zeros((len(fused_from), len(self._snapshot.words)), np.float32), []
        for row, stored in enumerate(self._stored):
            if stored and stored.fused_from == fused_from[row]:
                fused[row, stored.entries["word"]] = stored.entries["score"]
            else:
                stale.append(row)
        if stale:
            overlay, given = self._overlay, [self._given[row] for row in stale]
            fused[stale] = self._snapshot.fuse(self.queries(stale), overlay.labels, overlay.weights, given)
        return fused
