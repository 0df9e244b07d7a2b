"""How many pictures a second the host can bring to a GPU and take from it. This needs no GPU, and times none.

python -m benchmarks.gpu_host [--count 500]

In the card's place stands a session that answers from a table, which the CPU has computed beforehand.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image

from annotator.arrays import Floats, Ints
from annotator.encoders import Encoder, cuda, load_encoder
from annotator.encoders.converted import PICTURE_TOWER, ConvertedTowers, converted_folder
from annotator.encoders.parallel import in_parallel
from annotator.encoders.pipeline import encode_files
from annotator.encoders.sources import BUILT_IN
from annotator.encoders.targets import GPU_BATCH, Target
from annotator.progress import silent
from benchmarks import ingest
from benchmarks.datasets import data_folder, heading, print_cpu, row
from themetag import Library

PASS_SECONDS = 0.0064
"""As measured on an H200, with the copies."""
RUNS = 3
REPEATS = 4


class StandIn:
    """Of ONNX Runtime's session, what `CudaTower` uses."""

    def __init__(self, pictures: list[Image.Image]) -> None:
        towers = ConvertedTowers(converted_folder(BUILT_IN["clip"], Target.INT8, silent))
        squares = [np.asarray(picture) for picture in pictures]
        answers = list(in_parallel(lambda square: towers.encode_image(square[None]), squares))
        self._table = dict(zip(map(self._key, squares), answers, strict=True))
        self._shape, self._blank = (GPU_BATCH, *squares[0].shape), answers[0]
        self._keys: list[bytes] = [b""] * GPU_BATCH
        self._rows = np.stack([self._blank] * GPU_BATCH)
        self.seconds = 0.0

    def get_providers(self) -> list[str]:
        return [cuda.PROVIDER]

    def get_inputs(self) -> list[SimpleNamespace]:
        return [SimpleNamespace(shape=self._shape)]

    def run(self, outputs: None, inputs: dict[str, Ints], options: object) -> list[Floats]:
        end = time.perf_counter() + self.seconds
        for place, key in enumerate(map(self._key, inputs["input"])):
            if key != self._keys[place]:
                self._keys[place], self._rows[place] = key, self._table.get(key, self._blank)
        rows = self._rows.copy()
        if self.seconds:
            time.sleep(max(0, end - time.perf_counter()))
        return [rows]

    @staticmethod
    def _key(square: Ints) -> bytes:
        return square[len(square) // 2].tobytes()


def install(stand_in: StandIn, patches: ExitStack) -> None:
    import onnxruntime

    def session(path: str, *arguments: Any, real: Any = onnxruntime.InferenceSession, **options: Any) -> Any:
        return stand_in if Path(path).name == PICTURE_TOWER else real(path, *arguments, **options)

    patches.enter_context(patch.object(onnxruntime, "InferenceSession", session))
    patches.enter_context(patch.object(onnxruntime, "get_available_providers", lambda: [cuda.PROVIDER]))
    patches.enter_context(patch.object(onnxruntime, "preload_dlls"))


def on_gpu(picture: Image.Image) -> Encoder:
    """The first one holds the tower, and later ones send it their pictures through the socket."""
    encoder = load_encoder()
    encoder.encode([picture])
    assert encoder.is_on_gpu
    return encoder


def report(title: str, count: int, work: Callable[[], object], stand_in: StandIn) -> None:
    def timed(seconds: float) -> tuple[float, float]:
        stand_in.seconds, wall, cpu = seconds, time.perf_counter(), time.process_time()
        work()
        return time.perf_counter() - wall, time.process_time() - cpu

    at_once, paced = ([timed(seconds) for _ in range(RUNS)] for seconds in (0, PASS_SECONDS))
    rates = (f"{count / median(wall for wall, _ in runs):,.0f}" for runs in (at_once, paced))
    row(title, *rates, f"{1000 * median(cpu for _, cpu in paced) / count:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500, help="pictures of 224 x 224")
    count = parser.parse_args().count
    print_cpu()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as patches:
        folder = ingest.small_pictures(data_folder(), count, Path(scratch, "small"))
        paths = sorted(folder.iterdir())
        pictures = [Image.open(path).convert("RGB") for path in paths]
        install(stand_in := StandIn(pictures), patches)
        holder, other = on_gpu(pictures[0]), on_gpu(pictures[0])

        def add() -> None:
            with tempfile.TemporaryDirectory(dir=scratch) as place, Library(Path(place)) as library:
                library.add([folder])

        heading("Pictures a second", "Answers at once", f"A pass of {1000 * PASS_SECONDS:g} ms", "CPU ms")
        many, files = pictures * REPEATS, paths * REPEATS
        report("`Encoder.encode`", len(many), lambda: holder.encode(many), stand_in)
        report("The same, through the socket", len(many), lambda: other.encode(many), stand_in)
        report("`encode_files`", len(files), lambda: sum(1 for _ in encode_files(holder, files)), stand_in)
        report("`Library.add`, through the socket", len(paths), add, stand_in)


if __name__ == "__main__":
    main()
