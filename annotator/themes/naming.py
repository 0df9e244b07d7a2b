"""Themes' labels, and IDs that last from one training to the next."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import Theme
from annotator.arrays import Ints
from annotator.themes.clustering import membership

LABEL_WORDS = 3
TYPICAL = 0.5
"""After its first word, a label takes only words that this share of the theme's pictures have."""
SEPARATOR = ", "


@dataclass(frozen=True)
class Forerunners:
    """The themes of the model before."""

    themes: Sequence[Theme] = ()
    pairs: Iterable[tuple[int, int]] = ()
    """For each picture in both models, its theme then and now."""
    issued: int = 0
    """The highest number that any ID has ever had."""


def label_themes(
    theme_of: Ints, counts: csr_array, words: Sequence[str], broader: Callable[[str], Sequence[str]]
) -> list[str]:
    """Each theme's most telling words: those that its pictures have and others lack."""
    members, has = membership(theme_of), csr_array(counts > 0, dtype=np.float32)
    rarity = np.log(2 + len(theme_of) / np.maximum(has.sum(axis=0), 1))
    sizes, inside = members.sum(axis=1), csr_array(members @ has)
    labels: dict[str, None] = {}
    for theme, size in enumerate(sizes):
        part = slice(inside.indptr[theme], inside.indptr[theme + 1])
        found, shares = inside.indices[part], inside.data[part] / size
        order = np.argsort(-(shares**2) * rarity[found], kind="stable")[: 4 * LABEL_WORDS]
        telling = [words[word] for word in found[order]]
        implied = {above for word in telling[:1] for above in broader(word)}
        chosen: list[str] = []
        for word, share in zip(telling, shares[order], strict=True):
            wanted = len(chosen) < LABEL_WORDS and share >= TYPICAL and word not in implied
            if wanted or not chosen or SEPARATOR.join(chosen) in labels:
                chosen.append(word)
                implied.update(broader(word))
        label = SEPARATOR.join(chosen) or "other pictures"
        labels[f"{label} ({theme + 1})" if label in labels else label] = None
    return list(labels)


def name_themes(labels: Sequence[str], sizes: Ints, before: Forerunners) -> tuple[tuple[Theme, ...], int]:
    """The themes, and the highest ID number so far.

    A theme inherits an ID if it has most of that theme's remaining pictures and shares a label word with it.
    """
    overlaps = Counter(pair for pair in before.pairs if pair[0] >= 0)
    remaining: Counter[int] = Counter()
    for (old, _), count in overlaps.items():
        remaining[old] += count
    inherited: dict[int, str] = {}
    for (old, new), count in overlaps.most_common():
        if new >= 0 and 2 * count > remaining[old] and _share_a_word(before.themes[old].label, labels[new]):
            inherited.setdefault(new, before.themes[old].id)

    themes, issued = [], before.issued
    for number, (label, size) in enumerate(zip(labels, sizes, strict=True)):
        issued += number not in inherited
        themes.append(Theme(inherited.get(number, f"t{issued}"), label, int(size)))
    return tuple(themes), issued


def _share_a_word(label: str, other: str) -> bool:
    return not set(label.casefold().split(SEPARATOR)).isdisjoint(other.casefold().split(SEPARATOR))
