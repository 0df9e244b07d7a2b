"""The fused method on scarce, opaque or incomplete training data, and what each of its signals is worth.

python -m benchmarks.few_pictures [sizes] [opaque] [incomplete] [new_words] [ablation]
"""

from collections.abc import Iterable
from unittest.mock import patch

import numpy as np

from annotator.annotation import SHOWN
from annotator.arrays import Floats
from annotator.encoders import load_encoder
from annotator.evaluation import evaluate
from annotator.examples import Example
from annotator.methods.fused import fitting, signals
from annotator.metrics import average_precisions
from annotator.model.model import Model
from annotator.training import train
from benchmarks.datasets import (
    Mute,
    examples,
    examples_with_regions,
    heading,
    reworded,
    row,
    run_parts,
    vocabulary,
)

SHOWN_COLUMNS = ("Shown a picture", "Of them right", "Calibration error")


def corel() -> tuple[list[Example], list[Example]]:
    return examples("corel5k", "train"), examples("corel5k", "test")


def report(title: object, training: list[Example], test: list[Example], encoder, **options) -> None:
    q = evaluate(train(training, encoder, **options), test).quality
    row(
        title,
        q.f1_at_5,
        q.mean_ap,
        f"{q.shown_per_picture:.1f}",
        q.precision_shown,
        f"{q.calibration_error:.3f}",
    )


def sizes() -> None:
    training, test = corel()
    heading("Tagged pictures", "F1@5", "mAP", *SHOWN_COLUMNS)
    for size in (0, 3, 10, 30, 100, 300, 1000):
        spread = [training[i * len(training) // size] for i in range(size)]
        report(size, spread, test, load_encoder(), vocabulary=vocabulary("corel5k"))


def opaque() -> None:
    words = vocabulary("corel5k").words
    code = {
        word: f"X{number:03}"
        for word, number in zip(words, np.random.default_rng(0).permutation(len(words)), strict=True)
    }
    coded = [reworded(part, lambda said: map(code.get, said)) for part in corel()]
    heading("Words", "F1@5", "mAP", *SHOWN_COLUMNS)
    report("As they are", *corel(), load_encoder())
    report("Opaque codes", *coded, load_encoder())
    report("No text encoder", *coded, Mute())


def incomplete() -> None:
    """Training keywords are dropped at random; the test rows keep theirs."""
    (training, test), random = corel(), np.random.default_rng(0)
    heading("Keywords kept", "F1@5", "mAP", *SHOWN_COLUMNS)
    for kept in (0.7, 0.5, 0.3):
        thinned = reworded(
            training, lambda said, kept=kept: (word for word in said if random.random() < kept)
        )
        report(f"{kept:.0%}", thinned, test, load_encoder())


def new_words() -> None:
    """A library of untagged pictures is told a name for a few of them, and then sees the test pictures."""
    (training, test), random = corel(), np.random.default_rng(0)
    sample = [Example(picture.key, picture.features) for picture in training]
    words = [word for word in vocabulary("corel5k").words if sum(word in p.words for p in training) >= 20]
    truth = np.array([[word in picture.words for word in words] for picture in test])
    heading(f"Pictures of each of {len(words)} words", "AP", "Shown tags right", "Recall of shown tags")
    has = np.array([[word in picture.words for word in words] for picture in training])

    def tell(model: Model, number: int, rows: Iterable[int]) -> None:
        for at in rows:
            said = {"words" if has[at, number] else "rejected": (f"name {number}",)}
            model.teach(
                Example(f"{number} {training[at].key}", training[at].features, keyworded=False, **said)
            )
            told[at, number] = True

    def scores(model: Model, pictures: list[Example]) -> Floats:
        return np.array([model.score(picture.features).probabilities for picture in pictures])

    def judge(title: object, model: Model) -> None:
        shown = (tested := scores(model, test)) >= SHOWN
        recall = np.mean((shown & truth).sum(axis=0) / truth.sum(axis=0))
        row(title, float(average_precisions(tested, truth).mean()), float(truth[shown].mean()), float(recall))

    for count in (1, 5, 20):
        model, told = train([], Mute(), untagged=sample), np.zeros_like(has)
        for number in range(len(words)):
            tell(model, number, random.choice(np.flatnonzero(has[:, number]), count, replace=False))
        judge(count, model)
        if count == 5:
            for _ in range(3):
                doubts = np.abs(scores(model, training) - SHOWN) + told
                for number in range(len(words)):
                    tell(model, number, np.argsort(doubts[:, number])[:10])
            judge("5, and 30 answers", model)


def ablation() -> None:
    """On held-out training pictures, with the named signals set to 0 before calibration."""
    names = list(signals.PRIOR)
    sparse, text = ["layer 1"], names[names.index("zero-shot") :]
    ridge, linear = [name for name in names if "ridge" in name], [name for name in names if "linear" in name]
    heading("Signals", "Corel F1@5", "mAP", "Flickr8k F1@5", "mAP")
    for title, silenced in {
        "All": [],
        "Without layer 1": sparse,
        "Without kernel ridge": ridge,
        "Without kernel ridge and votes": [*ridge, "votes"],
        "Without those and layer 1": [*ridge, "votes", *sparse],
        "Without the linear model": linear,
        "Without the text encoder": text,
    }.items():

        def without(*given, silenced=silenced) -> dict[str, Floats]:
            return {name: values * (name not in silenced) for name, values in signals.signals(*given).items()}

        with patch.object(fitting, "signals", without):
            reports = [
                train(examples_with_regions(name, "train"), load_encoder()).report
                for name in ("corel5k", "flickr8k")
            ]
        row(title, *(figure for each in reports for figure in (each.quality.f1_at_5, each.quality.mean_ap)))


def prior() -> None:
    """The fused method's weights as training rows fit them, beside the prior that is rounded from them."""
    models = (train(examples(name, "train"), load_encoder()) for name in ("corel5k", "flickr8k"))
    fitted = [model.snapshot.learned.scorer.calibration.weights for model in models]
    heading("Signal", "Corel", "Flickr8k", "Prior")
    for (name, weight), *weights in zip(signals.PRIOR.items(), *fitted, strict=True):
        row(name, *(f"{each:.2f}" for each in (*weights, weight)))


if __name__ == "__main__":
    run_parts(__doc__, sizes, opaque, incomplete, new_words, ablation, prior)
