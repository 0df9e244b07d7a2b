"""Data sets with a file of boxes for each picture: Pascal VOC's XML, and YOLO's text."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from lxml import etree

from annotator.labels.rows import BadLabels, decoded

MAX_FILE_BYTES = 10_000_000

_NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels")


def boxed_words(pictures: Sequence[Path], others: Collection[Path]) -> dict[Path, list[str]]:
    """The kinds of object in each picture that has such a file among `others`."""
    names = _yolo_names(others)
    words = {}
    for picture in pictures:
        for path in _beside(picture, "JPEGImages", "Annotations", ".xml"):
            if path in others and (found := _voc_words(path)) is not None:
                words[picture] = found
        for path in _beside(picture, "images", "labels", ".txt"):
            if path in others and picture not in words and (numbers := _yolo_classes(path)) is not None:
                words[picture] = _named(path, numbers, names)
    return words


def _beside(picture: Path, pictures: str, labels: str, suffix: str) -> list[Path]:
    """In the picture's folder, or in the same place under the folder of labels."""
    path = picture.with_suffix(suffix)
    places = [at for at, part in enumerate(path.parts) if part.lower() in (pictures.lower(), "images")]
    names = dict.fromkeys((labels, labels.lower())) if places else ()
    return [path, *(Path(*path.parts[: places[-1]], name, *path.parts[places[-1] + 1 :]) for name in names)]


def _voc_words(path: Path) -> list[str] | None:
    """None for other XML. The names of an object's parts, such as a person's hand, are left out."""
    try:
        root = etree.fromstring(_content(path), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise BadLabels(f"{path} is not well-formed XML ({error.msg})") from error
    return [name.text or "" for name in root.iterfind("object/name")] if root.tag == "annotation" else None


def _yolo_classes(path: Path) -> list[str] | None:
    """None for other text. A line is the number of a class, and then coordinates."""
    lines = [
        line.split() for line in _content(path).decode("utf-8-sig", "replace").splitlines() if line.strip()
    ]
    return [line[0] for line in lines] if all(len(line) > 4 and line[0].isdigit() for line in lines) else None


def _named(path: Path, numbers: list[str], names: Mapping[Path, Mapping[str, str]]) -> list[str]:
    """By the list of names in the nearest folder above."""
    nearest = next((names[folder] for folder in path.parents if folder in names), {})
    if unknown := [number for number in numbers if number not in nearest]:
        raise BadLabels(f"{path} has class {unknown[0]}, which no data.yaml or classes.txt above it names")
    return [nearest[number] for number in numbers]


def _yolo_names(others: Collection[Path]) -> dict[Path, dict[str, str]]:
    """For each folder that lists the classes, their names by number."""
    names = {}
    for path in sorted(p for p in others if p.name in _NAME_LISTS or p.suffix in (".yaml", ".yml")):
        text = decoded(_content(path))[0]
        listed = text.strip().splitlines() if path.name in _NAME_LISTS else _yaml_names(path, text)
        numbered = listed.items() if isinstance(listed, dict) else enumerate(listed or ())
        if found := {str(number): name for number, name in numbered if isinstance(name, str)}:
            names[path.parent] = found
    return names


def _yaml_names(path: Path, text: str) -> list[object] | dict[object, object] | None:
    import yaml

    try:
        # This loader leaves the class `no` and the class `007` as they are written.
        settings = yaml.load(text, yaml.BaseLoader) if "names" in text else None
    except (yaml.YAMLError, RecursionError) as error:
        raise BadLabels(f"{path} is not valid YAML") from error
    names = settings.get("names") if isinstance(settings, dict) else None
    return names if isinstance(names, list | dict) else None


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise BadLabels(f"{path} is past the limit of {MAX_FILE_BYTES // 10**6} MB for a file of boxes")
    return content
