"""Label files in JSON: one record a line, a list of records, or COCO's annotations."""

import json
import re
import reprlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from annotator.labels.label_studio import is_task, task_as_record, words_in
from annotator.labels.rows import BadLabels, Role, Row, columns_of

_BLANKS = re.compile(r"\s*")
_COCO_SHAPES = ("segmentation", "keypoints", "bbox")


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*["}]', text))


def json_rows(text: str) -> Iterator[Row]:
    values = _values(text)
    match start := list(islice(values, 2)):
        case [(_, {"images": list(), "annotations": list()} as coco)]:
            return _coco_rows(coco)
        case [(_, list(records))]:
            return (_record_row(number, record) for number, record in enumerate(records, start=1))
        case _:
            return (_record_row(line, record) for line, record in chain(start, values))


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    # Numbers stay text: the keyword 1.10 is not 1.1. Python writes NaN for a missing value.
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=lambda _: None, object_hook=_without_shapes
    )
    line, counted, end = 1, 0, 0
    while (start := _BLANKS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise BadLabels(f"not valid JSON ({error.msg})", error.lineno) from error
        except RecursionError as error:
            raise BadLabels("the JSON is nested too deeply", line) from error
        yield line, value


def _without_shapes(record: dict[str, Any]) -> dict[str, Any]:
    """COCO's outlines are most of its file, and would take ten times its size in memory."""
    for name in _COCO_SHAPES:
        record.pop(name, None)
    return record


def _record_row(number: int, record: Any) -> Row:
    fields = _fields(number, task_as_record(record) if is_task(record) else record)
    return Row(
        number,
        named=next(_texts(fields["path"], number), ""),
        keywords=tuple(_texts([field for field in fields["keywords"] if not isinstance(field, str)], number)),
        captions=tuple(_texts(fields["caption"], number)),
        context=" ".join(_texts(fields["context"], number)),
        ref=next(_texts(fields["ref"], number), ""),
        cells=tuple(field for field in fields["keywords"] if isinstance(field, str)),
    )


def _fields(number: int, record: Any) -> dict[Role, list[Any]]:
    if not isinstance(record, dict):
        raise BadLabels('expected an object like {"path": "a.jpg", "keywords": ["dog"]}', number)
    values = list(record.values())
    columns = columns_of(tuple(record))
    return defaultdict(list, {role: [values[column] for column in found] for role, found in columns.items()})


def _texts(fields: list[Any], number: int) -> Iterator[str]:
    for value in (item for field in fields for item in (field if isinstance(field, list) else [field])):
        match value:
            # A picture as this program prints it. The model never learns from its own tags.
            case None | "" | {"source": "model"}:
                pass
            case str(text) | {"word": str(text)} | {"path": str(text)}:
                yield text
            # Hugging Face's objects, and Label Studio's regions and choices.
            case {"category": words} | {"categories": words}:
                yield from _texts([words], number)
            case dict() if words := list(words_in(value)):
                yield from _texts([words], number)
            case _:
                raise BadLabels(f"expected text or a list of texts, not {reprlib.repr(value)}", number)


def _coco_rows(coco: dict[str, Any]) -> Iterator[Row]:
    """A picture's row is its place in `images`."""
    keywords, captions = defaultdict(list), defaultdict(list)
    try:
        categories = {category["id"]: category["name"] for category in coco.get("categories", ())}
        for annotation in coco["annotations"]:
            if "caption" in annotation:
                captions[annotation["image_id"]].append(annotation["caption"])
            else:
                for part in annotation.get("segments_info", [annotation]):
                    keywords[annotation["image_id"]].append(categories[part["category_id"]])
        for number, image in enumerate(coco["images"], start=1):
            said = {"keywords": keywords[image["id"]], "caption": captions[image["id"]]}
            yield _record_row(number, {"path": image["file_name"], **said})
    except (KeyError, TypeError, AttributeError) as error:
        raise BadLabels(f"not complete COCO annotations (missing or wrong: {error})") from error
