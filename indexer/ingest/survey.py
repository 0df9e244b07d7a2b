"""Comparing folders with the catalog, at one `stat` a file."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.pictures.packages import is_packages_own
from annotator.pictures.walk import Entry, Found, Unlistable, walk
from annotator.progress import Progress
from indexer.catalog import files
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.rows import batched
from indexer.records import Failure

MAX_PATH_BYTES = 2_600
"""PostgreSQL cannot index a longer one, and any library may move there."""


@dataclass
class Survey:
    found: int = 0
    passed_over: int = 0
    unread: Counter[str] = field(default_factory=Counter)
    """Those of them that are pictures in a format that is not read, by its name."""
    pending: list[int] = field(default_factory=list)
    """The numbers of the files that are new or changed."""
    seen: set[int] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)


def survey(catalog: Catalog, roots: Sequence[Path], progress: Progress) -> Survey:
    """Record each new or changed file as pending. No file is opened."""
    result = Survey()
    for batch in batched(_found(walk(roots, skip=[catalog.folder]), result)):
        seen = {str(found.path): found for found in batch}
        with catalog.reading() as connection:
            known = files.having(connection, "path", seen)
        if len(known) < len(seen) or any(_updated(file, seen[file.path]) != file for file in known):
            known = _record(catalog, seen, are_new=not known)
        known = [file for file in known if file.number not in result.seen]
        result.seen.update(file.number for file in known)
        result.pending += [file.number for file in known if file.pending]
        result.found += len(known)
        progress("Looking for pictures", result.found, None)
    progress("Looking for pictures", result.found, result.found)
    return result


def _found(entries: Iterable[Entry], result: Survey) -> Iterator[Found]:
    for entry in entries:
        if isinstance(entry, Found) and len(os.fsencode(entry.path)) > MAX_PATH_BYTES:
            error = f"its path is past the limit of {MAX_PATH_BYTES:,} bytes: move it to a higher folder"
            result.failures.append(Failure(str(entry.path), error))
        elif isinstance(entry, Found):
            yield entry
        elif isinstance(entry, Unlistable):
            result.failures.append(Failure(str(entry.path), entry.error))
        else:
            result.passed_over += 1
            if entry.format:
                result.unread[entry.format] += 1


def _record(catalog: Catalog, seen: dict[str, Found], are_new: bool) -> list[File]:
    folders = {str(found.path.parent) for found in seen.values()}
    with catalog.writing(claims=folders if are_new else None) as connection:
        known = {file.path: file for file in files.having(connection, "path", seen)}
        updated = (_updated(file, seen[path]) for path, file in known.items())
        files.update(connection, [file for file in updated if file != known[file.path]])
        files.insert(connection, [_file(found) for path, found in seen.items() if path not in known])
        return files.having(connection, "path", seen)


def _file(found: Found) -> File:
    sidecars = [str(path) for path in found.sidecars]
    return File(str(found.path), found.size, found.mtime_ns, sidecars, found.sidecar_mtime_ns)


def _updated(file: File, found: Found) -> File:
    now = replace(_file(found), number=file.number, picture=file.picture, missing=file.missing)
    if (now.size, now.mtime_ns) != (file.size, file.mtime_ns) or file.error:
        return now
    same_sidecars = (now.sidecars, now.sidecar_mtime_ns) == (file.sidecars, file.sidecar_mtime_ns)
    return replace(
        now, content_hash=file.content_hash, pending=file.pending or file.missing or not same_sidecars
    )


def vanished(catalog: Catalog, root: Path, seen: set[int]) -> Iterator[list[File]]:
    """Pages of the files that are gone, or that turn out to be another program's previews."""
    for page in files.under(catalog, root):
        unseen = (file for file in page if file.number not in seen)
        if gone := [file for file in unseen if file.is_gone() or is_packages_own(Path(file.path))]:
            yield gone


def looks_unplugged(catalog: Catalog, root: Path) -> bool:
    """A folder that held pictures and now holds nothing at all is more likely a mount point than emptied."""
    if not root.is_dir() or not os.access(root, os.R_OK) or any(root.iterdir()):
        return False
    return len(next(files.under(catalog, root), [])) > 1
