"""A new model's words: first its own vocabulary's, then the built-in ones, then those of corrections."""

from dataclasses import dataclass

import numpy as np

from annotator.base import Floor
from annotator.encoders import Encoder
from annotator.progress import Progress
from annotator.training_set import Speller, TrainingSet
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from annotator.words.zero_shot import ZeroShot


@dataclass(frozen=True)
class ModelWords:
    own: Vocabulary
    """The closed vocabulary, or else the words of keyworded pictures."""
    listed: Vocabulary | None
    """The list that can be scored by meaning alone, if the encoder reads text."""
    speller: Speller
    outside: list[str]
    """People's words that a closed vocabulary leaves out."""

    @classmethod
    def of(
        cls, pictures: TrainingSet, closed: Vocabulary | None, built_in: bool, encoder: Encoder
    ) -> "ModelWords":
        own = closed or Vocabulary.of(pictures.commonest_spellings())
        listed = (closed or (built_in_vocabulary() if built_in else None)) if encoder.reads_text else None
        said = [pictures.typed[word] for word in np.unique(pictures.words.indices)]
        speller = Speller(own.words, closed)
        for word in (*(listed.words if listed else ()), *said):
            speller.learn(word)
        return cls(own, listed, speller, [word for word in said if speller.number(word) is None])

    @property
    def all(self) -> tuple[str, ...]:
        return tuple(self.speller.words)

    def floor(self, encoder: Encoder, progress: Progress) -> Floor | None:
        if self.listed is None:
            return None
        zero_shot = ZeroShot.build(self.listed, encoder, progress)
        return Floor(self.listed, zero_shot, np.array(self.speller.numbers(zero_shot.words)))
