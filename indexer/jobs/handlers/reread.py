"""The REREAD job: an upgraded library reads its pictures' metadata again."""

from pathlib import Path

from indexer.catalog import files, jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.ingest.folders import scan

_BLOCK = 128
"""As in the migration that queues these jobs."""


def reread(catalog: Catalog, first: int) -> None:
    """A file that is away or has changed waits for the scan of its folder: its drive may be unplugged."""
    numbers = range(first, first + _BLOCK)
    with catalog.writing() as connection:
        present = files.of_pictures(connection, numbers)
        entries = pictures.load(connection, (number for number in numbers if number not in present))
        uploads = [number for number, entry in entries.items() if entry.listed and entry.status == "done"]
        jobs.enqueue(connection, Kind.READ, uploads, Priority.BACKFILL)
    reachable = (copies for copies in present.values() if all(file.is_unchanged() for file in copies))
    # A scan also finds the kinds of sidecar that were not known before.
    scan(catalog, sorted(Path(file.path) for copies in reachable for file in copies))
