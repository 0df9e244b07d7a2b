"""Fits the weights of annotator/words/phrases.py on training pictures, and writes them.

python -m benchmarks.phrases_fit
"""

import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp

from annotator.annotation import SEARCHABLE
from annotator.arrays import Flags, Floats
from annotator.encoders import load_encoder
from annotator.words.identity import WordIdentity
from annotator.words.phrases import TAG_SIGNALS, WEIGHTS_FILE, SceneFits, Signals, encode_phrase
from annotator.words.vocabulary import built_in_vocabulary
from annotator.words.zero_shot import ZeroShot
from benchmarks import phrase_queries
from benchmarks.phrase_queries import Collection
from indexer.search.clauses import Phrase
from indexer.search.lexicon import Lexicon
from indexer.search.parser import parse

FIT = (
    "subject",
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
VAGUENESS = ("vagueness", "great vagueness")
FAMILIARITY = ("rarest untagged", "all listed", "usual words", "usual phrase", *VAGUENESS)
# The spread differs between encoders, so it may order pictures but not decide on them.
ORDER, DECISION = (*FIT, "spread", *CLOSER), (*FIT, *OF_THE_PHRASE)

CANDIDATES = 120
KEPT = {"short": (20, 0.92), "long": (10, 0.75)}
"""For this share of phrases, the margin must keep this many pictures."""
KEPT_OF_A_WORD = 10, 0.5
PROOF = (*DECISION, *FAMILIARITY)
WORD_PROOF = ("subject", "weakest word", "best scene", "rarest word", *VAGUENESS, "constant")
ODD_PROOF = ("subject", "constant")
"""Gibberish seems as general and as usual as any word, so only a picture's fit may speak for it."""
PRESENT_FOUND = {"short": 0.97, "long": 0.997, "word": 0.68}
"""The share of those from captions that must find something. Many single words show nothing: "looks"."""
ABSENT_FOUND = 0.1
"""The share of absent words and gibberish that may pass the test for words that no dictionary has."""
SHARES = {"phrases": 1.5, "sentences": 0.7, "words": 1.0, "rare": 0.7, "absent": 2.0}
"""What each kind of query weighs in the proof."""
LIBRARY_SIZES = (30, 200, 1000)
BAG = 30
FEWEST_OF_A_KIND = 600
PENALTY = 1e-3


@dataclass(frozen=True)
class Sample:
    length: str
    kind: str
    """The field of `Collection` that it is from."""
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
    queries = {kind: getattr(collection, kind) for kind in SHARES}
    queries["absent"] = dict.fromkeys(collection.absent, np.zeros(len(features), bool))
    pictures = SceneFits.of(encode_phrase(encoder, "dog", ("dog",)).embeddings, features)
    for kind, text, right in ((each, *query) for each in queries for query in queries[each].items()):
        wanted = [clause.wanted for group in parse(text, lexicon, lambda _: False).groups for clause in group]
        if len(wanted) != 1 or not isinstance(phrase := wanted[0], Phrase) or not phrase.is_guessed:
            continue
        encoded = encode_phrase(encoder, phrase.text, tuple(word.text for word in phrase.content))
        columns = ([vocabulary.words.index(tag) for tag in word.tags] for word in phrase.content)
        tags = np.stack([scores[:, some].max(axis=1, initial=0) for some in columns], axis=1)
        signals = encoded.signals(pictures, tags, np.array([word.is_listed for word in phrase.content]))
        best = np.argsort(-signals["subject"] - 0.5 * signals["tags"])[:CANDIDATES]
        is_ranked = kind in ("phrases", "sentences")
        closer = encoded.closer_signals(features[best], [regions[row] for row in best]) if is_ranked else {}
        found.append(Sample("long" if encoded.is_long else "short", kind, signals, right, best, closer))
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


def fit_proof(some: list[Sample], names: tuple[str, ...]) -> Floats:
    """Multiple-instance logistic regression: a library holds a thing if its best picture says so."""
    random, bags, kinds = np.random.default_rng(0), [], []
    for sample in some:
        table = sample.table(names)
        for size in LIBRARY_SIZES:
            rows = random.permutation(len(sample.right))[:size]
            if sample.right.any():
                rows[0] = random.choice(np.flatnonzero(sample.right))
            rows = rows[np.argsort(-sample.signals["subject"][rows])[:BAG]]
            bags.append(np.column_stack([table[rows], np.full(len(rows), np.log(size), np.float32)]))
            kinds.append(sample.kind)
    tables, truth, counts = np.array(bags), np.array(kinds) != "absent", Counter(kinds)
    shares = np.array([SHARES[kind] / max(counts[kind], FEWEST_OF_A_KIND) for kind in kinds])
    # Centred and scaled, the signals need a tenth of the steps.
    is_constant = np.array([*names, ""]) == "constant"
    means = tables.mean(axis=(0, 1), dtype=float) * ~is_constant
    scales = tables.std(axis=(0, 1), dtype=float) + is_constant
    tables = (tables - means) / scales

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = 4 * (tables @ weights)
        best = logsumexp(scores, axis=1)
        errors = shares * (expit(best / 4) - truth)
        gradient = np.tensordot(errors[:, None] * np.exp(scores - best[:, None]), tables, 2)
        value = shares @ np.logaddexp(0, np.where(truth, -best, best) / 4)
        return value + PENALTY * weights @ weights, gradient + 2 * PENALTY * weights

    # A tag must never take a match away.
    bounds = [(0 if name in TAG_SIGNALS else None, None) for name in (*names, "")]
    weights = minimize(loss, np.eye(len(scales))[0], jac=True, method="L-BFGS-B", bounds=bounds).x / scales
    return weights - is_constant * (means @ weights)


def letting_through(share: float, some: list[Sample], names: tuple[str, ...], weights: Floats) -> Floats:
    """The weights of a proof, with the constant at which this share of the samples passes."""
    best = [(s.table(names) @ weights[:-1]).max() + weights[-1] * np.log(len(s.right)) for s in some]
    return weights - np.quantile(best, 1 - share) * (np.array([*names, ""]) == "constant")


def fit_margin(some: list[Sample], order: Floats, kept: int, share: float) -> float:
    names = ORDER[: -len(CLOSER)]
    weights = order[: len(names)]
    untagged = weights * ~np.isin(names, TAG_SIGNALS)
    gaps = [
        (table @ untagged).max() - np.sort(table @ weights)[-kept] for table in (s.table(names) for s in some)
    ]
    return round(float(np.quantile(gaps, share)), 3)


def fitted(flickr: list[Sample], coco: list[Sample]) -> dict[str, dict[str, float]]:
    """The matches and a short phrase's order are fitted on people's own wording, which only Flickr8k has."""

    def named(names: tuple[str, ...], weights: Floats) -> dict[str, float]:
        return dict(zip(names, weights.round(3).tolist(), strict=True))

    found: dict[str, dict[str, float]] = {"margin": {}}
    # No sum of signals holds far outside their usual range. A fit that no absent thing reaches is proof too.
    absent = [sample.signals["subject"].max() for sample in flickr + coco if not sample.right.any()]
    found["sure"] = {"subject": round(float(max(absent)), 3)}
    words, phrases = ([s for s in flickr + coco if s.is_word == is_word] for is_word in (True, False))
    of_phrases, of_words = (PROOF, fit_proof(phrases, PROOF)), (WORD_PROOF, fit_proof(words, WORD_PROOF))
    for kind, (some, counted, share, (names, weights)) in {
        "short": (phrases, "phrases", PRESENT_FOUND["short"], of_phrases),
        "long": (phrases, "sentences", PRESENT_FOUND["long"], of_phrases),
        "word": (words, "words", PRESENT_FOUND["word"], of_words),
        "odd word": (words, "absent", ABSENT_FOUND, (ODD_PROOF, fit_proof(words, ODD_PROOF))),
    }.items():
        weights = letting_through(share, [s for s in some if s.kind == counted], names, weights)
        found[f"proof, {kind}"] = named((*names, "library size"), weights)
    for length, kept in KEPT.items():
        some = [s for s in flickr if s.length == length and s.kind not in ("absent", "rare")]
        ranked = [sample for sample in some if sample.closer]
        # With only one collection's sentences, the order would learn what its pictures are like.
        order = fit_order(ranked + [s for s in coco if s.length == length and s.kind == "sentences"])
        found[f"order, {length}"] = named(ORDER, order)
        found[f"match, {length}"] = named(DECISION, fit_match(some))
        found["margin"][length] = fit_margin(ranked, order, *kept)
        if length == "short":
            found["margin"]["word"] = fit_margin([s for s in some if s.is_word], order, *KEPT_OF_A_WORD)
    return found


def main() -> None:
    flickr = [sample for part in range(5) for sample in samples(phrase_queries.flickr("train", part))]
    coco = [sample for part in range(2) for sample in samples(phrase_queries.coco("train", part))]
    WEIGHTS_FILE.write_text(json.dumps(fitted(flickr, coco), indent=1) + "\n")


if __name__ == "__main__":
    main()
