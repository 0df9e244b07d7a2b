"""Times every kind of query through HTTP, in a library that is grown from real pictures.

python -m benchmarks.queries --pictures 1000000 [--keep DIR]
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import psutil

from benchmarks import phrase_queries, phrases
from benchmarks.api import client_of
from benchmarks.datasets import heading, row
from benchmarks.growing import grow
from benchmarks.ingest import THEMETAG
from indexer.catalog import pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry

PLACES = [("Madrid", "Spain"), ("Arezzo", "Tuscany", "Italy"), ("Helsinki", "Uusimaa", "Finland"), ()]
REPEATS = 21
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
    {"q": "{}", "filter": "seller:7"},
    {"q": "{} -dog"},
    {"q": "socer"},
    {"q": "giraffe 1994", "closest": True},
    {"q": "like:ID"},
]
"""`{}` is a phrase and SENTENCE a whole caption. None is ever asked twice, so its text is always encoded."""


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


def measure(folder: Path) -> None:
    short, sentences = new_texts()

    def typed(query: str) -> str:
        return (
            next(sentences) if query == "SENTENCE" else query.format(next(short)) if "{}" in query else query
        )

    command = [*THEMETAG, "serve", "--library", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            ask, server = client_of(json.loads(process.stdout.readline())["url"]), psutil.Process(process.pid)
            id = ask("/api/search?q=dog")["hits"][0]["id"]
            heading("Query", "Hits", "Median, ms", "Slowest, ms", "The server's CPU, ms")
            for parameters in QUERIES:
                texts = [typed(parameters["q"]) for _ in range(REPEATS)]
                first, *paths = [
                    "/api/search?" + urlencode(parameters | {"q": t.replace("like:ID", f"like:{id}")})
                    for t in texts
                ]
                load_into_memory(folder)
                ask(first)
                totals, times, before = [], [], sum(server.cpu_times()[:2])
                for path in paths:
                    start = time.perf_counter()
                    totals.append(ask(path)["total"])
                    times.append(time.perf_counter() - start)
                used = (sum(server.cpu_times()[:2]) - before) / len(paths)
                options = "".join(f", `{name}={value}`" for name, value in parameters.items() if name != "q")
                row(
                    f"{f'`{texts[0]}`' if texts[0] else '(empty)'}{options}",
                    f"{median(totals):,.0f}",
                    f"{1000 * median(times):.0f}",
                    f"{1000 * max(times):.0f}",
                    f"{1000 * used:.0f}",
                )
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="build the libraries here, or use those already here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        real, grown = ((options.keep or Path(scratch)) / name for name in ("flickr8k", str(options.pictures)))
        if not real.exists():
            phrases.build("flickr8k", real)
        if not grown.exists():
            build(real / "captioned", grown, options.pictures)
        measure(grown)


if __name__ == "__main__":
    main()
