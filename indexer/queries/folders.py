"""The folders that a library follows."""

from pathlib import Path

from indexer.catalog import files, roots
from indexer.catalog.database import Catalog
from indexer.ingest.survey import looks_unplugged
from indexer.records import Folder


def folders(catalog: Catalog) -> list[Folder]:
    """The outermost that were added. One that is gone and has no picture left is not listed."""
    with catalog.reading() as connection:
        added = list(map(Path, roots.listed(connection)))
        known = set(added)
        counts = {
            path: files.count_under(connection, path) for path in added if known.isdisjoint(path.parents)
        }
    listed = (Folder(str(p), n, p.is_dir() and not looks_unplugged(catalog, p)) for p, n in counts.items())
    return [folder for folder in listed if folder.pictures or folder.present]
