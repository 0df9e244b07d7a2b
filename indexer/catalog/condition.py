"""Whether an embedded catalog can be used where it lies, and whether it is sound."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

from annotator.errors import ThemetagError
from indexer.catalog import schema

MOVED, DAMAGED = "moved.txt", "damaged.txt"
"""Notes in the library's folder, which every process that has it open can see."""

_NETWORK = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "afs", "ceph", "glusterfs"}
_NETWORK |= {"lustre", "sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd-fuse"}


class DamagedCatalog(ThemetagError):
    def __init__(self, name: str, cause: object) -> None:
        super().__init__(
            f"{name} is damaged: {cause}; nothing was changed; `themetag check` tells how to restore it"
        )
        self.name, self.cause = name, str(cause)


def is_writable(catalog: Path) -> bool:
    """SQLite also makes files beside it."""
    return all(os.access(path, os.W_OK) for path in (catalog.parent, catalog) if path.exists())


def refuse_network(folder: Path) -> None:
    """SQLite's log needs memory that all processes share, and locks that such file systems only pretend."""
    # Linux gives every disk a major number. That spares most commands the import.
    if sys.platform == "linux" and os.major(folder.stat().st_dev):
        return
    import psutil

    real = folder.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if real.is_relative_to(mount.mountpoint)]
    # Of two mounts at one place, the later hides the earlier.
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    is_network = mount and (
        mount.fstype.removeprefix("fuse.") in _NETWORK or "remote" in mount.opts.split(",")
    )
    if is_network or real.drive.startswith("\\\\"):
        raise ThemetagError(
            f"{folder} is on a network file system, where a library would be damaged; nothing was changed; "
            "keep the library on this machine's own disk (move its folder there, and name it with --library) "
            "or in PostgreSQL (THEMETAG_DATABASE_URL). The pictures can stay where they are"
        )


def read_only_uri(catalog: Path) -> str:
    """Without a log there is no writer, and SQLite must not try to make one."""
    has_log = catalog.with_name(f"{catalog.name}-wal").exists()
    return f"{catalog.as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"


def has_current_index(catalog: Path) -> bool:
    """Whether search can start without a change to the catalog."""
    caught_up = "SELECT count(*) FROM state, synced WHERE synced.revision >= state.revision"
    with suppress(sqlite3.Error), closing(sqlite3.connect(read_only_uri(catalog), uri=True)) as connection:
        is_current = connection.execute("SELECT version_num FROM alembic_version").fetchone() == (
            schema.VERSION,
        )
        return is_current and connection.execute(caught_up).fetchone() > (0,)
    return False


def overlay(folder: Path, target: Path) -> None:
    """A folder that can be written, and holds the same: copies of SQLite's files, and links to the rest."""
    target.mkdir()
    for path in folder.glob("*"):
        if path.suffix == ".sqlite":
            copy(path, target / path.name)
        elif not path.suffix.startswith((".sqlite", ".lock")):
            try:
                (target / path.name).symlink_to(path)
            except OSError:  # Windows lets few users make links.
                shutil.copyfile(path, target / path.name)


def copy(catalog: Path, target: Path) -> None:
    with (
        closing(sqlite3.connect(read_only_uri(catalog), uri=True)) as old,
        closing(sqlite3.connect(target)) as new,
    ):
        old.backup(new)


def damage_in(catalog: Path, thoroughly: bool = False) -> str | None:
    """Reads every page. `thoroughly`, it also compares the indexes with their tables."""
    if not (catalog.exists() and catalog.stat().st_size):
        return "it is missing or empty"
    uri = catalog.as_uri() if is_writable(catalog) else read_only_uri(catalog)
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=120)) as connection:
            (found,) = connection.execute(
                f"PRAGMA {'integrity' if thoroughly else 'quick'}_check(1)"
            ).fetchone()
    except sqlite3.OperationalError:
        return None  # It is locked or out of reach, which whoever opens it reports.
    except sqlite3.DatabaseError as error:
        found = str(error)
    return None if found == "ok" else found.rpartition("\n")[2]


def read_note(folder: Path, name: str) -> str | None:
    with suppress(OSError):
        return (folder / name).read_text("utf-8", "replace").strip()
    return None


def note_damage(folder: Path, cause: str | None) -> None:
    with suppress(OSError):
        if cause:
            (folder / DAMAGED).write_text(f"{cause}\n", "utf-8", "replace")
        else:
            (folder / DAMAGED).unlink(missing_ok=True)
