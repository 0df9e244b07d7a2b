"""The folders that were given to `add`. Names above them, such as `/home/anna`, say nothing of a picture."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePath

import sqlalchemy as sa

from indexer.catalog import schema

table = schema.roots
_path = schema.files.c.path


def listed(connection: sa.Connection) -> list[str]:
    return sorted(connection.scalars(sa.select(table.c.path)))


def record(connection: sa.Connection, folders: Iterable[PurePath]) -> None:
    if new := set(map(str, folders)) - set(listed(connection)):
        connection.execute(sa.insert(table), [{"path": path} for path in new])


def lineages(connection: sa.Connection, folders: Iterable[PurePath]) -> dict[PurePath, list[PurePath]]:
    """Each folder with those above it, up to the outermost that was added and never up to a home folder."""
    known, home = set(map(PurePath, listed(connection))), Path.home()
    found = {}
    for folder in folders:
        lineage = [folder, *folder.parents]
        if known.isdisjoint(lineage):
            known.add(_shared_folder(connection, folder))
        outermost = max((place for place, each in enumerate(lineage) if each in known), default=0)
        found[folder] = [each for each in lineage[: outermost + 1] if not home.is_relative_to(each)]
    return found


def _shared_folder(connection: sa.Connection, folder: PurePath) -> PurePath:
    """For files that came singly, or before roots were recorded: what all on that side of the disk share."""
    top = str(PurePath(*folder.parts[:2]))
    beneath = sa.select(_path).where(_path > top + os.sep, _path < top + chr(ord(os.sep) + 1)).limit(1)
    ends = (connection.scalar(beneath.order_by(order)) for order in (_path.asc(), _path.desc()))
    return PurePath(os.path.commonpath([folder, *(PurePath(end).parent for end in ends if end)]))
