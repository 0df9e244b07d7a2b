"""A folder as labels: a data set with its label files, keyworded pictures, or one folder for each label."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from annotator.labels.class_names import with_class_names
from annotator.labels.detection import boxed_words
from annotator.labels.rows import BadLabels, LabelledPicture, Labels
from annotator.metadata.keywords import distinct
from annotator.metadata.limits import PastLimit, check_keywords
from annotator.metadata.reader import read_metadata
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

    # A stray file of a data set's kind does not make a data set.
    enough = _STRAY_SHARE * len(pictures)
    standard, faults = _read_each(sorted(p for p in others if _STANDARD_FILE.fullmatch(p.name)), read_file)
    if standard and _count(standard) >= enough:
        return with_class_names(_united(folder, standard, notes + faults), others)
    if any((boxed := boxed_words(list(pictures), others)).values()) and len(boxed) >= enough:
        return _labels(folder, boxed, {}, notes)
    notes += faults

    found = {path: read_metadata(path, sidecars) for path, sidecars in pictures.items()}
    notes += (problem for metadata in found.values() for problem in metadata.problems)
    words = {path: metadata.keywords for path, metadata in found.items()}
    captions = {path: metadata.captions for path, metadata in found.items()}
    if sum(bool(words[path] or captions[path]) for path in found) < enough:
        tables, _ = _read_each(_near_tables(folder, others), read_file)
        if _count(tables) >= len(found) / 2:
            return with_class_names(_united(folder, tables, notes), others)
        if not (labels := _folder_labels(folder, list(found))) and faults:
            raise BadLabels(faults[0])
        if not labels and any(
            _STRUCTURE.fullmatch(path.parent.name) for path in found if path.parent != folder
        ):
            raise BadLabels(
                "it is laid out as a data set, but no labels were found in it; name its label file"
            )
        notes.append(f"{folder}: few or no pictures carry keywords, so the names of their folders are labels")
        words |= {path: (label, *words[path]) for path, label in labels.items()}
    described = {path: words[path] for path in found if words[path] or captions[path]}
    return _labels(folder, described, captions, notes)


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


def _near_tables(folder: Path, others: set[Path]) -> list[Path]:
    tables = sorted((len(p.relative_to(folder).parts), p) for p in others if p.suffix.lower() in _TABLES)
    return [path for depth, path in tables[:_MOST_TABLES] if depth <= _DEEPEST_TABLE]


def _read_each(paths: Sequence[Path], read_file: ReadFile) -> tuple[dict[Path, Labels], list[str]]:
    """Those that turn out to be labels of pictures that are there, and what is wrong with the others."""
    files, faults = {}, []
    for path in paths:
        try:
            labels = read_file(path)
        except BadLabels as error:
            faults.append(error.about(path))
        else:
            if any(row.keywords or row.captions for row in labels.rows):
                files[path] = labels
            else:
                faults.append(f"{path}: it gives no words to a picture that is there")
    return files, faults


def _count(files: Mapping[Path, Labels]) -> int:
    return len({row.path for labels in files.values() for row in labels.rows})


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
    structures, all_in = (Counter(folder.parent for folder in each) for each in (structural, folders))
    for folder in structural:
        above = (name for name in folder.relative_to(top).parts[::-1] if not _STRUCTURE.fullmatch(name))
        # Beside `car` and `bus`, and with no `val`, a train is a vehicle.
        is_vehicle = folder.name.lower() == "train" and structures[folder.parent] == 1 < all_in[folder.parent]
        if label := folder.name if is_vehicle else next(above, ""):
            labels[folder] = label
    if structural and len(set(labels.values())) < 2:
        return {}
    return {path: labels[path.parent] for path in pictures if path.parent in labels}
