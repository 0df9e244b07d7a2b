"""Times the first `add` after an install against the usual recipe: nothing is converted or compiled yet.

python -m benchmarks.cold_start

The download is left out. Run it on a quiet machine.
"""

import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.datasets import data_folder, heading, print_cpu, row
from benchmarks.ingest import add, recipe

PHOTOS = 20


def main() -> None:
    print_cpu()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        (photos := scratch / "photos").mkdir()
        for path in sorted(data_folder().glob("photos/*.jpg"))[:PHOTOS]:
            shutil.copy2(path, photos)
        # Untimed: the downloads, and Python's bytecode.
        recipe(photos, scratch, offline=False)
        add(photos, scratch, offline=False)
        os.environ.update(THEMETAG_CACHE=str(scratch / "cache"), NUMBA_CACHE_DIR=str(scratch / "numba"))
        runs = {"The recipe": recipe(photos, scratch), "The first `add`": add(photos, scratch)}
        runs["A later `add`, into a new library"] = add(photos, scratch)
    heading(f"{PHOTOS} photos", "Seconds", "CPU seconds", "Peak MB")
    for name, run in runs.items():
        row(name, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", round(run.peak_mb))


if __name__ == "__main__":
    main()
