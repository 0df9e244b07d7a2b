"""The tagging methods by name."""

from collections.abc import Callable
from dataclasses import dataclass

from annotator.errors import ThemetagError
from annotator.fused.fitting import train_fused
from annotator.hierarchy.mapping import train_hierarchy
from annotator.method import Course, Trained
from annotator.metrics import PAPER_WORDS
from annotator.sparse.multisc import train_multisc


@dataclass(frozen=True)
class Method:
    train: Callable[[Course], Trained]
    whitening: float
    """See `Space.fit`."""
    words_a_picture: int | None = None
    """Set if `tag` gives so many words by default, as the method's paper does, and not the likely ones."""


METHODS: dict[str, Method] = {
    "fused": Method(train_fused, whitening=0.2),
    "multisc": Method(train_multisc, whitening=0.0, words_a_picture=PAPER_WORDS),
    "hierarchy": Method(train_hierarchy, whitening=0.2, words_a_picture=PAPER_WORDS),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise ThemetagError(f"There is no method {name!r}: choose one of {', '.join(METHODS)}")
    return METHODS[name]
