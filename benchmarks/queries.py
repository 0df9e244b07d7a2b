"""Times every kind of query through HTTP, in a library that is grown from real pictures.

python -m benchmarks.queries --pictures 1000000 [--keep DIR] [--opensearch URL]
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import psutil

from benchmarks import phrase_queries, phrases
from benchmarks.api import client_of, uncached
from benchmarks.datasets import heading, row
from benchmarks.growing import grow
from benchmarks.ingest import THEMETAG
from benchmarks.web import milliseconds, wait_until_idle
from indexer.backends import Backends
from indexer.catalog import pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.library import Library
from indexer.opensearch.connection import connect
from indexer.settings import read_settings

PLACES = [("Madrid", "Spain"), ("Arezzo", "Tuscany", "Italy"), ("Helsinki", "Uusimaa", "Finland"), ()]
REPEATS = 20
QUERIES = [
    {"q": ""},
    {"q": "dog"},
    {"q": "dog grass"},
    {"q": "dog OR child -water"},
    {"q": "dog source:model score:0.8.."},
    {"q": "dog", "sort": "oldest"},
    {"q": "dog", "filter": "seller:7"},
    {"q": "price:5..50"},
    {"q": "is:untagged"},
    {"q": "dog Madrid"},
    {"q": "summer 1994"},
    {"q": "name:4471"},
    {"q": "text:girl"},
    {"q": "{}"},
    {"q": "SENTENCE"},
    {"q": "{} 1994"},
    {"q": "{} Madrid"},
    {"q": "{}", "filter": "seller:7"},
    {"q": "{} -dog"},
    {"q": "socer"},
    {"q": "giraffe 1994", "closest": True},
    {"q": "like:ID"},
]
"""`{}` is a phrase, SENTENCE a whole caption and ID a picture. Each request has another."""

Requests = dict[str, list[str]]
"""The paths of each row."""


@dataclass(frozen=True, slots=True)
class Timed:
    answers: list[dict]
    milliseconds: list[float]
    cpu_milliseconds: float
    """The mean of `themetag serve`."""

    def cells(self) -> tuple[str, str]:
        return f"{median(self.milliseconds):.0f}", f"{max(self.milliseconds):.0f}"


def new_texts() -> tuple[Iterator[str], Iterator[str]]:
    """From the captions of photos that the library does not hold."""
    collection = phrase_queries.flickr("train")
    return iter(collection.phrases), iter(collection.sentences)


def load_into_memory(folder: Path) -> None:
    """As they are on a server that is in use. The catalog is left on the disk."""
    for path in (*folder.glob("search/*"), *folder.glob("vectors/*/*")):
        with path.open("rb") as file:
            while file.read(2**24):
                pass


def build(real: Path, folder: Path, size: int) -> None:
    def described(entry: Entry) -> Entry:
        attributes = {"seller": entry.number % 100, "price": entry.number % 500 / 2}
        return replace(
            entry, attributes=attributes, facts=replace(entry.facts, located=PLACES[entry.number % 4])
        )

    shutil.copytree(real, folder)
    with closing(Catalog(folder)) as catalog, catalog.writing() as connection:
        pictures.edit(connection, range(1, pictures.last_number(connection) + 1), described)
    grow(folder, size)


def requests(folder: Path) -> Requests:
    short, sentences = new_texts()
    with Library(folder) as library:
        ids = iter([hit.id for hit in library.search("is:untagged", 2 * REPEATS).hits])

    def typed(query: str) -> str:
        if query == "SENTENCE":
            return next(sentences)
        if "ID" in query:
            return query.replace("ID", next(ids))
        return query.format(next(short)) if "{}" in query else query

    rows = {}
    for parameters in QUERIES:
        texts = [typed(parameters["q"]) for _ in range(REPEATS)]
        example = parameters["q"] if "ID" in parameters["q"] else texts[0]
        options = "".join(f", `{name}={value}`" for name, value in parameters.items() if name != "q")
        paths = ["/api/search?" + urlencode(parameters | {"q": text}) for text in texts]
        rows[f"`{example}`{options}" if example else "(empty)"] = paths
    return rows | {"Related pictures": [f"/api/images/{id}/related" for id in ids]}


def timed(folder: Path, rows: Requests, opensearch: str = "") -> dict[str, Timed]:
    """With a new server, which has read none of the texts."""
    command = [*THEMETAG, "serve", "--library", folder, "--port", "0", "--json"]
    environment = os.environ | {"THEMETAG_OPENSEARCH_URL": opensearch}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            url, server = json.loads(process.stdout.readline())["url"], psutil.Process(process.pid)
            wait_until_idle()
            load_into_memory(folder)
            ask = client_of(url)
            return {name: _time_row(ask, server, paths) for name, paths in rows.items()}
        finally:
            process.terminate()


def _time_row(ask: Callable[[str], dict], server: psutil.Process, paths: list[str]) -> Timed:
    answers, before = [], sum(server.cpu_times()[:2])
    times = [milliseconds(lambda path: answers.append(ask(path)), path) for path in paths]
    return Timed(answers, times, 1000 * (sum(server.cpu_times()[:2]) - before) / len(paths))


def on_opensearch(folder: Path, rows: Requests, url: str, keep: bool) -> list[dict[str, Timed]]:
    """With its cache of requests, which also warms it up, and without."""
    settings = read_settings(library=folder, opensearch_url=url)
    with closing(Backends(settings)) as backends, closing(connect(settings)) as client:
        try:
            backends.index.sync()
            cached = timed(folder, rows, url)
            client.indices.clear_cache(index=backends.index.name, query=True)
            with uncached(client, backends.index.name):
                return [cached, timed(folder, rows, url)]
        finally:
            if not keep:
                client.indices.delete(index=f"{backends.index.name}-*")


def measure(folder: Path, opensearch: str | None, keep: bool) -> None:
    rows = requests(folder)
    embedded = timed(folder, rows)
    cached, fresh = on_opensearch(folder, rows, opensearch, keep) if opensearch else ({}, {})
    more = ("OpenSearch, median", "Slowest", "With its cache, median") if opensearch else ()
    heading("Query", "Hits", "Median, ms", "Slowest, ms", "The server's CPU, ms", *more)
    for name, ours in embedded.items():
        hits = median(answer.get("total", len(answer["hits"])) for answer in ours.answers)
        theirs = (*fresh[name].cells(), cached[name].cells()[0]) if opensearch else ()
        row(name, f"{hits:,.0f}", *ours.cells(), f"{ours.cpu_milliseconds:.0f}", *theirs)
    if different := [name for name in fresh if fresh[name].answers != embedded[name].answers]:
        raise SystemExit(f"The back ends answer differently: {'; '.join(different)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="build the libraries here, or use those already here")
    parser.add_argument("--opensearch", metavar="URL", help="also time it there; --keep leaves its index")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        real, grown = ((options.keep or Path(scratch)) / name for name in ("flickr8k", str(options.pictures)))
        if not real.exists():
            phrases.build("flickr8k", real)
        if not grown.exists():
            build(real / "captioned", grown, options.pictures)
        measure(grown, options.opensearch, keep=bool(options.keep))


if __name__ == "__main__":
    main()
