"""The optional parts of the install, and what is said when one is missing."""

from importlib.util import find_spec

from annotator.errors import ThemetagError

MODULES = {
    "classic": ("skimage",),
    "plots": ("matplotlib",),
    "torch": ("torch", "torchvision", "timm", "open_clip", "transformers", "onnxscript"),
}


def require(extra: str, needed_by: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise ThemetagError(
            f"{needed_by} needs packages that are not installed: "
            f"run `pip install '.[{extra}]'` in themetag's folder"
        )
