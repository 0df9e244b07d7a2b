"""A new model's words: first its own vocabulary's, then the built-in ones, then those of corrections."""

from dataclasses import dataclass

import numpy as np

from annotator.encoders import Encoder
from annotator.model.training_set import TrainingSet
from annotator.progress import Progress
from annotator.words.fallback import ZeroShotFallback
from annotator.words.label_index import LabelIndex
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from annotator.words.zero_shot import ZeroShot


@dataclass(frozen=True)
class LabelSpace:
    own: Vocabulary
    """The closed vocabulary, or else the words of keyworded pictures."""
    listed: Vocabulary | None
    """The list that can be scored by meaning alone, if the encoder reads text."""
    label_index: LabelIndex
    outside: list[str]
    """People's words that a closed vocabulary leaves out."""

    @classmethod
    def of(
        cls, pictures: TrainingSet, closed: Vocabulary | None, built_in: bool, encoder: Encoder
    ) -> "LabelSpace":
        own = closed or Vocabulary.of(pictures.commonest_spellings())
        listed = (closed or (built_in_vocabulary() if built_in else None)) if encoder.reads_text else None
        said = [pictures.typed[word] for word in np.unique(pictures.words.indices)]
        label_index = LabelIndex(own.words, closed)
        for word in (*(listed.words if listed else ()), *said):
            label_index.learn(word)
        return cls(own, listed, label_index, [word for word in said if label_index.number(word) is None])

    @property
    def all(self) -> tuple[str, ...]:
        return tuple(self.label_index.words)

    def fallback(self, encoder: Encoder, progress: Progress) -> ZeroShotFallback | None:
        if self.listed is None:
            return None
        zero_shot = ZeroShot.build(self.listed, encoder, progress)
        return ZeroShotFallback(self.listed, zero_shot, np.array(self.label_index.numbers(zero_shot.words)))
