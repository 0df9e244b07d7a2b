"""Times every feature through the command, Python, HTTP and a worker, on a small library and a large one.

eval "$(python3 scripts/servers.py start)"       # without it, the worker and `enrich` are left out
python -m benchmarks.interfaces                       # 200 and 100,000 pictures
python -m benchmarks.interfaces --pictures 1000000 [--keep DIR] [--only TEXT]
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from io import StringIO
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch
from uuid import uuid4

import psutil
from httpx2 import Client
from opensearchpy import OpenSearch
from opensearchpy.helpers import bulk

from annotator.labels import read_labels
from benchmarks.datasets import data_folder, heading, row
from benchmarks.growing import grow, tag_neighbours
from benchmarks.ingest import THEMETAG, run, small_pictures
from benchmarks.web import milliseconds, server, status, wait_until, wait_until_idle
from indexer.opensearch.connection import connect
from indexer.records import Picture
from indexer.settings import read_settings
from themetag import Annotator, Library

SMALL = 200
LABELLED = 100
WORD, PHRASE = "dog", '"two friends fooling around"'
START_UPS = 10
REPEATS, COMMAND_REPEATS = 5, 3
"""Each after one run that warms up."""
CORRECTED = 3 * (1 + REPEATS)
"""Pictures that one interface corrects."""

SERVERS = {
    f"THEMETAG_{name}_URL": os.environ.get(f"TEST_{name}_URL", "") for name in ("OPENSEARCH", "BROKER")
}
HAS_SERVERS = all(SERVERS.values())
INTERFACES = ("Command", "Python", "HTTP", *(["Worker"] if HAS_SERVERS else []))

Features = dict[str, Callable[[], object]]
Times = dict[str, float]


@dataclass(frozen=True)
class Inputs:
    library: Path
    album: Path
    """The folder of the library's real pictures."""
    ids: Iterator[str]
    """Of real pictures, each once."""
    photos: Iterator[Path]
    """That the library does not have, each once."""
    example: Path
    corrected: Iterator[Picture]
    """Real pictures with a tag, each once."""

    def addition(self) -> tuple[str, list[str]]:
        return next(self.corrected).id, ["ours"]

    def removal(self) -> tuple[str, list[str], list[str]]:
        """Of a picture's surest tag, which its themes are likely to rest on too."""
        picture = next(self.corrected)
        return picture.id, [], [picture.tags[0].word]


def commands(given: Inputs) -> Features:
    def command(*words: str | Path) -> object:
        return run(*THEMETAG, *words, "--library", given.library)

    def correct(id: str, add: Sequence[str], remove: Sequence[str] = ()) -> object:
        return command("correct", id, *(["--add", *add] if add else ["--remove", *remove]))

    return {
        "Status": lambda: command("status"),
        "Search for a word": lambda: command("search", WORD),
        "Search for a phrase": lambda: command("search", PHRASE),
        "Related pictures": lambda: command("related", next(given.ids)),
        "A picture with its evidence": lambda: command("show", next(given.ids)),
        "Themes": lambda: command("themes"),
        "One new picture, until searchable": lambda: command("add", next(given.photos)),
        "An unchanged folder": lambda: command("add", given.album),
        "One correction, and its neighbours": lambda: correct(*given.addition()),
        "One removal, and its neighbours": lambda: correct(*given.removal()),
        "Export a folder as CSV": lambda: command("export", "--format", "csv", "--query", "folder:album"),
        "Forget": lambda: command("forget", next(given.ids)),
        "Retry": lambda: command("retry"),
    }


def methods(library: Library, given: Inputs) -> Features:
    return {
        "Open the library": lambda: Library(given.library).close(),
        "Status": library.status,
        "A page of the grid": lambda: [library.thumbnail(h.id) for h in library.search(facets=True).hits],
        "Search for a word": lambda: library.search(WORD, facets=True),
        "Search for a phrase": lambda: library.search(PHRASE, facets=True),
        "Search by example": lambda: library.search(example=given.example, facets=True),
        "Complete a word": lambda: library.words("b"),
        "Related pictures": lambda: library.related(next(given.ids)),
        "A picture with its evidence": lambda: library.show(next(given.ids)),
        "A preview": lambda: library.preview(next(given.ids)),
        "Themes": library.themes,
        "Pictures to ask about": lambda: library.unsure(WORD),
        "Tag without storing": lambda: library.tag(given.example),
        "One new picture, until searchable": lambda: library.upload(
            next(given.photos).read_bytes(), "new.jpg", wait=True
        ),
        "An unchanged folder": lambda: library.add(given.album),
        "One correction": lambda: library.correct(*given.addition(), wait=False),
        "One correction, and its neighbours": lambda: library.correct(*given.addition()),
        "One removal, and its neighbours": lambda: library.correct(*given.removal()),
        "Export a folder as CSV": lambda: library.export("csv", StringIO(), "folder:album"),
        "Forget": lambda: library.forget(next(given.ids)),
        "Retry": library.retry,
    }


def settle(client: Client) -> None:
    wait_until(lambda: not status(client)["jobs"], seconds=0.02)


def routes(client: Client, given: Inputs) -> Features:
    def call(route: str, method: str = "GET", file: Path | None = None, **options: object) -> object:
        files = {"file": file.read_bytes()} if file else None
        return client.request(method, f"/api/{route}", files=files, **options).raise_for_status()

    def correct(id: str, add: Sequence[str], remove: Sequence[str] = (), wait: bool = True) -> None:
        call(f"images/{id}/tags", "PATCH", json={"add": add, "remove": remove}, params={"wait": wait})

    return {
        "Status": lambda: call("status"),
        "A page of the grid": lambda: [
            call(f"images/{hit['id']}/thumbnail") for hit in call("search").json()["hits"]
        ],
        "Search for a word": lambda: call("search", params={"q": WORD}),
        "Search for a phrase": lambda: call("search", params={"q": PHRASE}),
        "Search by example": lambda: call("search", "POST", given.example),
        "Complete a word": lambda: call("words?prefix=b"),
        "Related pictures": lambda: call(f"images/{next(given.ids)}/related"),
        "A picture with its evidence": lambda: call(f"images/{next(given.ids)}"),
        "A preview": lambda: call(f"images/{next(given.ids)}/preview"),
        "Themes": lambda: call("themes"),
        "Pictures to ask about": lambda: call("unsure", params={"word": WORD}),
        "Tag without storing": lambda: call("tag", "POST", given.example),
        "One new picture, until searchable": lambda: call("images?wait=true", "POST", next(given.photos)),
        "One correction": lambda: correct(*given.addition(), wait=False),
        "One correction, and its neighbours": lambda: correct(*given.addition()),
        "One removal, and its neighbours": lambda: correct(*given.removal()),
        "Forget": lambda: call(f"images/{next(given.ids)}", "DELETE"),
        "Retry": lambda: call("retry", "POST"),
    }


def timed(features: Features, only: str, repeats: int, settle: Callable[[], object] = bool) -> Times:
    """`settle` lets the work that a feature has left behind end, off the clock."""

    def once(feature: Callable[[], object]) -> float:
        settle()
        return milliseconds(feature)

    chosen = {name: each for name, each in features.items() if only in name}
    return {name: median([once(each) for _ in range(1 + repeats)][1:]) for name, each in chosen.items()}


def through_every_door(folder: Path, album: Path, photos: list[Path], only: str) -> tuple[list[Times], float]:
    """The times through each of INTERFACES, and the embedded server's resident megabytes."""

    def prepared() -> Inputs:
        corrected = list(islice(tagged, CORRECTED))
        tag_neighbours(folder, (picture.id for picture in corrected))
        return replace(given, corrected=iter(corrected))

    with Library(folder) as library:
        real = list(library.pictures_under(album))
        tagged = (picture for picture in reversed(real) if picture.tags)
        given = Inputs(folder, album, (picture.id for picture in real), iter(photos[1:]), photos[0], tagged)
        times = [timed(commands(prepared()), only, COMMAND_REPEATS)]
        times.append(timed(methods(library, prepared()), only, REPEATS, library.retry))
    inputs = prepared()
    with server(folder, album) as client:
        times.append(over_http(client, inputs, only))
        megabytes = max(child.memory_info().rss for child in psutil.Process().children()) / 2**20
    if HAS_SERVERS:
        inputs = prepared()
        with on_servers(folder), server(folder, album) as client:
            times.append(over_http(client, inputs, only))
    return times, megabytes


def over_http(client: Client, given: Inputs, only: str) -> Times:
    wait_until_idle()
    return timed(routes(client, given), only, REPEATS, partial(settle, client))


@contextmanager
def scratch_index() -> Iterator[tuple[OpenSearch, str]]:
    """A name on the server. Every index that has it in its own is deleted afterwards."""
    name = f"benchmark-{uuid4().hex}"
    with closing(connect(read_settings(opensearch_url=SERVERS["THEMETAG_OPENSEARCH_URL"]))) as client:
        try:
            yield client, name
        finally:
            client.indices.delete(index=f"*{name}*")


@contextmanager
def on_servers(folder: Path) -> Iterator[None]:
    """The same library on one machine with OpenSearch and a Celery worker."""
    with scratch_index() as (_, name), patch.dict(os.environ, SERVERS, THEMETAG_OPENSEARCH_INDEX=name):
        run(*THEMETAG, "reindex", "--library", folder)
        command = [*THEMETAG, "worker", "--processes", "1", "--library", folder]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as worker:
            try:
                yield
            finally:
                worker.terminate()


def start_up(libraries: dict[int, Path]) -> None:
    programs = {"`python -c pass`": (sys.executable, "-c", "pass"), "`--help`": (*THEMETAG, "--help")}
    for size, folder in libraries.items():
        programs[f"`search {WORD}`, {size:,} pictures"] = (*THEMETAG, "search", WORD, "--library", folder)
    rounds = [[run(*program) for program in programs.values()] for _ in range(START_UPS)]
    best = [
        (min(r.seconds for r in runs), min(r.cpu_seconds for r in runs)) for runs in zip(*rounds, strict=True)
    ]
    heading("Start-up", "ms", "Times bare Python", "CPU ms", "Times bare Python")
    for name, times in zip(programs, best, strict=True):
        pairs = zip(times, best[0], strict=True)
        row(name, *(cell for own, bare in pairs for cell in (f"{1000 * own:.0f}", f"{own / bare:.1f}")))


def label_file(split: str, scratch: Path) -> Path:
    rows = read_labels(data_folder() / "corel5k" / f"{split}.csv").rows
    with (path := scratch / f"{split}.csv").open("w", newline="") as file:
        cells = ((each.path, ";".join(each.keywords)) for each in rows[:: len(rows) // LABELLED][:LABELLED])
        csv.writer(file).writerows([("path", "keywords"), *cells])
    return path


def long_work(folder: Path, photo: Path, scratch: Path) -> None:
    """What needs no library, or goes through all of one. Each is run once."""
    train, test, model = label_file("train", scratch), label_file("test", scratch), scratch / "model"
    with Library(folder) as library:
        features = {
            "Tag one photo": (("tag", photo), lambda: list(Annotator().tag(photo))),
            f"Train on {LABELLED} pictures": (
                ("train", train, "--out", model),
                lambda: Annotator.train(train),
            ),
            f"Evaluate on {LABELLED}": (
                ("eval", test, "--model", model),
                lambda: Annotator(model).eval(test),
            ),
            "Learn, and retag the small library": (("learn", "--library", folder), library.learn),
            "Reindex the small library": (("reindex", "--library", folder), library.reindex),
        }
        heading("Once, ms", "Command", "Python")
        for name, (words, method) in features.items():
            row(
                name,
                *(
                    f"{milliseconds(interface):,.0f}"
                    for interface in (partial(run, *THEMETAG, *words), method)
                ),
            )


def enriching(album: Path, scratch: Path) -> None:
    """An index with a document for each of the album's pictures: the first run, and one with nothing new."""

    def command(index: str, folder: Path) -> None:
        task = ("--index", index, "--image-field", "photo", "--root", album)
        run(*THEMETAG, "enrich", *task, "--library", folder)

    def method(index: str, folder: Path) -> None:
        with Library(folder) as library:
            library.enrich(index, "photo", album)

    times = []
    for interface in (command, method):
        with scratch_index() as (client, name), patch.dict(os.environ, SERVERS, THEMETAG_BROKER_URL=""):
            bulk(client, ({"photo": path.name} for path in album.iterdir()), index=name, refresh=True)
            times.append([f"{milliseconds(interface, name, scratch / name):,.0f}" for _ in range(2)])
    for name, *cells in zip((f"Enrich {SMALL} documents", "Enrich them again"), *times, strict=True):
        row(name, *cells)


def built(place: Path, size: int) -> tuple[Path, Path, Path]:
    """The album, its small library and the large one. Those that are there already are used."""
    album, small, large = (place / name for name in ("album", str(SMALL), str(size)))
    if not small.exists():
        place.mkdir(parents=True, exist_ok=True)
        run(*THEMETAG, "add", small_pictures(data_folder(), SMALL, album), "--library", small, offline=False)
    if not large.exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as builder:
            builder.submit(grow, shutil.copytree(small, large), size).result()
    return album, small, large


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=100_000, help="in the large library")
    parser.add_argument("--keep", type=Path, help="build the libraries here, or use those already here")
    parser.add_argument("--only", default="", help="time only the features with this text in their name")
    options = parser.parse_args()
    size, photos = options.pictures, sorted(data_folder().glob("photos/*.jpg"))
    if size <= SMALL:
        parser.error(f"the large library needs more than the small one's {SMALL} pictures")
    with TemporaryDirectory() as name:
        scratch = Path(name)
        album, small, large = built((options.keep or scratch).resolve(), size)
        if options.keep:
            small, large = (shutil.copytree(each, scratch / each.name) for each in (small, large))
            os.sync()
        if not options.only:
            start_up({SMALL: small, size: large})

        times, memory = zip(
            *(through_every_door(each, album, photos, options.only) for each in (small, large)), strict=True
        )
        heading("Median ms", *(f"{interface}, {n:,}" for interface in INTERFACES for n in (SMALL, size)))
        columns = [column for interface in zip(*times, strict=True) for column in interface]
        for feature in max(columns, key=len):
            row(feature, *(f"{column[feature]:,.1f}" if feature in column else "" for column in columns))
        if options.only:
            return
        print("\nThe server then holds {:,.0f} MB and {:,.0f} MB, mapped files included.".format(*memory))
        long_work(small, photos[0], scratch)
        if HAS_SERVERS:
            enriching(album, scratch)


if __name__ == "__main__":
    main()
