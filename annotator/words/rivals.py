"""Words that exclude one another: a creature is of one kind, though an encoder may see two in it.

Each word is scored alone, so a running dog can be a likely dog and a likely horse. Kinds that claim the same
regions share one probability, as in a softmax. A dog beside a cat claims other regions, and both stay. In a
library, a kind that is common there weighs more against its rivals: a dog owner's doubtful animal is a dog.
"""

import numpy as np

from annotator.arrays import Flags, Floats, Ints
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary

EXCLUSIVE = "animal"
"""The words directly beneath this one are the kinds. Vehicles, food and furniture too often come together."""
STRONGEST = 8
USUAL_OVERLAP = 0.7
"""For a picture that has no regions."""
UNSEEN = 10
"""Each kind counts as seen so many times more, so a small library leans to none. Chosen on training rows."""


def species_of(vocabulary: Vocabulary) -> Ints:
    """(words,): a number for each kind, or -1. Words are known by their built-in namesakes."""
    built_in, numbers = built_in_vocabulary(), dict[str, int]()

    def number(word: str) -> int:
        for name in (word, *vocabulary.synonyms(word), *vocabulary.broader(word)):
            for kind in (found, *built_in.broader(found)) if (found := built_in.find(name)) else ():
                if tuple(built_in.broader(kind)) == (EXCLUSIVE,):
                    return numbers.setdefault(kind, len(numbers))
        return -1

    return np.array([*map(number, vocabulary.words)], np.int64)


def log_prior(shown: Flags, species: Ints) -> Floats:
    """(words,): the log of how many pictures show each word's kind. `shown` is (pictures, words)."""
    counts = {kind: shown[:, species == kind].any(axis=1).sum() for kind in set(species.tolist()) - {-1}}
    return np.log([UNSEEN + counts.get(kind, 0) for kind in species.tolist()], dtype=np.float32)


def contested(
    logits: Floats, species: Ints, region_fits: Floats | None, prior: Floats | None = None
) -> Floats:
    """One picture's logits, each against its strongest rival. `region_fits` is (regions, words)."""
    prior = np.zeros_like(logits) if prior is None else prior
    rivals = np.argsort(-logits - prior)[:STRONGEST]
    overlap: Floats | float = USUAL_OVERLAP
    if region_fits is not None:
        claims = np.exp(region_fits - region_fits.max(axis=0))
        claims = np.sqrt(claims / claims.sum(axis=0))
        overlap = np.square(claims.T @ claims[:, rivals])
    against = np.minimum((logits + prior)[rivals] - prior[:, None], 30)
    odds = overlap * (species[:, None] != species[rivals]) * np.exp(against)
    return logits - np.log1p(odds.max(axis=1, initial=0))
