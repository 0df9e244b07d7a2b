"""Fits the weights of annotator/words/phrases.py on training pictures, and writes them.

python -m benchmarks.phrases_fit
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp

from annotator.annotation import SEARCHABLE
from annotator.arrays import Flags, Floats
from annotator.encoders import load_encoder
from annotator.words.identity import WordIdentity
from annotator.words.phrases import TAG_SIGNALS, WEIGHTS_FILE, Signals, encode_phrase
from annotator.words.vocabulary import built_in_vocabulary
from annotator.words.zero_shot import ZeroShot
from benchmarks import phrase_queries
from benchmarks.phrase_queries import Collection
from indexer.search.clauses import Phrase
from indexer.search.lexicon import Lexicon
from indexer.search.parser import parse

FIT = (
    "subject",
    "presence",
    "best scene",
    "weakest word",
    "mean word",
    "doubt",
    "tags",
    "weakest tag",
    "choices",
)
CLOSER = ("region", "weakest region", "mean region", "like the best")
OF_THE_PHRASE = ("listed", "length", "rarest word", "constant")
# The spread differs between encoders, so it may order pictures but not decide on them.
ORDER, DECISION = (*FIT, "spread", *CLOSER), (*FIT, *OF_THE_PHRASE)

CANDIDATES = 120
KEPT = {"short": (20, 0.92), "long": (10, 0.75)}
"""For this share of phrases, the margin must keep this many pictures."""
KEPT_OF_A_WORD = 10, 0.5
WORD_PROOF = ("subject", "best scene", "rarest word", "constant")
PRESENT_FOUND = {"phrase": 0.975, "word": 0.6}
"""The share of those from captions that must find something. Many single words show nothing: "looks"."""
ABSENT_FOUND = 0.1
"""The share of absent words and gibberish that may pass the test for words that no dictionary has."""
LIBRARY_SIZES = (30, 200, 1000)


@dataclass(frozen=True)
class Sample:
    length: str
    is_phrase: bool
    signals: Signals
    right: Flags
    best: np.ndarray
    closer: Signals

    @property
    def is_word(self) -> bool:
        return not self.signals["length"].any()

    def table(self, names: tuple[str, ...]) -> Floats:
        return np.stack([np.broadcast_to(self.signals[name], self.right.shape) for name in names], axis=1)

    def table_of_the_best(self) -> Floats:
        return np.hstack(
            [self.table(ORDER[: -len(CLOSER)])[self.best], np.stack([self.closer[n] for n in CLOSER], 1)]
        )


def samples(collection: Collection) -> list[Sample]:
    encoder, vocabulary = load_encoder(), built_in_vocabulary()
    features = np.array([picture.features for picture in collection.pictures], np.float32)
    regions = [picture.regions for picture in collection.pictures]
    scores = ZeroShot.build(vocabulary, encoder).probabilities(features, regions)
    scores *= scores >= SEARCHABLE
    lexicon, found = Lexicon(vocabulary.words, vocabulary.words, WordIdentity()), []
    absent = dict.fromkeys(collection.absent, np.zeros(len(features), bool))
    sentences = dict(list(collection.sentences.items())[:150])
    for text, right in (collection.phrases | sentences | collection.words | absent).items():
        wanted = [clause.wanted for group in parse(text, lexicon, lambda _: False).groups for clause in group]
        if len(wanted) != 1 or not isinstance(phrase := wanted[0], Phrase) or not phrase.is_guessed:
            continue
        encoded = encode_phrase(encoder, phrase.text, tuple(word.text for word in phrase.content))
        columns = ([vocabulary.words.index(tag) for tag in word.tags] for word in phrase.content)
        tags = np.stack([scores[:, some].max(axis=1, initial=0) for some in columns], axis=1)
        signals = encoded.signals(features, tags, np.array([word.is_listed for word in phrase.content]))
        best = np.argsort(-signals["subject"] - 0.3 * signals["presence"] - 0.6 * signals["tags"])[
            :CANDIDATES
        ]
        closer = encoded.closer_signals(features[best], [regions[row] for row in best])
        length = "long" if encoded.is_long else "short"
        found.append(Sample(length, text in collection.phrases, signals, right, best, closer))
    return found


def fit_order(some: list[Sample], steps: int = 80) -> Floats:
    """LambdaRank: a logistic loss on pairs, each weighted by what swapping them does to nDCG."""
    tables, right = np.array([s.table_of_the_best() for s in some]), np.array([s.right[s.best] for s in some])
    tables -= tables.mean(axis=1, keepdims=True)
    scale = tables.std(axis=(0, 1))
    tables /= scale
    ideal = np.array([(1 / np.log2(2 + np.arange(min(20, s.right.sum())))).sum() for s in some])
    query, place = np.nonzero(right)
    weights, velocity = np.eye(len(ORDER))[0], 0
    for _ in range(steps):
        scores = tables @ weights
        discounts = 1 / np.log2(2 + np.argsort(np.argsort(-scores)))
        pulls = np.abs(discounts[query, place, None] - discounts[query]) * ~right[query] / ideal[query, None]
        pulls *= expit(scores[query] - scores[query, place, None])
        gradient = np.zeros(scores.shape)
        gradient[query, place] = pulls.sum(axis=1)
        np.subtract.at(gradient, query, pulls)
        velocity = 0.8 * velocity + np.tensordot(gradient, tables, 2) / pulls.sum()
        weights = weights + 0.25 * velocity
    return weights / scale


def fit_match(some: list[Sample]) -> Floats:
    """Logistic regression, less the logit at which a picture matches."""
    table, right = np.vstack([s.table(DECISION) for s in some]), np.concatenate([s.right for s in some])
    weights = np.zeros(len(DECISION))
    for _ in range(12):
        chances = expit(table @ weights)
        curvature = (table.T * chances * (1 - chances)) @ table + np.eye(len(weights))
        weights += np.linalg.solve(curvature, table.T @ (right - chances) - weights)
    return weights - logit(SEARCHABLE) * (np.array(DECISION) == "constant")


def fit_proof(
    some: list[Sample], names: tuple[str, ...], counted: Callable[[Sample], bool], found: float
) -> Floats:
    """Multiple-instance logistic regression: a library holds a thing if its best picture says so.

    The threshold lets a share of the `counted` samples be `found`.
    """
    random, bags, present, is_counted = np.random.default_rng(0), [], [], []
    for sample in some:
        for size in LIBRARY_SIZES:
            rows = random.permutation(len(sample.right))[:size]
            if sample.right.any():
                rows[0] = random.choice(np.flatnonzero(sample.right))
            rows = rows[np.argsort(-sample.signals["subject"][rows] - sample.signals["tags"][rows])[:30]]
            bags.append(np.column_stack([sample.table(names)[rows], np.full(len(rows), np.log(size))]))
            present.append(sample.right.any())
            is_counted.append(counted(sample) and size == LIBRARY_SIZES[-1])
    tables, truth = np.array(bags), np.array(present)
    shares = np.where(truth, 2 / truth.sum(), 1 / (~truth).sum())

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = 4 * tables @ weights
        best = logsumexp(scores, axis=1)
        errors = shares * (expit(best / 4) - truth)
        gradient = np.tensordot(errors[:, None] * np.exp(scores - best[:, None]), tables, 2)
        value = shares @ np.logaddexp(0, np.where(truth, -best, best) / 4)
        return value + 1e-4 * weights @ weights, gradient + 2e-4 * weights

    weights = minimize(loss, np.eye(tables.shape[2])[0], jac=True, method="L-BFGS-B").x
    weights[names.index("constant")] -= np.quantile(
        (tables @ weights).max(axis=1)[is_counted],
        1 - found,
    )
    return weights


def fit_margin(some: list[Sample], order: Floats, kept: int, share: float) -> float:
    names = ORDER[: -len(CLOSER)]
    weights = order[: len(names)]
    untagged = weights * ~np.isin(names, TAG_SIGNALS)
    gaps = [
        (table @ untagged).max() - np.sort(table @ weights)[-kept] for table in (s.table(names) for s in some)
    ]
    return round(float(np.quantile(gaps, share)), 3)


def fitted(flickr: list[Sample], coco: list[Sample]) -> dict[str, dict[str, float]]:
    """The order and the matches are fitted on people's own wording, which only Flickr8k has."""

    def named(names: tuple[str, ...], weights: Floats) -> dict[str, float]:
        return dict(zip(names, weights.round(3).tolist(), strict=True))

    found: dict[str, dict[str, float]] = {"margin": {}}
    # No sum of signals holds far outside their usual range. A fit that no absent thing reaches is proof too.
    absent = [sample.signals["subject"].max() for sample in flickr + coco if not sample.right.any()]
    found["sure"] = {"subject": round(float(max(absent)), 3)}
    words, phrases = ([s for s in flickr + coco if s.is_word == is_word] for is_word in (True, False))
    for kind, (some, names, counted, share) in {
        "phrase": (phrases, DECISION, lambda s: s.is_phrase, PRESENT_FOUND["phrase"]),
        "word": (words, WORD_PROOF, lambda s: s.right.any(), PRESENT_FOUND["word"]),
        "odd word": (words, WORD_PROOF, lambda s: not s.right.any(), ABSENT_FOUND),
    }.items():
        found[f"proof, {kind}"] = named((*names, "library size"), fit_proof(some, names, counted, share))
    for length, kept in KEPT.items():
        some = [sample for sample in flickr if sample.length == length and sample.right.any()]
        ranked = [sample for sample in some if sample.is_phrase or length == "long"]
        order = fit_order(ranked)
        found[f"order, {length}"] = named(ORDER, order)
        found[f"match, {length}"] = named(DECISION, fit_match(some))
        found["margin"][length] = fit_margin(ranked, order, *kept)
        if length == "short":
            found["margin"]["word"] = fit_margin([s for s in some if s.is_word], order, *KEPT_OF_A_WORD)
    return found


def main() -> None:
    flickr = [sample for part in range(4) for sample in samples(phrase_queries.flickr("train", part))]
    coco = [sample for part in range(2) for sample in samples(phrase_queries.coco("train", part))]
    WEIGHTS_FILE.write_text(json.dumps(fitted(flickr, coco), indent=1) + "\n")


if __name__ == "__main__":
    main()
