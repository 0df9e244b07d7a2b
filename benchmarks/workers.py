"""Measures Celery workers on real servers: their cost beside the embedded `add`, scaling, and memory.

eval "$(python3 scripts/servers.py start)"
python -m benchmarks.workers                                 # all three parts
python -m benchmarks.workers scaling --pictures 200          # one part, and a quick look
"""

import argparse
import os
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

import psutil
import psycopg

from benchmarks import ingest
from benchmarks.datasets import data_folder, heading, row
from indexer.ingest.identity import hash_content
from indexer.opensearch.connection import connect
from scripts import servers
from tests.servers import places
from tests.servers.deployment import Deployment

WARM_UP = 100


def pictures(folder: Path, count: int, skip: int = 0) -> Path:
    """Flickr8k's 7,000, and then Corel's 5,000, without twins. None has keywords."""
    folder.mkdir()
    paths = chain(*(sorted(data_folder().glob(f"{name}/**/*.jp*g")) for name in ("flickr8k", "corel5k")))
    distinct = list({hash_content(path): path for path in paths}.values())[skip : skip + count]
    if len(distinct) < count:
        raise SystemExit(f"The data has only {len(distinct):,} different pictures for this part.")
    for number, path in enumerate(distinct):
        shutil.copy2(path, folder / f"{number}.jpg")
    return folder


@contextmanager
def deployed(scratch: Path, on_s3: bool = False) -> Iterator[Deployment]:
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        yield stack.enter_context(
            Deployment(
                folder,
                "themetag",
                opensearch_url=os.environ["TEST_OPENSEARCH_URL"],
                broker_url=os.environ["TEST_BROKER_URL"],
                database_url=stack.enter_context(places.database(os.environ["TEST_DATABASE_URL"])),
                store_url=stack.enter_context(places.bucket()) if on_s3 else str(folder / "store"),
            )
        )


def add(site: Deployment, folder: Path) -> float:
    """Runs `themetag add`, which waits for the workers, and returns its own CPU seconds."""
    before = site.library.status().done
    _, status, usage = os.wait4(site.command("add", folder).pid, 0)
    if status or site.library.search().total != before + len(list(folder.iterdir())):
        raise SystemExit(f"Not every picture in {folder} is searchable:\n{site.log()}")
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(pid: int) -> float:
    """Of a process and all beneath it, those that have ended included."""
    total = 0.0
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def servers_cpu_seconds() -> Counter[str]:
    pids = {path.parent.name: int(path.read_text()) for path in servers.HOME.glob("running/*/pid")}
    return Counter({name: cpu_seconds(pid) for name, pid in pids.items() if psutil.pid_exists(pid)})


def cost(scratch: Path, count: int) -> None:
    """Whole processes into a new library, so starting and the library's own trainings count on both sides."""
    folder = pictures(scratch / "cost", count)
    embedded = ingest.add(folder, scratch).cpu_seconds
    heading("Way", "CPU ms a picture", "Pictures a CPU second, % of embedded", "Servers, CPU ms a picture")
    row("Embedded `add`", f"{1000 * embedded / count:.1f}", 1.0, "")
    for name, on_s3 in {"Worker, store in a folder": False, "Worker, store on S3": True}.items():
        with deployed(scratch, on_s3) as site:
            before, worker = servers_cpu_seconds(), site.start_worker()
            seconds = add(site, folder) + cpu_seconds(worker.pid)
            spent = sorted((servers_cpu_seconds() - before).items())
            theirs = ", ".join(f"{server} {1000 * taken / count:.1f}" for server, taken in spent)
            row(name, f"{1000 * seconds / count:.1f}", embedded / seconds, theirs)


def scaling(scratch: Path, count: int) -> None:
    """Each worker is held to a core of its own, and has loaded its model before the clock starts."""
    warm, folder = pictures(scratch / "first", WARM_UP), pictures(scratch / "scaling", count, WARM_UP)
    heading("One-core workers", "Pictures a second", "Times one worker")
    rates = []
    for workers in (1, 2):
        with deployed(scratch) as site:
            for core in psutil.Process().cpu_affinity()[:workers]:
                psutil.Process(site.start_worker(machine=f"core {core}").pid).cpu_affinity([core])
            add(site, warm)
            start = time.perf_counter()
            site.library.add(folder, wait=False)
            site.until(lambda: not site.library.status().queued, 3600)
            rates.append(count / (time.perf_counter() - start))
            row(workers, f"{rates[-1]:.1f}", f"{rates[-1] / rates[0]:.2f}")


def memory(scratch: Path, count: int) -> None:
    """The worker's one process, after each tenth of the pictures. It also runs the library's trainings."""
    heading("Pictures", "Resident MB")
    with deployed(scratch) as site:
        worker, tenth = psutil.Process(site.start_worker().pid), count // 10
        site.library.add(pictures(scratch / "memory", count), wait=False)
        for done in range(tenth, count + 1, tenth):
            while site.library.status().queued > count - done:
                time.sleep(1)
            row(f"{done:,}", round(max(child.memory_info().rss for child in worker.children()) / 1e6))
        site.until(lambda: not site.library.status().jobs, 3600)
        row("After training and retagging", round(max(c.memory_info().rss for c in worker.children()) / 1e6))
        heading("Kept in", "kB a picture")
        for place, size in sizes(site).items():
            row(place, f"{size / count / 1000:.1f}")


def sizes(site: Deployment) -> dict[str, int]:
    with psycopg.connect(site.settings["database_url"], autocommit=True) as connection:
        connection.execute("VACUUM FULL")
        tables = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        (catalog,) = connection.execute(tables).fetchone()
    with closing(connect(site.library.settings)) as client:
        index = site.library.status().index
        client.indices.forcemerge(index=index, max_num_segments=1)
        client.indices.refresh(index=index)
        search = client.indices.stats(index=index)["_all"]["primaries"]["store"]["size_in_bytes"]
    thumbnails = sum(path.stat().st_size for path in site.folder.glob("store/thumbnails/*/*"))
    return {"PostgreSQL, compacted": int(catalog), "OpenSearch, merged": search, "Thumbnails": thumbnails}


PARTS = {"cost": (cost, 3_000), "scaling": (scaling, 1_000), "memory": (memory, 10_000)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=list(PARTS))
    parser.add_argument("--pictures", type=int, help="instead of 3,000, 1,000 and 10,000")
    options = parser.parse_args()
    if "TEST_S3_URL" not in os.environ:
        raise SystemExit('Start the servers first: eval "$(python3 scripts/servers.py start)"')
    os.environ.update(places.aws_variables(os.environ["TEST_S3_URL"]))
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        # Untimed: downloads, conversion and compilation happen once on a machine.
        ingest.add(pictures(scratch / "warm", WARM_UP), scratch, offline=False)
        for measure, count in [PARTS[options.part]] if options.part else PARTS.values():
            measure(scratch, options.pictures or count)


if __name__ == "__main__":
    main()
