"""Pictures that are no independent evidence, and so are held out together: near-duplicates and occasions."""

import re
import zlib
from collections.abc import Iterable
from datetime import datetime

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from annotator.arrays import Floats, Ints
from annotator.examples import Example
from annotator.sparse.dictionary import Dictionary
from annotator.sparse.space import Space
from annotator.themes.occasions import find_occasions

LIBRARIES, NEAR_COSINES = (500, 4000), (0.69, 0.75)
"""Crops of one photo reach these cosines in a library of so many pictures. A small library's whitening is
fitted to its bursts, which draws their frames apart, and a large one has more look-alikes by chance."""
UNWHITENED = 0.1
"""So much higher are the cosines in a space that is only centred."""
LOOSER, BURST = 0.1, 12
"""Frames that are so much further apart may still be a burst, if there are no more of them than this."""
NEAREST = 32

ORIGIN = np.dtype([("seconds", np.float64), ("folder", np.uint32), ("dated_folder", np.bool_)])
"""When a picture was taken (NaN if unknown), a hash of its folder, and whether that is named for a year."""

_YEAR = re.compile(r"(?<![^\W_])(?:19|20)\d\d(?:\d{4})?(?![^\W_])")


def has_year(name: str) -> bool:
    return bool(_YEAR.search(name))


def origins_of(examples: Iterable[Example]) -> np.ndarray:
    def origin(example: Example) -> tuple[float, int, bool]:
        taken, folder = example.taken, example.folder
        seconds = (taken.replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds() if taken else np.nan
        return seconds, zlib.crc32(folder.encode(errors="replace")), has_year(folder.rpartition("/")[2])

    return np.fromiter(map(origin, examples), ORIGIN)


def unknown_origins(count: int) -> np.ndarray:
    return np.full(count, np.array((np.nan, 0, False), ORIGIN))


def occasions(origins: np.ndarray) -> Ints:
    """Each picture's occasion, or -1. Without a camera's date, a folder that is named for a year is one."""
    timed = ~np.isnan(origins["seconds"])
    found = np.where(origins["dated_folder"], origins["folder"].astype(np.int64) + len(origins), -1)
    found[timed] = find_occasions(origins["seconds"][timed].astype(np.int64))
    return found


def near_cosine(space: Space, library: float = np.inf) -> float:
    return float(np.interp(library, LIBRARIES, NEAR_COSINES)) + (0 if len(space.axes) else UNWHITENED)


def near_duplicates(pictures: Floats, least: float) -> Ints:
    """Each of a few placed pictures' group, numbered from 0."""
    return _components(len(pictures), *np.nonzero(pictures @ pictures.T >= least))


def possible_bursts(pictures: Floats, least: float) -> Ints:
    """As `near_duplicates`, where one frame that is taken for a shot of its own would do great harm."""
    loose = near_duplicates(pictures, least - LOOSER)
    return joined(near_duplicates(pictures, least), np.where(np.bincount(loose)[loose] <= BURST, loose, -1))


def keyworded_near_duplicates(dictionary: Dictionary, rows: Ints) -> Ints:
    """Each keyworded picture's group, where only the near-duplicates of `rows` are looked for."""
    atoms, least = dictionary.atoms, near_cosine(dictionary.space, len(dictionary.atoms))
    found = dictionary.keyworded.nearest(atoms[rows], NEAREST)
    near = [others[atoms[others] @ atoms[row] >= least] for row, others in zip(rows, found, strict=True)]
    ends = np.concatenate([np.empty(0, np.int64), *near])
    return _components(dictionary.others.first_row, np.repeat(rows, [*map(len, near)]), ends)


def joined(groups: Ints, others: Ints) -> Ints:
    """Pictures stay together if they are in one of `groups`, or in one of `others` (-1: none)."""
    starts, ends = [], []
    for numbers in (groups, others):
        rows = np.flatnonzero(numbers >= 0)
        _, first, group = np.unique(numbers[rows], return_index=True, return_inverse=True)
        starts.append(rows)
        ends.append(rows[first][group])
    return _components(len(groups), np.concatenate(starts), np.concatenate(ends))


def members(groups: Ints) -> list[Ints]:
    """The rows of each group."""
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def by_group(labels: csr_array, groups: Ints) -> csr_array:
    """(groups, words): how many of each group's pictures have each word."""
    rows = np.arange(len(groups))
    return csr_array((np.ones(len(groups), np.float32), (groups, rows))) @ labels


def _components(count: int, starts: Ints, ends: Ints) -> Ints:
    if np.array_equal(starts, ends):
        return np.arange(count)
    return connected_components(coo_array((np.ones(len(starts)), (starts, ends)), (count, count)), False)[1]
