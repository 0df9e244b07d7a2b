"""The back ends of one library, as its settings choose them. All its threads share them."""

from dataclasses import replace
from pathlib import Path

from annotator.errors import ThemetagError
from indexer.catalog.condition import overlay
from indexer.catalog.database import Catalog, require_library
from indexer.models.versions import Models
from indexer.search.sync import SyncedIndex
from indexer.settings import Settings
from indexer.store import open_store


class Backends:
    """For `Library` and the job runners. Other code takes the one or two back ends that it needs."""

    def __init__(self, settings: Settings, create: bool = True) -> None:
        self.settings = settings
        folder = settings.library
        if not (create or settings.database_url):
            require_library(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ThemetagError(
                f"{folder} cannot be a library: {error.strerror}; name another folder with --library"
            ) from error
        self.catalog = Catalog(folder, settings.database_url, create)
        self.store = open_store(folder, settings.store_url)
        self.models = Models(self.catalog, self.store, settings.encoder)
        if scratch := self.catalog.scratch:
            overlay(folder / "search", Path(scratch.name, "search"))
            settings = replace(settings, library=Path(scratch.name))
        self.index = SyncedIndex(self.catalog, self.models, settings)

    def close(self) -> None:
        self.index.close()
        self.models.close()
        self.catalog.close()
