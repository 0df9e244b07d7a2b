"""What an encoder's name means, and how its files get onto this machine."""

import re
from dataclasses import dataclass
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

from annotator.errors import ThemetagError
from annotator.progress import Progress

DEFAULT_ENCODER = "clip"
FULL_PRECISION = ":float32"
ALEXNET = "alexnet"
CLASSIC = "classic"
OPEN_CLIP_CONFIG = "open_clip_config.json"
OPEN_CLIP_WEIGHTS = "open_clip_model.safetensors"


@dataclass(frozen=True)
class Traits:
    """What callers may ask of an encoder without running it."""

    dimensions: int
    side: int
    reads_text: bool = False
    multilingual: bool = False


@dataclass(frozen=True)
class Source:
    """Where a network comes from: a Hugging Face repository, an absolute folder, ALEXNET or CLASSIC."""

    place: str | Path
    traits: Traits | None = None


CLASSIC_TRAITS = Traits(236, 128)

BUILT_IN = {
    "clip": Source("timm/vit_base_patch32_clip_224.openai", Traits(512, 224, reads_text=True)),
    "siglip2": Source(
        "google/siglip2-base-patch16-224", Traits(768, 224, reads_text=True, multilingual=True)
    ),
    "fc7": Source("timm/vgg16.tv_in1k", Traits(4096, 224)),
    "alexnet": Source(ALEXNET, Traits(4096, 224)),
    "classic": Source(CLASSIC, CLASSIC_TRAITS),
}


def find_source(name: str) -> Source:
    """Read a name as a built-in encoder, else as a folder, else as a repository. Makes no network call."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        return Source(folder.resolve())
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        return Source(name)
    raise ThemetagError(
        f"Encoder {name!r} is unknown: give one of {', '.join(BUILT_IN)}, "
        "a Hugging Face name (OWNER/MODEL) or a folder that exists"
    )


def fetch(source: Source, progress: Progress) -> str:
    """What `load_network` takes for this source. Files that are not here yet are downloaded."""
    if isinstance(source.place, Path) or source.place == ALEXNET:
        return str(source.place)
    try:
        return _download(source.place, progress)
    except Exception as error:  # The client raises its own errors, its HTTP library's and the disk's.
        raise ThemetagError(
            f"Could not download the encoder {source.place} from Hugging Face ({first_line(error)}). Check "
            "the name, the connection and the free disk space, and run the command again. For a machine "
            f"that is offline, run `hf download {source.place}` on another and copy its Hugging Face cache"
        ) from error


def first_line(error: BaseException) -> str:
    """Another library's error, cut to fit inside one of ours."""
    return str(error).strip().partition("\n")[0]


def _download(repository: str, progress: Progress) -> str:
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    stage = "Downloading the encoder (MB)"

    class Relay(tqdm):
        """The client's progress bar, shown by our listener and not on the terminal."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": StringIO()})

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if self.unit == "B" and self.total:
                progress(stage, int(self.n / 1e6), int(self.total / 1e6))

    download = partial(snapshot_download, repository, tqdm_class=Relay)
    # Many repositories hold the same weights for several libraries: see which applies before fetching any.
    folder = Path(download(allow_patterns="*.json"))
    weights = OPEN_CLIP_WEIGHTS if (folder / OPEN_CLIP_CONFIG).exists() else "model*.safetensors"
    return download(allow_patterns=["*.json", weights])
