"""A picture as an OpenSearch document."""

import struct
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import unquote

from indexer.opensearch.features import feature_name
from indexer.search.documents import Deletion, Document, Field, points_score, seconds
from indexer.search.index import Profile
from indexer.search.query import folder_key
from indexer.search.terms import Source

FORMAT = 2
"""Stated in each index. It rises with any change to the fields or to what they mean."""

VALUES = {
    Field.WORD: "words",
    Field.THEME: "theme_ids",
    Field.BRANCH: "branch_ids",
    Field.FOLDER: "folders",
    Field.MONTH: "months",
    Field.ATTRIBUTE: "attributes",
    Field.TREE: "folder_tree",
    Field.PLACE: "places",
    Field.FLAG: "flags",
}
"""Keyword arrays, which filter and count."""

POINTS = {Field.WORD: "word_points", Field.THEME: "theme_points", Field.BRANCH: "branch_points"}
"""Weighted fields, which rank. The values of the other fields all give one point."""

PROFILE_FIELDS = ["deleted", "position", POINTS[Field.WORD], POINTS[Field.THEME]]

BLOCK = 48
"""A position is kept as a block and a bit, so that a sum, exact in a double, lists a block's hits."""

PROPERTIES = {
    "id": {"type": "keyword"},
    "revision": {"type": "long"},
    "deleted": {"type": "boolean"},
    "taken": {"type": "long"},
    "position": {"type": "long"},
    **{name: {"type": "long", "index": False} for name in ("position_block", "position_bit")},
    **{name: {"type": "keyword", "doc_values": False} for name in ("folder_tails", "terms", "numbers")},
    **{name: {"type": "keyword"} for name in VALUES.values()},
    **{name: {"type": "rank_features"} for name in POINTS.values()},
}


def source(change: Document | Deletion) -> dict[str, Any]:
    """A deletion stays as a document: OpenSearch forgets a deleted one's version after a minute."""
    head = {"id": change.id, "revision": change.revision, "deleted": isinstance(change, Deletion)}
    if isinstance(change, Deletion):
        return head
    points = change.points()
    return {
        **head,
        "taken": seconds(change.taken),
        "folder_tails": [tail for folder in points[Field.FOLDER] for tail in _tails(folder_key(folder))],
        "position": change.position,
        "position_block": change.position // BLOCK,
        "position_bit": 1 << change.position % BLOCK,
        "terms": [key for term, bits in change.terms().items() for key in term_keys(term, bits)],
        "numbers": [number_key(name, number) for name, number in change.numbers().items()],
        **{name: list(points[field]) for field, name in VALUES.items()},
        **{name: {feature_name(v): n for v, n in points[field].items()} for field, name in POINTS.items()},
    }


def term_keys(term: str, sources: Source | int) -> list[str]:
    return [prefix + term for prefix in _prefixes(sources)]


@cache
def _prefixes(sources: int) -> list[str]:
    return [f"{source.value}:" for source in Source(sources)]


def number_key(name: str, number: float) -> str:
    """Keys of one name sort as their numbers do, so any number of names need only one field."""
    (bits,) = struct.unpack(">Q", struct.pack(">d", number))
    return f"{len(name)}:{name}:{bits ^ (2**64 - 1 if bits >> 63 else 2**63):016x}"


def profile(stored: Mapping[str, Any]) -> Profile:
    def scores(field: Field) -> dict[str, float]:
        return {unquote(name): points_score(n) for name, n in stored.get(POINTS[field], {}).items()}

    return Profile(scores(Field.WORD), scores(Field.THEME), stored["position"])


def _tails(key: str) -> list[str]:
    """A run of names in a folder's path is then the start of a term, which needs no wildcard."""
    return [key[place:] for place, letter in enumerate(key) if letter == "/"]
