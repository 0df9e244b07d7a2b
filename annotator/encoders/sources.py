"""What an encoder's name means, and how its files get onto this machine."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

from annotator.encoders.regions import Grid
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
    revision: str | None = None
    """The repository's commit. Weights that changed under a name would not match a library's features."""
    graph: str = ""
    """Set if the network is one of `conversion.NETWORKS`, which are built without torch."""
    grid: Grid | None = None
    """Where its regions lie, if it gives any."""
    batch: int = 1
    """Pictures in one eight-bit pass on a CPU. With few tokens in a pass, it waits for its weights."""


CLASSIC_TRAITS = Traits(236, 128)
CLIP_GRID = Grid(patches=7, window=1, windows=7)
SIGLIP_GRID = Grid(patches=14, window=3, windows=6)

BUILT_IN = {
    "clip": Source(
        "timm/vit_base_patch32_clip_224.openai",
        Traits(512, 224, reads_text=True),
        "a6f597a30f7b82c51704746581f9a4e41421e878",
        graph="clip",
        grid=CLIP_GRID,
        batch=4,
    ),
    "siglip2": Source(
        "google/siglip2-base-patch16-224",
        Traits(768, 224, reads_text=True, multilingual=True),
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        graph="siglip2",
        grid=SIGLIP_GRID,
    ),
    "fc7": Source("timm/vgg16.tv_in1k", Traits(4096, 224), "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"),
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
        return _download(source.place, source.revision, progress)
    except Exception as error:  # The client raises its own errors, its HTTP library's and the disk's.
        raise ThemetagError(
            f"Could not download the encoder {source.place} from Hugging Face ({first_line(error)}). Check "
            "the name, the connection and the free disk space, and run the command again. For a machine "
            "that is offline, run themetag once on another and copy its cache's `encoders` folder"
        ) from error


def first_line(error: BaseException) -> str:
    """Another library's error, cut to fit inside one of ours."""
    return str(error).strip().partition("\n")[0]


def weights_pattern(folder: Path) -> str:
    """Many repositories hold the same weights for several libraries."""
    return OPEN_CLIP_WEIGHTS if (folder / OPEN_CLIP_CONFIG).exists() else "model*.safetensors"


def _download(repository: str, revision: str | None, progress: Progress) -> str:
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

    def download(local_files_only: bool) -> Path:
        snapshot = partial(
            snapshot_download,
            repository,
            revision=revision,
            tqdm_class=Relay,
            local_files_only=local_files_only,
        )
        folder = Path(snapshot(allow_patterns="*.json"))
        return Path(snapshot(allow_patterns=["*.json", weights_pattern(folder)]))

    # A commit never changes, so the hub need not be asked about one that is here.
    with suppress(FileNotFoundError):
        if revision and any((folder := download(local_files_only=True)).glob(weights_pattern(folder))):
            return str(folder)
    return str(download(local_files_only=False))
