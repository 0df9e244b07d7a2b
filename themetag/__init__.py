"""Tag pictures in your own vocabulary, search them, and link them through shared themes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from annotator.errors import ThemetagError

if TYPE_CHECKING:
    from annotator.annotator import Annotator
    from indexer.library import Library

__version__ = "0.2.0.dev0"
__all__ = ["Annotator", "Library", "ThemetagError"]

_HOMES = {"Annotator": "annotator.annotator", "Library": "indexer.library"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `themetag --help` loads no numerical library.
    if name not in _HOMES:
        raise AttributeError(f"module 'themetag' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
