"""What a word is good for in a theme, and the English titles that are made of words."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from annotator.words.dictionary import plurals, singulars
from annotator.words.matching import fold, numberless
from annotator.words.vocabulary import built_in_vocabulary

_LIVING = {"person", "animal"}


@cache
def _table(name: str) -> dict[str, str]:
    """For each word of one table of wording.toml, the key that lists it."""
    tables = tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))
    return {
        word.strip(): key
        for key, words in tables[name].items()
        for word in re.split("[;\n]", words)
        if word.strip()
    }


@cache
def _parts(word: str) -> frozenset[str]:
    parts = (re.sub(r"(?<=\w{3})ing$", "", fold(part)).removesuffix("e") for part in word.split())
    return frozenset(parts) - {"a", "and", "of", "on", "th"}


@dataclass(frozen=True)
class Term:
    """One of a model's words."""

    word: str
    """As people spell it."""
    meaning: str = ""
    """The built-in word that it means. A name such as "Rex" has none, and is never inflected."""
    broader: tuple[str, ...] = ()
    """The words above it, in the model's vocabulary or the built-in one."""

    @property
    def role(self) -> str:
        """broad, background, detail, vague or graphic, as wording.toml describes them; otherwise subject."""
        roles = _table("roles")
        if any(roles.get(above) == "graphic" for above in self.broader):
            return "graphic"
        return roles.get(self.meaning, "subject")

    @property
    def is_place(self) -> bool:
        return self.meaning in _table("places")

    @property
    def is_activity(self) -> bool:
        words = self.meaning.split() or [""]
        in_ing = words[0].endswith("ing") and words[1:2] in (["a"], ["the"], ["on"], ["out"], ["hands"])
        in_ing |= words[-1].endswith("ing") and _table("forms").get(self.meaning) != "things"
        return in_ing or self.meaning in _table("activities")

    @property
    def is_living(self) -> bool:
        above = built_in_vocabulary().broader(self.meaning)
        return not self.is_activity and not _LIVING.isdisjoint((self.meaning, *above))

    def is_kind_of(self, other: "Term") -> bool:
        return other.word in self.broader or other.meaning in self.broader

    def is_rival_of(self, other: "Term") -> bool:
        """Whether they are two animals, two vehicles or the like, and neither is a kind of the other."""
        shared = {*self.broader} & {*other.broader} - {"person"}
        return bool(shared) and not (self.is_kind_of(other) or other.is_kind_of(self))

    def sounds_like(self, other: "Term") -> bool:
        """Whether two built-in words have a part in common, as "skiing" and "ski slope" do."""
        return not _parts(self.meaning).isdisjoint(_parts(other.meaning))

    @property
    def plural(self) -> str:
        if not self.meaning or self.is_activity or _table("forms").get(self.meaning) == "uncounted":
            return self.word
        if self.word.lower() in ("person", "people"):
            return "people"
        head, of, rest = self.word.partition(" of ")
        start, gap, last = head.rpartition(" ")
        is_plural = last.endswith("s") and not last.endswith(("ss", "us", "is"))
        if is_plural or last.lower() not in (singulars(last) or [last.lower()]):
            return self.word
        spelt = (form.capitalize() if last[:1].isupper() else form for form in plurals(last))
        forms = [] if last.isupper() else [form for form in spelt if form != last]
        return start + gap + (forms[0] if forms else f"{last}s") + of + rest

    @property
    def title(self) -> str:
        plural = self.plural
        # "iPad" keeps its spelling.
        return plural[:1].upper() + plural[1:] if plural[:2].islower() else plural

    def phrase(self, subject: "Term") -> str | None:
        """How it follows the subject's title, as "in the snow" does; None if English has no such phrase."""
        if not self.meaning or self.is_kind_of(subject) or subject.meaning in self.meaning.split():
            return None
        tables = ["conditions"]
        if not subject.is_place:
            tables += ["uses", "activities", "places"] if subject.is_living else ["places"]
        pattern = next((_table(name)[self.meaning] for name in tables if self.meaning in _table(name)), None)
        if pattern is None and self.is_activity:
            pattern = "{word}" if subject.is_living else None
        elif pattern is None and not subject.is_place and not self._is_person_beside(subject):
            pattern = "with {one}"
        word = self.word.lower() if self.meaning.islower() else self.word
        word = self.meaning if numberless(word) == numberless(self.meaning) else word
        plain = Term(word, self.meaning)
        article = "an" if re.match("[aeio]|u(?!ni|ku)", word) else "a"
        one = word if plain.plural == word else f"{article} {word}"
        return pattern and pattern.format(word=word, plural=plain.plural, one=one)

    def _is_person_beside(self, subject: "Term") -> bool:
        """The child in a picture of skiing is the skier, not company."""
        people = all("person" in (term.meaning, *term.broader) for term in (self, subject))
        return self.is_living and (people or subject.is_activity)


def label_and_title(path: Sequence[Term], titles: Sequence[str]) -> tuple[str, str]:
    """A theme's label among its siblings, and its title where it stands alone.

    `path` leads down to it, and `titles` are those of the themes above.
    """
    term = path[-1]
    if len(path) == 1:
        return term.title, term.title
    subject = path[0]
    for above in path[1:-1]:
        subject = above if above.is_kind_of(subject) else subject
    if phrase := term.phrase(subject):
        # "in the sea" under "in the water" takes its place.
        narrows = len(path) > 2 and term.is_place and path[-2].is_place
        return phrase, f"{titles[-2 if narrows else -1]} {phrase}"
    if len(path) == 2 and subject.is_place and (phrase := subject.phrase(term)):
        return term.title, f"{term.title} {phrase}"
    is_plain_kind = len(path) == 2 and term.is_kind_of(subject)
    return term.title, term.title if is_plain_kind else f"{titles[-1]} · {term.title}"
