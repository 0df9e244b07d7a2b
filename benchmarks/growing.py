"""Grows a real library to any size, by writing rows straight into its catalog."""

from collections.abc import Iterable
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from annotator.arrays import unit
from indexer import lookup
from indexer.backends import Backends
from indexer.catalog import features, jobs, pictures, schema
from indexer.catalog.database import Catalog, advance, read_state
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.rows import batched
from indexer.jobs.local import LocalRunner
from indexer.library import Library
from indexer.models.neighbours import neighbours
from indexer.settings import read_settings
from indexer.store import regions

NOISE = 0.5
"""Pictures made from the same real one have a cosine of about 0.8: alike, but not copies."""
ROWS_A_COMMIT = 20_000
REAL_AT_MOST = 1000
"""The real pictures come first, and are those among so many that have regions."""


def grow(folder: Path, size: int) -> None:
    """Each new picture has a real one's tags and themes, features near to its, and an earlier date."""
    catalog, random = Catalog(folder), np.random.default_rng(0)
    with catalog.reading() as connection:
        real = [
            dict(zip(schema.pictures.c.keys(), row, strict=True))
            for row in connection.execute(sa.select(schema.pictures))
        ]
    for numbers in batched(range(len(real) + 1, size + 1), ROWS_A_COMMIT):
        with catalog.writing() as connection:
            _insert(connection, real, numbers, random)
    with catalog.writing() as connection:
        # As after a training, or the library would begin one at once.
        connection.execute(sa.update(schema.versions).values(done_seen=pictures.last_number(connection)))
    catalog.close()
    with Library(folder) as library:
        library.reindex()


def tag_neighbours(folder: Path, ids: Iterable[str]) -> None:
    """Makes the grown pictures that correcting these would retag like real ones: each gets the regions of the
    nearest real picture, and is tagged by the model. For a whole million, the regions would take 25 GB."""
    with closing(Backends(read_settings(library=folder), create=False)) as backends:
        catalog, models = backends.catalog, backends.models
        version = models.current()
        numbers = neighbours(catalog, models, version, lookup.by_ids(catalog, list(ids)))
        with catalog.reading() as connection:
            real = pictures.where(connection, limit=REAL_AT_MOST)
            hashes = [entry.content_hash for entry in (*real, *pictures.load(connection, numbers).values())]
            vectors = features.load(connection, version.encoder, hashes)
        known = models.regions(version, hashes[: len(real)])
        sources, table = list(known.values()), np.array([vectors[content_hash] for content_hash in known])
        for content_hash in set(hashes[len(real) :]) - known.keys():
            nearest = sources[(table @ vectors[content_hash]).argmax()]
            regions.save(backends.store, version.encoder, content_hash, nearest)
        with catalog.writing() as connection:
            jobs.enqueue(connection, Kind.TAG, numbers, Priority.NEIGHBOURS)
        LocalRunner(backends).drain()


def _insert(
    connection: sa.Connection, real: list[dict], numbers: list[int], random: np.random.Generator
) -> None:
    connection.exec_driver_sql("PRAGMA cache_size = -500000")
    state, encoder = read_state(connection), connection.scalar(sa.select(schema.features.c.encoder).limit(1))
    stored = features.load(connection, encoder, (row["content_hash"] for row in real))
    models = [real[n] for n in random.integers(len(real), size=len(numbers))]
    vectors = np.array([stored[model["content_hash"]] for model in models])
    vectors = unit(vectors + NOISE * unit(random.standard_normal(vectors.shape, np.float32)))
    rows = [
        model | _names(number, random) | {"revision": state.revision + n, "encoded": state.encoded + n}
        for n, (number, model) in enumerate(zip(numbers, models, strict=True), start=1)
    ]
    owned = [
        {"content_hash": row["content_hash"], "picture": row["number"], "path": row["path"]} for row in rows
    ]
    settled = {
        "size": 1,
        "mtime_ns": 1,
        "sidecars": [],
        "sidecar_mtime_ns": 0,
        "pending": False,
        "missing": False,
    }
    connection.execute(sa.insert(schema.pictures), rows)
    connection.execute(sa.insert(schema.identities), [each | {"ref": ""} for each in owned])
    connection.execute(sa.insert(schema.files), [each | settled for each in owned])
    features.save(connection, encoder, dict(zip((row["content_hash"] for row in rows), vectors, strict=True)))
    advance(connection, revision=len(rows), encoded=len(rows), done=len(rows))


def _names(number: int, random: np.random.Generator) -> dict:
    digits = random.bytes(32).hex()
    taken = datetime(1990, 1, 1) + timedelta(days=number // 100 * 37 % 3650, minutes=number % 100)
    path = f"/photos/{taken.year}/event {number // 100}/{number}.jpg"
    return {
        "number": number,
        "id": digits[:20],
        "key": digits[:20],
        "content_hash": digits,
        "path": path,
        "taken": taken,
    }
