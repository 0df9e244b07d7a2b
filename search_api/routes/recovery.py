"""The library's folders, and what has left it and can come back: forgotten pictures, and work kept aside."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, Request

from indexer import records
from indexer.lookup import NotFound
from search_api.routes.parameters import Limit, TheLibrary
from search_api.schemas import Picture

router = APIRouter(prefix="/api", tags=["upkeep"])


@dataclass(frozen=True)
class Folder:
    path: str
    pictures: int
    present: bool
    followed: bool
    """This server watches it for changes."""


@dataclass(frozen=True)
class Folders:
    folders: Sequence[Folder]


@dataclass(frozen=True)
class Scanned:
    """Counts of files."""

    found: int
    changed: int
    vanished: int


@dataclass(frozen=True)
class Forgotten:
    forgotten: Sequence[records.Forgotten]


@dataclass(frozen=True)
class KeptAside:
    kept_aside: Sequence[records.KeptAside]


@router.get("/folders")
def folders(request: Request, library: TheLibrary) -> Folders:
    """Those that were added or served."""
    watched = request.app.state.folders
    return Folders(
        [
            Folder(each.path, each.pictures, each.present, any(map(Path(each.path).is_relative_to, watched)))
            for each in library.folders()
        ]
    )


@router.post("/folders/scan", status_code=202)
def scan_folders(library: TheLibrary) -> Scanned:
    """Look through the folders that are present, and queue what has changed."""
    with library.showing_progress() as progress:
        present = [folder.path for folder in library.folders() if folder.present]
        added = library.add(present, wait=False, progress=progress)
    return Scanned(added.found, added.changed, added.vanished)


@router.get("/forgotten")
def forgotten(library: TheLibrary, limit: Limit = 100) -> Forgotten:
    """Pictures that can be brought back with their corrections, newest first."""
    return Forgotten(library.forgotten(limit))


@router.post("/forgotten/{id}/restore", status_code=204)
def bring_back(library: TheLibrary, id: str) -> None:
    """Undo the forgetting of a picture."""
    library.bring_back(_listed(id, library.forgotten()), wait=False)


@router.delete("/forgotten/{id}", status_code=204)
def erase(library: TheLibrary, id: str) -> None:
    """Erase all that is known of a forgotten picture. Its file is not touched."""
    library.forget(_listed(id, library.forgotten()), wait=False, erase=True)


@router.get("/kept-aside")
def kept_aside(library: TheLibrary, limit: Limit = 100) -> KeptAside:
    """People's work that did not surely follow an edit, a move or a deletion, newest first."""
    return KeptAside(library.kept_aside(limit))


@router.post("/kept-aside/{id}/restore")
def put_back(library: TheLibrary, id: str, onto: str | None = None) -> Picture:
    """Give the work to the picture whose ID is `onto`, or else to the one that is listed with it."""
    return library.put_back(library.picture(id).id, library.picture(onto).id if onto else None, wait=False)


@router.delete("/kept-aside/{id}", status_code=204)
def dismiss(library: TheLibrary, id: str) -> None:
    """Take the work off the list."""
    library.dismiss(library.picture(id).id)


def _listed(id: str, pictures: Iterable[records.Forgotten]) -> str:
    """By ID alone. The library's methods also take a path, which no client may name."""
    if all(picture.id != id for picture in pictures):
        raise NotFound(f"there is no forgotten picture {id!r} that can be brought back")
    return id
