"""Judging a library's keywords against the whole library, before anything is learned from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from annotator.arrays import Floats, Ints
from annotator.encoders import Encoder
from annotator.examples import Example
from annotator.feedback.groups import near_cosine, origins_of
from annotator.feedback.visibility import JUDGED, Background, WordPictures, evenly, visibility
from annotator.model.snapshot import Learned
from annotator.model.spread import Spread
from annotator.progress import Progress
from annotator.sparse.dictionary import Dictionary
from annotator.sparse.space import Space
from annotator.words.label_index import LabelIndex
from annotator.words.vocabulary import Vocabulary
from annotator.words.zero_shot import ZeroShot

FEW, ENOUGH = 10, 80
"""Between so many counter-examples from all over the library, the scorer takes over from propagation."""
PROBES = 1000
MOST_CREDIT = 1.0
"""Even a careful keyworder has albums."""
PRACTICE = (2, 8)
"""Between so many pictures, the scorer takes a listed word over from its zero-shot score."""


@dataclass(frozen=True)
class Judgement:
    label_index: LabelIndex
    log_odds: Floats
    """For each of the index's words, that it is visible."""

    @classmethod
    def of(
        cls,
        examples: Sequence[Example],
        untagged: Sequence[Example],
        label_index: LabelIndex,
        whitening: float,
        encoder: Encoder,
        progress: Progress,
    ) -> "Judgement":
        rows_of: dict[int, list[int]] = defaultdict(list)
        for row, example in enumerate(examples):
            for number in {number for word in example.keywords for number in label_index.implied(word)}:
                rows_of[number].append(row)
        log_odds = np.zeros(len(label_index.words), np.float32)
        if not rows_of:
            return cls(label_index, log_odds)

        everything = (*examples, *untagged)
        features = np.array([example.features for example in everything], np.float16)
        background = Background(
            Space.fit(features, whitening), features, origins_of(everything), placed=False
        )
        names = [label_index.words[number] for number in rows_of]
        texts = _texts(names, background.space, encoder, progress)
        for done, (number, name, text) in enumerate(zip(rows_of, names, texts, strict=True), start=1):
            rows = np.array(rows_of[number])
            some = rows[evenly(len(rows), JUDGED)]
            word = WordPictures(
                name, background.pictures(some), background.origins[some], len(rows), rows, text
            )
            log_odds[number] = visibility(word, background)
            progress("Judging words", done, len(names))
        log_odds[list(rows_of)] += _prior(log_odds[list(rows_of)])
        return cls(label_index, log_odds)

    def of_word(self, typed: str) -> float:
        number = self.label_index.number(typed)
        return 0.0 if number is None else float(self.log_odds[number])

    def spread(
        self, words: Sequence[str], said: csr_array, learned: Learned | None, own_words: bool
    ) -> Spread:
        """`said` is the table of people's words. Where the owner wants only certain words, one that the
        scorer has had practice with does without its zero-shot score."""
        log_odds = np.array([self.of_word(word) for word in words], np.float32)
        by_meaning = (said.sum(axis=0) > 0 if own_words else np.ones(len(words))).astype(np.float32)
        if learned and (own_words or self.label_index.identity.closed):
            practice = np.interp(learned.labels.sum(axis=0), PRACTICE, (0, 1)) * (1 - learned.propagated)
            by_meaning[: len(practice)] *= 1 - practice * expit(log_odds[: len(practice)])
        return Spread(log_odds, by_meaning)

    def describes(self, example: Example) -> bool:
        """Whether its keywords say what it shows. An album's name denies no other word."""
        spreads = self.label_index.identity.spreads
        return any(self.of_word(word) >= 0 and spreads(word) is not False for word in example.keywords)


def scorer_shares(dictionary: Dictionary, labels: csr_array, bursts: Ints) -> Floats:
    """For each word, how far the scorer can be relied on, from 0 to 1.

    It learns a word from the keyworded pictures that lack it. If those are few, or all of one or two kinds,
    it would give the word to whatever is unlike them.
    """
    distinct = 1 / np.bincount(bursts)[bursts]
    lacking = np.minimum(distinct.sum() - distinct @ labels, _effective_sample(dictionary))
    return np.clip(np.log(np.maximum(lacking, FEW) / FEW) / np.log(ENOUGH / FEW), 0, 1).astype(np.float32)


def _prior(evidence: Floats) -> float:
    """The log-odds that any keyword of this library is visible, by expectation-maximisation. Among many
    words that say nothing, a few would pass by chance."""
    prior = 0.0
    for _ in range(20):
        prior = float(logit((expit(evidence + prior).sum() + 2) / (len(evidence) + 4)))
    return min(prior, MOST_CREDIT)


def _effective_sample(dictionary: Dictionary) -> float:
    """The size of a random sample of the library that would lie as near to its pictures as the keyworded do.

    Of n random pictures, the nearest to any picture is on average beaten by 1 / (n + 1) of the library.
    """
    atoms, keyworded = dictionary.atoms, dictionary.others.first_row
    rows = evenly(len(atoms), PROBES)
    to_sample, to_keyworded = (atoms[rows] @ atoms[each].T for each in (rows, evenly(keyworded, PROBES)))
    for cosines in (to_sample, to_keyworded):
        cosines[cosines >= near_cosine(dictionary.space, len(atoms))] = -1
    nearer = (to_sample > to_keyworded.max(axis=1, keepdims=True) + 1e-4).mean()
    return float(1 / max(nearer, 1e-6) - 1)


def _texts(names: list[str], space: Space, encoder: Encoder, progress: Progress) -> Sequence[Floats | None]:
    if not encoder.reads_text:
        return [None] * len(names)
    return list(space.directions(ZeroShot.build(Vocabulary.of(names), encoder, progress).vectors))
