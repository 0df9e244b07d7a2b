"""Picture files into features, with decoding and inference overlapped on all cores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from annotator.arrays import Floats, Ints
from annotator.encoders.encoder import Encoder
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

    def encode_file(path: Path) -> Encoded:
        try:
            picture = read_picture(path, encoder.side).image
        except UnreadablePicture as error:
            return Encoded(path, None, str(error))
        features, regions = encoder.encode_with_regions(picture)
        return Encoded(path, features, regions=regions)

    encoder.prepare()
    return in_parallel(encode_file, paths)
