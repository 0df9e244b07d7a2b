"""The names of a data set's numbered classes, as YOLO and Hugging Face list them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from annotator.labels.rows import BadLabels, Labels, decoded, small_file

_PLAIN_LISTS = ("classes.txt", "obj.names", "_darknet.labels")
_CARDS = ("README.md", "dataset_info.json", "dataset_infos.json")


class ClassNames:
    def __init__(self, files: Iterable[Path]) -> None:
        self._lists = defaultdict[Path, list[Path]](list)
        for path in sorted(
            p for p in files if p.name in _PLAIN_LISTS + _CARDS or p.suffix in (".yaml", ".yml")
        ):
            self._lists[path.parent].append(path)
        self.within = cache(self._within)

    def of(self, numbers: Sequence[str], path: Path) -> list[str]:
        """`path` is the file that uses these numbers."""
        names = self.within(path.parent)
        if unknown := [number for number in numbers if number not in names]:
            raise BadLabels(
                f"{path} has class {unknown[0]}, which no data.yaml or classes.txt above it names"
            )
        return [names[number] for number in numbers]

    def _within(self, folder: Path) -> dict[str, str]:
        """By number, from the nearest list in this folder or above it."""
        own = next(filter(None, map(_names_in, self._lists.get(folder, ()))), None)
        return own or ({} if folder == folder.parent else self.within(folder.parent))


def with_class_names(labels: Labels, files: Iterable[Path]) -> Labels:
    """If all its keywords are numbers that a list among `files` names."""
    if not all(word.isdigit() for row in labels.rows for word in row.keywords):
        return labels
    names = ClassNames(files)
    if not all(word in names.within(row.path.parent) for row in labels.rows for word in row.keywords):
        return labels
    rows = (replace(row, keywords=tuple(names.of(row.keywords, row.path))) for row in labels.rows)
    return replace(labels, rows=tuple(rows))


def _names_in(path: Path) -> dict[str, str]:
    text = decoded(small_file(path))[0]
    if path.name in _PLAIN_LISTS:
        return _numbered(text.strip().splitlines())
    if path.suffix == ".md":
        text = text.split("---")[1] if text.startswith("---") else ""
    import yaml

    try:
        # This loader leaves the class `no` and the class `007` as they are written. JSON is YAML too.
        lists = list(_lists_in(yaml.load(text, yaml.BaseLoader) if "names" in text else None, set()))
    except (yaml.YAMLError, RecursionError) as error:
        raise BadLabels(f"{path} is not valid YAML ({' '.join(str(error).split())[:200]})") from error
    # Of several lists, nothing says which one is meant.
    return lists[0] if lists and all(each == lists[0] for each in lists) else {}


def _lists_in(node: object, seen: set[int]) -> Iterator[dict[str, str]]:
    """Each value of `names`, at any depth. YAML's aliases may repeat a node without end."""
    if isinstance(node, dict | list) and id(node) not in seen:
        seen.add(id(node))
        if isinstance(node, dict) and isinstance(node.get("names"), dict | list):
            yield _numbered(node["names"])
        for child in node.values() if isinstance(node, dict) else node:
            yield from _lists_in(child, seen)


def _numbered(names: dict[object, object] | Sequence[object]) -> dict[str, str]:
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {str(number): name.strip() for number, name in pairs if isinstance(name, str)}
