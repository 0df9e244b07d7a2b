"""What an encoder needs of whatever runs its network: ONNX Runtime on a CPU, or torch on a GPU."""

from typing import TYPE_CHECKING, Protocol

from annotator.arrays import Floats, Ints
from annotator.encoders.sources import Traits

if TYPE_CHECKING:
    from tokenizers import Tokenizer


class Towers(Protocol):
    """A network's picture side and text side. Both may be run from several threads at once."""

    @property
    def traits(self) -> Traits: ...

    @property
    def tokenizer(self) -> "Tokenizer": ...

    def see(self, pixels: Ints) -> Floats:
        """(1, side, side, 3) uint8 into (1, dimensions)."""

    def read(self, tokens: Ints) -> Floats:
        """(n, length) int64 into (n, dimensions)."""
