"""Pictures' regions, kept by content hash and encoder.

They are 25 times the size of the features and can be made again, so they are files, like thumbnails, and
the catalog and its snapshots stay small.
"""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from io import BytesIO

import numpy as np
from numpy.lib import format as npy

from annotator.arrays import Ints
from indexer.store.local import Store

FOLDER = "regions"
_PREAMBLE = 10
"""Bytes before the text of an .npy header, which ends with a newline."""
_REQUESTS = 10
"""At once, to a remote store: the size of botocore's pool of connections."""


def save(store: Store, encoder: str, content_hash: str, regions: Ints) -> None:
    file = BytesIO()
    np.save(file, np.ascontiguousarray(regions, np.int8), allow_pickle=False)
    file.seek(0)
    store.write(_key(_folder_of(encoder), content_hash), file)


def load(store: Store, encoder: str, content_hashes: Iterable[str]) -> dict[str, Ints]:
    """Without those that are missing, or that a power cut has left empty."""
    folder, wanted = _folder_of(encoder), list(content_hashes)

    def read(content_hash: str) -> Ints | None:
        try:
            with store.open(_key(folder, content_hash)) as file:
                return _parsed(file.read())
        except (FileNotFoundError, ValueError):
            return None

    with ThreadPoolExecutor(_REQUESTS) as pool:
        found = pool.map(read, wanted) if store.is_remote else map(read, wanted)
        return {name: regions for name, regions in zip(wanted, found, strict=True) if regions is not None}


def erase(store: Store, content_hashes: Iterable[str]) -> None:
    """Those of every encoder."""
    content_hashes = list(content_hashes)
    for folder in store.names(FOLDER) if content_hashes else ():
        for content_hash in content_hashes:
            store.remove(_key(folder, content_hash))


def _parsed(data: bytes) -> Ints:
    """As `np.load`, which takes longer over a header than the rest of a picture's retagging."""
    start = data.index(b"\n", _PREAMBLE) + 1
    return np.frombuffer(data, np.int8, offset=start).reshape(_shape(data[:start]))


@lru_cache
def _shape(header: bytes) -> tuple[int, ...]:
    file = BytesIO(header)
    npy.read_magic(file)
    return npy.read_array_header_1_0(file)[0]


def _folder_of(encoder: str) -> str:
    return hashlib.sha256(encoder.encode()).hexdigest()[:16]


def _key(folder: str, content_hash: str) -> str:
    return f"{FOLDER}/{folder}/{content_hash[:2]}/{content_hash}.npy"
