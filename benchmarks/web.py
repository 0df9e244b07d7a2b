"""A real `themetag serve` over loopback: a single upload, search during an import, and many clients."""

import argparse
import json
import random
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import psutil
from httpx2 import Client, HTTPError, Response

from annotator.encoders import DEFAULT_ENCODER, load_encoder
from annotator.pictures.decode import read_picture
from benchmarks.datasets import data_folder, heading, row
from benchmarks.ingest import THEMETAG, mosaics, small_pictures

QUERIES = ("dog", "person", "water", "dog grass", "child OR dog", "-dog", "")
PAUSE_SECONDS = 0.02
"""Between searches, so that they do not take a core from the import."""
CLIENTS = 32


@contextmanager
def server(library: Path, folder: Path) -> Iterator[Client]:
    command = [*THEMETAG, "serve", folder, "--library", library, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            with Client(base_url=json.loads(process.stdout.readline())["url"], timeout=60) as client:
                yield client
        finally:
            process.terminate()


def status(client: Client) -> dict:
    return client.get("/api/status").raise_for_status().json()


def wait_until(holds: Callable[[], object], seconds: float = 0.2) -> None:
    while not holds():
        time.sleep(seconds)


def wait_until_idle() -> None:
    """Until the servers and workers that this process started have loaded their models."""
    children = psutil.Process().children(recursive=True)

    def cpu_seconds() -> float:
        return sum(sum(child.cpu_times()[:2]) for child in children if child.is_running())

    before = -1.0
    while (now := cpu_seconds()) - before > 0.1:
        before = now
        time.sleep(2)


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def p95(times: list[float]) -> float:
    return quantiles(times, n=20)[-1]


def time_uploads(client: Client, kinds: dict[str, list[Path]]) -> None:
    encoder = load_encoder(DEFAULT_ENCODER)

    def alone(path: Path) -> None:
        encoder.encode([read_picture(path, encoder.side).image])

    def upload(path: Path) -> None:
        response = client.post(
            "/api/images?wait=true", files={"file": path.read_bytes()}, data={"ref": path.name}
        )
        assert response.json()["images"][0]["status"] == "done"

    heading("One upload", "Decode and encode alone, ms", "Until searchable, ms", "Ratio")
    for kind, paths in kinds.items():
        pairs = []
        for path in paths:
            wait_until(lambda: not status(client)["jobs"])
            pairs.append((milliseconds(alone, path), milliseconds(upload, path)))
            assert client.get("/api/search", params={"q": f"ref:{path.name}"}).json()["total"] == 1
        plain, served = map(median, zip(*pairs[1:], strict=True))
        row(kind, f"{plain:.0f}", f"{served:.0f}", f"{served / plain:.2f}")


def searches(client: Client, go_on: Callable[[list[float]], bool]) -> list[float]:
    times: list[float] = []
    for query in cycle(QUERIES):
        times.append(
            milliseconds(lambda q: client.get("/api/search", params={"q": q}).raise_for_status(), query)
        )
        time.sleep(PAUSE_SECONDS)
        if len(times) % len(QUERIES) == 0 and not go_on(times):
            break
    return times


def time_search(client: Client, arrivals: Path, watched: Path) -> None:
    idle = searches(client, lambda times: len(times) < 200)
    arrivals.rename(watched / arrivals.name)
    wait_until(lambda: status(client)["queued"])
    start, before = time.perf_counter(), status(client)["done"]
    busy = searches(client, lambda _: status(client)["queued"])
    rate = (status(client)["done"] - before) / (time.perf_counter() - start)
    heading("Search", "Searches", "Median, ms", "p95, ms", "p95 against idle")
    for name, times in (("Idle", idle), (f"During an import of {rate:.0f} pictures a second", busy)):
        row(name, len(times), f"{median(times):.1f}", f"{p95(times):.1f}", f"{p95(times) / p95(idle):.2f}")


def visit(client: Client, draw: random.Random, ids: list[str], photos: list[Path]) -> Iterator[Response]:
    """What one person does: search, look, and now and then correct, upload and delete."""
    route = f"/api/images/{draw.choice(ids)}"
    yield client.get("/api/words", params={"prefix": draw.choice("bdpw")})
    yield client.get("/api/search", params={"q": draw.choice(QUERIES)})
    yield from (client.get(f"/api/images/{id}/thumbnail") for id in draw.sample(ids, 4))
    yield from (client.get(route + rest) for rest in ("", "/preview", "/related"))
    if draw.random() < 0.1:
        yield client.patch(f"{route}/tags", json={draw.choice(("add", "remove")): ["favourite"]})
    if draw.random() < 0.2:
        file, ref = draw.choice(photos).read_bytes(), str(draw.random())
        yield (uploaded := client.post("/api/images", files={"file": file}, data={"ref": ref}))
        if uploaded.is_success and draw.random() < 0.5:
            yield client.delete(f"/api/images/{uploaded.json()['images'][0]['id']}")


def load(client: Client, photos: list[Path], seconds: float) -> None:
    ids = [hit["id"] for hit in client.get("/api/search?limit=1000").json()["hits"]]

    def keep_visiting(seed: int) -> tuple[list[float], Counter[str]]:
        draw, times, errors = random.Random(seed), [], Counter[str]()
        with Client(base_url=client.base_url, timeout=30) as own:
            while time.monotonic() < end:
                try:
                    for response in visit(own, draw, ids, photos):
                        times.append(1000 * response.raise_for_status().elapsed.total_seconds())
                except HTTPError as error:
                    errors[repr(error)] += 1
        return times, errors

    end = time.monotonic() + seconds
    with ThreadPoolExecutor(CLIENTS) as pool:
        each, failed = zip(*pool.map(keep_visiting, range(CLIENTS)), strict=True)
    times, errors = [one for some in each for one in some], sum(failed, Counter())
    heading("Clients", "Seconds", "Requests", "Median, ms", "p95, ms", "Errors")
    row(CLIENTS, f"{seconds:.0f}", len(times), f"{median(times):.0f}", f"{p95(times):.0f}", errors.total())
    for error, count in errors.most_common(5):
        print(count, error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=400, help="in the library, and as many in the import")
    parser.add_argument("--uploads", type=int, default=15, help="of each kind")
    parser.add_argument("--seconds", type=float, default=60, help="of many clients")
    options, data = parser.parse_args(), data_folder()
    photos = sorted(data.glob("photos/*.jpg"))
    with TemporaryDirectory() as name:
        scratch = Path(name)
        arrivals, watched = (
            small_pictures(data, 2 * options.pictures, scratch / "arrivals"),
            scratch / "watched",
        )
        watched.mkdir()
        for path in sorted(arrivals.iterdir())[::2]:
            path.rename(watched / path.name)
        large = sorted(mosaics(data, options.uploads + 1, scratch / "large").iterdir())
        with server(scratch / "library", watched) as client:
            wait_until(lambda: status(client)["done"] and not status(client)["queued"])
            time_uploads(client, {"640 px": photos[: options.uploads + 1], "12 megapixels": large})
            time_search(client, arrivals, watched)
            load(client, photos, options.seconds)


if __name__ == "__main__":
    main()
