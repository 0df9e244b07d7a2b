"""JSON in which every number keeps its spelling.

OpenSearch reads a number by its spelling in a keyword, text or date field, so `1.10` must not become `1.1`.
"""

import json
from typing import Any

from opensearchpy import JSONSerializer, SerializationError


class Written(float):
    """A number that Python would spell in its own way."""

    def __init__(self, text: str) -> None:
        self.text = text


class SpellingSerializer(JSONSerializer):
    def loads(self, s: str) -> Any:
        try:
            return json.loads(s, parse_float=Written, parse_int=_integer)
        except ValueError as error:
            raise SerializationError(s, error) from error

    def dumps(self, data: Any) -> Any:
        return data if isinstance(data, str | bytes) else self._spelled(data)

    def _spelled(self, node: Any) -> str:
        match node:
            case Written():
                return node.text
            case dict():
                return (
                    "{" + ",".join(f"{json.dumps(str(k))}:{self._spelled(v)}" for k, v in node.items()) + "}"
                )
            case list() | tuple():
                return "[" + ",".join(map(self._spelled, node)) + "]"
            case _:
                return json.dumps(node, default=self.default)


def _integer(text: str) -> int | float:
    return Written(text) if text == "-0" else int(text)
