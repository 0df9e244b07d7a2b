"""A folder as labels: a data set with its label files, keyworded pictures, or one folder for each label."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from annotator.labels.detection import boxed_words
from annotator.labels.rows import BadLabels, LabelledPicture, Labels
from annotator.pictures.keywords import distinct
from annotator.pictures.limits import PastLimit, check_keywords
from annotator.pictures.metadata import read_metadata
from annotator.pictures.packages import is_litter
from annotator.pictures.walk import Found, PassedOver, Unlistable, walk

# Collected pictures now and then carry a stock agency's keywords, which do not make a keyworded archive.
_STRAY_SHARE = 0.1
# Hugging Face's, and Roboflow's.
_STANDARD_FILE = re.compile(r"metadata\.(csv|jsonl)|_classes\.csv|_annotations\.(coco\.json|csv)")
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".xls", ".ods")
_PACKED = (".parquet", ".arrow", ".tar", ".tfrecord")
_DEEPEST_TABLE, _MOST_TABLES = 3, 50
_SPLIT = r"(train(ing|val)?|val(id|idation)?|test(ing)?|dev|eval|hold-?out|unlabell?ed)"
_PICTURES = r"(jpeg|png)?(images?|imgs?)|pictures|photos|data(set)?|dcim|set"
_STRUCTURE = re.compile(
    rf"((({_PICTURES}|seg)[-_ ]?)?{_SPLIT}([-_ ]?({_PICTURES}))?|{_PICTURES})[-_ ]?\d*", re.I
)

ReadFile = Callable[[Path], Labels]


def read_folder(folder: Path, read_file: ReadFile) -> Labels:
    entries = list(walk([folder]))
    pictures = {entry.path: entry.sidecars for entry in entries if isinstance(entry, Found)}
    others = {entry.path for entry in entries if isinstance(entry, PassedOver) and not is_litter(entry.path)}
    notes = [f"{entry.path}: {entry.error}" for entry in entries if isinstance(entry, Unlistable)]
    if not pictures and (packed := sorted(path for path in others if path.suffix in _PACKED)):
        raise BadLabels(
            f"its pictures are packed in files such as {packed[0].name}; unpack them into folders"
        )
    if notes and not pictures:
        raise BadLabels(f"no picture in it can be read ({notes[0]})")

    if standard := sorted(path for path in others if _STANDARD_FILE.fullmatch(path.name)):
        return _united(folder, {path: _read_named(path, read_file) for path in standard}, notes)
    if any((boxed := boxed_words(list(pictures), others)).values()):
        return _labels(folder, boxed, {}, notes)

    found = {path: read_metadata(path, sidecars) for path, sidecars in pictures.items()}
    notes += (problem for metadata in found.values() for problem in metadata.problems)
    words = {path: metadata.keywords for path, metadata in found.items()}
    captions = {path: metadata.captions for path, metadata in found.items()}
    if sum(bool(words[path] or captions[path]) for path in found) < _STRAY_SHARE * len(found):
        tables = _tables(folder, others, read_file)
        if len({row.path for labels in tables.values() for row in labels.rows}) >= len(found) / 2:
            return _united(folder, tables, notes)
        notes.append(f"{folder}: few or no pictures carry keywords, so the names of their folders are labels")
        words |= {path: (label, *words[path]) for path, label in _folder_labels(folder, list(found)).items()}
    return _labels(
        folder, {path: words[path] for path in found if words[path] or captions[path]}, captions, notes
    )


def _labels(
    folder: Path,
    words: Mapping[Path, Sequence[str]],
    captions: Mapping[Path, tuple[str, ...]],
    notes: list[str],
) -> Labels:
    if not words:
        raise BadLabels("no picture in it has keywords or a caption, or lies in a folder named for its label")
    rows = []
    for number, (path, typed) in enumerate(words.items(), start=1):
        try:
            check_keywords(keywords := distinct(typed))
        except PastLimit as error:
            raise BadLabels(f"{path} is {error}") from error
        rows.append(
            LabelledPicture(path, str(path.relative_to(folder)), number, keywords, captions.get(path, ()))
        )
    return Labels(tuple(rows), (), tuple(notes))


def _read_named(path: Path, read_file: ReadFile) -> Labels:
    try:
        return read_file(path)
    except BadLabels as error:
        raise BadLabels(f"{path}{f', row {error.row}' if error.row else ''}: {error}") from error


def _tables(folder: Path, others: set[Path], read_file: ReadFile) -> dict[Path, Labels]:
    """The files near the top that turn out to be labels of pictures that are there."""
    near = (path for path in others if len(path.relative_to(folder).parts) <= _DEEPEST_TABLE)
    tables = {}
    for path in sorted((p for p in near if p.suffix.lower() in _TABLES), key=lambda p: (len(p.parts), p))[
        :_MOST_TABLES
    ]:
        try:
            labels = read_file(path)
        except BadLabels:
            continue
        if any(row.keywords or row.captions for row in labels.rows):
            tables[path] = labels
    return tables


def _united(folder: Path, files: Mapping[Path, Labels], notes: list[str]) -> Labels:
    rows: dict[Path, LabelledPicture] = {}
    for row in (row for labels in files.values() for row in labels.rows):
        rows[row.path] = rows[row.path] | row if row.path in rows else row
    names = ", ".join(str(path.relative_to(folder)) for path in files)
    notes = [
        *notes,
        f"{folder}: its labels are those in {names}",
        *(n for f in files.values() for n in f.notes),
    ]
    return Labels(
        tuple(rows.values()), tuple(r for labels in files.values() for r in labels.missing), tuple(notes)
    )


def _folder_labels(top: Path, pictures: Sequence[Path]) -> dict[Path, str]:
    """Each picture's nearest folder whose name is not part of a data set's structure."""
    folders = {path.parent for path in pictures} - {top}
    structural = {folder for folder in folders if _STRUCTURE.fullmatch(folder.name)}
    labels = {folder: folder.name for folder in folders - structural}
    for folder in structural:
        beside = [other in structural for other in folders - {folder} if other.parent == folder.parent]
        above = (name for name in folder.relative_to(top).parts[::-1] if not _STRUCTURE.fullmatch(name))
        # Beside `car` and `bus`, and with no `val`, a train is a vehicle.
        if label := (
            folder.name if folder.name.lower() == "train" and beside and not any(beside) else next(above, "")
        ):
            labels[folder] = label
    if structural and len(set(labels.values())) < 2:
        raise BadLabels(
            f"it is laid out as a data set ({min(structural).relative_to(top)}), but no labels were "
            "found in it; name its label file instead"
        )
    return {path: labels[path.parent] for path in pictures if path.parent in labels}
