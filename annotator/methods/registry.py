"""The tagging methods by name."""

from collections.abc import Callable
from dataclasses import dataclass

from annotator.errors import ThemetagError
from annotator.methods.fused.fitting import train_fused
from annotator.methods.hierarchy.mapping import train_hierarchy
from annotator.methods.multisc import train_multisc
from annotator.methods.protocol import FitContext, Trained
from annotator.metrics import PAPER_WORDS


@dataclass(frozen=True)
class Method:
    train: Callable[[FitContext], Trained]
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
