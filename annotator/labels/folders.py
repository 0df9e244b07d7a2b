"""A folder as labels: pictures that carry keywords, or one folder for each label."""

from collections.abc import Iterator
from pathlib import Path

from annotator.labels.rows import BadLabels, Row
from annotator.pictures.metadata import read_metadata
from annotator.pictures.walk import Found, Unlistable, walk

# Collected pictures now and then carry a stock agency's keywords, which do not make a keyworded archive.
_STRAY_SHARE = 0.1


def folder_rows(folder: Path) -> Iterator[Row]:
    """Pictures of which nothing is said are left out."""
    pictures = [(found.path, read_metadata(found.path, found.sidecars)) for found in _pictures(folder)]
    described = sum(bool(metadata.keywords or metadata.captions) for _, metadata in pictures)
    folders_are_labels = described < _STRAY_SHARE * len(pictures)
    for number, (path, metadata) in enumerate(pictures, start=1):
        label = (path.parent.name,) if folders_are_labels and path.parent != folder else ()
        if label or metadata.keywords or metadata.captions:
            yield Row(number, str(path.relative_to(folder)), label + metadata.keywords, metadata.captions)


def _pictures(folder: Path) -> Iterator[Found]:
    for entry in walk([folder]):
        if isinstance(entry, Found):
            yield entry
        elif isinstance(entry, Unlistable) and entry.path == folder:
            raise BadLabels(entry.error)
