"""Choosing words that cover a picture's different aspects, rather than near-synonyms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.annotation import SHOWN, Tag
from annotator.arrays import Floats
from annotator.encoders import Encoder
from annotator.model.scores import Scores
from annotator.progress import Progress
from annotator.words.text_cache import encode_cached
from annotator.words.text_embeddings import scene_texts, word_directions, word_texts
from annotator.words.vocabulary import Vocabulary

ALIKE, SAME = 0.35, 0.55
"""The cosines between which two words go from saying different things to saying the same."""
ECHO = 0.07
"""What is left of a word's worth once the same has been said."""
PLAUSIBLE = 0.3
CONSIDERED = 40


@dataclass(frozen=True)
class Diversity:
    vectors: Floats
    """A unit row for each word, less what all words share."""
    broader: Callable[[str], Sequence[str]]
    rarity: Floats
    """Of the first words, where it is known."""

    def choose(self, scores: Scores, top: int | None, threshold: float = SHOWN) -> tuple[Tag, ...]:
        """The `top` best words, each counting less the nearer it is to one before it; or, with no `top`,
        the likely words that stay likely when so discounted."""
        words = scores.in_order()[: max(CONSIDERED, 2 * (top or 0))]
        names = [scores.words[word] for word in words]
        nested = np.array([other in self.broader(name) for name in names for other in names], bool)
        nested = nested.reshape(len(words), len(words))
        overlap = np.clip((self.vectors[words] @ self.vectors[words].T - ALIKE) / (SAME - ALIKE), 0, 1)
        novelty = (1 - (1 - ECHO) * overlap) * np.where(nested | nested.T, ECHO**2, 1)
        rarity = np.array([self.rarity[word] if word < len(self.rarity) else 1 for word in words])
        telling = rarity * scores.probabilities[words] ** 0.1 / (1 + nested.sum(axis=0))

        fresh, left = np.ones(len(words)), np.ones(len(words), bool)
        for _ in range(min(top or len(words), len(words))):
            plausible = left & (fresh * scores.probabilities[words] >= (PLAUSIBLE if top else threshold))
            if not (top or plausible.any()):
                break
            # Of two plausible words that say the same, the rarer or narrower one goes first, and so stays.
            worth = (
                plausible * telling if plausible.any() else np.where(left, fresh * scores.ranks[words], -1)
            )
            best = worth.argmax()
            fresh, left[best] = fresh * novelty[best], False
        return scores.tags(words[~left])


def meanings(vocabulary: Vocabulary, encoder: Encoder, progress: Progress) -> Floats:
    """The words' `vectors`. Not the zero-shot scorer's, whose prompts make any two words somewhat alike."""
    centre = encode_cached(encoder, scene_texts(), progress).mean(axis=0)
    return word_directions(encode_cached(encoder, word_texts(vocabulary), progress), centre)
