"""The zero-shot scores that a model falls back on for words with little or no training."""

from dataclasses import dataclass

from annotator.arrays import Ints
from annotator.words.vocabulary import Vocabulary
from annotator.words.zero_shot import ZeroShot


@dataclass(frozen=True)
class ZeroShotFallback:
    """Words that are scored by their text embedding, unless training makes them likelier still."""

    vocabulary: Vocabulary
    zero_shot: ZeroShot
    columns: Ints
    """For each of the zero-shot scorer's words, the model's word, or -1 where training has taken over."""
