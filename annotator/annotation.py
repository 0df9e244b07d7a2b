"""What a model says about a picture."""

from dataclasses import dataclass
from typing import Literal

from annotator.errors import ThemetagError

SHOWN = 0.5
"""Tags from this score up are more likely right than wrong, and are shown."""

SEARCHABLE = 0.15
"""Tags from this score up to SHOWN are kept only to help search."""


def checked_threshold(score: float) -> float:
    """The owner's choice in place of SHOWN."""
    if not SEARCHABLE <= score <= 0.99:
        raise ThemetagError(f"{score} cannot be the threshold for shown tags: give {SEARCHABLE} to 0.99")
    return score


@dataclass(frozen=True, slots=True)
class Tag:
    word: str
    score: float
    source: Literal["model", "person"] = "model"


@dataclass(frozen=True, slots=True)
class Theme:
    """A group of pictures with a common subject, or a branch of such groups."""

    id: str
    label: str
    size: int
    """Dictionary pictures in the theme, or beneath the branch."""
    parent: str | None = None
    title: str = ""
    """The label with what its parents say, "Dogs in the snow", if the label alone is only "in the snow"."""
    words: tuple[str, ...] = ()
    """The words that define it, its top theme's first. The papers' clusters have none."""
    cover: tuple[str, ...] = ()
    """The keys of pictures that show it well, best first."""
    formerly: tuple[str, ...] = ()
    """The IDs of earlier themes to which this one is the successor."""


@dataclass(frozen=True, slots=True)
class ThemeWeight:
    """A theme's share in one picture. A picture's weights add up to 1."""

    id: str
    label: str
    weight: float


@dataclass(frozen=True, slots=True)
class Annotation:
    """A picture's tags and themes, best first."""

    tags: tuple[Tag, ...]
    themes: tuple[ThemeWeight, ...]


@dataclass(frozen=True, slots=True)
class Witness:
    """A training picture that speaks for a tag."""

    key: str
    weight: float


@dataclass(frozen=True, slots=True)
class Evidence:
    """Why a word was scored as it was. With no pictures, it rests on the word's meaning alone."""

    word: str
    pictures: tuple[Witness, ...]
    themes: tuple[ThemeWeight, ...]
