"""What an encoder needs of whatever runs its network: ONNX Runtime, or the hand-made features."""

from typing import Protocol

from annotator.arrays import Floats, Ints
from annotator.encoders.sources import Traits


class Towers(Protocol):
    """A network's picture side and text side. Both may be run from several threads at once."""

    @property
    def traits(self) -> Traits: ...

    def tokenize(self, text: str) -> list[int]: ...

    def encode_image(self, pixels: Ints) -> Floats:
        """(1, side, side, 3) uint8 into rows of features: the whole picture's, and then any regions'."""

    def encode_text(self, tokens: Ints) -> Floats:
        """(n, length) int64 into (n, dimensions)."""
