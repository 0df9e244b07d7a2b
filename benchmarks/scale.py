"""Training and tagging as the number of training pictures grows.

python -m benchmarks.scale [training] [tagging]

The pictures are synthetic: each is a real one's features, moved part of the way to a neighbour and at random.
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.cluster.hierarchy import linkage

from annotator.arrays import Floats, Ints, unit
from annotator.encoders import load_encoder
from annotator.examples import Example
from annotator.sparse.dictionary import NEIGHBOURS, THEME_FINDERS
from annotator.sparse.prefetch import Prefetch
from annotator.themes.clustering import tf_idf
from annotator.training import train
from benchmarks.datasets import examples, heading, keyword_table, keywords, row, run_parts

CHUNK = 20_000


def real(*splits: tuple[str, str]) -> tuple[list[Example], Floats]:
    pictures = [picture for split in splits for picture in examples(*split)]
    return pictures, np.array([picture.features for picture in pictures])


def synthetic(count: int) -> tuple[list[Example], Ints, Floats]:
    """The real pictures, the one that each synthetic picture comes from, and the synthetic features."""
    pictures, features = real(("corel5k", "train"), ("flickr8k", "train"))
    near, random = np.array(Prefetch.build(features).nearest(features, 20)), np.random.default_rng(0)
    origins, made = (
        random.integers(len(pictures), size=count),
        np.empty((count, features.shape[1]), np.float16),
    )
    for start in range(0, count, CHUNK):
        some = origins[start : start + CHUNK]
        way = random.random((len(some), 1), np.float32) / 2
        others = features[near[some, random.integers(20, size=len(some))]]
        noise = 0.012 * random.standard_normal(others.shape, np.float32)
        made[start : start + CHUNK] = unit((1 - way) * features[some] + way * others + noise)
    return pictures, origins, made


def time_training(count: int) -> tuple[float, float]:
    """Seconds, and peak gigabytes. The words are IAPR TC-12's, with one changed in each row past its own."""
    rows, random = keywords("iaprtc12"), np.random.default_rng(0)
    said = (
        rows[i] if i < len(rows) else (*rows[i % len(rows)][1:], *rows[random.integers(len(rows))][:1])
        for i in range(count)
    )
    pictures = [Example(str(i), *pair) for i, pair in enumerate(zip(synthetic(count)[2], said, strict=True))]
    train(pictures[:500], load_encoder())  # Compiles the solver and reads the words, if nothing has yet.
    start = time.perf_counter()
    train(pictures, load_encoder())
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def time_linkage() -> tuple[float, float]:
    descriptions = tf_idf(keyword_table("iaprtc12")).toarray()
    start = time.perf_counter()
    linkage(descriptions, "average", "cosine")
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def training() -> None:
    heading("From features", "Seconds", "Peak GB")
    for title, *work in (
        ("SciPy's linkage alone, 17,665 rows", time_linkage),
        ("`train`, 18,000 rows", time_training, 18_000),
        ("`train`, 180,000 rows", time_training, 180_000),
    ):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            row(title, *(f"{figure:.1f}" for figure in fresh.submit(*work).result()))


def tagging() -> None:
    queries = real(("corel5k", "test"), ("flickr8k", "dev"))[1][::5]
    heading(
        "Training pictures",
        "Seconds to train",
        "CPU ms a picture",
        f"Recall of the nearest {THEME_FINDERS}",
        f"Of the nearest {NEIGHBOURS}",
    )
    for count in (10_000, 1_000_000):
        pictures, origins, features = synthetic(count)
        made = [Example(str(i), features[i], pictures[origin].words) for i, origin in enumerate(origins)]
        start = time.perf_counter()
        model = train(made, load_encoder())
        seconds = time.perf_counter() - start

        model.annotate(queries[0])
        start = time.thread_time()
        for query in queries:
            model.annotate(query)
        milliseconds = 1000 * (time.thread_time() - start) / len(queries)

        dictionary = model.snapshot.dictionary
        placed = dictionary.space.place(queries)
        found = dictionary.keyworded.nearest(placed, NEIGHBOURS)
        true = [
            np.argpartition(-cosines, (THEME_FINDERS, NEIGHBOURS))[:NEIGHBOURS].copy()
            for cosines in placed @ dictionary.atoms.T
        ]
        recalls = (
            np.mean([np.isin(t[:k], f).mean() for t, f in zip(true, found, strict=True)])
            for k in (THEME_FINDERS, NEIGHBOURS)
        )
        row(f"{count:,}", f"{seconds:.0f}", f"{milliseconds:.2f}", *map(float, recalls))


if __name__ == "__main__":
    run_parts(__doc__, training, tagging)
