"""Browsing and arranging themes and occasions."""

from datetime import datetime

from indexer import lookup
from indexer.library.corrections import CorrectionMethods
from indexer.records import (
    Correction,
    ListedTheme,
    Occasion,
    Occasions,
    Picture,
    Surroundings,
)


class ThemeMethods(CorrectionMethods):
    def themes(self, match: str = "", hidden: bool = False, filter: str = "") -> list[ListedTheme]:
        """Largest first. `match` looks in their titles; `hidden` lists those too."""
        return self._themes.all(match, hidden, filter)

    def theme(self, id: str, filter: str = "") -> ListedTheme:
        """Its pictures are the hits of `theme:ID`. An ID that has gone, or is merged, gives its successor."""
        return self._themes.one(id, filter)

    def around_theme(self, id: str, filter: str = "") -> Surroundings:
        return self._themes.around(id, filter)

    def theme_cover(self, id: str, filter: str = "") -> list[Picture]:
        return self._themes.cover(id, filter)

    def rename_theme(self, id: str, name: str) -> ListedTheme:
        """Every training keeps a theme that is named, hidden or merged. An empty name restores the label."""
        return self.theme(self._arranger.rename(id, name))

    def hide_theme(self, id: str, hidden: bool = True) -> ListedTheme:
        """With those beneath it. Its pictures stay in search."""
        return self.theme(self._arranger.hide(id, hidden))

    def merge_themes(self, id: str, into: str) -> ListedTheme:
        return self.theme(self._arranger.merge(id, into))

    def unmerge_theme(self, id: str) -> ListedTheme:
        """Take a theme out of the one that it was merged into, or else all others out of it."""
        return self.theme(self._arranger.unmerge(id))

    def tag_theme(self, id: str, word: str, wait: bool = True) -> Correction:
        """Give a word to every picture that the theme has now."""
        return self.correct_all(f"theme:{self.theme(id).id}", add=[word], wait=wait)

    def occasions(self, limit: int | None = None, offset: int = 0, filter: str = "") -> Occasions:
        """Runs of pictures that are close in time and place, newest first."""
        return self._occasions.newest(limit, offset, filter)

    def occasion(self, at: datetime, filter: str = "") -> Occasion:
        """The one that was going on at a moment, by the camera's clock."""
        if found := self._occasions.at(at.replace(tzinfo=None), filter):
            return found
        raise lookup.NotFound(f"there is no occasion at {at}: `themetag occasions` lists them")
