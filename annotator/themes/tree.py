"""Branches over the themes, so that a thousand of them can be browsed."""

import math

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Floats, Ints, unit
from annotator.themes.clustering import membership
from annotator.themes.cuts import bisect, neighbour_graph, text_points

FAN_OUT = 12
"""The most children of a branch, unless LEVELS would then not be enough."""
LEVELS = 4


def grow_branches(theme_of: Ints, descriptions: csr_array, atoms: Floats) -> list[Ints]:
    """For each level above the themes, from the top: each theme's branch there, or -1 if it hangs higher up.

    Themes are grouped by their words and their looks together.
    """
    members = membership(theme_of)
    count = members.shape[0]
    if count <= FAN_OUT:
        return []
    shares = csr_array((members @ descriptions) / members.sum(axis=1)[:, None])
    graph = neighbour_graph(unit(np.hstack([text_points(shares), unit(members @ atoms)])))

    levels: list[Ints] = []
    crowded: list[Ints] = [np.arange(count)]
    for below in range(LEVELS - 1, 0, -1):
        branches = [part for themes in crowded for part in _divide(graph, themes, below) if len(part) > 1]
        if branches:
            levels.append(np.full(count, -1))
        for number, themes in enumerate(branches):
            levels[-1][themes] = number
        crowded = [themes for themes in branches if len(themes) > FAN_OUT]
    return levels


def _divide(graph: csr_array, themes: Ints, levels_below: int) -> list[Ints]:
    """Cut the largest part until there are enough."""
    wanted = min(math.ceil(len(themes) / (FAN_OUT / 2)), FAN_OUT)
    parts = [themes]
    while len(parts) < max(wanted, len(themes) ** (1 / (levels_below + 1))):
        parts.sort(key=len)
        parts += bisect(graph, parts.pop())
    return sorted(parts, key=min)
