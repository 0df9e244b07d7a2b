"""What a model learns from: pictures, and what people said of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from annotator.arrays import Floats, Ints

WITH_REGIONS = 5000


@dataclass(frozen=True, slots=True)
class Example:
    key: str
    """Names the picture in evidence: its path, or its ID in a library."""
    features: Floats = field(repr=False, compare=False)
    """The encoder's unit vector."""
    words: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    """Words that a person removed."""
    keyworded: bool = True
    """Whether somebody described the whole picture, so that a missing word is (weak) evidence against it.
    False for a picture that only has corrections, which say nothing about other words."""
    context: tuple[str, ...] = ()
    """Words of the text around the picture. They describe it, but never become tags."""
    taught: tuple[str, ...] = ()
    """Those of a keyworded picture's words that a person added on purpose, by a correction."""
    steps: Mapping[str, int] = field(default_factory=dict, compare=False)
    """Orders the words that were corrected since the training."""
    taken: datetime | None = None
    """By the camera's clock."""
    folder: str = ""
    regions: Ints | None = field(default=None, repr=False, compare=False)
    """The encoder's features of its parts. Training needs those of a sample only: see `keeps_regions`."""

    @property
    def taught_words(self) -> tuple[str, ...]:
        return self.taught if self.keyworded else self.words

    @property
    def keywords(self) -> tuple[str, ...]:
        """Its other words."""
        taught = self.taught_words
        return tuple(word for word in self.words if word not in taught) if taught else self.words


def keeps_regions(number: int, total: int) -> bool:
    """Whether one of so many examples is in the evenly spread sample that has its regions in memory."""
    return number * WITH_REGIONS % total < WITH_REGIONS
