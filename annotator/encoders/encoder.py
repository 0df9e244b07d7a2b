"""An encoder: pictures and texts in, unit rows of features out."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from annotator.arrays import Floats, Ints, unit
from annotator.encoders.converted import PICTURE_TOWER, ConvertedTowers, converted_folder, revision_of
from annotator.encoders.cuda import visible_devices
from annotator.encoders.gpu import GpuTower, GpuUnusable, warn_unusable
from annotator.encoders.parallel import in_batches, in_parallel
from annotator.encoders.regions import Grid, as_bytes
from annotator.encoders.sources import CLASSIC, DEFAULT_ENCODER, FULL_PRECISION, Traits, find_source
from annotator.encoders.targets import Target
from annotator.encoders.towers import Towers
from annotator.errors import ThemetagError
from annotator.extras import require
from annotator.progress import Progress, silent

# Enough rows to keep the matrix kernels busy, few enough for the activations to stay in a core's cache.
TOKENS_A_BATCH = 256
GPU_REQUEST = 8
"""Pictures that go to a GPU together. Their regions fit a core's cache, and share each call of NumPy."""

Encoding = tuple[Floats, Ints | None]
"""One picture's features, and its regions if the network gives any."""
Pending = Callable[[], list[Encoding]]
"""Waits for the pictures that were submitted together."""


class Encoder:
    """A network by name. It is downloaded, converted and loaded when first needed. Thread-safe."""

    def __init__(self, name: str, progress: Progress = silent) -> None:
        plain_name = name.removesuffix(FULL_PRECISION)
        self._source = find_source(plain_name)
        self._target = Target.INT8 if name == plain_name else Target.FLOAT32
        # In floats, a row is rounded by the shape of its batch.
        self._cpu_batch = self._source.batch if self._target is Target.INT8 else 1
        self._progress = progress
        self._lock = threading.Lock()
        self._loaded: Towers | None = None
        self._on_gpu: GpuTower | None = None
        self._gpu_sought_by: int | None = None
        is_folder = isinstance(self._source.place, Path)
        self.name = name.replace(plain_name, str(self._source.place), 1) if is_folder else name

    @property
    def dimensions(self) -> int:
        return self._traits().dimensions

    @property
    def side(self) -> int:
        """The side in pixels of the square that the network sees."""
        return self._traits().side

    @property
    def reads_text(self) -> bool:
        return self._traits().reads_text

    @property
    def multilingual(self) -> bool:
        return self._traits().multilingual

    @property
    def grid(self) -> Grid | None:
        """Where a picture's regions lie. None if the network gives no regions."""
        return self._source.grid

    @property
    def revision(self) -> str:
        """Changes whenever an input could give other features, as with new weights under an old name."""
        return revision_of(self._source, self._target, self._progress)

    @property
    def is_on_gpu(self) -> bool:
        """Whether pictures go to a GPU. That ends at its first failure."""
        return self._gpu() is not None

    @property
    def batch(self) -> int:
        """How many pictures are best submitted together."""
        return GPU_REQUEST if self.is_on_gpu else self._cpu_batch

    def prepare(self) -> None:
        """Download and convert now, if need be: in a worker thread, Ctrl-C would have to wait for that."""
        self._towers()
        self._gpu()

    def encode(self, pictures: Sequence[Image.Image]) -> Floats:
        """(n, dimensions) for RGB pictures. None depends on the others."""
        if not pictures:
            return np.empty((0, self.dimensions), np.float32)
        self.prepare()

        def start(batch: list[Image.Image]) -> Callable[[], list[Floats]]:
            return self._start([squeezed(picture, self.side) for picture in batch])

        features, done = np.empty((len(pictures), self.dimensions), np.float32), 0
        for wait in in_parallel(start, in_batches(pictures, self.batch)):
            for rows in wait():
                features[done], done = rows[0], done + 1
        return unit(features)

    def encode_with_regions(self, picture: Image.Image) -> Encoding:
        return self.submit([picture])()[0]

    def submit(self, pictures: Sequence[Image.Image]) -> Pending:
        """Start on some pictures. None depends on the others.

        A CPU encodes them now, in this thread. On a GPU they join the next batch, while the thread goes on.
        """
        return self.submit_squares([squeezed(picture, self.side) for picture in pictures])

    def submit_squares(self, squares: Sequence[Ints]) -> Pending:
        """As `submit`, for pictures that are `squeezed` already."""
        return partial(self._encodings, self._start(squares)) if squares else list

    def encode_text(self, texts: Sequence[str]) -> Floats:
        """(n, dimensions) for texts as given. What is past the network's context length is ignored."""
        if not self.reads_text:
            raise ThemetagError(f"The encoder {self.name} reads no text: use clip or siglip2 for this")
        towers = self._towers()
        # A command line may hold lone surrogates, which the tokenizer refuses.
        tokens = [towers.tokenize(text.encode(errors="replace").decode()) for text in texts]
        batches = _batches_of_equal_length(tokens)
        features = np.empty((len(texts), self.dimensions), np.float32)

        def read(rows: list[int]) -> Floats:
            return towers.encode_text(np.array([tokens[row] for row in rows], np.int64))

        for rows, batch in zip(batches, in_parallel(read, batches), strict=True):
            features[rows] = batch
        return unit(features)

    def _start(self, squares: Sequence[Ints]) -> Callable[[], list[Floats]]:
        """The function waits for each picture's rows: the whole picture's, and then any regions'."""
        if gpu := self._gpu():
            return partial(self._from_gpu, gpu.submit(squares), squares)
        return self._on_cpu(squares).copy

    def _from_gpu(self, rows: Future[list[Floats]], squares: Sequence[Ints]) -> list[Floats]:
        try:
            return rows.result()
        except GpuUnusable:
            return self._on_cpu(squares)

    def _on_cpu(self, squares: Sequence[Ints]) -> list[Floats]:
        rows: list[Floats] = []
        for start in range(0, len(squares), self._cpu_batch):
            pixels = np.stack(squares[start : start + self._cpu_batch])
            rows.extend(self._towers().encode_image(pixels).reshape(len(pixels), -1, self.dimensions))
        return rows

    def _encodings(self, wait: Callable[[], list[Floats]]) -> list[Encoding]:
        rows = np.stack(wait())
        regions = as_bytes(rows[:, 1:]) if self.grid else [None] * len(rows)
        return list(zip(unit(rows[:, 0]), regions, strict=True))

    def _traits(self) -> Traits:
        return self._source.traits or self._towers().traits

    def _towers(self) -> Towers:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load()
            return self._loaded

    def _gpu(self) -> GpuTower | None:
        with self._lock:
            if self._gpu_sought_by != os.getpid():  # Neither CUDA nor a thread survives a fork.
                self._on_gpu, self._gpu_sought_by = self._find_gpu(), os.getpid()
            return self._on_gpu if self._on_gpu and self._on_gpu.is_usable else None

    def _find_gpu(self) -> GpuTower | None:
        if self._source.place == CLASSIC or not (devices := visible_devices()):
            return None
        # Of other networks it is not known whether their sums fit in half precision.
        in_half = self._source.graph and self._target is Target.INT8
        try:
            folder = converted_folder(
                self._source, Target.GPU_FLOAT16 if in_half else Target.GPU_FLOAT32, self._progress
            )
        except ThemetagError as error:
            warn_unusable(error)
            return None
        return GpuTower(folder / PICTURE_TOWER, devices)

    def _load(self) -> Towers:
        if self._source.place == CLASSIC:
            require("classic", "The encoder classic")
            from annotator.encoders.classic import ClassicTowers

            return ClassicTowers()
        return ConvertedTowers(converted_folder(self._source, self._target, self._progress))


def load_encoder(name: str = DEFAULT_ENCODER, progress: Progress = silent) -> Encoder:
    """A built-in name, a Hugging Face name or a folder; with `:float32` after it, at full precision."""
    return Encoder(name, progress)


def squeezed(picture: Image.Image, side: int) -> Ints:
    """What the network sees. It is not cropped, so what is at the edge of a picture is tagged too."""
    size = side, side
    return np.asarray(picture if picture.size == size else picture.resize(size, Image.Resampling.BICUBIC))


def _batches_of_equal_length(tokens: Sequence[Sequence[int]]) -> list[list[int]]:
    """Row numbers, grouped so that no batch needs padding."""
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    batches = []
    for length, rows in by_length.items():
        size = max(1, TOKENS_A_BATCH // length)
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches
