"""Fits `annotator.feedback.contrast.WEIGHTS` on training rows, and prints them.

python -m benchmarks.removal_fit

A built-in word is removed from a few pictures that show it without having it: pictures of one kind, or any.
The others of that kind should then lose it, and the pictures that have it should not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from annotator.annotation import SHOWN
from annotator.arrays import Flags, Floats
from annotator.encoders import load_encoder
from annotator.examples import Example
from annotator.feedback.contrast import SUREST, Contrast
from annotator.feedback.groups import unknown_origins
from annotator.feedback.listed import ListedWords
from annotator.feedback.visibility import Background
from annotator.methods.registry import METHODS
from annotator.sparse.space import Space
from annotator.words.fallback import ZeroShotFallback
from annotator.words.vocabulary import built_in_vocabulary
from annotator.words.zero_shot import ZeroShot
from benchmarks.datasets import examples_with_regions, heading, row

LIBRARIES = (60, 450, 2000)
RIGHT_FOR_EACH_WRONG = {1: 2.0, 2: 1.3, 3: 1.0, 5: 0.7, 10: 0.7, 25: 0.8}
"""By the number of removals: the more of them, the more wrong tags are taken to be left."""
UNLABELLED = 0.15
"""The share of right tags that the data's keywords call wrong."""
JUDGED = 40


@dataclass(frozen=True)
class Mistake:
    word: str
    kind: str | None
    """A keyword of the wrong pictures that the right ones hardly ever have."""
    wrong: Flags
    right: Flags


def mistakes(pictures: Sequence[Example], shown: dict[str, Flags]) -> Iterator[Mistake]:
    """For each word that is shown on enough pictures rightly and wrongly: all of those, and two kinds."""
    words = sorted({word for picture in pictures for word in picture.words})
    truth = np.array([[word in picture.words for word in words] for picture in pictures])
    for word, has in shown.items():
        right = has & truth[:, words.index(word)]
        if (wrong := has & ~right).sum() >= 8 and right.sum() >= max(8, has.sum() / 5):
            yield Mistake(word, None, wrong, right)
            counts = truth[wrong].sum(axis=0) * (truth[right].mean(axis=0) <= 0.04)
            for kind in np.argsort(-counts, kind="stable")[:2]:
                if counts[kind] >= 8:
                    yield Mistake(word, words[kind], wrong & truth[:, kind], right)


@dataclass(frozen=True)
class Lesson:
    is_of_a_kind: bool
    removals: int
    signals: Floats
    log_odds: Floats
    is_wrong: Flags


def lessons(dataset: str) -> Iterator[Lesson]:
    random, vocabulary = np.random.default_rng(0), built_in_vocabulary()
    pictures = examples_with_regions(dataset, "train")
    pictures = [pictures[i] for i in random.permutation(len(pictures))]
    features = np.array([picture.features for picture in pictures])
    zero_shot = ZeroShot.build(vocabulary, load_encoder("clip"))
    scores = zero_shot.probabilities(features, [picture.regions for picture in pictures])
    fallback, libraries = ZeroShotFallback(vocabulary, zero_shot, np.arange(len(zero_shot.words))), []
    for size in LIBRARIES:
        placed = (space := Space.fit(features[:size], METHODS["fused"].whitening)).place(features)
        libraries.append(
            (placed, ListedWords(fallback, Background(space, placed[:size], unknown_origins(size), True)))
        )

    keywords = sorted({word for picture in pictures for word in picture.words})
    columns = {word: zero_shot.words.index(found) for word in keywords if (found := vocabulary.find(word))}
    for mistake in mistakes(pictures, {word: scores[:, at] >= SHOWN for word, at in columns.items()}):
        for count in (count for count in RIGHT_FOR_EACH_WRONG if count + 3 <= mistake.wrong.sum()):
            wrong, right = (
                random.permutation(np.flatnonzero(each)) for each in (mistake.wrong, mistake.right)
            )
            placed, listed = libraries[random.choice(len(LIBRARIES), p=(0.2, 0.4, 0.4))]
            typical = {
                k: w for k, w in listed.typical(columns[mistake.word]).items() if k not in wrong[:count]
            }
            weights = np.array([*typical.values()])
            contrast = Contrast.fit(placed[wrong[:count]], placed[[*typical]], weights, count, 0)
            rows = np.concatenate([wrong[count : count + JUDGED], right[:JUDGED]])
            signals = np.stack(np.broadcast_arrays(*contrast.signals(placed[rows])), axis=1)
            log_odds = logit(np.minimum(scores[rows, columns[mistake.word]], SUREST))
            yield Lesson(mistake.kind is not None, count, signals, log_odds, mistake.wrong[rows])


def fit(given: Sequence[Lesson]) -> Floats:
    def shares(lesson: Lesson) -> Floats:
        """Of the tags that are wrong in no particular way, most are only missing from the keywords."""
        wrong, right = 1 if lesson.is_of_a_kind else 0.3, RIGHT_FOR_EACH_WRONG[lesson.removals]
        return np.where(lesson.is_wrong, wrong / lesson.is_wrong.sum(), right / (~lesson.is_wrong).sum())

    signals, log_odds, is_wrong, counts = map(
        np.concatenate, zip(*((e.signals, e.log_odds, e.is_wrong, shares(e)) for e in given), strict=True)
    )

    def loss(weights: Floats) -> float:
        right = (1 - UNLABELLED) * expit(log_odds - signals @ weights)
        return -float(counts @ np.log(np.where(is_wrong, 1 - right, right)))

    return minimize(loss, np.zeros(signals.shape[1])).x.round(2)


def main() -> None:
    given = [lesson for dataset in ("corel5k", "flickr8k", "coco") for lesson in lessons(dataset)]
    print("WEIGHTS =", (weights := fit(given)).tolist())
    heading("Removals", "Of one kind", "Wrong tags lost", "Right tags lost")
    for count in RIGHT_FOR_EACH_WRONG:
        for is_of_a_kind in (True, False):
            some = [each for each in given if (each.removals, each.is_of_a_kind) == (count, is_of_a_kind)]
            lost = [(each.signals @ weights > each.log_odds, each.is_wrong) for each in some]
            row(
                count, is_of_a_kind, *np.mean([(a[b].mean(), a[~b].mean()) for a, b in lost], axis=0).tolist()
            )


if __name__ == "__main__":
    main()
