"""The main table: our methods against the baselines, by cross-validation and on the test rows.

python -m benchmarks.quality                  # all tables
python -m benchmarks.quality corel5k:clip

A baseline gets, for each column apart, the setting, rare-word exponent and cut that do best in the very
cross-validation that it is judged by. Our methods see nothing but the training part of each split.
"""

import argparse

import numpy as np

from annotator.arrays import Flags, Floats, unit
from annotator.encoders import Encoder, load_encoder
from annotator.evaluation import evaluate, quality_of, truth_of
from annotator.examples import Example
from annotator.methods.ranking import Ranking
from annotator.report import Quality
from annotator.training import train
from annotator.words.label_index import LabelIndex
from benchmarks.baselines import BASELINES, Task
from benchmarks.datasets import TEST_SPLITS, examples, examples_with_regions, folds, heading, row

Split = tuple[list[Example], list[Example]]
COLUMNS = ("F1@5", "F1, own cut", "mAP")
PROMPTS = ("a photo of {}.", "a photo of a {}.", "a picture with {} in it.")


def figures(quality: Quality) -> list[float]:
    return [quality.f1_at_5, quality.f1_own_cut, quality.mean_ap]


def ours(splits: list[Split], encoder: Encoder, method: str) -> list[Quality]:
    return [evaluate(train(known, encoder, method=method), asked).quality for known, asked in splits]


def baseline(scorer, tasks: list[Task], truths: list[Flags], words: list[str]) -> list[float]:
    """The figures by cross-validation, and then on the last task."""
    counts = tasks[-1].labels.sum(axis=0)

    def judge(by_split: tuple[Floats, ...]) -> Floats:
        ranking = Ranking.tuned(counts, np.concatenate(by_split[:-1]), np.concatenate(truths[:-1]))
        each = [figures(quality_of(words, *pair, ranking)[0]) for pair in zip(by_split, truths, strict=True)]
        return np.array([np.mean(each[:-1], axis=0), each[-1]])

    settings = np.array([judge(by_split) for by_split in zip(*map(scorer, tasks), strict=True)])
    best = settings[:, 0].argmax(axis=0)
    return settings[best, :, np.arange(len(COLUMNS))].T.ravel().tolist()


def table(dataset: str, name: str, with_baselines: bool, with_regions: bool) -> None:
    encoder = load_encoder(name)
    read = examples_with_regions if with_regions else examples
    training, test = (read(dataset, split, name) for split in ("train", TEST_SPLITS[dataset]))
    splits = [*folds(training), (training, test)]
    heading(f"{dataset}, `{name}`", *(f"CV {column}" for column in COLUMNS), *COLUMNS)

    if with_baselines:
        label_index = LabelIndex(sorted({word for picture in training for word in picture.words}))
        text = unit(sum(encoder.encode_text([p.format(word) for word in label_index.words]) for p in PROMPTS))
        tasks = [
            Task(_features(known), truth_of(known, label_index).astype(np.float32), _features(asked), text)
            for known, asked in splits
        ]
        truths = [truth_of(asked, label_index) for _, asked in splits]
        for title, scorer in BASELINES.items():
            row(title, *baseline(scorer, tasks, truths, label_index.words))

    for method in ("multisc", "fused"):
        *held_out, tested = ours(splits, encoder, method)
        row(f"`{method}`", *np.mean([*map(figures, held_out)], axis=0).tolist(), *figures(tested))
    print(
        f"\n`fused` on the test rows shows {tested.shown_per_picture:.1f} tags a picture, "
        f"{tested.precision_shown:.1%} of them right, with calibration error {tested.calibration_error:.3f}."
    )


def _features(pictures: list[Example]) -> Floats:
    return np.array([picture.features for picture in pictures])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables",
        nargs="*",
        default=["corel5k:clip", "corel5k:siglip2", "flickr8k:clip", "coco:clip", "coco:siglip2"],
    )
    parser.add_argument("--no-baselines", action="store_true")
    parser.add_argument("--no-regions", action="store_true")
    options = parser.parse_args()
    for name in options.tables:
        table(*name.split(":", 1), not options.no_baselines, not options.no_regions)


if __name__ == "__main__":
    main()
