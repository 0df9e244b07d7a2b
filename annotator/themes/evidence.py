"""What is known of a sample of a library's pictures: the words that could become its themes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Flags, Floats, Ints
from annotator.sparse.dictionary import SAME
from annotator.themes.membership import EITHER, ENOUGH_WORDS, GRAPHIC, PHOTO, TRUE, VOTERS, lifted, truths
from annotator.themes.wording import Term

MOST_WORDS = 1000
SAME_SHOT = 0.94
"""Pictures whose features have this cosine count as one, so that a burst makes no theme."""
NEAREST = 32
CHUNK = 256
BARS, MOSTLY_SURE = (0.45, 0.35), 0.85
"""A subject takes in its doubtful pictures, down to the lowest bar at which the mean truth is still this."""
GUESS_BESIDE_PEOPLE = 0.4
"""What a guessed word is worth as a theme, where people have described its pictures in other words."""


@dataclass(frozen=True)
class Neighbours:
    rows: Ints
    cosines: Floats
    """(pictures, VOTERS), nearest first. A picture's twins have cosine 0."""
    shares: Floats
    """(pictures,): 1 over the number of frames of the picture's shot."""

    @classmethod
    def among(cls, atoms: Floats, features: Floats) -> "Neighbours":
        count = min(NEAREST, len(atoms))
        rows, cosines = np.empty((len(atoms), count), np.int64), np.empty((len(atoms), count), np.float32)
        frames = np.empty(len(atoms))
        for start in range(0, len(atoms), CHUNK):
            part = slice(start, start + CHUNK)
            to_all = atoms[part] @ atoms.T
            rows[part] = np.argpartition(-to_all, count - 1, axis=1)[:, :count]
            cosines[part] = np.take_along_axis(to_all, rows[part], axis=1)
            frames[part] = (np.einsum("id,ind->in", features[part], features[rows[part]]) >= SAME_SHOT).sum(1)
        cosines *= cosines < SAME
        order = np.argsort(-cosines, axis=1, kind="stable")[:, :VOTERS]
        shares = 1 / np.maximum(frames, 1)
        return cls(np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1), shares)

    def truths(self, own: Floats, kinds: Ints) -> Floats:
        votes, truth = np.nan_to_num(own), np.empty(own.shape, np.float32)
        for start in range(0, len(own), CHUNK):
            part = slice(start, start + CHUNK)
            truth[part] = truths(own[part], votes[self.rows[part]], self.cosines[part], kinds)
        return truth


@dataclass(frozen=True)
class Evidence:
    """The arrays are (pictures, columns) or (columns,), as in `Membership`."""

    words: Ints
    terms: Sequence[Term]
    kinds: Ints
    trust: Floats
    bars: Floats
    from_people: Flags
    """Whether people gave the word to most of the pictures that have it."""
    worth: Floats
    votes: Floats
    truth: Floats

    @classmethod
    def gather(
        cls,
        said: csr_array,
        guessed: csr_array,
        terms: Sequence[Term],
        wanted: Collection[int],
        kept: Floats,
        neighbours: Neighbours,
    ) -> "Evidence":
        """`said` and `guessed` are people's words and the text encoder's. The `wanted` words get a column
        however rare they are. The last columns are `kept`: 1 for a member, 0 for none, NaN if unknown."""
        counts = (said.maximum(guessed) >= TRUE).sum(axis=0)
        commonest = np.argsort(-counts, kind="stable")[: min(MOST_WORDS, np.count_nonzero(counts))]
        words = np.union1d(commonest, list(wanted)).astype(np.int64)
        people, guesses = said[:, words].toarray(), np.minimum(guessed[:, words].toarray(), 0.99)
        described = np.diff(said.indptr) >= ENOUGH_WORDS
        seems = guesses[described] >= TRUE
        trust = (people[described] * seems).sum(axis=0) / (seems.sum(axis=0) + 1)
        trust[~guesses.any(axis=0)] = 1
        guesses[described] *= 1 - trust
        votes = np.maximum(people, guesses)
        have = (votes >= TRUE).sum(axis=0) + 1e-6
        beside_people = ((guesses >= TRUE) & (people == 0))[described].sum(axis=0) / have

        chosen = [terms[word] for word in words]
        kinds = [GRAPHIC if term.role == "graphic" else PHOTO if term.meaning else EITHER for term in chosen]
        own, extra = np.hstack([votes, kept]).astype(np.float32), (0, kept.shape[1])
        all_kinds = np.pad(np.array(kinds, np.int64), extra, constant_values=EITHER)
        truth = neighbours.truths(own, all_kinds)
        from_people = np.pad(2 * people.sum(axis=0) > have, extra, constant_values=True)
        guessed_subjects = (
            np.pad([term.role == "subject" for term in chosen], extra).astype(bool) & ~from_people
        )
        bars = np.ones(len(from_people), np.float32)
        for bar in BARS:
            mean = (truth * (truth >= bar)).sum(axis=0) / ((truth >= bar).sum(axis=0) + 1)
            bars[guessed_subjects & (mean >= MOSTLY_SURE)] = bar
        return cls(
            np.pad(words, extra, constant_values=-1),
            [*chosen, *[Term("")] * kept.shape[1]],
            all_kinds,
            np.pad(trust, extra).astype(np.float32),
            bars,
            from_people,
            np.pad(1 - (1 - GUESS_BESIDE_PEOPLE) * beside_people, extra, constant_values=1),
            np.where(np.isnan(own), truth, own),
            lifted(truth, bars),
        )
