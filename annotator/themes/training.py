"""Training's two theme steps: the groups that layer 1 codes over, and then the themes that people see."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import Theme
from annotator.arrays import Floats, Ints
from annotator.encoders import Encoder
from annotator.sparse.dictionary import Dictionary
from annotator.themes.clustering import find_themes
from annotator.themes.describing import describe
from annotator.themes.naming import Labeller, PreviousThemes, name_themes
from annotator.themes.tree import grow_branches
from annotator.words.fallback import ZeroShotFallback
from annotator.words.vocabulary import Vocabulary

GUESSED_POWER = 0.5
"""Among the text encoder's words for a picture, the rarest is the likeliest to be wrong."""


@dataclass(frozen=True)
class ThemeTraining:
    """The dictionary's pictures, and what is known of them."""

    keys: Sequence[str]
    features: Floats
    said: csr_array
    """People's words for the first of the pictures."""
    words: Sequence[str]
    vocabulary: Vocabulary
    fallback: ZeroShotFallback | None
    encoder: Encoder
    descriptions: csr_array
    group_of: Ints
    """Each picture's group in layer 1, or -1."""

    @classmethod
    def start(
        cls,
        keys: Sequence[str],
        features: Floats,
        said: csr_array,
        words: Sequence[str],
        vocabulary: Vocabulary,
        fallback: ZeroShotFallback | None,
        encoder: Encoder,
        cut: float | None,
    ) -> "ThemeTraining":
        descriptions = describe(said, features, fallback)
        group_of = find_themes(descriptions, cut, GUESSED_POWER if fallback else 1)
        return cls(keys, features, said, words, vocabulary, fallback, encoder, descriptions, group_of)

    def finish(
        self, dictionary: Dictionary, non_visual: Ints, before: "History"
    ) -> tuple[tuple[Theme, ...], int]:
        """The themes, and the highest ID number so far. No label has a word of `non_visual`."""
        descriptions = self.descriptions.copy()
        descriptions.data[np.isin(descriptions.indices, non_visual)] = 0
        labeller = Labeller(descriptions, self.words, self.vocabulary.broader)
        levels = grow_branches(self.group_of, descriptions, dictionary.atoms)
        then = dict(zip(before.keys, before.group_of, strict=True))
        now = zip(self.keys, self.group_of.tolist(), strict=True)
        moves = Counter((then[key], group) for key, group in now if key in then)
        return name_themes(
            self.group_of, levels, labeller, PreviousThemes(before.themes, moves, before.issued)
        )


@dataclass(frozen=True)
class History:
    """The themes of the model before."""

    themes: Sequence[Theme] = ()
    keys: Sequence[str] = ()
    group_of: Sequence[int] = ()
    issued: int = 0
    """The highest number that any ID has ever had."""
