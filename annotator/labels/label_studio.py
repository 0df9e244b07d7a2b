"""What is particular to Label Studio's exports: tasks, regions and choices, and its names for files."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from annotator.pictures.names import is_picture_name

_BOOKKEEPING = {"id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement"}
_UPLOAD = re.compile(r"(?:.*/)?upload/(?:\d+/)?[0-9a-f]{8}-([^/]+)")
_LOCAL_FILE = re.compile(r".*/data/local-files/\?d=(.+)")


def is_task(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("data"), dict) and "annotations" in record


def task_as_record(task: dict[str, Any]) -> dict[str, Any]:
    """Its `predictions` are a model's, and a cancelled annotation is a skipped picture."""
    paths = [value for value in task["data"].values() if isinstance(value, str) and is_picture_name(value)]
    kept = (each for each in _objects(task["annotations"]) if not each.get("was_cancelled"))
    values = list(_objects([result.get("value") for each in kept for result in _objects(each.get("result"))]))
    return {
        "path": paths[0] if paths else task["data"].get("image"),
        "keywords": [word for value in values for word in words_in(value)],
        "caption": [text for value in values for text in _as_list(value.get("text"))],
    }


def words_in(value: dict[str, Any]) -> Iterator[Any]:
    """Of a result: `choices`, `rectanglelabels` and their like, and the ends of a taxonomy's branches."""
    for name, words in value.items():
        if name == "choices" or name.endswith("labels"):
            yield from _as_list(words)
        elif name == "taxonomy":
            yield from (word for branch in _as_list(words) for word in _as_list(branch)[-1:])


def answer_columns(names: Sequence[str]) -> list[int]:
    """In a flat export, a column is named for its control, which may have any name."""
    is_export = {"annotation_id", "annotator"} <= set(names)
    return [at for at, name in enumerate(names) if is_export and name not in _BOOKKEEPING]


def original_name(named: str) -> str | None:
    """An upload gets a random prefix, and a local file an address."""
    match = _UPLOAD.fullmatch(named) or _LOCAL_FILE.fullmatch(named)
    return unquote(match[1]) if match else None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    return (each for each in _as_list(value) if isinstance(each, dict))
