"""Taking in files and folders, and following what has changed in them."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from annotator.progress import Progress, silent
from indexer.catalog import asides, files, forgotten, incidents, jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.incidents import Incident
from indexer.catalog.jobs import Kind, Priority
from indexer.ingest.identity import identify, mark_missing
from indexer.ingest.survey import looks_unplugged, survey, vanished
from indexer.records import Added, Failure


def scan(
    catalog: Catalog,
    roots: Sequence[Path],
    progress: Progress = silent,
    after_batch: Callable[[], object] = bool,
) -> Added:
    """Bring the catalog in line with `roots`, and queue the jobs. A root that is gone was deleted."""
    found = survey(catalog, [root for root in roots if os.path.lexists(root)], progress)
    _note_unlistable(catalog, roots, found.failures)
    done = 0
    for count in identify(catalog, found.pending):
        after_batch()
        done += count
        progress("Adding pictures", done, len(found.pending))
    # Last, so that a moved picture has its new file before it loses the old one, and never leaves search.
    unplugged = [root for root in roots if looks_unplugged(catalog, root)]
    gone = sum(_drop_vanished(catalog, root, found.seen) for root in roots if root not in unplugged)
    failures = tuple(found.failures)
    return Added(
        found.found,
        len(found.pending) - _forgotten_among(catalog, found.pending),
        gone,
        found.passed_over,
        failures,
        tuple(map(str, unplugged)),
        unread=dict(found.unread),
    )


def _forgotten_among(catalog: Catalog, numbers: Sequence[int]) -> int:
    with catalog.reading() as connection:
        unwanted = forgotten.numbers(connection) if numbers else set()
        return sum(
            file.picture in unwanted
            for file in files.having(connection, "number", numbers if unwanted else ())
        )


def _note_unlistable(catalog: Catalog, roots: Sequence[Path], failures: Iterable[Failure]) -> None:
    with catalog.reading() as connection:
        known = incidents.causes(connection, Incident.PATH)
    before = {path: known[path] for path in known if any(map(Path(path).is_relative_to, roots))}
    if (now := {failure.path: failure.error for failure in failures}) != before:
        with catalog.writing() as connection:
            incidents.clear(connection, Incident.PATH, before)
            incidents.note(connection, Incident.PATH, now)


def _drop_vanished(catalog: Catalog, root: Path, seen: set[int]) -> int:
    count = 0
    for gone in vanished(catalog, root, seen):
        with catalog.writing() as connection:
            jobs.enqueue(connection, Kind.READ, mark_missing(connection, gone), Priority.BACKFILL)
        count += len(gone)
    return count


def lift_tombstones(catalog: Catalog, paths: Iterable[Path]) -> None:
    """Naming a forgotten picture's very file brings it back, which its folder does not."""
    with catalog.writing() as connection:
        named = files.having(connection, "path", map(str, paths))
        forgotten.bring_back(connection, (file.picture for file in named if file.picture))


class Tally:
    """Counts what an `add` has done to people's work, which is known only once its jobs have run."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._start = catalog, time.time()
        with catalog.reading() as connection:
            self._forgotten = forgotten.numbers(connection)

    def onto(self, added: Added, roots: Iterable[Path]) -> Added:
        wanted = set(roots)
        with self._catalog.reading() as connection:
            now = forgotten.numbers(connection)
            paths = [Path(file.path) for each in files.of_pictures(connection, now).values() for file in each]
            kept_aside = asides.count_doubtful(connection, self._start)
        passed = sum(not wanted.isdisjoint((path, *path.parents)) for path in paths)
        return replace(added, restored=len(self._forgotten - now), forgotten=passed, kept_aside=kept_aside)


def pictures_under(catalog: Catalog, roots: Iterable[Path]) -> Iterator[list[pictures.Entry]]:
    """Pages of the pictures with a file at or beneath `roots`, each once."""
    seen: set[int] = set()
    for root in roots:
        for page in files.under(catalog, root):
            numbers = [file.picture for file in page if file.picture and file.picture not in seen]
            seen.update(numbers)
            with catalog.reading() as connection:
                entries = pictures.load(connection, numbers)
            yield [entries[number] for number in dict.fromkeys(numbers) if entries[number].listed]
