"""A folder as labels: pictures that carry keywords, or one folder for each label."""

from pathlib import Path

from annotator.labels.rows import BadLabels, Row
from annotator.pictures.metadata import read_metadata
from annotator.pictures.walk import Found, PassedOver, Unlistable, walk

# Collected pictures now and then carry a stock agency's keywords, which do not make a keyworded archive.
_STRAY_SHARE = 0.1


def folder_rows(folder: Path) -> tuple[list[Row], tuple[str, ...]]:
    """A row for each picture of which something is said, and notes on how the folder was read."""
    entries = [entry for entry in walk([folder]) if not isinstance(entry, PassedOver)]
    notes = [f"{entry.path}: {entry.error}" for entry in entries if isinstance(entry, Unlistable)]
    pictures = {
        entry.path: read_metadata(entry.path, entry.sidecars) for entry in entries if isinstance(entry, Found)
    }
    if notes and not pictures:
        raise BadLabels(f"no picture in it can be read ({notes[0]})")
    notes += (problem for metadata in pictures.values() for problem in metadata.problems)

    described = sum(bool(metadata.keywords or metadata.captions) for metadata in pictures.values())
    folders_are_labels = described < _STRAY_SHARE * len(pictures)
    if folders_are_labels:
        notes.append(f"{folder}: few or no pictures carry keywords, so the names of their folders are labels")
    rows = []
    for number, (path, metadata) in enumerate(pictures.items(), start=1):
        label = (path.parent.name,) if folders_are_labels and path.parent != folder else ()
        rows.append(Row(number, str(path.relative_to(folder)), label + metadata.keywords, metadata.captions))
    return [row for row in rows if row.says_something], tuple(notes)
