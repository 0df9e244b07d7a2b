"""The weights of a picture's themes, and of those behind a tag."""

from collections.abc import Iterable, Mapping

import numpy as np

from annotator.annotation import ThemeWeight
from annotator.methods.protocol import Given
from annotator.model.snapshot import Snapshot
from annotator.sparse.dictionary import Query

LEAST_CLUSTER_WEIGHT = 0.08


def coded_themes(
    snapshot: Snapshot, query: Query, given: Given, given_theme: str | None
) -> tuple[ThemeWeight, ...]:
    """From layer 1: for the papers' themes, and within a given one."""
    dictionary = snapshot.dictionary
    code = dictionary.code_within(query, given.rows) if given_theme else query.code
    rows, parts = dictionary.contributions(query, code, with_own=not given_theme)
    return themes_among(snapshot, dict(zip(rows.tolist(), np.bincount(rows, parts)[rows], strict=True)))


def themes_among(snapshot: Snapshot, pictures: Mapping[int, float]) -> tuple[ThemeWeight, ...]:
    """`pictures` has a weight for some rows of the dictionary."""
    rows, weights = np.array([*pictures], np.int64), np.array([*pictures.values()])
    if snapshot.membership:
        return weighted(snapshot, snapshot.membership.themes_among(rows, weights).items())
    shares = snapshot.dictionary.theme_weights(rows, weights)
    return weighted(snapshot, shares[:1] + [each for each in shares[1:] if each[1] >= LEAST_CLUSTER_WEIGHT])


def weighted(snapshot: Snapshot, shares: Iterable[tuple[int, float]]) -> tuple[ThemeWeight, ...]:
    themes = [(snapshot.themes[theme], float(share)) for theme, share in shares]
    total = sum(share for _, share in themes)
    return tuple(
        ThemeWeight(theme.id, theme.title or theme.label, round(share / total, 4))
        for theme, share in sorted(themes, key=lambda each: -each[1])
    )
