"""The guide's consumer of the feed, killed again and again while others write."""

import json
import random
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from indexer.library import Library
from tests.docs.pages import blocks
from tests.search_api.serving import eventually, idle, jpeg, serving

WRITERS = 3
KILLS = 3


def mirrored(folder, query):
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(folder / "mirror.sqlite")) as db:
        return [value for (value,) in db.execute(query)]
    return []


def write(library, seed, stop):
    chance, ref = random.Random(seed), f"listing {seed}"
    for shot in range(1000 * seed, 1000 * seed + 1000):
        if stop.is_set():
            return
        id = library.upload(jpeg(chance.choice(["dog", "sea"]), shot), "a.jpg", ref, {"shot": shot}).id
        other = chance.choice(library.pictures_of(ref)).id
        chance.choice(
            [
                lambda: library.correct(other, add=[f"word{seed}"], wait=False),  # noqa: B023
                lambda: library.change_attributes(other, {"last": id}),  # noqa: B023
                lambda: library.forget(other, wait=False),  # noqa: B023
            ]
        )()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_consumer_that_is_killed_and_resumed_misses_nothing(tiny_encoder, tmp_path, request, database):
    url = request.getfixturevalue("database_url") if database == "postgresql" else None
    ((_, consumer),) = blocks("docs/guides/engineers.md", ["py"])
    stop = threading.Event()
    with Library(tmp_path / "library", database_url=url) as library, serving(library) as client:
        command = [sys.executable, "-c", consumer.replace("http://localhost:8000", str(client.base_url))]

        def follow_until(holds):
            with subprocess.Popen(command, cwd=tmp_path, env={"no_proxy": "*"}) as process:
                try:
                    eventually(lambda: holds() or process.poll() is not None)
                    assert process.poll() is None
                finally:
                    process.kill()

        def pictures():
            changes = map(json.loads, mirrored(tmp_path, "SELECT picture FROM pictures"))
            return {change["id"]: change["picture"] for change in changes}

        with ThreadPoolExecutor() as pool:
            writers = [pool.submit(write, library, seed, stop) for seed in range(WRITERS)]
            try:
                for kill in range(1, KILLS + 1):
                    follow_until(lambda least=5 * kill: len(pictures()) >= least)
            finally:
                stop.set()
        for writer in writers:
            writer.result()

        def is_at_the_end():
            idle(client)
            return mirrored(tmp_path, "SELECT cursor FROM feed") == [library.changes("now").cursor] or (
                not library.changes(*mirrored(tmp_path, "SELECT cursor FROM feed")).changes
            )

        follow_until(is_at_the_end)
        assert pictures() == {hit["id"]: hit for hit in client.get("/api/search?limit=1000").json()["hits"]}
