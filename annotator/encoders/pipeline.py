"""Picture files into features, with decoding and inference overlapped on all cores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, starmap
from pathlib import Path
from signal import SIG_IGN, SIGINT, signal

from PIL.Image import Image

from annotator.arrays import Floats, Ints
from annotator.encoders.encoder import Encoder, Pending, squeezed
from annotator.encoders.parallel import cores, in_batches, in_parallel
from annotator.errors import UnreadablePicture
from annotator.pictures.decode import read_picture

__all__ = ["Encoded", "encode_files", "in_parallel"]

MANY_CORES = 6
"""With a GPU, this many threads decode small pictures faster than one interpreter can serve them."""
IN_THREADS = 512
"""Pictures after which it is worth starting processes to decode the rest."""

Started = tuple[list[Path], list[str | None], Pending]
"""Files, why any of them has no features, and the others' features."""


@dataclass(frozen=True)
class Encoded:
    """A file's features, or why it has none."""

    path: Path
    features: Floats | None
    error: str | None = None
    regions: Ints | None = None


def encode_files(encoder: Encoder, paths: Iterable[Path]) -> Iterator[Encoded]:
    """One result for each path, in order. An unreadable file stops nothing else."""
    encoder.prepare()
    return chain.from_iterable(starmap(_finished, _started(encoder, iter(paths))))


def _started(encoder: Encoder, paths: Iterator[Path]) -> Iterator[Started]:
    def start(batch: list[Path]) -> Started:
        errors, pictures = _read(batch, encoder.side)
        return batch, errors, encoder.submit(pictures)

    if encoder.is_on_gpu and cores() >= MANY_CORES:
        yield from in_parallel(start, in_batches(islice(paths, IN_THREADS), encoder.batch))
        yield from _started_in_processes(encoder, paths)
    else:
        yield from in_parallel(start, in_batches(paths, encoder.batch))


def _started_in_processes(encoder: Encoder, paths: Iterator[Path]) -> Iterator[Started]:
    # Unlike multiprocessing's, these processes do not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    def start(batch: list[Path]) -> Started:
        errors, squares = pool.submit(_read_squares, batch, encoder.side).result()
        return batch, errors, encoder.submit_squares(squares)

    # Ctrl-C is for this process to heed.
    with ProcessPoolExecutor(cores(), initializer=signal, initargs=(SIGINT, SIG_IGN)) as pool:
        yield from in_parallel(start, in_batches(paths, encoder.batch))


def _read(paths: list[Path], side: int) -> tuple[list[str | None], list[Image]]:
    errors: list[str | None] = [None] * len(paths)
    pictures = []
    for place, path in enumerate(paths):
        try:
            pictures.append(read_picture(path, side).image)
        except UnreadablePicture as error:
            errors[place] = str(error)
    return errors, pictures


def _read_squares(paths: list[Path], side: int) -> tuple[list[str | None], list[Ints]]:
    errors, pictures = _read(paths, side)
    return errors, [squeezed(picture, side) for picture in pictures]


def _finished(paths: list[Path], errors: list[str | None], pending: Pending) -> Iterator[Encoded]:
    encodings = iter(pending())
    for path, error in zip(paths, errors, strict=True):
        features, regions = next(encodings) if error is None else (None, None)
        yield Encoded(path, features, error, regions)
