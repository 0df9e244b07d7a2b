"""Times a cataloguer's work through a real `themetag serve` on a large library, and search meanwhile.

python -m benchmarks.workbench --pictures 100000
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from httpx2 import Client, Response

from benchmarks.datasets import data_folder, heading, row
from benchmarks.growing import grow
from benchmarks.ingest import THEMETAG, run, small_pictures
from benchmarks.web import milliseconds, p95, searches, server, status, wait_until

REAL = 400
SCREENFUL = 24
SCREENFULS = 5


def time_review(client: Client) -> None:
    def page() -> list[str]:
        found = client.get("/api/review", params={"word": "dog", "limit": SCREENFUL}).raise_for_status()
        return [hit["id"] for hit in found.json()["hits"]]

    def answer() -> None:
        client.post("/api/review", json={"word": "dog", "yes": ids[2:], "no": ids[:2]}).raise_for_status()
        ids[:] = page()

    ids = page()
    times = [milliseconds(answer) for _ in range(SCREENFULS)]
    heading("Review", "Median, ms", "Longest, ms")
    row(f"Answer {SCREENFUL} and get the next", f"{median(times):.0f}", f"{max(times):.0f}")


def time_job(client: Client, name: str, kind: str, request: Callable[[], Response]) -> dict:
    start = time.perf_counter()
    answer = request().raise_for_status().json()
    answered = time.perf_counter() - start
    times = searches(client, lambda _: kind in status(client)["jobs"])
    seconds = time.perf_counter() - start
    row(name, f"{answered:.1f}", f"{seconds:.0f}", len(times), f"{median(times):.0f}", f"{p95(times):.0f}")
    return answer


def time_jobs(client: Client) -> None:
    heading("Job", "Answered, s", "Done, s", "Searches meanwhile", "Median, ms", "p95, ms")
    idle = searches(client, lambda times: len(times) < 70)
    row("None", "", "", len(idle), f"{median(idle):.0f}", f"{p95(idle):.0f}")
    everything = {"query": "", "add": ["ours"]}
    made = time_job(client, "Add a word", "correct", lambda: client.post("/api/corrections", json=everything))
    time_job(client, "Rename it", "reword", lambda: client.patch("/api/words/ours", json={"rename": "mine"}))
    found = client.get("/api/search", params={"q": '"mine" source:person', "limit": 0}).json()["total"]
    if found != made["pictures"]:
        raise SystemExit(f"{made['pictures']:,} pictures were corrected, and search finds {found:,}.")
    time_job(
        client, "Undo the adding", "correct", lambda: client.post(f"/api/corrections/{made['number']}/undo")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=100_000)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        album, library = small_pictures(data_folder(), REAL, Path(scratch, "album")), Path(scratch, "library")
        run(*THEMETAG, "add", album, "--library", library, offline=False)
        grow(library, options.pictures)
        with server(library, album) as client:
            time_review(client)
            wait_until(lambda: not status(client)["jobs"])
            time_jobs(client)


if __name__ == "__main__":
    main()
