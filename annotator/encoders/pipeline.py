"""Picture files into features, with decoding and inference overlapped on all cores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path

from annotator.arrays import Floats, Ints
from annotator.encoders.encoder import Encoder, Encoding
from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.pictures.decode import read_picture

__all__ = ["Encoded", "encode_files", "in_parallel"]


@dataclass(frozen=True)
class Encoded:
    """A file's features, or why it has none."""

    path: Path
    features: Floats | None
    error: str | None = None
    regions: Ints | None = None


def encode_files(encoder: Encoder, paths: Iterable[Path]) -> Iterator[Encoded]:
    """One result for each path, in order. An unreadable file stops nothing else."""

    def start(path: Path) -> tuple[Path, Callable[[], Encoding] | str]:
        try:
            return path, encoder.submit(read_picture(path, encoder.side).image)
        except UnreadablePicture as error:
            return path, str(error)

    encoder.prepare()
    return starmap(_finished, in_parallel(start, paths))


def _finished(path: Path, started: Callable[[], Encoding] | str) -> Encoded:
    if isinstance(started, str):
        return Encoded(path, None, started)
    features, regions = started()
    return Encoded(path, features, regions=regions)
