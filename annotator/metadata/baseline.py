"""A baseline: what a picture's keyword fields held when they were last seen, to tell later edits by.

An export leaves one in the sidecar, and a library keeps its own. They hold digests of words, so that a
keyword that was taken off cannot be read there.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2s
from typing import Any

from annotator.metadata.keywords import tidy

PICTURE = ""
"""The name of the picture itself among its sources. A sidecar's is what follows the stem: ".jpg.xmp"."""
ITSELF = "."
"""What a record calls the sidecar that holds it, which may be renamed."""

Digests = frozenset[str]
Fields = Mapping[str, Digests]


@lru_cache(maxsize=2**16)
def digest(word: str) -> str:
    """The same for a word in any case."""
    return blake2s(tidy(word).casefold().encode(), digest_size=5).hexdigest()


def digests(words: Iterable[str]) -> Digests:
    return frozenset(map(digest, words))


@dataclass(frozen=True, slots=True)
class Baseline:
    fields: Mapping[str, Fields] = field(default_factory=dict)
    """By source and field, the words there."""
    guesses: Mapping[str, Digests] = field(default_factory=dict)
    """By source, those of its words that are the model's."""
    deleted: Digests = frozenset()
    """Words that a person took off. A field that still holds one is out of date."""
    stamps: Mapping[str, int] = field(default_factory=dict)
    """By source, the time of its record; for the picture, of the newest that was ever seen."""

    def words_in(self, source: str) -> Digests:
        return frozenset().union(*self.fields.get(source, {}).values())

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Baseline":
        return cls(
            {source: _split_each(fields) for source, fields in stored["fields"].items()},
            _split_each(stored["guesses"]),
            frozenset(stored["deleted"].split()),
            {source: int(stamp) for source, stamp in stored["stamps"].items()},
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "fields": {source: _join_each(fields) for source, fields in self.fields.items()},
            "guesses": _join_each(self.guesses),
            "deleted": " ".join(sorted(self.deleted)),
            "stamps": dict(self.stamps),
        }


@dataclass(frozen=True, slots=True)
class Record:
    """What an export notes in a sidecar, for the next reader."""

    baseline: Baseline
    name: str
    """A digest of the picture's file name. Beside another, the record speaks only of the sidecar itself."""
    owner: str = ""
    """Whatever lets a library tell which of its pictures the sidecar was written for."""
    seeded: Mapping[str, str] | None = None
    """In a sidecar that an export made: a digest of each property that it copied from the picture."""
    stamp: int = field(default=0, compare=False)
    """When it was written, in microseconds."""

    @classmethod
    def parse(cls, text: str) -> "Record | None":
        """None if it is damaged: the fields are then united, as those of any other sidecar."""
        try:
            stored = json.loads(text)
            seeded = None if stored["seeded"] is None else dict(stored["seeded"].items())
            names = str(stored["name"]), str(stored["owner"])
            return cls(Baseline.from_json(stored), *names, seeded, int(stored["stamp"]))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            return None

    def to_text(self) -> str:
        own = {"name": self.name, "owner": self.owner, "seeded": self.seeded, "stamp": self.stamp}
        return json.dumps(self.baseline.to_json() | own, separators=(",", ":"), sort_keys=True)


def _split_each(texts: Mapping[str, str]) -> dict[str, Digests]:
    return {name: frozenset(text.split()) for name, text in texts.items()}


def _join_each(words: Mapping[str, Digests]) -> dict[str, str]:
    return {name: " ".join(sorted(each)) for name, each in words.items()}
