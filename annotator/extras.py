"""The optional parts of the install, and what is said when one is missing."""

import shlex
import sys
from importlib.util import find_spec

from annotator.errors import ThemetagError

MODULES = {
    "classic": ("skimage",),
    "plots": ("matplotlib",),
    "torch": ("torch", "torchvision", "timm", "open_clip", "transformers", "onnxscript"),
}


def require(extra: str, needed_by: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise ThemetagError(f"{needed_by} needs packages that are not installed: {how_to_install(extra)}")


def how_to_install(extra: str) -> str:
    """It names this Python, since `make run` leaves another pip on the PATH."""
    return f"run `{shlex.quote(sys.executable)} -m pip install '.[{extra}]'` in themetag's folder"
