"""Times `themetag add` and `themetag tag` against the usual recipe, as whole processes.

python -m benchmarks.ingest                          # 300 large and 1,000 small pictures
python -m benchmarks.ingest --large 20 --small 60    # a quick look
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from joblib import cpu_count
from PIL import Image, ImageOps

from benchmarks.datasets import data_folder, heading, print_cpu, row
from indexer.ingest.identity import hash_content

THEMETAG = (sys.executable, "-m", "themetag")
TILE = (500, 375)
TILES_A_SIDE = 8  # 4000 x 3000 pixels, with no tile enlarged
QUALITY = 90
GROWTH = 4
SINGLE_RUNS = 3


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def run(*command: str | Path, offline: bool = True) -> Run:
    """Offline, so that the recipe is not charged for asking Hugging Face whether its files are current."""
    # An installed program has its bytecode.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""} | ({"HF_HUB_OFFLINE": "1"} if offline else {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=messages, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{messages.read()}")
        peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Run(seconds, usage.ru_utime + usage.ru_stime, peak_mb, output.read())


def recipe(pictures: Path, scratch: Path, workers: int = 0, offline: bool = True) -> Run:
    options = ("--out", scratch / "features.npy", "--workers", str(workers))
    return run(sys.executable, "-m", "benchmarks.usual_recipe", pictures, *options, offline=offline)


def add(folder: Path, scratch: Path, offline: bool = True) -> Run:
    """Into a new library. Checks that every picture was tagged, so that skipped work cannot look fast."""
    with tempfile.TemporaryDirectory(dir=scratch) as library:
        result = run(*THEMETAG, "add", folder, "--library", library, offline=offline)
        status = json.loads(run(*THEMETAG, "status", "--library", library, "--json").output)
    # Copies are one picture, and Flickr8k has a pair.
    if status["done"] != len({hash_content(path) for path in folder.iterdir()}):
        sys.exit(f"Not every picture in {folder} was tagged: {status}")
    return result


def mosaics(data: Path, count: int, folder: Path) -> Path:
    """12-megapixel JPEGs, each of its own draw of real photos, so that they are as hard to decode."""
    folder.mkdir()
    tiles = [
        ImageOps.fit(Image.open(path).convert("RGB"), TILE) for path in sorted(data.glob("photos/*.jpg"))
    ]
    draw = random.Random(0)
    mosaic = Image.new("RGB", (TILE[0] * TILES_A_SIDE, TILE[1] * TILES_A_SIDE))
    for number in range(count):
        for across, down in product(range(TILES_A_SIDE), repeat=2):
            mosaic.paste(draw.choice(tiles), (across * TILE[0], down * TILE[1]))
        mosaic.save(folder / f"{number}.jpg", quality=QUALITY)
    return folder


def small_pictures(data: Path, count: int, folder: Path) -> Path:
    folder.mkdir()
    for path in sorted(data.glob("flickr8k/**/*.jpg"))[:count]:
        shutil.copyfile(path, folder / path.name)
    return folder


def report(pictures: Path, name: str, result: Run, against: Run | None = None) -> None:
    count = len(list(pictures.iterdir())) if pictures.is_dir() else 1
    ratio = f"{against.seconds / result.seconds:.1f}" if against else ""
    times = f"{result.seconds:.2f}", f"{result.cpu_seconds:.1f}", f"{count / result.seconds:.1f}"
    row(f"{count:,} {pictures.stem}", name, *times, round(result.peak_mb), ratio)


def compare_add(folder: Path, scratch: Path) -> None:
    """The recipe is run both ways that it is commonly written, and the faster one counts."""
    plain, overlapped = recipe(folder, scratch), recipe(folder, scratch, workers=cpu_count())
    report(folder, "recipe", plain)
    report(folder, "recipe, decoding in workers", overlapped)
    report(folder, "`add`", add(folder, scratch), min(plain, overlapped, key=lambda result: result.seconds))


def compare_tag(photo: Path, scratch: Path) -> None:
    usual = min((recipe(photo, scratch) for _ in range(SINGLE_RUNS)), key=lambda result: result.seconds)
    ours = min((run(*THEMETAG, "tag", photo) for _ in range(SINGLE_RUNS)), key=lambda result: result.seconds)
    report(photo, "recipe", usual)
    report(photo, "`tag`", ours, usual)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=300, help="12-megapixel pictures")
    parser.add_argument("--small", type=int, default=1000, help=f"and {GROWTH} times as many, for memory")
    options = parser.parse_args()
    print_cpu()
    data = data_folder()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        # Untimed: downloads, conversion and compilation happen once on a machine.
        warm = small_pictures(data, 100, scratch / "warm")
        add(warm, scratch, offline=False)
        recipe(next(warm.iterdir()), scratch, offline=False)

        heading(
            "Pictures", "Program", "Seconds", "CPU seconds", "Pictures a second", "Peak MB", "Times as fast"
        )
        large = mosaics(data, options.large, scratch / "large")
        compare_add(large, scratch)
        compare_add(small_pictures(data, options.small, scratch / "small"), scratch)
        more = small_pictures(data, GROWTH * options.small, scratch / "small.more")
        report(more, "`add`", add(more, scratch))
        compare_tag(shutil.copyfile(large / "0.jpg", scratch / "large.jpg"), scratch)


if __name__ == "__main__":
    main()
