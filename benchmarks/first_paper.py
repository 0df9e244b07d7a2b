"""The first paper's experiments on Corel-5k, and its theme counts.

python -m benchmarks.first_paper [commands] [themes] [layers] [precision] [counts]
"""

import json
import subprocess
import sys
import tempfile
import time

import numpy as np

from annotator.encoders import load_encoder
from annotator.evaluation import evaluate
from annotator.report import Quality
from annotator.sparse.coding import Coding
from annotator.themes.clustering import find_themes
from annotator.training import train
from benchmarks.datasets import data_folder, examples, folds, heading, keyword_table, row, run_parts

COLUMNS = ("P", "R", "F1@5", "N+")


def figures(quality: Quality) -> tuple[float, float, float, int]:
    return quality.precision_at_5, quality.recall_at_5, quality.f1_at_5, quality.n_plus


def multisc(coding: Coding, encoder: str = "clip", published: bool = False) -> tuple[int, Quality, str]:
    """The number of themes, the quality on the test rows, and CPU milliseconds a picture."""
    training, test = (examples("corel5k", split, encoder, published) for split in ("train", "test"))
    model = train(training, load_encoder(encoder), method="multisc", coding=coding)
    model.score(test[0].features)
    start = time.thread_time()
    quality = evaluate(model, test).quality
    return model.report.themes, quality, f"{1000 * (time.thread_time() - start) / len(test):.2f}"


def commands() -> None:
    def run(*arguments: object) -> dict:
        command = [sys.executable, "-m", "themetag", *map(str, arguments), "--json"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    heading("`multisc`", *COLUMNS)
    corel = data_folder() / "corel5k"
    with tempfile.TemporaryDirectory() as model:
        run("train", corel / "train.csv", "--out", model, "--method", "multisc")
        result = run("eval", corel / "test.csv", "--model", model)
    row(
        "`clip`, `train` and `eval` from pixels",
        *(result[k] for k in ("precision_at_5", "recall_at_5", "f1_at_5", "n_plus")),
    )
    row("`fc7`, stored float32 features", *figures(multisc(Coding(), "fc7", published=True)[1]))


def themes() -> None:
    heading("Cut", "Themes", *COLUMNS)
    for cut in (0.05, 0.1, 0.2, 0.3, 0.5, 0.7):
        count, quality, _ = multisc(Coding(theme_cut=cut))
        row(str(cut), count, *figures(quality))


def layers() -> None:
    heading("Form", *COLUMNS, "CPU ms a picture")
    for title, coding in {
        "Two layers, prefetch (default)": Coding(),
        "Two layers, `--exact`": Coding(exact=True),
        "`--single-layer`": Coding(single_layer=True),
    }.items():
        _, quality, milliseconds = multisc(coding)
        row(title, *figures(quality), milliseconds)


def precision() -> None:
    heading("F1@5 by cross-validation", "float32", "8 bits, as shipped")
    for method in ("multisc", "fused"):
        means = []
        for published in (True, False):
            splits = folds(examples("corel5k", "train", published=published))
            models = ((train(known, load_encoder(), method=method), asked) for known, asked in splits)
            means.append(float(np.mean([evaluate(model, asked).quality.f1_at_5 for model, asked in models])))
        row(f"`{method}`", *means)


def counts() -> None:
    heading("Labels", "Paper", "Themes at cut 0.3", "Coverage", "Themes by default", "Coverage")
    for name, paper in (("iaprtc12", 771), ("espgame", 1346)):
        found = (find_themes(keyword_table(name), cut) for cut in (0.3, None))
        row(name, paper, *(cell for each in found for cell in (each.max() + 1, float(np.mean(each >= 0)))))


if __name__ == "__main__":
    run_parts(__doc__, commands, themes, layers, precision, counts)
