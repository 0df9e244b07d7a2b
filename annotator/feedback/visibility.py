"""Whether a word can be seen in pixels, judged against a whole library.

The evidence is how far a word's pictures stand out from the library's others when near-duplicates and
pictures of one trip are held out together. It is in log-odds, and grows evenly with their number.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from annotator.arrays import Flags, Floats, Ints
from annotator.feedback.groups import has_year, joined, near_cosine, possible_bursts
from annotator.sparse.space import Space
from annotator.themes.occasions import DAY, LONGEST_TRIP, PAUSE

ORDINARY = 512
JUDGED = 128
"""The most pictures of a word that are looked at."""
SHARPNESS = 3.0
STANDS_OUT = 0.65
"""In standard deviations, halfway between chance and a word that is just visible (a ROC area of 0.8)."""
TRIP_GAP = 3 * DAY
TRIP_DOUBT = 2.5
"""What a word loses, for each factor of e in the pictures of the one trip that it covers."""
TAUGHT = 7.0
"""What a word gains when a person teaches it on purpose."""


@dataclass(frozen=True)
class Background:
    """A library's pictures, or a sample of them."""

    space: Space
    features: Floats
    origins: np.ndarray
    placed: bool
    """Whether `features` are in the space already."""

    def pictures(self, rows: Ints) -> Floats:
        return self.features[rows] if self.placed else self.space.place(self.features[rows])

    @cached_property
    def near(self) -> float:
        """The cosine of near-duplicates."""
        return near_cosine(self.space, len(self.features))

    def ordinary(self, known: Ints) -> Floats:
        """An even sample, less the `known` rows."""
        rows, pictures = self._sample
        return pictures[~np.isin(rows, known)]

    def alongside(self, origins: np.ndarray, known: Ints) -> Ints:
        """The rows, other than `known`, of the same folders and days as these pictures of one trip."""
        along = np.isin(self.origins["folder"], origins["folder"])
        if not np.isnan(seconds := origins["seconds"]).all():
            times = self.origins["seconds"]
            along &= (times >= np.nanmin(seconds) - PAUSE) & (times <= np.nanmax(seconds) + PAUSE)
        along[known] = False
        return np.flatnonzero(along)

    @cached_property
    def _sample(self) -> tuple[Ints, Floats]:
        rows = evenly(len(self.features), ORDINARY)
        return rows, self.pictures(rows)


@dataclass(frozen=True)
class WordPictures:
    """The pictures that people gave a word."""

    name: str
    pictures: Floats
    """Placed. An even sample of at most JUDGED."""
    origins: np.ndarray
    count: int
    """Before the sample was taken."""
    known: Ints
    """The background's rows on which the word is decided."""
    text: Floats | None = None
    """The word as the text encoder reads it, as a direction that scores placed pictures."""


def evenly(count: int, most: int) -> Ints:
    return np.arange(count) if count <= most else np.arange(most) * count // most


def visibility(word: WordPictures, background: Background) -> float:
    """The log-odds that the word names something to be seen, and not a trip, a client or a rating."""
    bursts = possible_bursts(word.pictures, background.near)
    if has_year(word.name):
        return -TRIP_DOUBT * float(np.log(bursts.max() + 1))
    trips = _trips(word.origins)
    odds = _evidence(word.pictures, joined(bursts, trips), background.ordinary(word.known), word.text)
    if trips.max() < 0:
        return odds

    # Within its largest trip, a tiger stands out from the rest of the zoo. The trip's name does not.
    largest: Flags = trips == np.bincount(trips[trips >= 0]).argmax()
    share, others = float(largest.mean()), background.alongside(word.origins[largest], word.known)
    shots = np.unique(bursts[largest], return_inverse=True)[1]
    rest = background.pictures(others[evenly(len(others), JUDGED)])
    within = _evidence(word.pictures[largest], shots, rest, word.text)
    covered = share * word.count / (share * word.count + len(others))
    return odds + share * (within - TRIP_DOUBT * covered * float(np.log(shots.max() + 1)))


def _trips(origins: np.ndarray) -> Ints:
    """Runs of a word's own pictures, or -1 for those of no known time. A lone picture is a trip too."""
    trips = np.where(origins["dated_folder"], np.unique(origins["folder"], return_inverse=True)[1], -1)
    timed = np.flatnonzero(~np.isnan(origins["seconds"]))
    trip, first, last = len(origins), -np.inf, -np.inf
    for row in timed[np.argsort(origins["seconds"][timed])]:
        now = origins["seconds"][row]
        if now - last > TRIP_GAP or now - first > LONGEST_TRIP:
            trip, first = trip + 1, now
        trips[row], last = trip, now
    return trips


def _evidence(pictures: Floats, groups: Ints, others: Floats, text: Floats | None) -> float:
    """Each group is scored by its likeness to the other groups, and by the text. Either may be the one
    that tells."""
    if not len(others):
        return 0.0
    sizes = np.bincount(groups)
    shares = (groups[:, None] == np.arange(len(sizes))) / sizes
    own, theirs = (np.exp(SHARPNESS * rows @ pictures.T) @ shares for rows in (pictures, others))
    held_out = own.sum(axis=1) - own[np.arange(len(own)), groups]
    rivals = (theirs.sum(axis=1, keepdims=True) - theirs)[:, groups]

    def log_odds(scores: Floats, rivals: Floats, count: int) -> float:
        deviations = ndtri(((rivals < scores).sum(axis=0) + 0.5) / (len(others) + 1)) @ shares
        return float((deviations.mean() - STANDS_OUT) * count * len(others) / (count + len(others)))

    by_pictures = log_odds(held_out, rivals, len(sizes) - 1)
    if text is None:
        return by_pictures
    by_text = log_odds(pictures @ text, (others @ text)[:, None], len(sizes))
    return float(np.logaddexp(by_pictures, by_text) - np.log(2))
