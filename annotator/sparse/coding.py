"""The papers' settings. Only researchers change them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Coding:
    lambda1: float = 0.05
    """Eq. 12: the penalty on each picture's weight."""
    lambda2: float = 0.05
    """Eq. 12: the penalty on each theme's weights."""
    rho: float = 0.01
    """Eq. 13: the penalty of layer 2."""
    exact: bool = False
    """The paper's own form: the whole dictionary with no prefetch, and signed codes."""
    single_layer: bool = False
    """No layer 1: each word's lasso runs over all of its pictures."""
    theme_cut: float | None = None
    """The cosine distance at which clustering stops. None finds one that suits the collection."""
    alpha: float = 0.3
    """The second paper's weight of diversity. That of accuracy is 1 - alpha."""
