"""Data sets with a file of boxes for each picture: Pascal VOC's XML, and YOLO's text."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from lxml import etree

from annotator.labels.class_names import ClassNames
from annotator.labels.rows import BadLabels, small_file

_YOLO_LINE = re.compile(r"\s*(\d+)(?:\s+[-+.\deE]+){4,}\s*")
"""The number of a class, and then coordinates."""


def boxed_words(pictures: Sequence[Path], others: Collection[Path]) -> dict[Path, list[str]]:
    """The kinds of object in each picture that has such a file among `others`."""
    names = ClassNames(others)
    words = {}
    for picture in pictures:
        for path in _beside(picture, "JPEGImages", "Annotations", ".xml"):
            if path in others and (found := _voc_words(path)) is not None:
                words[picture] = found
        for path in _beside(picture, "images", "labels", ".txt"):
            if path in others and picture not in words and (numbers := _yolo_classes(path)) is not None:
                words[picture] = names.of(numbers, path)
    return words


def _beside(picture: Path, pictures: str, labels: str, suffix: str) -> list[Path]:
    """In the picture's folder, or in the same place under the folder of labels."""
    path = picture.with_suffix(suffix)
    places = [at for at, part in enumerate(path.parts) if part.lower() in (pictures.lower(), "images")]
    names = dict.fromkeys((labels, labels.lower())) if places else ()
    return [path, *(Path(*path.parts[: places[-1]], name, *path.parts[places[-1] + 1 :]) for name in names)]


def _voc_words(path: Path) -> list[str] | None:
    """None for other XML. The names of an object's parts, such as a person's hand, are left out."""
    if b"<annotation" not in (content := small_file(path)):
        return None
    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise BadLabels(f"{path} is not well-formed XML ({error.msg})") from error
    return [name.text or "" for name in root.iterfind("object/name")] if root.tag == "annotation" else None


def _yolo_classes(path: Path) -> list[str] | None:
    """None for other text."""
    lines = filter(str.strip, small_file(path).decode("utf-8-sig", "replace").splitlines())
    boxes = list(map(_YOLO_LINE.fullmatch, lines))
    return [box[1] for box in boxes if box] if all(boxes) else None
