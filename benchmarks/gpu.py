"""Checks and times `clip` on an NVIDIA GPU, beside open_clip in half precision. Needs onnxruntime-gpu.

python -m benchmarks.gpu                    # every part
python -m benchmarks.gpu agreement files
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import onnxruntime
import torch
from joblib import cpu_count
from PIL import Image, ImageChops
from torch.utils.data import DataLoader

from annotator.arrays import Floats, unit
from annotator.encoders import Encoder, load_encoder
from annotator.encoders.cuda import visible_devices
from annotator.encoders.parallel import in_parallel
from annotator.encoders.pipeline import encode_files
from benchmarks import ingest, usual_recipe
from benchmarks.datasets import data_folder, heading, print_cpu, row, run_parts

LARGE, MEDIUM, SMALL = (4000, 3000), (640, 480), (224, 224)
COUNTS = {LARGE: 1024, MEDIUM: 8192, SMALL: 16384}
ADDED = {LARGE: 1024, MEDIUM: 2048}
RUNS = 3
RECIPE_BATCHES = (32, 256)
SPARE_MB = (100, 700)
"""Too little for CUDA to start, and too little for the weights beside it."""

scratch = tempfile.TemporaryDirectory()


@cache
def photos(size: tuple[int, int], count: int) -> Path:
    """A folder of JPEGs, each a different view of one 12-megapixel mosaic of real photos."""
    folder = Path(tempfile.mkdtemp(dir=scratch.name))
    mosaic = Image.open(ingest.mosaics(data_folder(), 1, folder / "mosaic") / "0.jpg").convert("RGB")
    (folder := folder / f"{size[0]} x {size[1]}").mkdir()

    def save(number: int) -> None:
        draw = random.Random(number)
        left, top = (draw.randrange(whole - part + 1) for whole, part in zip(LARGE, size, strict=True))
        view = mosaic.crop((left, top, left + size[0], top + size[1]))
        shifted = ImageChops.offset(view, *map(draw.randrange, size))
        shifted.save(folder / f"{number}.jpg", quality=ingest.QUALITY)

    list(in_parallel(save, range(count)))
    return folder


@cache
def ours(name: str = "clip", on_gpu: bool = True) -> Encoder:
    encoder = load_encoder(name)
    with patch.dict(os.environ, {} if on_gpu else {"CUDA_VISIBLE_DEVICES": ""}):
        encoder.encode([Image.new("RGB", SMALL)])
    if on_gpu and not encoder.is_on_gpu:
        sys.exit("The GPU is not in use")
    return encoder


theirs = cache(partial(usual_recipe.load, on_gpu=True))


def seconds(work: Callable[[], object], runs: int = RUNS) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(runs))


def agreement() -> None:
    paths = sorted(data_folder().glob("photos/*.jpg"))

    def encoded(encoder: Encoder, paths: Sequence[Path]) -> tuple[Floats, Floats]:
        results = list(encode_files(encoder, paths))
        return np.array([r.features for r in results]), unit(np.float32([r.regions for r in results]))

    exact = encoded(ours("clip:float32", on_gpu=False), paths)
    heading("Beside float32 on the CPU", "Least cosine of features", "Of regions")
    for name, on_gpu in (("clip", True), ("clip:float32", True), ("clip", False)):
        pairs = zip(encoded(ours(name, on_gpu), paths), exact, strict=True)
        row(
            f"`{name}` on the {'GPU' if on_gpu else 'CPU'}",
            *(f"{(a * b).sum(-1).min():.6f}" for a, b in pairs),
        )
    pictures = [Image.open(path).convert("RGB").resize(SMALL) for path in paths]
    alone = [ours().encode([picture])[0] for picture in pictures]
    print("\nThe same bits alone and in batches:", np.array_equal(alone, ours().encode(pictures)))


def encoder() -> None:
    """From pixels in the host's memory to features there."""
    pictures = [Image.open(path).convert("RGB") for path in photos(SMALL, 256).iterdir()]
    (model, preprocess), repeats = theirs(), 32
    tensors = torch.stack(list(map(preprocess, pictures))).pin_memory()
    heading("Encoder alone", "Pictures a second", "One picture, ms")
    one = seconds(partial(usual_recipe.encode, model, [tensors[:1]]), 51)
    for size in RECIPE_BATCHES:
        many = seconds(partial(usual_recipe.encode, model, tensors.split(size) * repeats))
        row(f"open_clip, batches of {size}", round(repeats * len(pictures) / many), f"{1000 * one:.1f}")
    for name, on_gpu, count in (("GPU", True, repeats), ("CPU", False, 1)):
        encode = ours(on_gpu=on_gpu).encode
        many, one = seconds(partial(encode, pictures * count)), seconds(partial(encode, pictures[:1]), 51)
        row(f"themetag, {name}", round(count * len(pictures) / many), f"{1000 * one:.1f}")


def files() -> None:
    """From JPEG files to features, with the networks loaded."""
    model, preprocess = theirs()

    def drafted(picture: Image.Image) -> torch.Tensor:
        picture.draft(None, SMALL)
        return preprocess(picture)

    def recipe(paths: list[Path], preprocess: Callable[[Image.Image], torch.Tensor]) -> float:
        pictures = usual_recipe.Pictures(paths, preprocess)
        # A batch is one worker's, so large ones would leave cores idle in a short run.
        sizes = [size for size in RECIPE_BATCHES if size * cpu_count() < len(paths)] or RECIPE_BATCHES[:1]
        loaders = (DataLoader(pictures, size, num_workers=cpu_count(), pin_memory=True) for size in sizes)
        return min(seconds(partial(usual_recipe.encode, model, loader), 1) for loader in loaders)

    def product(paths: list[Path], on_gpu: bool) -> float:
        return seconds(lambda: sum(1 for _ in encode_files(ours(on_gpu=on_gpu), paths)), 1)

    ours(), ours(on_gpu=False), usual_recipe.encode(model, [torch.rand(1, 3, *SMALL)])
    heading("Pictures a second", "Recipe", "With `draft`", "themetag, GPU", "CPU", "GPU, times the recipe")
    for size, count in COUNTS.items():
        paths = sorted((folder := photos(size, count)).iterdir())
        usual, on_gpu, few = count / recipe(paths, preprocess), count / product(paths, True), paths[:1024]
        rates = (usual, count / recipe(paths, drafted), on_gpu, len(few) / product(few, False))
        row(f"{count:,} of {folder.name}", *map(round, rates), f"{on_gpu / usual:.1f}")


def commands() -> None:
    """Whole processes. This one must not hold the card for them, so it comes first."""
    temporary = Path(scratch.name)
    ingest.add(photos(MEDIUM, 64), temporary)  # Untimed: conversion and compilation happen once.
    heading("Pictures", "Program", "Seconds", "CPU seconds", "Pictures a second", "Peak MB", "Times as fast")
    for size, count in {**ADDED, SMALL: 1}.items():
        folder = photos(size, count)
        options = ("--out", temporary / "features.npy", "--gpu", "--workers", str(cpu_count() * (count > 1)))
        usual = ingest.run(sys.executable, "-m", "benchmarks.usual_recipe", folder, *options)
        ingest.report(folder, "recipe", usual)
        for device, hidden in (("GPU", {}), ("CPU", {"CUDA_VISIBLE_DEVICES": ""})):
            with patch.dict(os.environ, hidden):
                ingest.report(folder, f"`tag`, {device}", ingest.run(*ingest.THEMETAG, "tag", folder), usual)
                if count > 1:
                    ingest.report(folder, f"`add`, {device}", ingest.add(folder, temporary), usual)


def fallback() -> None:
    """`tag` on a card that this process has filled."""
    command = [*ingest.THEMETAG, "tag", photos(MEDIUM, 64), "--json"]
    with patch.dict(os.environ, CUDA_VISIBLE_DEVICES=""):
        expected = ingest.run(*command).output
    heading("Free MB", "Same output as on the CPU", "Messages")
    for spare in SPARE_MB:
        filler = torch.empty(torch.cuda.mem_get_info()[0] - spare * 2**20, dtype=torch.uint8, device="cuda")
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        row(spare, result.stdout == expected, result.stderr.strip())
        del filler
        torch.cuda.empty_cache()


if __name__ == "__main__":
    if not visible_devices():
        sys.exit("This needs an NVIDIA GPU and onnxruntime-gpu: see docs/encoders.md")
    print_cpu()
    print(f"{cpu_count()} cores, {torch.cuda.get_device_name()}")
    print(f"ONNX Runtime {onnxruntime.__version__}, torch {torch.__version__}")
    with scratch:
        run_parts(__doc__, commands, fallback, agreement, encoder, files)
