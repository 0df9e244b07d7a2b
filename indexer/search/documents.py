"""What the search index is told of a picture, and the points that every back end ranks by."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache

from annotator.annotation import SEARCHABLE, SHOWN, Tag
from indexer.search.terms import Source, indexed_terms, stems, wanted_terms, with_spaces

SHOWN_BONUS = 400
"""Puts pictures that show every word of a query ahead of those with a weak tag, for up to nine words."""

_OTHER_NAMES = {
    "United States": ("USA", "America"),
    "United Kingdom": ("UK", "Great Britain"),
    "Netherlands": ("Holland",),
    "Czech Republic": ("Czechia",),
    "United Arab Emirates": ("UAE",),
    "New York City": ("NYC",),
}
"""By which people also search for a place."""

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


class Field(StrEnum):
    WORD = "word"
    THEME = "theme"
    BRANCH = "branch"
    FOLDER = "folder"
    MONTH = "month"
    ATTRIBUTE = "attribute"
    TREE = "tree"
    """A picture's folders and those above them, up to the one that was added."""
    PLACE = "place"
    FLAG = "flag"
    """A `Flag`, or what `month_flag`, `day_flag`, `attribute_flag` or `person_flag` gives."""


class Flag(StrEnum):
    PERSON = "person"
    """It has a person's tag."""
    MODEL = "model"
    """It has a tag of the model's."""
    SOUTH = "south"
    """It was taken south of the equator."""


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
    position: int = 0
    """Its place among the library's features, or 0."""
    parents: tuple[str, ...] = ()
    """The folders above `folders`, up to the one that was added."""
    names: tuple[str, ...] = ()
    """Of its files."""
    keywords: tuple[str, ...] = ()
    """Those of people's tags that were not taken from a caption."""
    removed: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    """And titles."""
    people: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    is_south: bool = False
    printed: str = ""
    """The text in the picture."""
    folder_names: tuple[str, ...] = ()
    """Those that say something of it."""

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
            Field.TREE: {plain(folder): 1 for folder in (*self.folders, *self.parents)},
            Field.PLACE: {plain(place): 1 for place in self.places},
            Field.FLAG: dict.fromkeys(self._flags(), 1),
        }

    def terms(self) -> dict[str, int]:
        """Each term of its text, with the bits of the sources that hold it."""
        keywords = (*self.keywords, *self.ancestors)
        several = (word for word in keywords if not _is_one_word(word))
        places = (*self.places, *(name for place in self.places for name in _OTHER_NAMES.get(place, ())))
        texts: dict[Source, Iterable[str]] = {
            Source.FILE: with_spaces(self.names),
            Source.PLACE: places,
            Source.WHOLE_PLACE: filter(_is_one_word, places),
            Source.CAPTION: self.captions,
            Source.PRINT: (self.printed,),
            Source.LABEL: (*with_spaces(self.folder_names), *self.people, *several, self.ref or ""),
            Source.PROPER: (*self.people, *(word for word in self.ancestors if not word.islower())),
            Source.CAPITAL: (word for word in self.keywords if not word.islower()),
            Source.SHORT_NAME: (word for word in keywords if not word.islower() and _is_one_word(word)),
        }
        found = {
            source: [term for text in some for term in indexed_terms(text)] for source, some in texts.items()
        }
        found[Source.SHORT_NAME] += [term for name in self.people for term in indexed_terms(name)[:1]]
        found[Source.STEM] = [stem for name in self.names for stem in stems(name)]
        found[Source.REJECTED] = [term for word in self.removed for term in wanted_terms(word)]
        bits: dict[str, int] = {}
        for source, terms in found.items():
            bit = source.value
            for term in terms:
                bits[term] = bits.get(term, 0) | bit
        return bits

    def numbers(self) -> dict[str, float]:
        """The attributes that are numbers, or text that spells one."""
        read = {plain(name): as_number(value) for name, value in self.attributes.items()}
        return {name: number for name, number in read.items() if number is not None}

    def _flags(self) -> Iterator[str]:
        yield month_flag(self.taken.month)
        yield day_flag(self.taken.month, self.taken.day)
        yield from {tag.source for tag in self.tags if tag.score >= SEARCHABLE}
        yield from (attribute_flag(plain(name)) for name in self.attributes)
        yield from (person_flag(plain(name)) for name in self.people)
        if self.is_south:
            yield Flag.SOUTH.value

    def _word_points(self) -> dict[str, int]:
        # The model stays one point short of certainty, so that people's tags come first.
        scores = [
            (tag.score if tag.score < 0.99 or tag.source == "person" else 0.99, tag.word) for tag in self.tags
        ]
        scores += [(1.0, word) for word in self.ancestors]
        return {plain(word): score_points(score) for score, word in sorted(scores) if score >= SEARCHABLE}


@dataclass(frozen=True, slots=True)
class Deletion:
    """Takes a picture out of search, and keeps its older revisions from coming back."""

    id: str
    revision: int


def month_flag(month: int) -> str:
    """It was taken in this month of some year."""
    return f"month {month}"


def day_flag(month: int, day: int) -> str:
    """It was taken on this day of some year."""
    return f"day {month}-{day}"


def attribute_flag(name: str) -> str:
    """It has an attribute of this name."""
    return f"attribute {name}"


def person_flag(name: str) -> str:
    """It shows this person."""
    return f"shows {name}"


def as_number(text: str) -> float | None:
    # Adding zero turns -0 into 0.
    return float(text) + 0.0 if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def branch_weights(themes: Mapping[str, float], parents: Mapping[str, str | None]) -> dict[str, float]:
    """Give each branch the weight of the picture's themes beneath it."""
    weights: dict[str, float] = {}
    for theme, weight in themes.items():
        branch = parents.get(theme)
        while branch is not None:
            weights[branch] = weights.get(branch, 0) + weight
            branch = parents.get(branch)
    return weights


@lru_cache(maxsize=2**14)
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
    return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def _is_one_word(text: str) -> bool:
    return len(indexed_terms(text)) <= 1


def _percent(share: float) -> int:
    return max(1, round(share * 100))
