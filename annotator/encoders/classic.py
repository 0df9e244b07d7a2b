"""The second paper's hand-made features: colour, grey-level co-occurrence, Gabor texture, edges and lines.

No data is needed. So that cosines mean something, each kind is brought to about the same spread around 0.
"""

from functools import cache

import numpy as np
from scipy.fft import fft2, ifft2
from skimage.color import rgb2gray, rgb2hsv
from skimage.feature import canny, graycomatrix, graycoprops
from skimage.filters import gabor_kernel, sobel_h, sobel_v
from skimage.transform import hough_line, hough_line_peaks

from annotator.arrays import Floats, Ints, unit
from annotator.encoders.sources import CLASSIC_TRAITS

SIDE = CLASSIC_TRAITS.side
ORIENTATIONS, SCALES = 8, 6
GREY_LEVELS = 16
TEXTURE_PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "ASM")


class ClassicTowers:
    traits = CLASSIC_TRAITS

    def encode_image(self, pixels: Ints) -> Floats:
        colours = pixels[0].astype(np.float32) / 255
        grey = rgb2gray(colours)
        edges = canny(grey, sigma=1.5)
        kinds = (_colour(colours), _co_occurrence(grey), _gabor(grey), _edges(grey, edges), _lines(edges))
        return unit(np.concatenate(kinds))[None]

    def tokenize(self, text: str) -> list[int]:
        raise NotImplementedError("classic features read no text")

    def encode_text(self, tokens: Ints) -> Floats:
        raise NotImplementedError("classic features read no text")


def _shares(bins: Ints, count: int, weights: Floats | None = None) -> Floats:
    totals = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), count)
    return totals / max(totals.sum(), 1e-9)


def _histogram(shares: Floats) -> Floats:
    """Square roots, whose dot product suits histograms, less those of an even spread."""
    return np.sqrt(shares) - np.sqrt(0.5 / len(shares))


def _colour(colours: Floats) -> Floats:
    """32 colours (8 greys; 12 hues, dark and light), and 32 cumulative steps of R, G, B and saturation."""
    hue, saturation, value = np.moveaxis(np.minimum(rgb2hsv(colours[::2, ::2]), 0.999), -1, 0)
    bins = np.where((saturation < 0.15) | (value < 0.12), value * 8, 8 + 2 * (hue * 12 // 1) + (value > 0.55))
    channels = (*np.moveaxis(np.minimum(colours[::2, ::2], 0.999), -1, 0), saturation)
    cumulative = [
        np.cumsum(_shares((channel * 9).astype(int), 9))[:8] - np.arange(1, 9) / 9 for channel in channels
    ]
    return np.concatenate([_histogram(_shares(bins.astype(int), 32)), np.ravel(cumulative) / 3])


def _co_occurrence(grey: Floats) -> Floats:
    """36: six properties, at three distances, across and down."""
    levels = np.minimum(grey * GREY_LEVELS, GREY_LEVELS - 1).astype(np.uint8)
    pairs = graycomatrix(levels, [1, 3, 8], [0, np.pi / 2], GREY_LEVELS, symmetric=True, normed=True)
    properties = np.array([graycoprops(pairs, name).ravel() for name in TEXTURE_PROPERTIES])
    properties[:2] = np.log1p(properties[:2]) / [[3], [1.5]]
    return (properties - [[0.5], [0.5], [0.6], [0.25], [0.7], [0.1]]).ravel() / 3


@cache
def _gabor_bank() -> np.ndarray:
    frequencies = 0.35 / 1.7 ** np.arange(SCALES)
    kernels = (
        gabor_kernel(f, np.pi * turn / ORIENTATIONS, n_stds=2)
        for f in frequencies
        for turn in range(ORIENTATIONS)
    )
    return np.array([fft2(kernel - kernel.mean(), (SIDE, SIDE)) for kernel in kernels], np.complex64)


def _gabor(grey: Floats) -> Floats:
    """96: the mean and the variance of each filter's response, on a logarithmic scale."""
    responses = np.abs(ifft2(_gabor_bank() * fft2(grey), overwrite_x=True))
    means, variances = responses.mean(axis=(1, 2)), responses.var(axis=(1, 2))
    return np.concatenate([np.log(means / 0.008 + 0.1), np.log(variances / 0.008**2 + 0.01) / 2]) / 8


def _edges(grey: Floats, edges: np.ndarray) -> Floats:
    """32: the directions of edges, and their density in a grid of four by four."""
    directions = (np.arctan2(sobel_h(grey), sobel_v(grey))[edges] / np.pi * 16 + 0.5) % 16
    density = edges.reshape(4, SIDE // 4, 4, SIDE // 4).mean(axis=(1, 3)).ravel()
    return np.concatenate([2 * _histogram(_shares(directions.astype(int) % 16, 16)), np.sqrt(density) - 0.25])


def _lines(edges: np.ndarray) -> Floats:
    """8: the length of straight lines, by direction."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, 48, endpoint=False)
    space, angles, distances = hough_line(edges, angles)
    votes, found, _ = hough_line_peaks(space, angles, distances, 4, 3, threshold=SIDE / 3, num_peaks=16)
    directions = np.round((found / np.pi + 0.5) * 8).astype(int) % 8
    return (np.sqrt(np.bincount(directions, votes / SIDE, 8)) - 0.4) / 4
