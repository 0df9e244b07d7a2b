"""The folders that were given to `add`. Names above them, such as `/home/anna`, say nothing of a picture."""

import os
from collections.abc import Iterable
from os.path import normcase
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


def lineages(connection: sa.Connection, folders: Iterable[str]) -> dict[str, list[str]]:
    """Each folder with those above it, up to the outermost that was added and never up to a home folder.

    They are strings, since pathlib would be the slowest part of making a document.
    """
    known, homes = set(map(normcase, listed(connection))), set(map(normcase, _upward(str(Path.home()))))
    found = {}
    for folder in folders:
        lineage = _upward(folder)
        if known.isdisjoint(map(normcase, lineage)):
            known.add(normcase(_shared_folder(connection, PurePath(folder))))
        outermost = max((place for place, each in enumerate(lineage) if normcase(each) in known), default=0)
        found[folder] = [each for each in lineage[: outermost + 1] if normcase(each) not in homes]
    return found


def _upward(folder: str) -> list[str]:
    lineage = [folder]
    while (parent := os.path.split(lineage[-1])[0]) != lineage[-1]:
        lineage.append(parent)
    return lineage


def _shared_folder(connection: sa.Connection, folder: PurePath) -> PurePath:
    """For files that came singly, or before roots were recorded: what all on that side of the disk share."""
    top = str(PurePath(*folder.parts[:2]))
    beneath = sa.select(_path).where(_path > top + os.sep, _path < top + chr(ord(os.sep) + 1)).limit(1)
    ends = (connection.scalar(beneath.order_by(order)) for order in (_path.asc(), _path.desc()))
    return PurePath(os.path.commonpath([folder, *(PurePath(end).parent for end in ends if end)]))
