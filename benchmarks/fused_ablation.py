"""What each group of signals adds to the fused score, on held-out training pictures.

python -m benchmarks.fused_ablation [corel5k:clip ...]
"""

import argparse
from dataclasses import replace

import numpy as np

from annotator.encoders import load_encoder
from annotator.evaluation import quality_of
from annotator.methods.calibration import Calibration
from annotator.methods.fused.fitting import FIRMNESS, CrossValidation, train_fused
from annotator.methods.fused.signals import PRIOR
from annotator.methods.protocol import FitContext, Trained
from annotator.methods.ranking import Ranking
from annotator.methods.registry import METHODS
from annotator.training import train
from benchmarks.datasets import examples_with_regions, heading, row

GROUPS = ("kernel ridge", "linear", "votes", "layer 1", "layer 2", "zero-shot", "text")
"""A group is the signals whose names begin so."""


def ablate(context: FitContext) -> Trained:
    trials = list(CrossValidation(context).trials("Calibrating"))
    for group in ("nothing", *GROUPS):
        prior = {name: weight for name, weight in PRIOR.items() if not name.startswith(group)}
        calibration = Calibration.fit(trials, prior, FIRMNESS)
        scores = np.array([calibration.probabilities(trial.signals) for trial in trials])
        ranking = Ranking.tuned(context.labels.sum(axis=0), scores, context.truth)
        quality, _ = quality_of(context.vocabulary.words, scores, context.truth, ranking)
        row(f"Without {group}", quality.f1_at_5, quality.mean_ap)
    return train_fused(context)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["corel5k:clip", "flickr8k:clip", "coco:clip"])
    METHODS["fused"] = replace(METHODS["fused"], train=ablate)
    for dataset, name in (table.split(":", 1) for table in parser.parse_args().tables):
        heading(f"{dataset}, `{name}`", "F1@5", "mAP")
        train(examples_with_regions(dataset, "train", name), load_encoder(name))


if __name__ == "__main__":
    main()
