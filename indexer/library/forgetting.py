"""Forgetting pictures, and bringing back pictures and people's work."""

from collections.abc import Iterable

from indexer import lookup
from indexer.catalog.jobs import Priority
from indexer.library.search import SearchMethods
from indexer.lookup import Name, as_pictures, one_or_many
from indexer.records import (
    Forgotten,
    KeptAside,
    Picture,
)


class ForgettingMethods(SearchMethods):
    def forget(
        self, pictures: Name | Iterable[Name], wait: bool = True, erase: bool = False
    ) -> list[Picture]:
        """Take pictures or folders out of search and of what the model knows. No user's file is touched.

        `bring_back` undoes it for 30 days, unless they are uploads or `erase` is set.
        """
        from indexer.corrections.forgetting import forget, to_forget

        choice = to_forget(self._catalog, one_or_many(pictures), also_forgotten=erase)
        forget(self._catalog, self._store, self._models, choice, for_good=erase)
        is_erased = erase or any(entry.upload for entry in choice.entries)
        self._settle(wait, Priority.ANY if is_erased else Priority.INTERACTIVE)
        return as_pictures(self._catalog, choice.entries)

    def forgotten(self, limit: int | None = None) -> list[Forgotten]:
        """Those that can be brought back with their corrections, newest first."""
        from indexer.corrections import forgetting

        return forgetting.listed(self._catalog, limit)

    def bring_back(self, pictures: Name | Iterable[Name], wait: bool = True) -> list[Picture]:
        """Undo the forgetting of pictures or folders."""
        from indexer.corrections.forgetting import bring_back

        entries = bring_back(self._catalog, one_or_many(pictures))
        self._settle(wait)
        return self.pictures_by_id([entry.id for entry in entries])

    def kept_aside(self, limit: int | None = 200) -> list[KeptAside]:
        """People's work that did not surely follow an edit, a move or a deletion. Newest first."""
        from indexer.corrections import recovering

        return recovering.listed(self._catalog, self._models, limit)

    def put_back(self, picture: Name, onto: Name | None = None, wait: bool = True) -> Picture:
        """Give the work that is kept aside for a picture to `onto`, or to the picture that is listed."""
        from indexer.corrections.recovering import put_back

        heir = None if onto is None else lookup.find(self._catalog, onto)
        entry = put_back(self._catalog, self._models, lookup.find(self._catalog, picture), heir)
        self._settle(wait, Priority.INTERACTIVE)
        return self.picture(entry.id)

    def dismiss(self, picture: Name) -> None:
        """Take a picture's work off the list of what is kept aside."""
        from indexer.corrections.recovering import dismiss

        dismiss(self._catalog, lookup.find(self._catalog, picture))
