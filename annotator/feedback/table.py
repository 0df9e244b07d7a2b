"""What has been fitted to each word's corrections, laid out to score a batch of pictures.

No picture's result depends on its batch, so no matrix product spans pictures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from annotator.annotation import SEARCHABLE
from annotator.arrays import Flags, Floats, Ints, by_row
from annotator.feedback.contrast import Contrast, lowered
from annotator.feedback.groups import near_cosine
from annotator.feedback.kernel_ridge import KernelRidge, pull_of, similarity
from annotator.feedback.listed import Hint
from annotator.feedback.prototypes import Prototype, PrototypeTable
from annotator.sparse.space import Space

ALIKE = (-0.12, 0.03)
"""Around the cosine of near-duplicates, a removal comes to hold outright."""
NEARER = (0.0, 0.1)
"""It does so only as far as the picture is nearer to it than to any of the added ones."""


@dataclass(frozen=True)
class State:
    """A word as it is, or as it was before one of its corrections."""

    word: int
    log_odds: float
    share: float
    added: list[str]
    removed: list[str]
    contrast: Contrast | None = None
    """Lowers the snapshot's score, and what keywords alone spread."""
    ridge: KernelRidge | None = None
    """Over the added pictures, if there are any."""
    prototype: Prototype | None = None
    hint: Hint | None = None
    against: KernelRidge | None = None
    """Over those and then the removed ones. The lower pull of the two counts."""
    is_taught: bool = False


@dataclass(frozen=True)
class _Ridges:
    coefficients: csr_array
    scales: Floats
    """Each kernel ridge's scales, as a column."""

    @classmethod
    def of(
        cls, ridges: Sequence[KernelRidge], keys: Sequence[Sequence[str]], columns: Mapping[str, int]
    ) -> "_Ridges":
        parts = np.concatenate([ridge.coefficients for ridge in ridges]), *_ragged(keys, columns)
        scales = np.array([ridge.scales for ridge in ridges]).T
        return cls(csr_array(parts, shape=(len(ridges), len(columns))), scales)

    def pull(self, similarities: Floats) -> Floats:
        return pull_of(np.ascontiguousarray((self.coefficients @ similarities.T).T), self.scales)


@dataclass(frozen=True)
class _Additions:
    """The states that spread their word."""

    states: Ints
    ridges: _Ridges
    opposed: Ints
    against: _Ridges | None
    """Of the `opposed` among the states, which have such a ridge."""
    prototypes: PrototypeTable | None
    hint_words: Ints
    hint_weights: Floats
    visible: Floats
    shares: Floats

    @classmethod
    def of(cls, states: Sequence[State], columns: Mapping[str, int]) -> "_Additions | None":
        if not (ridges := {at: state.ridge for at, state in enumerate(states) if state.ridge}):
            return None
        states = [states[at] for at in ridges]
        against = {at: state.against for at, state in enumerate(states) if state.against}
        both = [states[at].added + states[at].removed for at in against]
        none = np.zeros(max(len(state.hint.words) if state.hint else 0 for state in states))
        return cls(
            np.array([*ridges]),
            _Ridges.of([*ridges.values()], [state.added for state in states], columns),
            np.array([*against], np.int64),
            _Ridges.of([*against.values()], both, columns) if against else None,
            PrototypeTable.of([state.prototype for state in states]),
            np.array([state.hint.words if state.hint else none for state in states], np.int64),
            np.array([state.hint.weights if state.hint else none for state in states]),
            expit([state.log_odds for state in states]),
            np.array([state.share for state in states]),
        )

    def spread(self, probabilities: Floats, cosines: Floats, regions: Sequence[Ints | None]) -> Floats:
        """(pictures, states): the probability that the added pictures give."""
        similarities = similarity(cosines)
        pull = self.ridges.pull(similarities)
        if self.against:
            pull[:, self.opposed] = np.minimum(pull[:, self.opposed], self.against.pull(similarities))
        if self.prototypes:
            pull = self.prototypes.raised(pull, regions)
        kinds = zip(self.hint_words.T, self.hint_weights.T, strict=True)
        pull += (1 - pull) * sum(probabilities[:, words] * weights for words, weights in kinds)
        return self.visible * (1 - (1 - pull) ** self.shares)


@dataclass(frozen=True)
class _Removals:
    """The states that have removed pictures."""

    states: Ints
    columns: Ints
    starts: Ints
    """Where each state's pictures start in `columns`."""
    rivals: tuple[Ints, Ints]
    """The same for its added pictures, or for the removed ones again where it has none."""
    has_added: Flags
    is_taught: Flags
    lines: Floats
    """Each state's contrast, or zeros."""

    @classmethod
    def of(cls, states: Sequence[State], columns: Mapping[str, int], dimensions: int) -> "_Removals | None":
        if not (present := {at: state for at, state in enumerate(states) if state.removed}):
            return None
        flat, starts = _ragged([state.removed for state in present.values()], columns)
        lines = [s.contrast.line if s.contrast else np.zeros(dimensions + 1) for s in present.values()]
        added, bounds = _ragged([state.added or state.removed for state in present.values()], columns)
        has_added = np.array([bool(state.added) for state in present.values()])
        return cls(
            np.array([*present]),
            flat,
            starts[:-1],
            (added, bounds[:-1]),
            has_added,
            np.array([state.is_taught for state in present.values()]),
            np.array(lines, np.float32),
        )

    def shifts(self, pictures: Floats) -> Floats:
        return by_row(pictures, self.lines[:, :-1].T) + self.lines[:, -1]

    def overruled(self, cosines: Floats, near: float) -> Floats:
        """(pictures, states): how far each picture is but another frame of a removed one."""
        removed, added = (
            np.maximum.reduceat(cosines.take(columns, axis=1), starts, axis=1)
            for columns, starts in ((self.columns, self.starts), self.rivals)
        )
        nearer = np.where(self.has_added, np.interp(removed - added, NEARER, (0, 1)), 1)
        return nearer * np.interp(removed - near, ALIKE, (0, 1))


@dataclass(frozen=True)
class Table:
    """Every state of every word. The first `current` are the words as they are."""

    pictures: Floats
    near: float
    """The cosine of near-duplicates."""
    words: Ints
    current: int
    additions: _Additions | None
    removals: _Removals | None

    @classmethod
    def of(
        cls, histories: Sequence[Sequence[State]], pictures: Mapping[str, Floats], space: Space
    ) -> "Table":
        states = [each[0] for each in histories] + [state for each in histories for state in each[1:]]
        keys = {key for state in states for key in (*state.added, *state.removed)}
        columns = {key: column for column, key in enumerate(sorted(keys))}
        return cls(
            np.array([pictures[key] for key in columns]),
            near_cosine(space),
            np.array([state.word for state in states]),
            len(histories),
            _Additions.of(states, columns),
            _Removals.of(states, columns, len(space.centre)),
        )

    def adjust(
        self, probabilities: Floats, pictures: Floats, regions: Sequence[Ints | None], others: Flags
    ) -> None:
        """In place. `others` is (pictures, states): false where the picture is one of the word's own."""
        cosines, scores = by_row(pictures, self.pictures.T), probabilities[:, self.words]
        if removals := self.removals:
            shifts = removals.shifts(pictures)
            scores[:, removals.states] = lowered(scores[:, removals.states], shifts * removals.is_taught)
        if additions := self.additions:
            at = additions.states
            scores[:, at] += (1 - scores[:, at]) * additions.spread(probabilities, cosines, regions)
        if removals:
            left = lowered(scores[:, removals.states], shifts * ~removals.is_taught)
            scores[:, removals.states] = left * (1 - removals.overruled(cosines, self.near))
        scores = np.where(others, scores, probabilities[:, self.words])

        probabilities[:, self.words[: self.current]] = scores[:, : self.current]
        # One more example sharpens a word, and may lower some scores. A yes must not lose a hit for that.
        rows, states = np.nonzero(scores[:, self.current :] >= SEARCHABLE)
        found = rows, self.words[self.current + states]
        probabilities[found] = np.maximum(probabilities[found], SEARCHABLE)


def _ragged(keys: Sequence[Sequence[str]], columns: Mapping[str, int]) -> tuple[Ints, Ints]:
    """The columns of all the keys, and the bounds of each list among them."""
    return np.array([columns[key] for each in keys for key in each]), np.cumsum([0, *map(len, keys)])
