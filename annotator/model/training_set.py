"""People's training pictures as a model keeps them, and the words that it learns from them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats
from annotator.examples import Example
from annotator.model.serialization import stored
from annotator.words.vocabulary import Vocabulary


def word_table(rows: Iterable[Iterable[int]], words: int) -> csr_array:
    """A (pictures, words) table of ones, from each picture's word numbers."""
    numbers: list[int] = []
    starts = [0]
    for row in rows:
        numbers += sorted(set(row))
        starts.append(len(numbers))
    parts = np.ones(len(numbers), np.float32), np.array(numbers, np.int32), np.array(starts, np.int32)
    return csr_array(parts, shape=(len(starts) - 1, words))


def row_words(table: csr_array, row: int) -> list[int]:
    return table.indices[table.indptr[row] : table.indptr[row + 1]].tolist()


@stored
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

    def labels(self, label_index: "LabelIndex", words: int) -> csr_array:
        """The (pictures, words) table of a model's first `words` words."""
        meant = word_table(
            ([n for n in label_index.implied(typed) if n < words] for typed in self.typed), words
        )
        labels = csr_array(self.words @ meant > 0, dtype=np.float32)
        labels.sort_indices()
        return labels


class LabelIndex:
    """Finds a model's words from what people typed. A closed vocabulary also knows synonyms and plurals."""

    def __init__(self, words: Iterable[str], vocabulary: Vocabulary | None) -> None:
        self.words = list(words)
        self._vocabulary = vocabulary
        self._find: Callable[[str], str | None] = cache(vocabulary.find) if vocabulary else str
        self._numbers = {word.casefold(): i for i, word in enumerate(self.words)}
        self._numbers |= {word: i for i, word in enumerate(self.words)}

    def number(self, typed: str) -> int | None:
        word = self._find(typed)
        return None if word is None else self._numbers.get(word, self._numbers.get(word.casefold()))

    def numbers(self, typed: Collection[str]) -> list[int]:
        return [number for number in map(self.number, typed) if number is not None]

    def implied(self, typed: str) -> list[int]:
        """The word, and in a closed vocabulary its broader words."""
        broader = self._vocabulary.broader(self._find(typed) or "") if self._vocabulary else ()
        return self.numbers((typed, *broader))

    def learn(self, typed: str) -> None:
        """Make it a word of its own, unless it is known or the vocabulary is closed."""
        if self._vocabulary is None and self.number(typed) is None:
            self._numbers[typed.casefold()] = len(self.words)
            self.words.append(typed)
