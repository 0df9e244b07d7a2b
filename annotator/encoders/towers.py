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
        """(n, side, side, 3) uint8 into rows of features: for each picture the whole's, then any regions'.

        n is at most the source's `batch`.
        """

    def encode_text(self, tokens: Ints) -> Floats:
        """(n, length) int64 into (n, dimensions)."""
