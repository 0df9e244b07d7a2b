"""Fits the zero-shot scorer's weights on training pictures, and measures what each group of signals adds.

python -m benchmarks.zero_shot_fit write      # into annotator/words/zero_shot_weights.json
python -m benchmarks.zero_shot_fit ablation   # on COCO's dev rows, for words that were held out of the fit

The fit sees COCO's training rows, where people's labels are complete for 80 words, and 288 model-labelled
pictures, which cover the rest of the built-in vocabulary. Each is seen with several word lists.
"""

import json
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from annotator.arrays import Flags, Floats, Ints
from annotator.encoders import load_encoder
from annotator.words.text_embeddings import TextEmbeddings
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from annotator.words.zero_shot import WEIGHTS_FILE, WHOLE, Weights, ZeroShot
from benchmarks.datasets import heading, row, run_parts
from benchmarks.first_run import mean_ap, recall_at_precision
from benchmarks.first_run_pictures import Labelled, likely_words, model_labelled, public

ENCODERS = ("clip", "siglip2")
RISES, FALLS, FREE = (0, None), (None, 0), (None, None)
BOUNDS = {
    "word": RISES,
    "family size": FREE,
    "share": RISES,
    "share of the list": RISES,
    "unexplained": RISES,
    "best scene": FREE,
    "list size": FREE,
    "vote": RISES,
    "vote against": FALLS,
    "contrast": RISES,
    "commonness": FREE,
    "constant": FREE,
    "region": RISES,
    "region share": RISES,
    "region contrast": RISES,
}
"""They keep the fit monotone: a better match never lowers a score."""
OF_REGIONS = ("region", "region share", "region contrast")
OF_SCENES = ("vote", "vote against", "contrast", "commonness", "region contrast")
OF_COMMON_WORDS = ("word", "family size", "vote", "vote against", "contrast", "constant", *OF_REGIONS)
"""Something in a family as large as that of "person" fits any whole picture."""
LIST_SIZES = [2] * 12 + [5] * 8 + [30] * 4 + [200] * 2
PICTURES_A_LIST = 300
EASY_SHARE, EASY_KEPT = -6.0, 0.05
"""Of the absent words that have less than this log share, so many are sampled."""
WRONG_TAG = {"clip": 1.08, "siglip2": 0.9}
"""What a wrong tag costs against a missing one. On COCO's training rows, this keeps `clip`'s shown tags over
85% right, and `siglip2`'s calibrated."""
WORD_FOLDS = 4


@dataclass(frozen=True)
class Answers:
    """A row for each pair of a picture and a word."""

    signals: Floats
    """In the order of BOUNDS."""
    truth: Flags
    weight: Floats
    kind: Ints
    fold: Ints

    @classmethod
    def joined(cls, parts: Iterable["Answers"]) -> "Answers":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def where(self, chosen: Flags) -> "Answers":
        return Answers(*(column[chosen] for column in vars(self).values()))


def fold_of(word: str) -> int:
    """A word is in one fold under all its names."""
    return zlib.crc32((built_in_vocabulary().find(word) or word).encode()) % WORD_FOLDS


def answers(scorer: ZeroShot, pictures: Labelled, names: dict[str, str], weight: float) -> Answers:
    """`names` has the labels' word for each of the scorer's words that is judged."""
    embeddings, columns = scorer.embeddings, [scorer.words.index(word) for word in names]
    truth = pictures.truth[:, [pictures.words.index(label) for label in names.values()]]
    signals = embeddings.signals(pictures.features)
    spreads = embeddings.scene_fits(pictures.features)[2][:, 0]
    signals |= embeddings.region_signals(map(embeddings.region_fits, pictures.regions, spreads))
    shape = len(truth), len(scorer.words)
    table = np.stack([np.broadcast_to(signals[name], shape)[:, columns] for name in BOUNDS], axis=-1)
    chance = np.where(truth | (signals["share"][:, columns] > EASY_SHARE), 1, EASY_KEPT)
    kept = np.random.default_rng(0).random(truth.shape) < chance
    kinds, folds = (
        np.broadcast_to(each, truth.shape) for each in (embeddings.kinds[columns], [*map(fold_of, names)])
    )
    return Answers(table, truth, weight / chance, kinds, folds).where(kept)


def without_scenes(embeddings: TextEmbeddings) -> TextEmbeddings:
    """As for a list in another language, whose words no scene shows."""
    familiar, showing, contrasts = embeddings.familiar[:0], embeddings.showing[:, :0], embeddings.scenes[:0]
    return replace(embeddings, familiar=familiar, showing=showing, contrasts=contrasts)


def own_list(encoder: str, pictures: Labelled, words: Sequence[str], weight: float) -> Iterator[Answers]:
    scorer = ZeroShot.build(Vocabulary.of(words), load_encoder(encoder))
    for embeddings in (scorer.embeddings, without_scenes(scorer.embeddings)):
        yield answers(replace(scorer, embeddings=embeddings), pictures, {w: w for w in words}, weight)


@cache
def training_answers(encoder: str) -> Answers:
    built_in, random = built_in_vocabulary(), np.random.default_rng(0)
    scorer = ZeroShot.build(built_in, load_encoder(encoder))
    coco, broad = public("coco", "train", encoder), model_labelled("training", encoder)
    parts = [
        answers(scorer, broad, {word: word for word in broad.words}, 1),
        answers(scorer, coco, {name: word for word in coco.words if (name := built_in.find(word))}, 0.5),
        *own_list(encoder, coco, coco.words, 0.5),
    ]
    for size in LIST_SIZES:
        for pictures in (broad, coco.first(PICTURES_A_LIST)):
            if size < len(pictures.words):
                words = [pictures.words[column] for column in likely_words(random, pictures.truth, size)]
                parts += own_list(encoder, pictures, words, 0.3)
    rows = Answers.joined(parts)
    return replace(rows, weight=rows.weight * np.where(rows.truth, 1, WRONG_TAG[encoder]))


def fit(rows: Answers, left_out: Collection[str]) -> Weights:
    names = [name for name in BOUNDS if name not in left_out]
    usable = (
        [name for name in names if name not in OF_SCENES],
        names,
        [n for n in names if n in OF_COMMON_WORDS],
    )
    by_kind = [fit_kind(rows.where(rows.kind == kind), each) for kind, each in enumerate(usable)]
    return {name: [round(weights.get(name, 0.0), 3) for weights in by_kind] for name in names}


def fit_kind(rows: Answers, names: Sequence[str]) -> dict[str, float]:
    signals = rows.signals[:, [list(BOUNDS).index(name) for name in names]].astype(np.float64)
    # Centred, the problem is far better conditioned, and the bounds stay as they are.
    centre = signals.mean(axis=0) * [name != "constant" for name in names]
    signals -= centre

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = signals @ weights
        misfit = rows.weight @ (np.logaddexp(0, logits) - rows.truth * logits)
        return misfit + weights @ weights / 2, (
            rows.weight * (expit(logits) - rows.truth)
        ) @ signals + weights

    bounds = [BOUNDS[name] for name in names]
    weights = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds, tol=1e-7).x
    weights[names.index("constant")] -= centre @ weights
    return dict(zip(names, weights.tolist(), strict=True))


def write() -> None:
    fitted = {WHOLE: fit(Answers.joined(map(training_answers, ENCODERS)), OF_REGIONS)}
    fitted |= {encoder: fit(training_answers(encoder), ()) for encoder in ENCODERS}
    lines = (",\n".join(f"  {json.dumps(n)}: {w}" for n, w in each.items()) for each in fitted.values())
    sets = (f" {json.dumps(name)}: {{\n{text}\n }}" for name, text in zip(fitted, lines, strict=True))
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(sets) + "\n}\n")


def held_out_scores(encoder: str, pictures: Labelled, left_out: Collection[str]) -> Floats:
    """Each word's probabilities, by weights that were fitted without the words of its fold."""
    scorer, rows = (
        ZeroShot.build(Vocabulary.of(pictures.words), load_encoder(encoder)),
        training_answers(encoder),
    )
    scores = np.empty(pictures.truth.shape)
    for fold in range(WORD_FOLDS):
        weights, words = (
            fit(rows.where(rows.fold != fold), left_out),
            [fold_of(w) == fold for w in scorer.words],
        )
        tried = replace(scorer, region_weights=weights)
        scores[:, words] = tried.probabilities(pictures.features, pictures.regions)[:, words]
    return scores


def ablation() -> None:
    groups = {
        "All signals": (),
        "Without regions": OF_REGIONS,
        "Without explaining away": ("unexplained",),
        "Without the scenes' words": OF_SCENES,
        "Without shares": ("share", "share of the list", "region share"),
    }
    heading("COCO dev, held-out words", *(f"`{e}`: {c}" for e in ENCODERS for c in ("mAP", "recall at 85%")))
    for name, left_out in groups.items():
        cells = []
        for encoder in ENCODERS:
            pictures = public("coco", "dev", encoder)
            scores = held_out_scores(encoder, pictures, left_out)
            cells += [mean_ap(pictures.truth, scores), recall_at_precision(pictures.truth, scores, 0.85)]
        row(name, *cells)


if __name__ == "__main__":
    run_parts(__doc__, write, ablation)
