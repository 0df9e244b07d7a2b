"""What people have said of a picture, and how it overrides what the model says."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from annotator.annotation import Tag
from annotator.words.identity import WordIdentity
from annotator.words.matching import composed


@dataclass(frozen=True, slots=True)
class Description:
    """What a picture's files say of it, or a label file does."""

    keywords: tuple[str, ...] = ()
    ancestors: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    caption_words: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    ref: str | None = None

    def with_caption_words(self) -> Self:
        if not self.captions:
            return self
        from annotator.labels.captions import caption_words

        return replace(self, caption_words=caption_words([self.captions])[0])

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> "Description":
        return cls(**_with_tuples(stored)) if stored else NO_DESCRIPTION

    def to_json(self) -> dict[str, Any] | None:
        return _without_blanks(self)

    def __or__(self, other: "Description") -> "Description":
        if self is other is NO_DESCRIPTION:
            return self
        return Description(
            once_each(self.keywords + other.keywords),
            once_each(self.ancestors + other.ancestors),
            once_each(self.captions + other.captions),
            once_each(self.caption_words + other.caption_words),
            once_each(self.context + other.context),
            other.ref or self.ref,
        )


@dataclass(frozen=True, slots=True)
class Facts:
    """What a picture's files say of it that is no tag. None of it teaches the model."""

    titles: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    position: tuple[float, float] | None = None
    """Latitude and longitude in degrees, north and east. Private: no answer or export holds it."""
    camera: str = ""
    document_id: str = ""
    shot: str = ""
    """The time of the shot that the picture itself holds, in ISO 8601."""
    dated: bool = False
    """Its date is from its metadata or its name, and not only the time of its file or its upload."""
    turn: int | None = None
    """The EXIF orientation that a sidecar adds to the file's. Its thumbnail and features are turned so."""
    located: tuple[str, ...] = ()
    """The district, town, region and country at `position`."""

    @property
    def place_names(self) -> tuple[str, ...]:
        """What people wrote, and then what the position adds."""
        return once_each(self.places + self.located)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> "Facts":
        return cls(**_with_tuples(stored)) if stored else NO_FACTS

    def to_json(self) -> dict[str, Any] | None:
        return _without_blanks(self)

    def __or__(self, other: "Facts") -> "Facts":
        """Texts are united. Of the rest, this one's values come first."""
        return replace(
            Facts(**(_without_blanks(other) or {}) | (_without_blanks(self) or {})),
            titles=once_each(self.titles + other.titles),
            people=once_each(self.people + other.people),
            places=once_each(self.places + other.places),
        )


@dataclass(frozen=True, slots=True)
class Corrections:
    """A person's decisions, which outlast every reading of the files and every model."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> "Corrections":
        return cls(tuple(stored["added"]), tuple(stored["removed"])) if stored else NO_CORRECTIONS

    def to_json(self) -> dict[str, Any] | None:
        return {"added": self.added, "removed": self.removed} if self.added or self.removed else None

    def then(self, later: "Corrections", withdrawn: Iterable[str] = ()) -> "Corrections":
        """The later decision on a word stands."""
        decided = (*later.added, *later.removed, *withdrawn)
        return Corrections(
            without(self.added, decided) + later.added, without(self.removed, decided) + later.removed
        )


@dataclass(frozen=True, slots=True)
class PeopleLabels:
    """All that people have said of a picture, with their corrections applied."""

    keywords: tuple[str, ...]
    caption_words: tuple[str, ...]
    ancestors: tuple[str, ...]
    removed: tuple[str, ...]
    context: tuple[str, ...]
    keyworded: bool
    """Whether somebody described the picture as a whole, and did not only correct it."""

    @classmethod
    def of(cls, description: Description, corrections: Corrections, identity: WordIdentity) -> "PeopleLabels":
        """In the spellings of the owner's word list, and without its banned words."""
        if description is NO_DESCRIPTION and corrections is NO_CORRECTIONS:
            return NO_LABELS
        added, removed = (once_each(identity.kept(each)) for each in (corrections.added, corrections.removed))
        removed = identity.other_than(removed, added)
        from_files = identity.other_than(identity.kept(description.keywords), removed)
        keywords = once_each(added + from_files)
        caption_words = identity.other_than(identity.kept(description.caption_words), removed + keywords)
        ancestors = (*description.ancestors, *identity.above(keywords + description.ancestors))
        return cls(
            keywords,
            once_each(caption_words),
            once_each(identity.other_than(identity.kept(ancestors), removed)),
            removed,
            description.context,
            # A correction that an export wrote into a sidecar is still only a correction.
            keyworded=bool(identity.other_than(from_files, added) or caption_words),
        )

    def __bool__(self) -> bool:
        return bool(self.keywords or self.caption_words or self.removed)

    @property
    def words(self) -> tuple[str, ...]:
        return self.keywords + self.caption_words

    def over(self, model_tags: Iterable[Tag], identity: WordIdentity) -> tuple[Tag, ...]:
        """People's tags, and then those of the model's that nobody has decided on."""
        guessed = identity.as_listed(model_tags)
        if not self:
            return guessed
        decided = set(map(identity.key, self.words + self.removed))
        people = (Tag(word, 1.0, "person") for word in self.words)
        return (*people, *(tag for tag in guessed if identity.key(tag.word) not in decided))


def spelling(word: str) -> str:
    """Within one picture, "Dog" and "dog" are one tag. Accents count: Danish "båd" is not "bad"."""
    return composed(word).casefold()


def once_each(words: Iterable[str]) -> tuple[str, ...]:
    """In order, with the first spelling of each."""
    first: dict[str, str] = {}
    for word in words:
        first.setdefault(spelling(word), word)
    return tuple(first.values())


def without(words: Iterable[str], unwanted: Iterable[str]) -> tuple[str, ...]:
    spellings = set(map(spelling, unwanted))
    return tuple(word for word in words if spelling(word) not in spellings)


def _with_tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}


def _without_blanks(record: Description | Facts) -> dict[str, Any] | None:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if value} or None


# Of most pictures nobody has said anything. They share these, which makes a page of them quicker to load.
NO_DESCRIPTION = Description()
NO_FACTS = Facts()
NO_CORRECTIONS = Corrections()
NO_LABELS = PeopleLabels((), (), (), (), (), keyworded=False)
