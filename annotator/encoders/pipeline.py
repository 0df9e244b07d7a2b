"""Picture files into features, with decoding and inference overlapped on all cores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, starmap
from pathlib import Path
from signal import SIG_IGN, SIGINT, signal

from annotator.arrays import Floats, Ints
from annotator.encoders.encoder import Encoder, Encoding, squeezed
from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.pictures.decode import read_picture

__all__ = ["Encoded", "encode_files", "in_parallel"]

MANY_CORES = 6
"""With a GPU, this many threads decode small pictures faster than one interpreter can serve them."""
IN_THREADS = 512
"""Pictures after which it is worth starting processes to decode the rest."""
_CHUNK = 8

Started = tuple[Path, Callable[[], Encoding] | str]
"""A file, and the function that waits for its features, or why it has none."""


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
    return starmap(_finished, _started(encoder, iter(paths)))


def _started(encoder: Encoder, paths: Iterator[Path]) -> Iterator[Started]:
    def start(path: Path) -> Started:
        try:
            return path, encoder.submit(read_picture(path, encoder.side).image)
        except UnreadablePicture as error:
            return path, str(error)

    if encoder.is_on_gpu:
        from joblib import cpu_count

        if cpu_count() >= MANY_CORES:
            yield from in_parallel(start, islice(paths, IN_THREADS))
            yield from _started_in_processes(encoder, paths, cpu_count())
    yield from in_parallel(start, paths)


def _started_in_processes(encoder: Encoder, paths: Iterator[Path], processes: int) -> Iterator[Started]:
    # Unlike multiprocessing's, these processes do not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    def start(chunk: list[Path]) -> list[Started]:
        read = pool.submit(_squares, chunk, encoder.side).result()
        started = iter(encoder.submit_squares([each for each in read if not isinstance(each, str)]))
        return [
            (path, each if isinstance(each, str) else next(started))
            for path, each in zip(chunk, read, strict=True)
        ]

    chunks = iter(lambda: list(islice(paths, _CHUNK)), [])
    # Ctrl-C is for this process to heed.
    with ProcessPoolExecutor(processes, initializer=signal, initargs=(SIGINT, SIG_IGN)) as pool:
        for started in in_parallel(start, chunks):
            yield from started


def _squares(paths: list[Path], side: int) -> list[Ints | str]:
    def square(path: Path) -> Ints | str:
        try:
            return squeezed(read_picture(path, side).image, side)
        except UnreadablePicture as error:
            return str(error)

    return list(map(square, paths))


def _finished(path: Path, started: Callable[[], Encoding] | str) -> Encoded:
    if isinstance(started, str):
        return Encoded(path, None, started)
    features, regions = started()
    return Encoded(path, features, regions=regions)
