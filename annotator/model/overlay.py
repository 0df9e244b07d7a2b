"""What people have said since training. It lies over a snapshot, which never changes."""

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats
from annotator.examples import Example
from annotator.feedback.propagation import Propagation
from annotator.model.snapshot import Snapshot
from annotator.sparse.dictionary import Query
from annotator.sparse.tables import row_words
from annotator.words.label_index import LabelIndex


class Overlay:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.rows = {key: row for row, key in enumerate(snapshot.keys)}
        self.label_index = LabelIndex(snapshot.words, snapshot.vocabulary)
        """The snapshot's words, and then those taught since."""
        self.present = np.ones(len(snapshot.keys), bool)
        """For each dictionary picture: false once it is forgotten."""
        self.labels: csr_array | None = snapshot.labels
        """The snapshot's labels, less those that people have taken back. Copied at the first change."""
        self.propagation = Propagation(snapshot.dictionary.atoms, snapshot.keys)
        for row in snapshot.rows_to_propagate():
            self.teach(snapshot.pictures.example(row))

    def teach(self, example: Example) -> None:
        """Take what a person now says of a picture in place of all that was said of it before."""
        for word in example.words:
            self.label_index.learn(word)
        words = {number for word in example.words for number in self.label_index.implied(word)}
        if (row := self.rows.get(example.key)) is not None:
            self.present[row] = True
            words -= self._keep_labels(row, words)
        if learned := self._snapshot.learned:
            words -= set(learned.non_visual.tolist())
        picture = self._snapshot.dictionary.space.place(example.features[None])[0]
        self.propagation.set(example.key, picture, words, self.label_index.numbers(example.rejected))

    def forget(self, key: str) -> None:
        self.propagation.drop(key)
        if key in self.rows:
            self.present[self.rows[key]] = False

    def correct(self, probabilities: Floats, query: Query, key: str | None) -> Floats:
        """The snapshot's probabilities after the corrections, with those of the words taught since."""
        every_word = np.zeros(len(self.label_index.words), np.float32)
        every_word[: len(probabilities)] = probabilities
        return self.propagation.adjust(every_word, query.picture, key)

    def _keep_labels(self, row: int, words: set[int]) -> set[int]:
        """Drop a keyworded picture's labels other than `words`. Returns those that the scorer covers."""
        learned, labels = self._snapshot.learned, self.labels
        if learned is None or labels is None or row >= labels.shape[0]:
            return set()
        had = row_words(labels, row)
        if not words.issuperset(had):
            labels = self.labels = labels.copy() if labels is learned.labels else labels
            labels.data[labels.indptr[row] : labels.indptr[row + 1]] = [word in words for word in had]
            labels.eliminate_zeros()
        return {word for word in words.intersection(had) if not learned.one_sided[word]}
