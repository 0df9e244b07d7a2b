"""Words spread from a few pictures to similar ones, with no training.

A correction speaks of one word on one picture and of nothing else, so each word has a kernel ridge of its own
over just the pictures where a person added or removed it. Its score is measured against ordinary pictures
of the collection. Similarity to the added pictures raises the word, and to the removed ones lowers it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from annotator.annotation import SEARCHABLE
from annotator.arrays import Flags, Floats, Ints
from annotator.feedback.groups import near_duplicates
from annotator.feedback.kernel_ridge import KernelRidge, pull_of, similarity
from annotator.feedback.prototypes import Prototype, Prototypes, PrototypeTable
from annotator.feedback.visibility import JUDGED, TAUGHT, Background, WordPictures, evenly, visibility

LATEST = 256
"""A word's corrections beyond this many of each kind wait unused."""
STEPS = 32
"""So many of a word's corrections since the training keep the hits that it had before each of them."""
MOST_REMEMBERED = 64_000
"""Verdicts in all those steps together: a word on very many pictures keeps fewer steps."""
SUREST = 0.99
"""No probability counts as higher against a removal."""
SUREST_PRIOR = 3.0
"""However plain a word's keywords were, pictures that are added later have a say."""


class Source(Enum):
    TRAINED = auto()
    """A keyword that the training has judged."""
    KEYWORD = auto()
    TAUGHT = auto()
    REMOVED = auto()


@dataclass(frozen=True, slots=True)
class Verdict:
    source: Source
    step: int = 0
    """Orders the corrections since the training. Those made together share it."""


@dataclass(frozen=True, slots=True)
class Prior:
    """What is known of a word apart from the pictures that are given here."""

    name: str
    log_odds: float
    """That it is visible, by its keywords at the training."""
    share: float
    """The part of its score that those keywords give by propagation, and not through the scorer."""
    spreads: bool | None
    """The owner's choice."""


@dataclass(frozen=True)
class _Fitted:
    keys: list[str]
    wanted: Flags
    """Which of the keys are of its own kind."""
    ridge: KernelRidge


@dataclass(frozen=True)
class _State:
    """A word as it is, or as it was before one of its corrections."""

    word: int
    added: _Fitted | None
    removed: _Fitted | None
    log_odds: float
    share: float
    prototype: Prototype | None = None


@dataclass(frozen=True)
class _Ridges:
    """Kernel ridges, laid out to be scored together."""

    states: Ints
    coefficients: csr_array
    wanted: Flags
    """One for each coefficient."""
    scales: Floats
    """Each kernel ridge's scales, as a column."""

    @classmethod
    def of(cls, fits: Sequence[_Fitted | None], columns: Mapping[str, int]) -> "_Ridges | None":
        present = [fit for fit in fits if fit]
        if not present:
            return None
        parts = (
            np.concatenate([fit.ridge.coefficients for fit in present]),
            np.array([columns[key] for fit in present for key in fit.keys]),
            np.cumsum([0, *(len(fit.keys) for fit in present)]),
        )
        return cls(
            np.flatnonzero([fit is not None for fit in fits]),
            csr_array(parts, shape=(len(present), len(columns))),
            np.concatenate([fit.wanted for fit in present]),
            np.array([fit.ridge.scales for fit in present]).T,
        )

    def pull(self, cosines: Floats) -> Floats:
        """(pictures, kernel ridges), from each picture's cosines with the table's."""
        return pull_of(np.ascontiguousarray((self.coefficients @ similarity(cosines).T).T), self.scales)

    def nearest(self, cosines: Floats) -> Floats:
        """For each kernel ridge, the highest cosine among its wanted pictures."""
        own = cosines.take(self.coefficients.indices, axis=1).clip(0, 1) * self.wanted
        return np.maximum.reduceat(own, self.coefficients.indptr[:-1], axis=1)


@dataclass(frozen=True)
class _Table:
    """Every state of every word. The first `current` are the words as they are."""

    pictures: Floats
    words: Ints
    current: int
    visible: Floats
    shares: Floats
    added: _Ridges | None
    removed: _Ridges | None
    prototypes: PrototypeTable | None
    """For the states of `added`."""

    @classmethod
    def of(cls, histories: Sequence[Sequence[_State]], pictures: Mapping[str, Floats]) -> "_Table":
        states = [each[0] for each in histories] + [state for each in histories for state in each[1:]]
        keys = {key for state in states for fit in (state.added, state.removed) if fit for key in fit.keys}
        columns = {key: column for column, key in enumerate(sorted(keys))}
        return cls(
            np.array([pictures[key] for key in columns]),
            np.array([state.word for state in states]),
            len(histories),
            expit([state.log_odds for state in states]),
            np.array([state.share for state in states]),
            _Ridges.of([state.added for state in states], columns),
            _Ridges.of([state.removed for state in states], columns),
            PrototypeTable.of([state.prototype for state in states if state.added]),
        )


class Propagation:
    def __init__(
        self,
        background: Background,
        rows: Mapping[str, int],
        prior: Callable[[int], Prior],
        prototypes: Prototypes,
    ) -> None:
        """`rows` gives the background's row for a key."""
        self._background, self._rows, self._prior = background, rows, prior
        self._prototypes = prototypes
        self._pictures: dict[str, Floats] = {}
        self._origins: dict[str, np.void] = {}
        self._words: dict[str, list[int]] = {}
        self._verdicts: dict[int, dict[str, Verdict]] = defaultdict(dict)
        self._histories: dict[int, list[_State]] = {}
        self._states: dict[int, dict[tuple[tuple[str, Source], ...], _State]] = {}
        self._table: _Table | None = None

    def set(self, key: str, picture: Floats, origin: np.void, verdicts: Mapping[int, Verdict]) -> None:
        """Replace what a picture teaches."""
        if key in self._pictures and not np.array_equal(self._pictures[key], picture):
            self._states.clear()
        self.drop(key)
        if verdicts:
            self._pictures[key], self._origins[key], self._words[key] = picture, origin, list(verdicts)
        for word, verdict in verdicts.items():
            self._verdicts[word][key] = verdict
            self._changed(word)

    def drop(self, key: str) -> None:
        self._pictures.pop(key, None)
        self._origins.pop(key, None)
        for word in self._words.pop(key, ()):
            del self._verdicts[word][key]
            self._changed(word)

    def adjust(
        self,
        probabilities: Floats,
        pictures: Floats,
        keys: Sequence[str | None],
        regions: Sequence[Ints | None],
    ) -> None:
        """Apply the corrections to (pictures, words), in place. A picture does not learn from itself."""
        if not self._pictures:
            return
        table = self._tabulate()
        # A product for each picture, so that its rounding does not depend on the batch.
        cosines, scores = (pictures[:, None] @ table.pictures.T)[:, 0], probabilities[:, table.words]
        others = np.ones(scores.shape, bool)
        for row, key in enumerate(keys):
            if key in self._words:
                others[row] = (table.words[:, None] != self._words[key]).all(axis=1)
        if added := table.added:
            at, pull = added.states, added.pull(cosines)
            if table.prototypes:
                pull = table.prototypes.raised(pull, regions)
            pull = table.visible[at] * (1 - (1 - pull) ** table.shares[at])
            scores[:, at] += (1 - scores[:, at]) * pull * others[:, at]
        # A removal always holds for its like, whatever the other removed pictures look like.
        if removed := table.removed:
            at, pull = removed.states, removed.pull(cosines)
            scores[:, at] *= _kept(scores[:, at], pull * others[:, at], removed.nearest(cosines))

        probabilities[:, table.words[: table.current]] = scores[:, : table.current]
        # One more example sharpens a word, and may lower some scores. A yes must not lose a hit for that.
        rows, states = np.nonzero(scores[:, table.current :] >= SEARCHABLE)
        found = rows, table.words[table.current + states]
        probabilities[found] = np.maximum(probabilities[found], SEARCHABLE)

    def log_odds(self) -> dict[int, float]:
        """For each word that was added to a picture, the log-odds that it spreads."""
        if self._pictures:
            self._tabulate()
        return {word: states[0].log_odds for word, states in self._histories.items() if states[0].added}

    def presence(self, word: int, regions: Ints) -> Floats | None:
        """How far each region stands out for a taught word. None if the word has no prototype."""
        self.log_odds()
        prototype = self._histories[word][0].prototype if word in self._histories else None
        return prototype.presence(regions) if prototype else None

    def examples_of(self, word: int, picture: Floats) -> dict[str, float]:
        """The pictures where the word was added, with their similarity to this one."""
        added = self._latest(self._verdicts.get(word, {}), removed=False)
        return {key: float(likeness(self._pictures[key] @ picture)) for key in added}

    def _changed(self, word: int) -> None:
        self._histories.pop(word, None)
        self._table = None

    def _tabulate(self) -> _Table:
        if self._table is None:
            for word, verdicts in self._verdicts.items():
                if verdicts and word not in self._histories:
                    self._histories[word] = self._history(word)
            self._table = _Table.of(list(self._histories.values()), self._pictures)
        return self._table

    def _history(self, word: int) -> list[_State]:
        """The word as it is, and then as it was before each of its latest additions."""
        verdicts, earlier, states = self._verdicts[word], self._states.get(word, {}), {}
        steps = sorted({v.step for v in verdicts.values() if v.source is Source.TAUGHT and v.step})
        ordered = sorted(verdicts.items(), key=lambda each: (each[1].step, each[0]))
        kept = min(STEPS, MOST_REMEMBERED // len(verdicts))
        for step in (np.inf, *steps[: -kept - 1 : -1]):
            then = {key: v for key, v in ordered if v.step < step or v.source is Source.REMOVED}
            name = tuple((key, verdict.source) for key, verdict in then.items())
            states[name] = earlier.get(name) or self._state(word, then)
        self._states[word] = states
        return list(states.values())

    def _state(self, word: int, verdicts: Mapping[str, Verdict]) -> _State:
        prior = self._prior(word)
        added, removed = self._latest(verdicts, removed=False), self._latest(verdicts, removed=True)
        known = np.array([self._rows[key] for key in verdicts if key in self._rows], np.int64)
        log_odds, share = prior.log_odds, prior.share
        if new := [key for key in verdicts if verdicts[key].source in (Source.KEYWORD, Source.TAUGHT)]:
            on_purpose = any(verdicts[key].source is Source.TAUGHT for key in new)
            log_odds = min(log_odds, SUREST_PRIOR) + TAUGHT * on_purpose + self._judge(prior.name, new, known)
            share = 1
        if prior.spreads is not None:
            log_odds = np.inf if prior.spreads else -np.inf
        if not (keys := added + removed):
            return _State(word, None, None, log_odds, share)

        pictures, is_added = (
            np.array([self._pictures[key] for key in keys]),
            np.arange(len(keys)) < len(added),
        )
        ordinary, bursts = self._background.ordinary(known), near_duplicates(pictures, self._background.space)

        def fitted(wanted: Flags) -> _Fitted | None:
            if not wanted.any():
                return None
            return _Fitted(keys, wanted, KernelRidge.fit(pictures, wanted * 1.0, ordinary, bursts))

        is_taught = any(verdicts[key].source is Source.TAUGHT for key in added)
        prototype = self._prototypes.fit(added, removed) if is_taught else None
        return _State(word, fitted(is_added), fitted(~is_added), log_odds, share, prototype)

    def _judge(self, name: str, keys: list[str], known: Ints) -> float:
        some = [keys[i] for i in evenly(len(keys), JUDGED)]
        pictures = np.array([self._pictures[key] for key in some])
        origins = np.array([self._origins[key] for key in some])
        return visibility(WordPictures(name, pictures, origins, len(keys), known), self._background)

    @staticmethod
    def _latest(verdicts: Mapping[str, Verdict], removed: bool) -> list[str]:
        return [key for key, each in verdicts.items() if (each.source is Source.REMOVED) == removed][-LATEST:]


def likeness(cosines: Floats) -> Floats:
    """A picture's weight in the evidence for another."""
    return similarity(cosines) ** 4


def _kept(probabilities: Floats, pull: Floats, nearest: Floats) -> Floats:
    """The share of each probability that removals leave.

    Pictures that were wrongly given a word look much like those that have it. So the pull lowers the odds,
    which a sure tag withstands, and overrules the model only on a picture very near to a removed one.
    """
    by_odds = (1 - pull) / (1 - np.minimum(probabilities, SUREST) * pull)
    return by_odds * (1 - pull * nearest**2)
