"""The numbers that an update would damage: OpenSearch reads each decimal as a double, and writes it anew."""

import json
from collections.abc import Iterator
from decimal import Context, Decimal
from typing import Any

from opensearchpy import JSONSerializer, SerializationError

from indexer.enrich.paths import Json

_AS_TEXT = {
    "keyword",
    "constant_keyword",
    "wildcard",
    "flat_object",
    "text",
    "match_only_text",
    "search_as_you_type",
    "completion",
}
_NO_TRAPS = Context(traps=[])


class Written(float):
    """A decimal that remembers its spelling in the JSON."""

    def __init__(self, text: str) -> None:
        self.text = text

    def keeps_value(self) -> bool:
        return self.text == repr(self) or Decimal(self.text, _NO_TRAPS) == Decimal(repr(self))

    def keeps_spelling(self) -> bool:
        """Java writes a double as Python does, but only within this range."""
        return self.text == repr(self) and (self == 0 or 1e-3 <= abs(self) < 1e7)


class SpellingSerializer(JSONSerializer):
    def loads(self, s: str) -> Any:
        try:
            return json.loads(s, parse_float=Written)
        except ValueError as error:
            raise SerializationError(s, error) from error


def damaged_numbers(node: Any, mapping: Json, path: str = "") -> Iterator[str]:
    """Each as `photos.size = 1.10`. Where a number is indexed as text, its spelling is what finds it."""
    if isinstance(node, list):
        for item in node:
            yield from damaged_numbers(item, mapping, path)
    elif isinstance(node, dict):
        for key, value in node.items():
            yield from damaged_numbers(value, _below(mapping, key), f"{path}.{key}")
    elif isinstance(node, Written):
        is_safe = node.keeps_spelling() if _is_text(mapping) else node.keeps_value()
        if not is_safe:
            yield f"{path[1:]} = {node.text}"


def _below(mapping: Json, key: str) -> Json:
    if mapping.get("type") == "flat_object":
        return mapping
    for name in key.split("."):
        mapping = mapping.get("properties", {}).get(name, {})
    return mapping


def _is_text(mapping: Json) -> bool:
    types = {field.get("type") for field in (mapping, *mapping.get("fields", {}).values())}
    return "copy_to" in mapping or not types.isdisjoint(_AS_TEXT)
