"""`check --repair`: a new catalog from what is left of a damaged one, and from the last snapshot."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotator.progress import Progress, silent
from indexer.export import backup
from indexer.export.backup import Line
from indexer.export.checking import set_aside
from indexer.library import Library
from indexer.records import Repaired
from indexer.settings import Settings


def repair(settings: Settings, progress: Progress = silent) -> Repaired:
    """Nothing is deleted that cannot be made again: the damaged catalog stays in a folder of its own."""
    rescued = set_aside(settings)
    library_part = next(each for each in backup.read(rescued) if not isinstance(each, Line))
    model = library_part.get("model", {})
    given: dict[str, Any] = asdict(settings) | {"encoder": model.get("encoder") or settings.encoder}
    with Library(given.pop("library"), **given) as library:
        learned = library.learn(rescued, model.get("method"), progress=progress)
        folders = {Path(folder) for folder in library_part.get("folders", ())}
        paths = (Path(line.path) for line in backup.pictures_in(rescued))
        places = sorted(folders) + sorted(
            p for p in paths if p.is_absolute() and folders.isdisjoint(p.parents)
        )
        if there := [place for place in places if place.exists()]:
            library.add(there, progress=progress)
        library.reindex(progress)
        away = tuple(str(folder) for folder in sorted(folders) if not folder.exists())
        return Repaired(learned.labelled, str(rescued.parent), away)
