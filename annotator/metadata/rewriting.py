"""Writing a file in somebody's folder, so that it keeps its owner, its permissions and its attributes."""

import errno
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from annotator.atomic import replacing


class _NotTheSameFile(Exception):
    """A new file could not take the old one's place in every respect."""


def rewrite(path: Path, content: bytes, like: Path) -> None:
    """In one step where the system allows it. A new file gets the owner of `like`, if it can."""
    path = path.resolve()
    old = path.stat() if path.exists() else None
    if old and not old.st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, "it is marked read-only")
    try:
        with replacing(path, durable=True) as draft:
            draft.write(content)
            draft.flush()
            if old:
                os.fsync(draft.fileno())
                _take_over(path, old, Path(draft.name))
            else:
                with suppress(OSError):
                    _give(Path(draft.name), like.stat())
    except _NotTheSameFile:
        # The draft has shown that the disk has room.
        with path.open("r+b") as file:
            file.write(content)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())


def _take_over(path: Path, old: os.stat_result, draft: Path) -> None:
    # Python copies extended attributes and access lists on Linux alone.
    if old.st_nlink > 1 or not hasattr(os, "listxattr"):
        raise _NotTheSameFile
    try:
        _give(draft, old)
        shutil.copystat(path, draft)
    except PermissionError as error:
        raise _NotTheSameFile from error
    os.utime(draft)


def _give(path: Path, owner: os.stat_result) -> None:
    now = path.stat()
    if (now.st_uid, now.st_gid) != (owner.st_uid, owner.st_gid):
        os.chown(path, owner.st_uid, owner.st_gid)
