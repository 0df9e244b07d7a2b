"""Keywords as photo programs keep them: flat, and as branches of a hierarchy."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

MODEL_ROOT = "themetag"
"""The model's tags are exported under this keyword, as `themetag|beach`. Unlike a private XMP field,
a branch is visible to people, and other programs carry it along when they copy keywords."""

Branch = tuple[str, ...]
"""A keyword after its ancestors: ("Places", "Denmark", "Skagen")."""

# Some programs write a whole branch as one flat keyword.
_MODELS_PATH = re.compile(rf"{MODEL_ROOT}[|/.](.+)")
# White space, and what XML or UTF-8 cannot hold.
_GAPS = re.compile(r"[\s\x00-\x1f\x7f\ud800-\udfff\ufeff\ufffe\uffff]+")


def tidy(text: str) -> str:
    """The same text on one line, in the one Unicode form that makes equal words compare equal."""
    return unicodedata.normalize("NFC", _GAPS.sub(" ", text).strip())


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    """Tidied and in order, without blanks or repeats."""
    return tuple(dict.fromkeys(filter(None, map(tidy, texts))))


@dataclass(frozen=True, slots=True)
class Keywords:
    flat: tuple[str, ...] = ()
    branches: tuple[Branch, ...] = ()

    def __or__(self, other: "Keywords") -> "Keywords":
        return Keywords(
            distinct(self.flat + other.flat), tuple(dict.fromkeys(self.branches + other.branches))
        )

    @property
    def words(self) -> tuple[str, ...]:
        return distinct([*self.flat, *(branch[-1] for branch in self.branches)])

    @property
    def ancestors(self) -> tuple[str, ...]:
        """Those that are not keywords in their own right."""
        words = set(self.words)
        return distinct(word for branch in self.branches for word in branch if word not in words)

    @property
    def guesses(self) -> set[str]:
        """The words that are marked as the model's, and the marks themselves."""
        filed = (word for branch in self.branches if branch[0] == MODEL_ROOT for word in branch)
        paths = filter(None, map(_MODELS_PATH.fullmatch, self.words))
        return {*filed, *(word for path in paths for word in (MODEL_ROOT, path[0], path[1]))}

    def of_people(self, marked_elsewhere: Iterable[str] = ()) -> "Keywords":
        """Without the model's tags. A word that a person also filed outside MODEL_ROOT is theirs."""
        theirs = tuple(b for b in self.branches if b[0] != MODEL_ROOT and not _MODELS_PATH.fullmatch(b[0]))
        models = self.guesses.union(marked_elsewhere) - {word for branch in theirs for word in branch}
        return Keywords(tuple(word for word in self.flat if word not in models), theirs)

    def without(self, words: Iterable[str]) -> "Keywords":
        """An ancestor stays in the branches of the keywords that remain."""
        gone = set(words)
        return Keywords(
            tuple(word for word in self.flat if word not in gone),
            tuple(branch for branch in self.branches if branch[-1] not in gone),
        )
