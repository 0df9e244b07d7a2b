"""Reading the metadata of all that holds one picture: its files, their sidecars, and its upload."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from annotator.metadata.reader import Metadata, read_metadata
from indexer.catalog.files import File
from indexer.catalog.pictures import Entry
from indexer.store.keys import is_borrowed

_UPLOAD = ""


@dataclass(frozen=True, slots=True)
class Copies:
    by_path: Mapping[str, Metadata]
    is_whole: bool = True
    """Every file and sidecar could be read."""
    is_retagged: bool = False
    """The bytes have changed since the last reading, but not the pixels."""
    is_retouched: bool = False
    """The pixels have changed too."""


def read_copies(entry: Entry, present: Iterable[File], upload: BinaryIO | None) -> Copies:
    found, is_whole = {}, True
    for file in present:
        found[file.path] = read_metadata(Path(file.path), map(Path, file.sidecars))
        is_whole &= os.access(file.path, os.R_OK) and not file.error
    # Keywords that a stranger put into a listing's photo must not teach the model.
    if upload and not is_borrowed(entry.upload):
        found[_UPLOAD] = read_metadata(upload, name=Path(entry.path).name)
    return Copies(found, is_whole and not any(each.problems for each in found.values()))
