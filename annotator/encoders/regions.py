"""Regions: features of the parts of a picture, from the same pass as those of the whole.

They lie on a square grid, row by row, and are kept as bytes: (regions, dimensions) of int8.
"""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Floats, Ints

LEVELS = 127


@dataclass(frozen=True, slots=True)
class Grid:
    """Square windows of patches, spread evenly from edge to edge. The numbers count along one side."""

    patches: int
    window: int
    windows: int

    def covering(self) -> Floats:
        """(regions, patches): 1 where the region's window holds the patch."""
        starts = np.rint(np.linspace(0, self.patches - self.window, self.windows))
        offsets = np.arange(self.patches) - starts[:, None]
        along = ((offsets >= 0) & (offsets < self.window)).astype(np.float32)
        return np.kron(along, along)


def as_bytes(regions: Floats) -> Ints:
    """Only a row's direction counts, so no scale is kept."""
    largest = np.maximum(regions.max(axis=-1, keepdims=True), -regions.min(axis=-1, keepdims=True))
    scaled = regions * (LEVELS / np.maximum(largest, 1e-12))
    return np.rint(scaled, out=scaled).astype(np.int8)
