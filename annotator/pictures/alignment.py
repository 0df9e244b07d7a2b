"""Whether one picture is a crop of another, perhaps straightened: template matching over scale and angle."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import fft, ndimage, optimize

from annotator.arrays import Floats

SAME = 0.8
"""The correlation of fine detail above which two pictures are one photo. See benchmarks/edits.py."""

_COARSE, _FINE = 64, 40
"""The longer side of the whole picture in the search, and the side of the crop when a find is checked."""
_MIDDLE = 0.85
"""Of the crop only this much is compared: straightening may leave its corners empty."""
_SCALES = 1.07 ** -np.arange(17)
_ANGLES = (0, -3, 3, -6, 6, -9, 9, -12, 12)
_CHECKED = 4


class _Placement(NamedTuple):
    """Where the crop's middle lies in the whole picture, in shares of that one's longer side."""

    x: float
    y: float
    width: float
    radians: float


def is_crop(one: Image.Image, other: Image.Image) -> bool:
    """Either may be the crop. Tone, size and colour do not count."""
    return any(correlation >= SAME for correlation in correlations(one, other))


def correlations(one: Image.Image, other: Image.Image) -> Iterator[float]:
    """At the likeliest placements of each in the other, upright and then on its side."""
    one, other = one.convert("F"), other.convert("F")
    turned = (other.transpose(turn) for turn in (Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270))
    for whole, part in ((one, other), (other, one), *((one, each) for each in turned)):
        margins = np.multiply(part.size, (1 - _MIDDLE) / 2)
        middle = part.crop((*margins, *(part.size - margins)))
        if min(middle.size) >= 8:
            yield from (_checked(whole, middle, start) for start in _likeliest(whole, middle))


def _likeliest(whole: Image.Image, part: Image.Image) -> list[_Placement]:
    """Normalised cross-correlation, at every position at once."""
    small = _resized(whole, _COARSE / max(whole.size))
    detail = _detail(small)
    turned = np.stack([ndimage.rotate(detail, angle, reshape=False, order=1) for angle in _ANGLES])
    spectra, energies = fft.rfft2(turned), fft.rfft2(turned**2)
    fitting = min(small.shape[1] / part.width, small.shape[0] / part.height)
    found = []
    for scale in fitting * _SCALES:
        template = _detail(_resized(part, scale))
        if min(template.shape) < 8:
            break
        rows, columns = np.subtract(small.shape, template.shape) + 1
        products, energy = (
            fft.irfft2(of * np.conj(fft.rfft2(by, small.shape)), small.shape)[:, :rows, :columns]
            for of, by in ((spectra, template), (energies, np.ones_like(template)))
        )
        fits = products / np.sqrt((np.maximum(energy, 0) + template.size) * (np.sum(template**2) + 1))
        turn, row, column = np.unravel_index(fits.argmax(), fits.shape)
        radians = np.radians(_ANGLES[turn])
        down, right = (row, column) + np.subtract(template.shape, small.shape) / 2
        x, y = _turned(right, down, radians)
        placement = _Placement(float(x) / _COARSE, float(y) / _COARSE, template.shape[1] / _COARSE, radians)
        # A small template fits somewhere by chance.
        found.append((fits.max() - 5 / np.sqrt(template.size), placement))
    return [placement for _, placement in sorted(found, reverse=True)[:_CHECKED]]


def _checked(whole: Image.Image, part: Image.Image, start: _Placement) -> float:
    """The best correlation near a placement. It has to hold in the detail of all four quarters but one."""
    template = _detail(_resized(part, _FINE / np.sqrt(part.width * part.height)))
    rows, columns = template.shape
    side = columns / start.width
    source = _resized(whole, side / max(whole.size))
    down, right = np.mgrid[:rows, :columns] - (np.reshape(template.shape, (2, 1, 1)) - 1) / 2

    def sampled(steps: Floats) -> Floats:
        zoom, radians = np.exp(steps[2] / _FINE), start.radians + steps[3] / _FINE
        x, y = _turned(right * zoom, down * zoom, radians)
        x += start.x * side + steps[0] + (source.shape[1] - 1) / 2
        y += start.y * side + steps[1] + (source.shape[0] - 1) / 2
        return _detail(ndimage.map_coordinates(source, (y, x), order=1, mode="nearest"))

    def misfit(steps: Floats) -> Floats:
        return (_unit(sampled(steps - 1)) - _unit(template)).ravel()

    best = sampled(optimize.least_squares(misfit, np.ones(4), diff_step=0.1, max_nfev=8).x - 1)
    quarters = [(r, c) for r in np.array_split(range(rows), 2) for c in np.array_split(range(columns), 2)]
    parts = sorted(_correlation(best[np.ix_(*each)], template[np.ix_(*each)]) for each in quarters)
    return min(_correlation(best, template), parts[2], parts[1] + 0.2)


def _turned(right: Floats, down: Floats, radians: float) -> tuple[Floats, Floats]:
    return right * np.cos(radians) - down * np.sin(radians), right * np.sin(radians) + down * np.cos(radians)


def _resized(picture: Image.Image, scale: float) -> Floats:
    size = (max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))
    return np.asarray(picture.resize(size, Image.Resampling.BILINEAR))


def _detail(grey: Floats) -> Floats:
    """Brightness itself is much alike in any two photos with a sky."""
    return grey - ndimage.uniform_filter(grey, 5, mode="nearest")


def _unit(detail: Floats) -> Floats:
    return detail / np.sqrt(np.sum(detail**2) + 1)


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.sum(_unit(one) * _unit(other)))
