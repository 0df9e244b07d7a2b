"""What the search index is told of a picture, and the points that every back end ranks by."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from annotator.annotation import SEARCHABLE, SHOWN, Tag

SHOWN_BONUS = 400
"""Puts pictures that show every word of a query ahead of those with a weak tag, for up to nine words."""


class Field(StrEnum):
    WORD = "word"
    THEME = "theme"
    BRANCH = "branch"
    FOLDER = "folder"
    MONTH = "month"
    ATTRIBUTE = "attribute"


@dataclass(frozen=True, slots=True)
class Document:
    """One revision of a picture."""

    id: str
    revision: int
    taken: datetime
    """As the camera's clock showed it, or else the time of the file or the upload. A zone is ignored."""
    tags: tuple[Tag, ...] = ()
    """People's and the model's, weak ones included."""
    ancestors: tuple[str, ...] = ()
    """The broader keywords of people's keywords."""
    themes: Mapping[str, float] = field(default_factory=dict)
    branches: Mapping[str, float] = field(default_factory=dict)
    """The themes above `themes`: see `branch_weights`."""
    folders: tuple[str, ...] = ()
    """The folder of each of the picture's files, written with forward slashes."""
    ref: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)

    def points(self) -> dict[Field, dict[str, int]]:
        """Each value that finds this picture, with what it adds to the picture's rank."""
        attributes = {**self.attributes, "ref": self.ref} if self.ref is not None else self.attributes
        return {
            Field.WORD: self._word_points(),
            Field.THEME: {theme: _percent(weight) for theme, weight in self.themes.items()},
            Field.BRANCH: {branch: _percent(weight) for branch, weight in self.branches.items()},
            Field.FOLDER: {plain(folder): 1 for folder in self.folders},
            Field.MONTH: {self.taken.isoformat()[:7]: 1},
            Field.ATTRIBUTE: {plain(f"{name}:{value}"): 1 for name, value in attributes.items()},
        }

    def _word_points(self) -> dict[str, int]:
        # The model stays one point short of certainty, so that people's tags come first.
        scores = [
            (tag.score if tag.source == "person" else min(tag.score, 0.99), tag.word) for tag in self.tags
        ]
        scores += [(1.0, word) for word in self.ancestors]
        return {plain(word): score_points(score) for score, word in sorted(scores) if score >= SEARCHABLE}


@dataclass(frozen=True, slots=True)
class Deletion:
    """Takes a picture out of search, and keeps its older revisions from coming back."""

    id: str
    revision: int


def branch_weights(themes: Mapping[str, float], parents: Mapping[str, str | None]) -> dict[str, float]:
    """Give each branch the weight of the picture's themes beneath it."""
    weights: dict[str, float] = {}
    for theme, weight in themes.items():
        branch = parents.get(theme)
        while branch is not None:
            weights[branch] = weights.get(branch, 0) + weight
            branch = parents.get(branch)
    return weights


def score_points(score: float) -> int:
    """Whole numbers under 512, which every back end stores and adds up exactly, so all rank alike."""
    return _percent(score) + (SHOWN_BONUS if score >= SHOWN else 0)


def points_score(points: int) -> float:
    """The score or weight that points stand for, to two places."""
    return points % SHOWN_BONUS / 100


def seconds(moment: datetime) -> int:
    """Whole seconds since 1970 on the moment's own clock."""
    return (moment.replace(tzinfo=None) - datetime(1970, 1, 1)) // timedelta(seconds=1)


def plain(text: str) -> str:
    """Compose accents, which macOS writes apart, and replace the bytes of a file name that are not text."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def _percent(share: float) -> int:
    return max(1, round(share * 100))
