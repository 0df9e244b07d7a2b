"""Measures how long a picture holds the catalog's one turn to write, with many workers and a free encoder.

eval "$(python3 scripts/servers.py start)"
python -m benchmarks.turn --pictures 5000 --processes 8
"""

import argparse
import os
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from pathlib import Path

import numpy as np
import psycopg
from PIL import Image

from benchmarks.datasets import heading, row
from benchmarks.workers import cpu_seconds
from indexer.opensearch.connection import connect
from tests.indexer.tiny import settled
from tests.servers import places
from tests.servers.deployment import Deployment

PROGRAM = "benchmarks.free_encoder"
UPLOADERS = 4

# Whoever has the whole turn, or is numbering its revisions, has written the counters' row and not committed.
_SAMPLE = """
    SELECT done, EXISTS (SELECT FROM pg_locks WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock'
                         AND transactionid = state.xmax) FROM state
"""


def jpegs(count: int, seed: int) -> list[bytes]:
    random, files = np.random.default_rng(seed), [BytesIO() for _ in range(count)]
    for file in files:
        Image.frombytes("RGB", (16, 16), random.bytes(768)).save(file, "JPEG")
    return [file.getvalue() for file in files]


def folder_of(path: Path, contents: list[bytes]) -> Path:
    path.mkdir()
    for number, content in enumerate(contents):
        (path / f"{number}.jpg").write_bytes(content)
        settled(path / f"{number}.jpg")
    return path


def measure(site: Deployment, way: str, count: int, take_in: Callable[[], object]) -> None:
    """From the first file to the last tag. The turn is sampled every 5 ms."""
    with closing(connect(site.library.settings)) as client:

        def written() -> int:
            stats = client.indices.stats(index=site.library.status().index, metric="indexing")
            return stats["_all"]["primaries"]["indexing"]["index_total"]

        goal, copies, spent = site.library.status().done + count, written(), cpu_seconds(site.workers[0].pid)
        samples, done, start = [], 0, time.perf_counter()
        threading.Thread(target=take_in, daemon=True).start()
        with psycopg.connect(site.settings["database_url"], autocommit=True) as connection:
            while done < goal:
                done, is_held = connection.execute(_SAMPLE).fetchone()
                samples.append(is_held)
                time.sleep(0.005)
        each = 1000 * (time.perf_counter() - start) / count
        site.until(lambda: not site.library.status().unsynced)
        cpu = 1000 * (cpu_seconds(site.workers[0].pid) - spent) / count
        held = np.mean(samples)
        row(
            way,
            f"{1000 / each:.0f}",
            f"{held:.0%}",
            f"{held * each:.3f}",
            f"{cpu:.2f}",
            f"{(written() - copies) / count:.2f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pictures", type=int, default=5_000)
    parser.add_argument("--processes", type=int, default=8)
    options = parser.parse_args()
    servers = {name: os.environ[f"TEST_{name.upper()}"] for name in ("opensearch_url", "broker_url")}
    with (
        tempfile.TemporaryDirectory() as name,
        places.database(os.environ["TEST_DATABASE_URL"]) as database,
        Deployment(
            Path(name), PROGRAM, **servers, database_url=database, store_url=f"{name}/store", encoder="tiny"
        ) as site,
    ):
        site.start_worker(options.processes)
        warm = folder_of(Path(name, "warm"), jpegs(100 * options.processes, 0))
        folder, uploads = (
            folder_of(Path(name, "photos"), jpegs(options.pictures, 1)),
            jpegs(options.pictures // 10, 2),
        )
        site.library.add(warm, wait=False)
        site.until(lambda: not site.library.status().jobs, 600)

        def upload() -> None:
            with ThreadPoolExecutor(UPLOADERS) as pool:
                list(pool.map(lambda content: site.library.upload(content, "a.jpg"), uploads))

        heading(
            "Way",
            "Pictures a second",
            "Turn held",
            "Turn held, ms a picture",
            "Workers' CPU ms a picture",
            "Documents sent a picture",
        )
        measure(site, "`add`", options.pictures, lambda: site.library.add(folder, wait=False))
        measure(site, "Uploads, one file each", len(uploads), upload)


if __name__ == "__main__":
    main()
