"""Times the embedded search on a synthetic library, beside Tantivy on the same pictures and queries.

python -m benchmarks.search --pictures 1000000
python -m benchmarks.search --opensearch "$TEST_OPENSEARCH_URL"     # and beside our OpenSearch back end
"""

import argparse
import csv
import json
import resource
import sqlite3
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from itertools import count, cycle, islice
from multiprocessing import get_context
from pathlib import Path
from uuid import uuid4

import numpy as np

from annotator.annotation import Tag
from annotator.arrays import Floats, unit
from annotator.words.identity import WordIdentity
from annotator.words.vocabulary import Vocabulary
from benchmarks import datasets
from indexer.catalog.features import FeatureRow
from indexer.search.documents import Document, Field, seconds
from indexer.search.embedded import EmbeddedIndex
from indexer.search.index import Index
from indexer.search.search import Search
from indexer.settings import read_settings
from indexer.vectors.nearest import Vectors

DIMENSIONS = 512
THEMES = 2_000
THEMES_A_PICTURE = 6
PAGE = 50
FACETS = (Field.WORD, Field.THEME, Field.FOLDER, Field.MONTH)

Pictures = Iterator[tuple[Document, Floats]]


def synthetic_pictures(data: Path) -> Pictures:
    """Each picture shows the keywords of a real row, and has those of a similar row as weak tags."""
    rows = []
    for name in ("iaprtc12_train.csv", "espgame_train.csv"):
        with (data / "labels" / name).open(encoding="utf-8") as file:
            rows += [row["keywords"].split(";") for row in csv.DictReader(file) if row["keywords"]]
    numbers = {word: n for n, word in enumerate(sorted({word for row in rows for word in row}))}
    bags = np.zeros((len(rows), len(numbers)), np.float32)
    for bag, row in zip(bags, rows, strict=True):
        bag[[numbers[word] for word in row]] = 1 / np.sqrt(len(row))
    random = np.random.default_rng(0)
    exemplars = random.choice(len(rows), THEMES, replace=False)
    # Rounded, so that ties fall the same way with every BLAS.
    distances = (np.round(-part @ bags[exemplars].T, 3) for part in np.array_split(bags, 20))
    themes = [
        row for part in distances for row in np.argsort(part, kind="stable")[:, :THEMES_A_PICTURE].tolist()
    ]
    looks = unit(bags @ random.normal(size=(len(numbers), DIMENSIONS)).astype(np.float32))
    for n in count():
        row = random.integers(len(rows))
        scores = {word: random.uniform(0.15, 0.5) for word in rows[exemplars[random.choice(themes[row])]]}
        scores |= {word: random.uniform(0.5, 1) for word in rows[row]}
        weights = random.dirichlet(np.ones(THEMES_A_PICTURE))
        taken = datetime(2005, 1, 1) + timedelta(days=n // 100 * 37 % 7300, seconds=n % 100 * 60)
        document = Document(
            random.bytes(16).hex(),
            n + 1,
            taken,
            tuple(Tag(*tag) for tag in scores.items()),
            themes={f"t{theme}": weight for theme, weight in zip(themes[row], weights.tolist(), strict=True)},
            folders=(f"/photos/{taken.year}/event {n // 100}",),
            ref=f"A-{n}",
            position=n + 1,
            parents=("/photos", f"/photos/{taken.year}"),
            names=(f"IMG_{n % 10_000:04}.jpg",),
            folder_names=("photos", str(taken.year), f"event {n // 100}"),
        )
        yield document, unit(looks[row] + 0.7 * unit(random.standard_normal(DIMENSIONS, np.float32)))


class StoredFeatures:
    """Features in SQLite, as a catalog keeps them."""

    def __init__(self, path: Path) -> None:
        self.database = sqlite3.connect(path)
        self.database.execute(
            "CREATE TABLE IF NOT EXISTS row (position INTEGER PRIMARY KEY, id UNIQUE, features)"
        )

    def stored(self, pictures: Pictures) -> Iterator[Document]:
        with self.database:
            for document, features in pictures:
                row = document.revision, document.id, features.tobytes()
                self.database.execute("INSERT INTO row VALUES (?, ?, ?)", row)
                yield document

    def position(self) -> int:
        return self.database.execute("SELECT max(position) FROM row").fetchone()[0]

    def features(self, ids: Sequence[str]) -> dict[str, Floats]:
        return {row.id: row.features for row in self._rows(f"id IN ({','.join('?' * len(ids))})", *ids)}

    def features_at(self, positions: Sequence[int]) -> Iterator[FeatureRow]:
        return self._rows(f"position IN ({','.join('?' * len(positions))})", *positions)

    def features_since(self, position: int) -> Iterator[FeatureRow]:
        return self._rows("position > ? ORDER BY position", position)

    def _rows(self, condition: str, *parameters: object) -> Iterator[FeatureRow]:
        for position, id, blob in self.database.execute(f"SELECT * FROM row WHERE {condition}", parameters):
            yield FeatureRow(position, id, np.frombuffer(blob, np.float32))


class Tantivy:
    """Counts, the same facets, and the first hits. It has less to do: it does not rank by confidence."""

    def __init__(self, folder: Path) -> None:
        import tantivy

        builder = tantivy.SchemaBuilder()
        for field in FACETS:
            builder.add_text_field(field, fast=True, tokenizer_name="raw", index_option="basic")
        builder.add_integer_field("taken", fast=True)
        folder.mkdir(exist_ok=True)
        self.index = tantivy.Index(builder.build(), str(folder))

    def indexed(self, documents: Iterator[Document]) -> Iterator[Document]:
        with self.index.writer(num_threads=1) as writer:
            for document in documents:
                points = document.points()
                fields = {field: list(points[field]) for field in FACETS}
                writer.add_json(json.dumps({**fields, "taken": seconds(document.taken)}))
                yield document

    def find(self, text: str) -> int:
        query = self.index.parse_query(text or "*", [Field.WORD], conjunction_by_default=True)
        searcher = self.index.searcher()
        exact = {"size": 20, "segment_size": 100_000}
        searcher.aggregate(
            query, {field.value: {"terms": {"field": field.value, **exact}} for field in FACETS}
        )
        return searcher.search(query, PAGE, order_by_field="taken").count


def build(folder: Path, pictures: Pictures, size: int) -> None:
    """Leave a 64th of the rows outside the vector file, as halfway between two rebuilds."""
    source, index = StoredFeatures(folder / "features.sqlite"), EmbeddedIndex(folder / "search")
    documents = Tantivy(folder / "tantivy").indexed(source.stored(islice(pictures, size)))
    writing = 0.0
    for share in (size - size // 64, size):
        while batch := list(islice(documents, min(2_000, share - index.revision()))):
            writing += cpu_seconds(lambda: index.write(batch))
        if share < size:
            rebuilding = cpu_seconds(Vectors(folder / "vectors", "synthetic", source).rebuild)
    next(documents, None)
    print(
        f"Indexing: {size / writing:,.0f} pictures a CPU second. Vector file: {rebuilding:.0f} CPU seconds."
    )
    print(f"Peak memory while building: {peak_megabytes():,.0f} MB.")


def search_over(index: Index, vectors: Vectors, synced: Callable[[], int]) -> Search:
    """The pictures' words are the vocabulary, so no query needs an encoder."""
    words = list(index.counts(Field.WORD))
    return Search(index, vectors, words, WordIdentity(Vocabulary.of(words)), lambda: None, synced)


def measure(folder: Path, repeats: int, opensearch: str | None) -> None:
    source, index = StoredFeatures(folder / "features.sqlite"), EmbeddedIndex(folder / "search")
    vectors = Vectors(folder / "vectors", "synthetic", source)
    search = search_over(index, vectors, index.revision)
    print(f"Opening and a first search: {1000 * cpu_seconds(lambda: search.find('tree')):.0f} CPU ms.")

    def median(work: Callable[[], object]) -> str:
        # The first round brings the files into the page cache.
        return f"{1000 * np.median([cpu_seconds(work) for _ in range(2 * repeats)][repeats:]):.1f}"

    words = [word.value for word in search.complete("", 1000)]
    shared = ["", words[0], words[10], words[100], " ".join(words[:3]), f"{words[1]} OR {words[2]}"]
    shared += [f"{words[0]} -{words[1]}", "theme:t7"]
    rows = {}
    for text in [*shared, "folder:2012", "taken:2010..2012-06", "ref:A-17"]:
        timings = [median(lambda: search.find(text, PAGE, facets=facets)) for facets in (False, True)]  # noqa: B023
        rows[text] = [f"{search.find(text).total:,}", *timings]

    positions = np.linspace(1, source.position(), repeats, dtype=int).tolist()
    ids = cycle([row.id for row in source.features_at(positions)])
    revisions = count(index.revision() + 1)
    others = {
        "Related pictures": lambda: search.related(next(ids)),
        "Related pictures, within a word": lambda: search.related(next(ids), query=words[10]),
        "Example picture, with facets": lambda: search.find(f"like:{next(ids)}", facets=True),
        "Word completion": lambda: search.complete("b"),
        "Theme sizes": search.theme_sizes,
        "One write, then a search": lambda: (
            index.write([Document("extra", next(revisions), datetime(2024, 1, 1))]),
            search.find(words[100]),
        ),
    }
    timed = {name: median(work) for name, work in others.items()}
    memory = peak_megabytes()

    rival = Tantivy(folder / "tantivy")
    datasets.heading("Query", "Hits", "CPU ms", "With facets", "Tantivy, with facets")
    for text, cells in rows.items():
        theirs = median(lambda: rival.find(text)) if text in shared else ""  # noqa: B023
        datasets.row(f"`{text}`" if text else "(empty)", *cells, theirs)
    datasets.heading("Operation", "CPU ms")
    for operation in timed.items():
        datasets.row(*operation)
    sizes = [
        sum(file.stat().st_size for file in (folder / part).rglob("*")) for part in ("search", "vectors")
    ]
    print(f"\nPeak memory while searching: {memory:,.0f} MB, mapped files included.")
    print("On disk: index {:,.0f} MB, vectors {:,.0f} MB.".format(*(size / 1e6 for size in sizes)))
    if opensearch:
        beside_opensearch(opensearch, search, vectors, list(rows), ids, repeats)


def beside_opensearch(
    url: str, embedded: Search, vectors: Vectors, texts: list[str], ids: Iterator[str], repeats: int
) -> None:
    """Both back ends by the clock, since the server's work is not in this process's CPU time."""
    from indexer.opensearch.connection import connect
    from indexer.search.opensearch import OpenSearchIndex

    client, name = connect(read_settings(opensearch_url=url)), f"benchmark-{uuid4().hex}"
    index, size = OpenSearchIndex(client, name, name), vectors.source.position()

    def median(work: Callable[[], object]) -> str:
        return f"{1000 * np.median(timeit.repeat(work, number=1, repeat=2 * repeats)[repeats:]):.1f}"

    try:
        index.rebuild(document for document, _ in islice(synthetic_pictures(datasets.data_folder()), size))
        # It would answer repeated facets from its cache.
        client.indices.put_settings(index=name, body={"index.requests.cache.enable": False})
        searches = embedded, search_over(index, vectors, lambda: size)
        datasets.heading("Query", "Embedded, ms", "With facets", "OpenSearch, ms", "With facets")
        for text in texts:
            finds = [partial(s.find, text, PAGE, facets=facets) for s in searches for facets in (False, True)]
            if text and finds[1]() != finds[3]():
                raise SystemExit(f"The back ends answer {text!r} differently.")
            datasets.row(f"`{text}`" if text else "(empty)", *map(median, finds))
        ours, theirs = (median(lambda s=s: s.related(next(ids))) for s in searches)
        datasets.row("Related pictures", ours, "", theirs, "")
    finally:
        client.indices.delete(index=f"{name}-*")


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def build_synthetic(folder: Path, size: int) -> None:
    build(folder, synthetic_pictures(datasets.data_folder()), size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=25)
    parser.add_argument("--keep", type=Path, help="build the library here, or use the one already here")
    parser.add_argument("--opensearch", metavar="URL", help="also index the pictures on this server")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if not (folder / "search").exists():
            folder.mkdir(parents=True, exist_ok=True)
            # In a process of its own, so that the memory of building and of searching are told apart.
            with ProcessPoolExecutor(1, get_context("spawn")) as builder:
                builder.submit(build_synthetic, folder, options.pictures).result()
        measure(folder, options.repeats, options.opensearch)


if __name__ == "__main__":
    main()
