"""The space in which pictures are compared: features, centred and of unit length again."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from annotator.arrays import Floats, unit

AXES = 96
PICTURES_AN_AXIS = 5
SAMPLE = 3000
CHUNK = 8192


@dataclass(frozen=True)
class Space:
    centre: Floats
    axes: Floats
    """Principal axes, one a row. They carry what whole kinds of picture share, and drown finer likeness."""
    scales: Floats
    """What each axis is multiplied by."""

    @classmethod
    def fit(cls, features: Floats, whitening: float) -> "Space":
        """`whitening` is the power of its variance that divides an axis: 0 does nothing, 0.5 levels all."""
        # As if there were a few more pictures at the origin, so that a lone picture is not its own centre.
        centre = (features.sum(axis=0, dtype=np.float64) / (len(features) + 2)).astype(np.float32)
        count = min(AXES, len(features) // PICTURES_AN_AXIS, features.shape[1] // 2) if whitening else 0
        if count < 2:
            return cls(centre, np.empty((0, len(centre)), np.float32), np.empty(0, np.float32))
        sample = unit(features[:: len(features) // SAMPLE + 1] - centre)
        variances, axes = principal_axes(sample, count)
        variances += 1e-4
        return cls(centre, axes, (variances / variances[-1]) ** -whitening)

    def place(self, features: Floats) -> Floats:
        """Rows of features as rows of this space."""
        placed = np.empty(features.shape, np.float32)
        for start in range(0, len(features), CHUNK):
            rows = slice(start, start + CHUNK)
            placed[rows] = unit(self._scale(features[rows] - self.centre, self.scales))
        return placed

    def unplace(self, pictures: Floats) -> Floats:
        """Placed pictures' features: they lie where the ray from the centre meets the unit sphere."""
        rays = unit(self.directions(pictures))
        along = rays @ self.centre
        lengths = np.sqrt(along**2 + 1 - self.centre @ self.centre) - along
        return self.centre + lengths[:, None] * rays

    def directions(self, vectors: Floats) -> Floats:
        """Vectors that score placed pictures as `vectors` score their centred features."""
        return self._scale(vectors, 1 / self.scales)

    def _scale(self, vectors: Floats, scales: Floats) -> Floats:
        return vectors + (vectors @ self.axes.T * (scales - 1)) @ self.axes


def principal_axes(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest variances about the origin, and their axes as rows, from the smaller Gram matrix."""
    wide = len(rows) < rows.shape[1]
    gram = rows @ rows.T if wide else rows.T @ rows
    squares, vectors = eigh(gram, subset_by_index=[len(gram) - count, len(gram) - 1])
    axes = unit(vectors.T @ rows) if wide else vectors.T
    return np.maximum(squares[::-1], 0) / len(rows), np.ascontiguousarray(axes[::-1])
