"""People's training pictures as a model keeps them, and the words that it learns from them."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints
from annotator.examples import Example
from annotator.sparse.tables import row_words, word_table
from annotator.words.label_index import LabelIndex


@dataclass(frozen=True)
class TrainingSet:
    """Examples in tables, first those that the scorer learns from. Words stand as people typed them."""

    keys: tuple[str, ...]
    features: Floats
    keyworded: int
    typed: tuple[str, ...]
    words: csr_array
    rejected: csr_array
    context: csr_array
    taught_words: csr_array | None = None
    """Those of `words` that came by corrections. If None, all that are not in the first `keyworded` rows."""

    @classmethod
    def of(cls, examples: Sequence[Example], keyworded: Sequence[Example], dimensions: int) -> "TrainingSet":
        first = set(map(id, keyworded))
        examples = [*keyworded, *(example for example in examples if id(example) not in first)]
        typed = sorted({word for e in examples for word in (*e.words, *e.rejected, *e.context)})
        number = {word: i for i, word in enumerate(typed)}.__getitem__
        features = np.empty((len(examples), dimensions), np.float16)
        for row, example in enumerate(examples):
            features[row] = example.features
        tables = (
            word_table((map(number, getattr(example, part)) for example in examples), len(typed))
            for part in ("words", "rejected", "context", "taught_words")
        )
        return cls(tuple(e.key for e in examples), features, len(keyworded), tuple(typed), *tables)

    def example(self, row: int) -> Example:
        words, rejected, context = (
            self._typed(table, row) for table in (self.words, self.rejected, self.context)
        )
        keywords, features = self.keywords(row), self.features[row].astype(np.float32)
        taught = tuple(word for word in words if word not in keywords) if keywords else ()
        return Example(self.keys[row], features, words, rejected, bool(keywords), context, taught)

    def keywords(self, row: int) -> tuple[str, ...]:
        """A dictionary picture's words, less those of corrections."""
        if row >= (self.keyworded if self.taught_words is None else len(self.keys)):
            return ()
        taught = () if self.taught_words is None else self._typed(self.taught_words, row)
        return tuple(word for word in self._typed(self.words, row) if word not in taught)

    def sample(self, most: int, preferred: Container[str]) -> Ints:
        """Keyworded rows in a random order, those with `preferred` keys first."""
        rows = np.random.default_rng(0).permutation(self.keyworded)
        return rows[np.argsort([self.keys[row] not in preferred for row in rows], kind="stable")][:most]

    def __iter__(self) -> Iterator[Example]:
        return map(self.example, range(len(self.keys)))

    def labels(self, label_index: LabelIndex, words: int) -> csr_array:
        """The (pictures, words) table of a model's first `words` words."""
        meant = word_table(
            ([n for n in label_index.implied(typed) if n < words] for typed in self.typed), words
        )
        labels = csr_array(self.words @ meant > 0, dtype=np.float32)
        labels.sort_indices()
        return labels

    def _typed(self, table: csr_array, row: int) -> tuple[str, ...]:
        return tuple(self.typed[word] for word in row_words(table, row))
