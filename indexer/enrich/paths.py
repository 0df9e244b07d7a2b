"""Dotted paths, such as `photos.url`, in a document and in a mapping."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Json = Mapping[str, Any]


def values_at(node: Any, path: str) -> Iterator[Any]:
    """As OpenSearch reads it: lists count at any depth, and a key may hold dots itself."""
    if isinstance(node, list):
        for item in node:
            yield from values_at(item, path)
    elif not path:
        if node is not None:
            yield node
    elif isinstance(node, dict):
        for key, value in node.items():
            if f"{path}.".startswith(f"{key}."):
                yield from values_at(value, path[len(key) + 1 :])


def only(node: Any, paths: Sequence[str]) -> Any:
    """The part of a document that leads to these paths. OpenSearch's own filter would respell numbers."""
    if isinstance(node, list):
        return [part for item in node if (part := only(item, paths))]
    parts = {}
    for key, value in node.items() if isinstance(node, dict) else ():
        below = [path[len(key) + 1 :] for path in paths if f"{path}.".startswith(f"{key}.")]
        if "" in below or any(key.startswith(f"{path}.") for path in paths):
            parts[key] = value
        elif below and (part := only(value, below)):
            parts[key] = part
    return parts


def is_mapped(mapping: Json, path: str) -> bool:
    """A sub-field such as `name.keyword`, or a field alias, does not count: no document holds one."""
    for name in path.split("."):
        if (mapping := mapping.get("properties", {}).get(name)) is None:
            return False
    return mapping.get("type") != "alias"


def mapping_of(mapping: Json, paths: list[str]) -> dict[str, Any]:
    """The part of a mapping that leads to these paths, without its references to other fields."""
    part = {name: value for name, value in mapping.items() if name not in ("copy_to", "properties")}
    properties = {}
    for name, field in mapping.get("properties", {}).items():
        below = [path[len(name) + 1 :] for path in paths if not path or path.partition(".")[0] == name]
        if below and field.get("type") != "alias":
            properties[name] = mapping_of(field, ["" for path in paths if not path] or below)
    return part | {"properties": properties} if properties else part
