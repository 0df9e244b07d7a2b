"""Labels for the papers' clusters and their branches, and IDs that last from one training to the next."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import Theme
from annotator.arrays import Ints
from annotator.sparse.tables import word_table
from annotator.themes.clustering import membership

LABEL_WORDS = 3
TYPICAL = 0.3
"""After its first word, a theme's label takes only words that this share of its pictures have."""
SEPARATOR = ", "


@dataclass(frozen=True)
class PreviousThemes:
    """The themes of the model before."""

    themes: Sequence[Theme] = ()
    moves: Counter[tuple[int, int]] = field(default_factory=Counter)
    """The pictures that are in both models, counted by their theme then and now."""
    issued: int = 0
    """The highest number that any ID has ever had."""


@dataclass(frozen=True)
class Labeller:
    descriptions: csr_array
    words: Sequence[str]
    broader: Callable[[str], Sequence[str]]

    def labels(self, group_of: Ints, typical: float, taken: Collection[str]) -> list[str]:
        """Each group's most telling words: those that its pictures have and others lack. All are new."""
        members, has = membership(group_of), self.descriptions
        rarity = np.log(2 + len(group_of) / np.maximum(has.sum(axis=0), 1))
        inside = csr_array(members @ has)
        labels = dict.fromkeys(taken)
        for group, size in enumerate(members.sum(axis=1)):
            part = slice(inside.indptr[group], inside.indptr[group + 1])
            found, shares = inside.indices[part], inside.data[part] / size
            order = np.argsort(-shares * rarity[found] * np.sqrt(shares), kind="stable")[: 4 * LABEL_WORDS]
            chosen: list[str] = []
            for word, share in self._specific({self.words[found[at]]: shares[at] for at in order}):
                new = not any(word in self.broader(each) or each in self.broader(word) for each in chosen)
                wanted = len(chosen) < LABEL_WORDS and share >= typical and new
                if wanted or not chosen or SEPARATOR.join(chosen) in labels:
                    chosen.append(word)
            label = SEPARATOR.join(chosen) or "other pictures"
            labels[f"{label}{SEPARATOR}{len(labels) + 1}" if label in labels else label] = None
        return list(labels)[len(taken) :]

    def _specific(self, shares: dict[str, float]) -> list[tuple[str, float]]:
        """Without the words for which a narrower one holds nearly as often: "dog" says more than "animal"."""
        covered = {
            above
            for word, share in shares.items()
            for above in self.broader(word)
            if share > 0.7 * shares.get(above, 0)
        }
        return [(word, share) for word, share in shares.items() if word not in covered]


def name_themes(
    theme_of: Ints, levels: Sequence[Ints], labeller: Labeller, before: PreviousThemes
) -> tuple[tuple[Theme, ...], int]:
    """The themes in the order of their numbers, followed by the branches; and the highest ID number so far.

    `levels` gives each theme's branch at each level from the top, or -1.
    """
    count, old_paths = theme_of.max(initial=-1) + 1, paths(before.themes)
    parents: list[str | None] = [None] * count
    named: list[Theme] = []
    issued = before.issued
    for depth, level in enumerate([*levels, np.arange(count)]):
        are_themes = depth == len(levels)
        # The last place takes the pictures that have no theme.
        group_of_theme = np.append(level, -1)
        group_of = group_of_theme[theme_of]
        labels = labeller.labels(group_of, TYPICAL if are_themes else 0, {each.label for each in named})
        overlaps: Counter[tuple[Theme, int]] = Counter()
        for (old, new), pictures in before.moves.items():
            if old >= 0 and (are_themes or depth < len(old_paths[old]) - 1):
                overlaps[old_paths[old][-1 if are_themes else depth], int(group_of_theme[new])] += pictures
        inherited, groups = _inherit(overlaps, labels), []
        for group, size in enumerate(np.bincount(group_of[group_of >= 0]).tolist()):
            issued += group not in inherited
            parent = parents[group if are_themes else int(np.argmax(level == group))]
            groups.append(Theme(inherited.get(group, f"t{issued}"), labels[group], size, parent))
        parents = [groups[group].id if group >= 0 else old for group, old in zip(level, parents, strict=True)]
        named = [*groups, *named]
    return tuple(named), issued


def paths(themes: Sequence[Theme]) -> list[list[Theme]]:
    """For each theme or branch, the way down to it from the top, itself included."""
    by_id = {theme.id: theme for theme in themes}

    def path(theme: Theme) -> list[Theme]:
        return [*path(by_id[theme.parent]), theme] if theme.parent else [theme]

    return [path(theme) for theme in themes]


def cluster_members(theme_of: Ints, themes: Sequence[Theme]) -> csr_array:
    """(pictures, themes): 1 for a picture's cluster, and for the branches above that."""
    number = {theme.id: at for at, theme in enumerate(themes)}
    above = word_table((sorted(number[each.id] for each in path) for path in paths(themes)), len(themes))
    clusters = membership(theme_of)
    return csr_array(clusters.T @ above[: clusters.shape[0]])


def _inherit(overlaps: Counter[tuple[Theme, int]], labels: Sequence[str]) -> dict[int, str]:
    """A group inherits an ID if it has a word of the old one's label, and most of its remaining pictures.

    So does the largest part of one that was split up, since a person's name for it goes with the ID.
    """
    sizes: Counter[Theme | int] = Counter()
    for (old, new), pictures in overlaps.items():
        sizes.update({old: pictures, new: pictures})
    inherited: dict[int, str] = {}
    passed_on = set()
    for (old, new), pictures in overlaps.most_common():
        is_open = new >= 0 and new not in inherited and old not in passed_on
        is_most = 2 * pictures > min(sizes[old], sizes[new])
        if is_open and is_most and _label_words(old.label) & _label_words(labels[new]):
            inherited[new] = old.id
            passed_on.add(old)
    return inherited


def _label_words(label: str) -> set[str]:
    return set(label.casefold().split(SEPARATOR))
