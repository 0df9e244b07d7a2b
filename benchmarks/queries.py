"""Times every kind of query through HTTP, in a library that is grown from real pictures.

python -m benchmarks.queries --pictures 1000000 [--keep DIR]
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import psutil

from benchmarks import phrases
from benchmarks.api import client_of
from benchmarks.datasets import heading, row
from benchmarks.growing import grow
from benchmarks.ingest import THEMETAG
from indexer.catalog import pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry

PLACES = [("Madrid", "Spain"), ("Arezzo", "Tuscany", "Italy"), ("Helsinki", "Uusimaa", "Finland"), ()]
COLOURS = ("red", "blue", "green", "yellow", "black", "white", "pink")
THINGS = ("shirt", "jacket", "hat")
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
    {"q": "a child in a {} is running on the grass"},
    {"q": "{} 1994"},
    {"q": "{}", "filter": "seller:7"},
    {"q": "{} -dog"},
    {"q": "socer"},
    {"q": "giraffe 1994", "closest": True},
    {"q": "like:ID"},
]
"""`{}` is a phrase, which is a new one each time, so that its text is encoded."""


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
    command = [*THEMETAG, "serve", "--library", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            ask, server = client_of(json.loads(process.stdout.readline())["url"]), psutil.Process(process.pid)
            id = ask("/api/search?q=dog")["hits"][0]["id"]
            heading("Query", "Hits", "Median, ms", "The server's CPU, ms")
            for parameters in QUERIES:
                texts = [parameters["q"].format(" ".join(each)) for each in product(COLOURS, THINGS)]
                first, *paths = [
                    "/api/search?" + urlencode(parameters | {"q": t.replace("ID", id)}) for t in texts
                ]
                total, times, before = ask(first)["total"], [], sum(server.cpu_times()[:2])
                for path in paths:
                    start = time.perf_counter()
                    ask(path)
                    times.append(time.perf_counter() - start)
                used = (sum(server.cpu_times()[:2]) - before) / len(paths)
                options = "".join(f", `{name}={value}`" for name, value in parameters.items() if name != "q")
                row(
                    f"`{texts[0]}`{options}",
                    f"{total:,}",
                    f"{1000 * median(times):.0f}",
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
