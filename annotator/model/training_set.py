"""People's training pictures as a model keeps them, and the words that it learns from them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats
from annotator.examples import Example
from annotator.sparse.tables import row_words, word_table
from annotator.words.label_index import LabelIndex


@dataclass(frozen=True)
class TrainingSet:
    """Examples in tables, keyworded ones first. Words stand as people typed them."""

    keys: tuple[str, ...]
    features: Floats
    keyworded: int
    typed: tuple[str, ...]
    words: csr_array
    rejected: csr_array
    context: csr_array

    @classmethod
    def of(cls, examples: Sequence[Example], dimensions: int) -> "TrainingSet":
        keyworded = [example for example in examples if example.keyworded and example.words]
        examples = keyworded + [example for example in examples if not (example.keyworded and example.words)]
        typed = sorted({word for e in examples for word in (*e.words, *e.rejected, *e.context)})
        number = {word: i for i, word in enumerate(typed)}.__getitem__
        features = np.empty((len(examples), dimensions), np.float16)
        for row, example in enumerate(examples):
            features[row] = example.features
        tables = (
            word_table((map(number, getattr(example, part)) for example in examples), len(typed))
            for part in ("words", "rejected", "context")
        )
        return cls(tuple(e.key for e in examples), features, len(keyworded), tuple(typed), *tables)

    def example(self, row: int) -> Example:
        words, rejected, context = (
            tuple(self.typed[word] for word in row_words(table, row))
            for table in (self.words, self.rejected, self.context)
        )
        features = self.features[row].astype(np.float32)
        return Example(self.keys[row], features, words, rejected, row < self.keyworded, context)

    def __iter__(self) -> Iterator[Example]:
        return map(self.example, range(len(self.keys)))

    def commonest_spellings(self) -> list[str]:
        """The words of keyworded pictures. Of "Beach" and "beach", the commoner stands for both."""
        counts = Counter(self.words[: self.keyworded].indices.tolist())
        spellings: dict[str, str] = {}
        for word, _ in counts.most_common():
            spellings.setdefault(self.typed[word].casefold(), self.typed[word])
        return sorted(spellings.values())

    def labels(self, label_index: LabelIndex, words: int) -> csr_array:
        """The (pictures, words) table of a model's first `words` words."""
        meant = word_table(
            ([n for n in label_index.implied(typed) if n < words] for typed in self.typed), words
        )
        labels = csr_array(self.words @ meant > 0, dtype=np.float32)
        labels.sort_indices()
        return labels
