"""Where in a picture a word is, from the share of each region that it has."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from annotator.arrays import Flags, Floats

if TYPE_CHECKING:  # A search imports this module, and must not load Pillow with the encoders.
    from annotator.encoders.regions import Grid

INSIDE = 0.4
"""A patch belongs to the thing from this part of the strongest patch's heat."""


@dataclass(frozen=True, slots=True)
class Box:
    """In shares of the upright picture's width and height."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class Location:
    """Where a word fits a picture best. Both parts are None if that is not known."""

    word: str
    box: Box | None = None
    heat: tuple[tuple[float, ...], ...] | None = None
    """The rows of a grid over the whole picture, from 0 to 1."""


def locate(word: str, presence: Floats, grid: "Grid") -> Location:
    """The box goes around the strongest patch and those that join it, and so around one of several things."""
    covering = grid.covering()
    heat = (presence @ covering / covering.sum(axis=0)).reshape(grid.patches, grid.patches)
    if not heat.max() > 0:
        return Location(word)
    heat = heat / heat.max()
    rows, columns = np.nonzero(_joined(heat == 1, heat >= INSIDE))
    edges = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
    box = Box(*(round(int(edge) / grid.patches, 4) for edge in edges))
    return Location(word, box, tuple(map(tuple, heat.astype(float).round(2).tolist())))


def _joined(seed: Flags, inside: Flags) -> Flags:
    from scipy.ndimage import binary_propagation

    return binary_propagation(seed, mask=inside)
