"""IDs that last from one training to the next, and successors for those that go."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import Theme
from annotator.arrays import Floats, Ints

SAME_THEME = 0.5
"""From this Jaccard overlap of their pictures, a theme under another word is still the same theme."""


@dataclass(frozen=True)
class Kept:
    """A theme that a person has named, merged or hidden, or one above such. Training must keep it."""

    theme: Theme
    examples: Sequence[str] = ()
    """The keys of pictures that it had. They define it when its word is gone."""


@dataclass(frozen=True)
class History:
    """The themes of the model before."""

    themes: Sequence[Theme] = ()
    keys: Sequence[str] = ()
    members: csr_array = field(default_factory=lambda: csr_array((0, 0)))
    """(keys, themes): above 0 for a picture of the theme, or of one beneath it."""
    issued: int = 0
    """The highest number that an ID of the papers' clusters has had."""
    kept: Sequence[Kept] = ()
    """Parents before their children."""

    def shared(self, keys: Sequence[str]) -> tuple[Ints, csr_array]:
        """Which of `keys` the earlier model had, and their rows of `members`."""
        row_of = {key: row for row, key in enumerate(self.keys)}
        now = [row for row, key in enumerate(keys) if key in row_of]
        then = np.array([row_of[keys[row]] for row in now], np.int64)
        return np.array(now, np.int64), csr_array(self.members[then] > 0, dtype=np.float32)


def overlaps(ours: csr_array, theirs: csr_array) -> Floats:
    """The Jaccard overlap of each of our columns with each of theirs. Both are (pictures, groups) of ones."""
    both = (ours.T @ theirs).toarray()
    return both / np.maximum(ours.sum(axis=0)[:, None] + theirs.sum(axis=0) - both, 1)


def new_id(words: Iterable[str], taken: Iterable[str] = ()) -> str:
    """It follows from the words, so a theme that goes and comes back, or is found again in a restored
    library, has the ID that it had."""
    text, used = "\n".join(word.casefold() for word in words), set(taken)
    ids = (f"t{10**6 + zlib.crc32(f'{text}{n}'.encode(errors='replace')) % (9 * 10**6)}" for n in count())
    return next(id for id in ids if id not in used)


def lasting_ids(
    words: Sequence[tuple[str, ...]], fixed: Mapping[int, str], earlier: Sequence[Theme], overlap: Floats
) -> list[str]:
    """For each theme: its `fixed` ID; else that of the earlier theme with its words; else that of one with
    its pictures; else a new one. `overlap` is (earlier themes, themes)."""
    ids, used = dict(fixed), set(fixed.values())
    number_of = {each: number for number, each in enumerate(words)}
    by_words = [(number_of[old.words], old.id) for old in earlier if old.words in number_of]
    alike = np.argwhere(overlap >= SAME_THEME)
    alike = alike[np.argsort(-overlap[tuple(alike.T)], kind="stable")]
    for number, id in (*by_words, *((int(new), earlier[old].id) for old, new in alike)):
        if number not in ids and id not in used:
            ids[number] = id
            used.add(id)
    for number, each in enumerate(words):
        if number not in ids:
            ids[number] = new_id(each, used)
            used.add(ids[number])
    return [ids[number] for number in range(len(words))]


def forerunners(ids: Sequence[str], earlier: Sequence[Theme], overlap: Floats) -> list[tuple[str, ...]]:
    """For each theme, the IDs that now lead to it: of the themes that are gone and overlapped most with it,
    and all that led to those. One whose pictures are in no theme follows its parent."""
    number_of = {id: number for number, id in enumerate(ids)}
    rows = {old.id: row for row, old in enumerate(earlier)}

    def successor(id: str | None) -> int | None:
        if id is None or id in number_of:
            return number_of.get(id or "")
        row = rows[id]
        return int(overlap[row].argmax()) if overlap[row].any() else successor(earlier[row].parent)

    leading: list[list[str]] = [[] for _ in ids]
    for old in earlier:
        if (number := successor(old.id)) is not None:
            leading[number] += (id for id in (old.id, *old.formerly) if id not in number_of)
    return [tuple(each) for each in leading]
