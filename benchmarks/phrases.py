"""Phrases, sentences and absent things in an untagged library, beside plain cosine; and the cost of OCR.

python -m benchmarks.phrases [flickr8k] [coco] [--keep DIR]
"""

import argparse
import csv
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image

from annotator.arrays import Flags
from annotator.encoders import load_encoder
from annotator.encoders.pipeline import encode_files
from annotator.examples import Example
from benchmarks import phrase_queries
from benchmarks.datasets import data_folder, heading, row
from benchmarks.phrase_queries import Collection
from indexer.catalog.jobs import Kind
from indexer.jobs.handlers.registry import HANDLERS
from themetag import Library

COLLECTIONS = {"flickr8k": phrase_queries.flickr, "coco": phrase_queries.coco}
CAPTIONED = 50
DISCOUNTS = 1 / np.log2(np.arange(2, 22))

SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:description><rdf:Alt>
<rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:description></rdf:Description></rdf:RDF></x:xmpmeta>"""


def copied(dataset: str, collection: Collection, folder: Path, count: int | None = None) -> list[Path]:
    folder.mkdir(parents=True)
    sources = [data_folder() / dataset / picture.key for picture in collection.pictures[:count]]
    return [Path(shutil.copy2(source, folder)) for source in sources]


def build(dataset: str, folder: Path) -> None:
    """Prints the share of the import's CPU time that went to OCR."""
    copied(dataset, COLLECTIONS[dataset]("dev"), folder / "a")
    read, seconds = HANDLERS[Kind.OCR], []

    def timed(*arguments: object) -> None:
        # A picture is read on one thread, beside others.
        start = time.thread_time()
        read(*arguments)
        seconds.append(time.thread_time() - start)

    HANDLERS[Kind.OCR], start = timed, time.process_time()
    with Library(folder / "untagged") as library:
        library.add(folder / "a")
    HANDLERS[Kind.OCR], whole = read, time.process_time() - start
    print(f"{dataset}: OCR of {len(seconds)} pictures took {sum(seconds):.1f} of {whole:.1f} CPU seconds.")

    others = COLLECTIONS[dataset]("train")
    for path, captions in zip(
        copied(dataset, others, folder / "b", CAPTIONED), others.captions, strict=False
    ):
        path.with_suffix(".xmp").write_text(SIDECAR.format(escape(captions[0])), "utf-8")
    shutil.copytree(folder / "untagged", folder / "captioned")
    with Library(folder / "captioned") as library:
        library.add(folder / "b")


def report(name: str, collection: Collection, found: Callable[[str], list[int]]) -> None:
    def ndcg(text: str) -> float:
        right = collection.phrases[text]
        gains = right[found(text)[:20]]
        return gains @ DISCOUNTS[: len(gains)] / DISCOUNTS[: right.sum()].sum()

    def recall(sentences: dict[str, Flags]) -> float:
        return float(np.mean([right[found(text)[:10]].any() for text, right in sentences.items()]))

    def unmatched(texts: Iterable[str]) -> float:
        return float(np.mean([not found(text) for text in texts]))

    row(
        name,
        float(np.mean(list(map(ndcg, collection.phrases)))),
        unmatched(collection.phrases),
        recall(collection.sentences),
        *([recall(collection.lists)] if collection.lists else []),
        *map(unmatched, (collection.absent, collection.more_absent, collection.rare)),
    )


def measure(dataset: str, folder: Path) -> None:
    collection, encoder = COLLECTIONS[dataset]("dev"), load_encoder()
    features = np.array([picture.features for picture in collection.pictures], np.float32)
    rows = {Path(picture.key).name: number for number, picture in enumerate(collection.pictures)}
    heading(
        f"{dataset}: {len(rows)} photos",
        f"{len(collection.phrases)} phrases: nDCG@20",
        "With no match",
        f"{len(collection.sentences)} sentences: R@10",
        *([f"{len(collection.lists)} lists: R@10"] if collection.lists else []),
        f"{len(collection.absent)} absent things: no match",
        f"{len(collection.more_absent)} more: no match",
        f"{len(collection.rare)} rare things: no match",
    )
    report(
        "Plain cosine",
        collection,
        cache(lambda text: np.argsort(-features @ encoder.encode_text([text])[0]).tolist()),
    )
    for name, title in {"untagged": "themetag", "captioned": f"With {CAPTIONED} captioned photos"}.items():
        with Library(folder / name) as library:

            @cache
            def hits(text: str, library: Library = library) -> list[tuple[int, bool]]:
                found = library.search(text, 20 + CAPTIONED, closest=True)
                return [(rows[name], hit.close) for hit in found if (name := Path(hit.path).name) in rows]

            report(title, collection, lambda text: [number for number, close in hits(text) if not close])
            report(f"{title}, `--closest`", collection, lambda text: [number for number, _ in hits(text)])


def measure_captions(folder: Path) -> None:
    """The only COCO photos here that have people's captions, hidden among the others. They are larger and
    sharper than those, which raises their cosine with any text, so they are also tried saved alike."""
    with (data_folder() / "photos.csv").open(encoding="utf-8") as file:
        captions = {data_folder() / each["path"]: each["caption"] for each in csv.DictReader(file)}
    others = phrase_queries.coco("dev").pictures
    heading(
        f"coco: {len(others) + len(captions)} photos, {len(captions)} captions", "Plain cosine", "themetag"
    )
    row("As they are", *_recalls(captions, others, folder))
    with (
        tempfile.TemporaryDirectory() as scratch,
        Image.open(data_folder() / "coco" / others[0].key) as model,
    ):
        alike = {Path(scratch) / path.name: text for path, text in captions.items()}
        for source, path in zip(captions, alike, strict=True):
            with Image.open(source) as picture:
                picture.convert("RGB").resize(model.size).save(path, qtables=model.quantization)
        row("Saved like the others", *_recalls(alike, others, folder))


def _recalls(captions: dict[Path, str], others: list[Example], folder: Path) -> tuple[float, float]:
    encoder = load_encoder()
    features = np.array([each.features for each in (*encode_files(encoder, captions), *others)], np.float32)
    cosines = encoder.encode_text(list(captions.values())) @ features.T
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(folder / "untagged", scratch, dirs_exist_ok=True)
        with Library(scratch) as library:
            library.add(list(captions))
            found = [
                path.name in [Path(hit.path).name for hit in library.search(text, 10)]
                for path, text in captions.items()
            ]
    return float(np.mean((cosines > cosines.diagonal()[:, None]).sum(axis=1) < 10)), float(np.mean(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=list(COLLECTIONS))
    parser.add_argument("--keep", type=Path, help="build the libraries here, or use those already here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for dataset in options.datasets:
            folder = (options.keep or Path(scratch)) / dataset
            if not folder.exists():
                build(dataset, folder)
            measure(dataset, folder)
            if dataset == "coco":
                measure_captions(folder)


if __name__ == "__main__":
    main()
