"""Fits the weights of annotator/words/phrase_fits.py on training pictures, and writes them.

python -m benchmarks.phrases_fit

The witnesses of annotator/words/presence.py are chosen by them, so benchmarks.presence_fit comes next.
"""

import json
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from annotator.annotation import SEARCHABLE
from annotator.arrays import Flags, Floats
from annotator.words.phrase_fits import TAG_SIGNALS, WEIGHTS_FILE, Signals
from benchmarks import phrase_queries
from benchmarks.phrase_pools import Pool
from benchmarks.phrase_queries import Collection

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
# The spread differs between encoders, so it may order pictures but not decide on them.
ORDER, DECISION = (*FIT, "spread", *CLOSER), (*FIT, *OF_THE_PHRASE)

CANDIDATES = 120
KEPT = {"short": (20, 0.92), "long": (10, 0.75)}
"""For this share of phrases, the margin must keep this many pictures."""
KEPT_OF_A_WORD = 10, 0.5
RANKED = ("phrases", "sentences", "lists")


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
    pool, found = Pool(collection.pictures), []
    for kind in (*RANKED, "words"):
        for text, right in getattr(collection, kind).items():
            if fits := pool.fits(text):
                best = np.argsort(-fits.signals["subject"] - 0.5 * fits.signals["tags"])[:CANDIDATES]
                regions = [pool.regions[row] for row in best]
                closer = fits.of_rows(best).closer_signals(regions) if kind in RANKED else {}
                found.append(Sample(fits.phrase.length, kind, fits.signals, right, best, closer))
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
    for length, kept in KEPT.items():
        some = [s for s in flickr if s.length == length]
        ranked = [sample for sample in some if sample.closer]
        # With only one collection's sentences, the order would learn what its pictures are like.
        order = fit_order(
            ranked + [s for s in coco if s.length == length and s.kind in ("sentences", "lists")]
        )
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
