"""Measures tagging and search with no training data.

python -m benchmarks.first_run [--encoder siglip2] [--tags]
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.special import softmax
from sklearn.metrics import average_precision_score, precision_recall_curve
from threadpoolctl import threadpool_limits

from annotator.annotation import SEARCHABLE, SHOWN
from annotator.arrays import Flags, Floats
from annotator.encoders import Encoder, load_encoder
from annotator.labels import read_labels
from annotator.metrics import calibration_error
from annotator.words.phrase_fits import PhraseFits, SceneFits
from annotator.words.phrases import encode_phrase
from annotator.words.presence import LibrarySample, is_present
from annotator.words.rivals import species_of
from annotator.words.text_cache import encode_cached
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from annotator.words.zero_shot import ZeroShot
from benchmarks.datasets import data_folder, examples, heading, row, vocabulary
from benchmarks.first_run_pictures import Labelled, blanks, gibberish, labelled, model_labelled, public

BANDS = [(0.02, SEARCHABLE), (SEARCHABLE, SHOWN), (SHOWN, 0.8), (0.8, 1.01)]
ABSENT = ["submarine", "volcano", "violin", "penguin", "cactus", "wedding", "lighthouse", "sushi", "tractor"]


def cosines(encoder: Encoder, words: tuple[str, ...], features: Floats) -> Floats:
    """The usual zero-shot score."""
    return features @ encode_cached(encoder, [f"a photo of {word}" for word in words]).T


def best_five(scores: Floats) -> Flags:
    return scores >= np.sort(scores, axis=1)[:, [-5]]


def mean_ap(truth: Flags, scores: Floats) -> float:
    columns = np.flatnonzero(truth.any(axis=0))
    return float(np.mean([average_precision_score(truth[:, j], scores[:, j]) for j in columns]))


def recall_at_precision(truth: Flags, scores: Floats, precision: float) -> float:
    """With the one cut for all words that finds most."""
    precisions, recalls, _ = precision_recall_curve(truth.ravel(), scores.ravel())
    return float(recalls[precisions >= precision].max())


def report_coco(encoder: Encoder, scorer: ZeroShot, split: str) -> None:
    """People's labels are complete here, so a tag that they lack is wrong."""
    coco, built_in = public("coco", split, encoder.name), built_in_vocabulary()
    listed = ZeroShot.build(Vocabulary.of(coco.words), encoder)
    known = [column for column, word in enumerate(coco.words) if built_in.find(word)]
    namesakes = [scorer.words.index(built_in.find(coco.words[column])) for column in known]
    heading(
        f"COCO {split}", "mAP", "Shown: precision", "Recall", "Calibration error", "Recall at 85% precision"
    )
    for name, truth, scores in [
        (
            "Softmax of cosines",
            coco.truth,
            softmax(100 * cosines(encoder, coco.words, coco.features), axis=1),
        ),
        ("Its 80 words, without regions", coco.truth, listed.probabilities(coco.features)),
        ("Its 80 words", coco.truth, listed.probabilities(coco.features, coco.regions)),
        (
            f"The built-in vocabulary in a library, on {len(known)} of them",
            coco.truth[:, known],
            scorer.in_library(coco.features).probabilities(coco.features, coco.regions)[:, namesakes],
        ),
    ]:
        shown = scores >= SHOWN
        precision, recall = float(truth[shown].mean()), float(shown[truth].mean())
        error = f"{calibration_error(scores[shown], truth[shown]):.3f}"
        row(name, mean_ap(truth, scores), precision, recall, error, recall_at_precision(truth, scores, 0.85))


def report_dogs(encoder: Encoder, scorer: ZeroShot, split: str) -> None:
    """On the photos whose keywords name a dog and no other animal."""
    flickr = public("flickr8k", split, encoder.name)
    named, species = species_of(Vocabulary.of(flickr.words)), species_of(built_in_vocabulary())
    dog, column = flickr.words.index("dog"), scorer.words.index("dog")
    dogs = flickr.truth[:, dog] & ~flickr.truth[:, (named >= 0) & (named != named[dog])].any(axis=1)
    others = (species >= 0) & (species != species[column])
    rest = [
        (c, species == species[scorer.words.index(w)])
        for c in np.flatnonzero((named >= 0) & (named != named[dog]))
        if (w := built_in_vocabulary().find(flickr.words[c]))
    ]
    heading(
        f"Flickr8k {split}: {dogs.sum()} dogs", "Shown `dog`", "Shown another animal", "Other animals found"
    )
    no_rivals = replace(scorer, embeddings=replace(scorer.embeddings, species=species[:0]))
    for name, tried in {
        "In a library of them all": scorer.in_library(flickr.features),
        "With no library": scorer,
        "Without rivals": no_rivals,
    }.items():
        shown = tried.probabilities(flickr.features, flickr.regions) >= SHOWN
        found = np.concatenate([shown[flickr.truth[:, c]][:, kind].any(axis=1) for c, kind in rest])
        of_dogs = shown[dogs, column], shown[dogs][:, others].any(axis=1)
        row(name, *(float(each.mean()) for each in (*of_dogs, found)))


def report_tags(encoder: Encoder, scorer: ZeroShot, photos: Labelled) -> None:
    features, truth = photos.features, photos.truth
    rows = sorted(read_labels(data_folder() / "photos.csv").rows, key=lambda each: each.named)
    people = np.array(["person" in each.keywords for each in rows])
    probabilities = scorer.probabilities(features, photos.regions)
    plain = best_five(cosines(encoder, scorer.words, features))
    heading("Photos", "Tags a photo", "3 to 8 tags", "Right", "Person found", "Person wrongly")
    cuts = {"Shown": probabilities >= SHOWN, "Searchable": probabilities >= SEARCHABLE}
    for name, tags in {"Best 5 by cosine": plain, **cuts}.items():
        counts, person = tags.sum(axis=1), tags[:, scorer.words.index("person")]
        share = float(np.mean((counts >= 3) & (counts <= 8)))
        found, wrongly = (f"{person[among].sum()} of {among.sum()}" for among in (people, ~people))
        row(name, f"{counts.mean():.1f}", share, float(truth[tags].mean()), found, wrongly)
    heading("Score", "Tags", "Mean score", "Right")
    for low, high in BANDS:
        band = (probabilities >= low) & (probabilities < high)
        mean, right = float(probabilities[band].mean()), float(truth[band].mean())
        row(f"{low} to {min(high, 1)}", band.sum(), mean, right)


def report_ranking(encoder: Encoder) -> Floats:
    pictures, words = examples("corel5k", "test", encoder.name, published=True), vocabulary("corel5k")
    features = np.array([picture.features for picture in pictures])
    truth = np.array([[word in picture.words for word in words.words] for picture in pictures])
    heading("Corel-5k test, its 260 words", "mAP")
    row("Cosine", mean_ap(truth, cosines(encoder, words.words, features)))
    row("themetag", mean_ap(truth, ZeroShot.build(words, encoder).probabilities(features)))
    return features


def report_silence(
    encoder: Encoder, scorer: ZeroShot, photos: Labelled, empty: list[Image.Image], corel: Floats
) -> None:
    def count(name: str, flags: Flags) -> None:
        row(name, f"{np.sum(flags)} of {len(flags)}")

    heading("Should be rare", "Count")
    features, regions = zip(*map(encoder.encode_with_regions, empty), strict=True)
    count(
        "Blank, noisy or blurred pictures with a tag",
        (scorer.probabilities(np.array(features), regions) >= SHOWN).any(axis=1),
    )
    count("Corel test pictures taken for blank", scorer.substance(corel) < SHOWN)
    absent = ZeroShot.build(Vocabulary.of(ABSENT), encoder).probabilities(photos.features, photos.regions)
    count("Photos tagged from a list of absent things", (absent >= SHOWN).any(axis=1))
    for name, features, parts in [
        ("the photos", photos.features, photos.regions),
        ("Corel's test pictures", corel, [None] * len(corel)),
    ]:
        pictures, library = SceneFits.of(scorer.embeddings, features), LibrarySample(len(features), features)
        untagged = np.zeros((len(features), 1)), np.zeros(1, bool)
        hits = [
            is_present(
                PhraseFits(encode_phrase(encoder, text, (text,)), pictures, *untagged),
                lambda rows, parts=parts: [parts[row] for row in rows],
                library,
            )
            for text in gibberish(40, seed=1)
        ]
        count(f"Gibberish that finds something among {name}", np.array(hits))


@threadpool_limits.wrap(limits=1)
def report_speed(scorer: ZeroShot, photos: Labelled) -> None:
    heading("Scoring one picture", "CPU ms")
    for name, regions in {"With regions": photos.regions, "Without": [None] * len(photos.features)}.items():
        started = time.process_time()
        for features, parts in [*zip(photos.features, regions, strict=True)] * 10:
            scorer.probabilities(features[None], [parts])
        row(name, f"{100 * (time.process_time() - started) / len(regions):.2f}")


def print_tags(scorer: ZeroShot, photos: Labelled) -> None:
    """A line for each photo. Tags that the labels lack are marked with a question mark."""
    for scores, shown in zip(
        scorer.probabilities(photos.features, photos.regions), photos.truth, strict=True
    ):
        best = [j for j in np.argsort(-scores) if scores[j] >= SHOWN]
        print(", ".join(f"{scorer.words[j]}{'' if shown[j] else '?'} {scores[j]:.2f}" for j in best))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="clip", choices=["clip", "siglip2"])
    parser.add_argument("--split", default="dev", choices=["dev", "train"], help="choose settings on train")
    parser.add_argument("--tags", action="store_true", help="also print each photo's tags")
    options = parser.parse_args()
    encoder = load_encoder(options.encoder)
    scorer, photos = ZeroShot.build(built_in_vocabulary(), encoder), model_labelled("photos", encoder.name)
    if options.tags:
        print_tags(scorer, photos)
    report_coco(encoder, scorer, options.split)
    report_dogs(encoder, scorer, options.split)
    report_tags(encoder, scorer, photos)
    corel = report_ranking(encoder)
    report_silence(encoder, scorer, photos, list(blanks(labelled("photos")[0][::4], seed=1)), corel)
    report_speed(scorer, photos)


if __name__ == "__main__":
    main()
