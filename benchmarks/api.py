"""Times a search through the HTTP API on OpenSearch, beside the same query sent straight to OpenSearch.

python -m benchmarks.api --opensearch "$TEST_OPENSEARCH_URL" --pictures 1000000
"""

import argparse
import json
import math
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

from opensearchpy import OpenSearch

from benchmarks.datasets import data_folder, heading, row
from benchmarks.growing import grow
from benchmarks.ingest import THEMETAG, run, small_pictures
from benchmarks.web import milliseconds, server
from indexer.backends import Backends
from indexer.opensearch.connection import connect
from indexer.search.opensearch.pages import facet_bodies, hits_body
from indexer.search.query import Query
from indexer.search.results import FACET_VALUES, Hit
from indexer.settings import read_settings

REAL = 1_000
PAGE = 50
NEW_PAGES = 15
REPEATS = 100
"""After as many that warm up both servers."""


def client_of(url: str) -> Callable[..., dict]:
    """The standard library's client adds the least time of its own to either side."""
    connection = HTTPConnection(urlsplit(url).netloc)

    def ask(path: str, body: dict | None = None) -> dict:
        connection.request("GET", path, body and json.dumps(body), {"Content-Type": "application/json"})
        return json.load(connection.getresponse())

    return ask


def bare_body(query: Query, after: Hit | None, facets: bool) -> dict:
    body = hits_body(query, PAGE, after)
    del body["stored_fields"]  # It has no catalog to get the pictures from.
    parts = facet_bodies(query, FACET_VALUES) if facets else ()
    return body | {"aggs": {name: terms for part in parts for name, terms in part["aggs"].items()}}


@contextmanager
def uncached(client: OpenSearch, index: str) -> Iterator[None]:
    """OpenSearch would answer a repeated query's facets from its cache."""
    client.indices.put_settings(index=index, body={"index.requests.cache.enable": False})
    try:
        yield
    finally:
        client.indices.put_settings(index=index, body={"index.requests.cache.enable": None})


def compare(backends: Backends, url: str) -> None:
    api, opensearch = client_of(url), client_of(backends.settings.opensearch_url)
    straight = partial(opensearch, f"/{backends.index.name}/_search")
    search = backends.index.search(backends.models.current())
    words = [word.value for word in search.complete("", 100)]
    texts = ["", words[0], words[10], words[99], " ".join(words[:3]), f"{words[1]} OR {words[2]}"]
    texts += [f"{words[0]} -{words[1]}", "folder:1994", "taken:1992..1994-06"]
    heading(
        "Query",
        "Hits",
        "Bare, ms",
        "API, ms",
        "Ratio",
        "Bare with facets, ms",
        "API, ms",
        "Ratio",
        "Ratio, new pages",
    )
    for text in texts:
        cells = []
        for facets in (False, True):
            bare = partial(straight, bare_body(search.parse(text), None, facets))
            ours = partial(api, "/api/search?" + urlencode({"q": text, "limit": PAGE, "facets": facets}))
            if [hit["id"] for hit in ours()["hits"]] != [hit["_id"] for hit in bare()["hits"]["hits"][:PAGE]]:
                raise SystemExit(f"The API and OpenSearch answer {text!r} differently.")
            rounds = [(milliseconds(bare), milliseconds(ours)) for _ in range(2 * REPEATS)][REPEATS:]
            theirs, own = map(median, zip(*rounds, strict=True))
            cells += [f"{theirs:.1f}", f"{own:.1f}", f"{own / theirs:.2f}"]
        cells.append(f"{new_pages(search.parse(text), text, straight, api):.2f}")
        row(f"`{text}`" if text else "(empty)", f"{ours()['total']:,}", *cells)


def new_pages(query: Query, text: str, bare: Callable[..., dict], api: Callable[..., dict]) -> float:
    """The ratio on a query's next pages, most of whose pictures the API has not served before."""
    rounds, path = [], "/api/search?" + urlencode({"q": text, "limit": PAGE, "facets": False})
    cursor = api(path)["next"]
    while cursor and len(rounds) < NEW_PAGES:
        body = bare_body(query, Hit.from_cursor(cursor), False)
        page = f"{path}&{urlencode({'cursor': cursor})}"
        rounds.append((milliseconds(bare, body), milliseconds(api, page)))
        cursor = api(page)["next"]
    theirs, own = map(median, zip(*rounds, strict=True)) if rounds else (1, math.nan)
    return own / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opensearch", metavar="URL", required=True, help="plain HTTP, with no login")
    parser.add_argument("--pictures", type=int, default=100_000)
    options = parser.parse_args()
    os.environ["THEMETAG_OPENSEARCH_URL"] = options.opensearch
    with TemporaryDirectory() as scratch:
        album, library = small_pictures(data_folder(), REAL, Path(scratch, "album")), Path(scratch, "library")
        with (
            closing(Backends(read_settings(library=library))) as backends,
            closing(connect(backends.settings)) as client,
        ):
            try:
                run(*THEMETAG, "add", album, "--library", library, offline=False)
                grow(library, options.pictures)
                with uncached(client, backends.index.name), server(library, album) as served:
                    compare(backends, str(served.base_url))
            finally:
                client.indices.delete(index=f"{backends.index.name}-*")


if __name__ == "__main__":
    main()
