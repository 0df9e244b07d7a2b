"""Words spread from a few pictures to similar ones, with no training.

A correction speaks of one word on one picture and of nothing else, so each word has a kernel ridge of its own
over just the pictures where a person added or removed it. Its score is measured against ordinary pictures
of the collection. Similarity to the added pictures raises the word, and a contrast with the removed ones
lowers it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.feedback.contrast import Contrast
from annotator.feedback.groups import near_duplicates
from annotator.feedback.kernel_ridge import KernelRidge, similarity
from annotator.feedback.listed import ListedWords
from annotator.feedback.prototypes import Prototypes
from annotator.feedback.table import State, Table
from annotator.feedback.visibility import JUDGED, TAUGHT, Background, WordPictures, evenly, visibility

LATEST = 256
"""A word's corrections beyond this many of each kind wait unused."""
STEPS = 32
"""So many of a word's corrections since the training keep the hits that it had before each of them."""
MOST_REMEMBERED = 64_000
"""Verdicts in all those steps together: a word on very many pictures keeps fewer steps."""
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
    labelled: Callable[[], Mapping[str, Floats]] | None = None
    """Gives some placed pictures from which the scorer learned it, by key. None for a word taught since."""


class Propagation:
    def __init__(
        self,
        background: Background,
        rows: Mapping[str, int],
        prior: Callable[[int], Prior],
        prototypes: Prototypes,
        listed: ListedWords | None,
    ) -> None:
        """`rows` gives the background's row for a key."""
        self._background, self._rows, self._prior = background, rows, prior
        self._prototypes, self._listed = prototypes, listed
        self._pictures: dict[str, Floats] = {}
        self._origins: dict[str, np.void] = {}
        self._words: dict[str, list[int]] = {}
        self._verdicts: dict[int, dict[str, Verdict]] = defaultdict(dict)
        self._histories: dict[int, list[State]] = {}
        self._states: dict[int, dict[tuple[tuple[str, Source], ...], State]] = {}
        self._table: Table | None = None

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
        others = np.ones((len(keys), len(table.words)), bool)
        for row, key in enumerate(keys):
            if key in self._words:
                others[row] = (table.words[:, None] != self._words[key]).all(axis=1)
        table.adjust(probabilities, pictures, regions, others)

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

    def _tabulate(self) -> Table:
        if self._table is None:
            for word, verdicts in self._verdicts.items():
                if verdicts and word not in self._histories:
                    self._histories[word] = self._history(word)
            self._table = Table.of(list(self._histories.values()), self._pictures, self._background.space)
        return self._table

    def _history(self, word: int) -> list[State]:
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

    def _state(self, word: int, verdicts: Mapping[str, Verdict]) -> State:
        prior = self._prior(word)
        added, removed = self._latest(verdicts, removed=False), self._latest(verdicts, removed=True)
        known = self._rows_of(verdicts)
        own = self._rows_of(key for key, verdict in verdicts.items() if verdict.source is not Source.REMOVED)
        log_odds, share = prior.log_odds, prior.share
        if new := [key for key in verdicts if verdicts[key].source in (Source.KEYWORD, Source.TAUGHT)]:
            on_purpose = any(verdicts[key].source is Source.TAUGHT for key in new)
            log_odds = min(log_odds, SUREST_PRIOR) + TAUGHT * on_purpose + self._judge(prior.name, new, known)
            share = 1
        if prior.spreads is not None:
            log_odds = np.inf if prior.spreads else -np.inf
        contrast = None
        if removed and prior.labelled is not None:
            contrast = self._contrast(word, verdicts, prior.labelled(), known)
        if not added:
            return State(word, log_odds, share, added, removed, contrast)

        is_taught = any(verdicts[key].source is Source.TAUGHT for key in added)
        ridge, against = self._ridge(added, [], own), None
        # The contrast answers for the removals where only keywords spread.
        if removed and (is_taught or contrast is None):
            against = self._ridge(added, removed, known)
        prototype, hint = self._prototypes.fit(added, removed) if is_taught else None, None
        if self._listed and word not in self._listed:
            hint = self._listed.hint(self._placed(added), self._placed(removed))
        return State(
            word, log_odds, share, added, removed, contrast, ridge, prototype, hint, against, is_taught
        )

    def _ridge(self, added: list[str], removed: list[str], known: Ints) -> KernelRidge:
        pictures = self._placed(added + removed)
        wanted, bursts = (
            np.arange(len(pictures)) < len(added),
            near_duplicates(pictures, self._background.near),
        )
        return KernelRidge.fit(pictures, wanted * 1.0, self._background.ordinary(known), bursts)

    def _rows_of(self, keys: Iterable[str]) -> Ints:
        return np.array([self._rows[key] for key in keys if key in self._rows], np.int64)

    def _contrast(
        self, word: int, verdicts: Mapping[str, Verdict], labelled: Mapping[str, Floats], known: Ints
    ) -> Contrast:
        """Against people's pictures of the word, and those that surely have it by its meaning."""
        added, removed = (self._latest(verdicts, removed=kind) for kind in (False, True))
        peoples = [*self._placed(added), *(each for key, each in labelled.items() if key not in verdicts)]
        sureness = self._listed.typical(word) if self._listed and word in self._listed else {}
        rows = np.setdiff1d(np.array([*sureness], np.int64), np.append(known, self._rows_of(labelled)))
        typical = np.array([*peoples, *self._background.pictures(rows)])
        weights = np.array([1.0] * len(peoples) + [sureness[row] for row in rows.tolist()])
        taught = [key for key in added if verdicts[key].source is Source.TAUGHT]
        return Contrast.fit(
            self._placed(removed), typical, weights, self._shots(removed), self._shots(taught)
        )

    def _shots(self, keys: list[str]) -> int:
        return int(near_duplicates(self._placed(keys), self._background.near).max()) + 1 if keys else 0

    def _placed(self, keys: list[str]) -> Floats:
        return np.array([self._pictures[key] for key in keys], np.float32)

    def _judge(self, name: str, keys: list[str], known: Ints) -> float:
        some = [keys[i] for i in evenly(len(keys), JUDGED)]
        origins = np.array([self._origins[key] for key in some])
        return visibility(WordPictures(name, self._placed(some), origins, len(keys), known), self._background)

    @staticmethod
    def _latest(verdicts: Mapping[str, Verdict], removed: bool) -> list[str]:
        return [key for key, each in verdicts.items() if (each.source is Source.REMOVED) == removed][-LATEST:]


def likeness(cosines: Floats) -> Floats:
    """A picture's weight in the evidence for another."""
    return similarity(cosines) ** 4
