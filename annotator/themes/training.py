"""Training's two theme steps: the groups that layer 1 codes over, and then the themes that people see."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from annotator.annotation import Theme
from annotator.arrays import Floats, Ints
from annotator.encoders import Encoder
from annotator.sparse.dictionary import Dictionary
from annotator.sparse.tables import row_words
from annotator.themes.browsing import Sample, browsing_themes
from annotator.themes.clustering import find_themes
from annotator.themes.covers import beauty
from annotator.themes.describing import describe, guess
from annotator.themes.membership import Membership
from annotator.themes.naming import Labeller, PreviousThemes, name_themes
from annotator.themes.succession import History
from annotator.themes.tree import grow_branches
from annotator.themes.wording import Term
from annotator.words.fallback import ZeroShotFallback
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary

GUESSED_POWER = 0.5
"""Among the text encoder's words for a picture, the rarest is the likeliest to be wrong."""
SAMPLE = 6000
"""The pictures among which the themes that people see are found."""
KEPT_EXAMPLES = 50
"""So many pictures of each kept theme join the sample."""
FAINT = 0.05


@dataclass(frozen=True)
class Themes:
    themes: tuple[Theme, ...]
    issued: int
    membership: Membership | None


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

    def finish(self, dictionary: Dictionary, non_visual: Ints, before: History, as_published: bool) -> Themes:
        """No theme rests on a word of `non_visual`. `as_published` shows the groups of layer 1 themselves."""
        if as_published or dictionary.coding.single_layer:
            return self._clusters(dictionary, non_visual, before)
        allowed = np.ones(len(self.words), np.float32)
        allowed[non_visual] = 0
        terms = [term if allowed[word] else Term("") for word, term in enumerate(self._terms())]
        sample = self._sample(dictionary, diags_array(allowed), before)
        themes, membership = browsing_themes(sample, terms, len(self.keys), before)
        return Themes(themes, before.issued, membership)

    def _terms(self) -> Iterator[Term]:
        built_in, fallback = built_in_vocabulary(), self.fallback
        listed = set(fallback.columns.tolist()) if fallback else set()
        for number, word in enumerate(self.words):
            # A capital on a word that is not scored by its meaning marks a name: the horse Daisy.
            meaning = (built_in.find(word) if number in listed or word.islower() else None) or ""
            yield Term(word, meaning, (*self.vocabulary.broader(word), *built_in.broader(meaning)))

    def _sample(self, dictionary: Dictionary, allowed: csr_array, before: History) -> Sample:
        """With no text encoder, only people's pictures have anything to say."""
        examples = {key for kept in before.kept for key in kept.examples[:KEPT_EXAMPLES]}
        keys = self.keys if self.fallback else self.keys[: self.said.shape[0]]
        # By a hash of the key, so that a picture stays in the sample from one training to the next.
        order = np.argsort([zlib.crc32(key.encode(errors="replace")) for key in keys], kind="stable")
        rows = np.union1d(order[:SAMPLE], [row for row, key in enumerate(self.keys) if key in examples])
        rows = rows.astype(np.int64)
        features = self.features[rows].astype(np.float32)
        said = csr_array(self.said[rows[rows < self.said.shape[0]]], dtype=np.float32)
        said.resize(len(rows), len(self.words))
        guessed = csr_array(said.shape, dtype=np.float32)
        if self.fallback:
            guessed = guess(self.fallback, self.features, rows, len(self.words), FAINT)[rows]
        said, guessed = (csr_array(table @ allowed) for table in (said, guessed))
        said.eliminate_zeros()
        own_keys = [self.keys[row] for row in rows]
        return Sample(
            rows, own_keys, features, dictionary.atoms[rows], said, guessed, beauty(features, self.encoder)
        )

    def _clusters(self, dictionary: Dictionary, non_visual: Ints, before: History) -> Themes:
        descriptions = self.descriptions.copy()
        descriptions.data[np.isin(descriptions.indices, non_visual)] = 0
        labeller = Labeller(descriptions, self.words, self.vocabulary.broader)
        levels = grow_branches(self.group_of, descriptions, dictionary.atoms)
        rows, members = before.shared(self.keys)
        # A cluster comes before the branches above it.
        then = [min(row_words(members, row), default=-1) for row in range(len(rows))]
        moves = Counter(zip(map(int, then), self.group_of[rows].tolist(), strict=True))
        previous = PreviousThemes(before.themes, moves, before.issued)
        return Themes(*name_themes(self.group_of, levels, labeller, previous), membership=None)
