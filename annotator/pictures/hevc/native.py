"""What the two decoders' C libraries have in common."""

from collections.abc import Mapping, Sequence
from ctypes import CDLL, c_ubyte
from pathlib import Path
from typing import Any

from PIL import Image

from annotator.pictures.video_colour import Colours

Planes = tuple[list[Image.Image], Colours]
"""Luma, and chroma unless the picture is grey. They may share the decoder's memory."""


def loaded(path: Path, functions: Mapping[str, Sequence[Any]], prefix: str = "") -> CDLL:
    """`functions` gives each one's result and then its arguments. Raises OSError or AttributeError."""
    library = CDLL(str(path))
    for name, (result, *arguments) in functions.items():
        function = getattr(library, prefix + name)
        function.restype, function.argtypes = result, arguments
    return library


def plane_at(address: int | None, stride: int, size: tuple[int, int], bits: int) -> Image.Image:
    """In eight bits."""
    width, height = size
    if not address or min(width, height) <= 0 or stride < width * (1 if bits == 8 else 2):
        raise ValueError("the HEVC picture lacks a plane")
    memory = memoryview((c_ubyte * (stride * height)).from_address(address))
    if bits > 8:
        import numpy as np

        samples = np.frombuffer(memory, np.uint16).reshape(height, -1)[:, :width]
        return Image.fromarray((samples >> bits - 8).astype(np.uint8))
    return Image.frombuffer("L", size, memory, "raw", "L", stride, 1)  # type: ignore[arg-type]
