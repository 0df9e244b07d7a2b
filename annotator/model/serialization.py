"""A model's folder: one JSON document, with its arrays and indexes in files beside it. No pickle.

Arrays are NumPy files rather than safetensors so that they can be mapped: a model of a million pictures
opens without being read, and the processes of one machine share it.
"""

import json
import os
import shutil
import tempfile
import zlib
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from annotator.errors import ThemetagError
from annotator.model.format import FORMAT, PARTS, TEXT_EMBEDDINGS, ZERO_SHOT_1, upgraded
from annotator.model.snapshot import Snapshot
from annotator.words.vocabulary import Vocabulary
from annotator.words.word_list import WordList
from annotator.words.zero_shot import ZeroShot

DOCUMENT = "model.json"
CHECKSUMS = "model.checksums.json"
_CHECKED_BYTES = 32_000_000
"""Of each file, so that a large model still opens without being read."""

_BY_NAME = {part.name: part for part in PARTS}
_BY_CLASS = {part.cls: part for part in PARTS}


def check_replaceable(folder: Path) -> None:
    """Refuse a place that holds anything but a model which this version can read."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        try:
            _read_document(folder)
        except ThemetagError as error:
            raise ThemetagError(f"{error}. It is left as it is: name a new folder for the model") from error


def write(snapshot: Snapshot, folder: Path) -> None:
    """Write under a temporary name, then rename: the folder never holds half a model."""
    check_replaceable(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        document = {"format": FORMAT, **_write(snapshot, draft / "model")}
        (draft / DOCUMENT).write_text(json.dumps(document), encoding="utf-8")
        files = sorted(filter(Path.is_file, draft.rglob("*")))
        checksums = {file.relative_to(draft).as_posix(): _checksum(file) for file in files}
        (draft / CHECKSUMS).write_text(json.dumps(checksums), encoding="utf-8")
        for file in (*files, draft / CHECKSUMS):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        if folder.exists():
            _keep_foreign_files(folder, draft)
            folder.rename(Path(scratch, "old"))
        draft.rename(folder)


def read(folder: Path) -> Snapshot:
    document = _read_document(folder)
    try:
        return _read_part(upgraded(document), folder / "model")
    except Exception as error:
        # FAISS, NumPy and safetensors each have their own errors for a file that is cut short.
        raise _damaged(folder, error) from error


def _checksum(path: Path) -> int:
    with path.open("rb") as file:
        return zlib.crc32(file.read(_CHECKED_BYTES))


def _verify(folder: Path) -> None:
    """Numba and FAISS check no bounds: one wrong number in a file could end the process."""
    try:
        for name, checksum in json.loads((folder / CHECKSUMS).read_bytes()).items():
            if _checksum(folder / name) != checksum:
                raise ValueError(f"{name} has changed since it was written")
    except (OSError, ValueError, AttributeError, RecursionError) as error:
        raise _damaged(folder, error) from error


def _damaged(folder: Path, cause: Exception) -> ThemetagError:
    return ThemetagError(f"The model {folder} is damaged ({cause}): restore it, or train again")


def _keep_foreign_files(folder: Path, draft: Path) -> None:
    for entry in folder.iterdir():
        if not entry.name.startswith("model."):
            (shutil.copytree if entry.is_dir() else shutil.copy2)(entry, draft / entry.name)


def _read_document(folder: Path) -> dict[str, Any]:
    if not (folder / DOCUMENT).is_file():
        raise ThemetagError(f"{folder} is not a model: it has no {DOCUMENT}, as `themetag train` writes it")
    try:
        document = json.loads((folder / DOCUMENT).read_bytes())
        newer = document["format"] > FORMAT
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ThemetagError(f"The model {folder} is damaged: its {DOCUMENT} cannot be read") from error
    if newer:
        raise ThemetagError(
            f"The model {folder} has format {document['format']}, and this themetag reads up to {FORMAT}: "
            "upgrade themetag"
        )
    if (folder / CHECKSUMS).exists():
        _verify(folder)
    return document


def _beside(place: Path, name: object) -> Path:
    return place.with_name(f"{place.name}.{name}")


def _write(value: Any, place: Path) -> Any:
    """The JSON for a value. What is no JSON goes to a file, named after its place in the model."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case tuple():
            return [v if isinstance(v, str) else _write(v, _beside(place, i)) for i, v in enumerate(value)]
        case np.ndarray():
            np.save(_beside(place, "npy"), value, allow_pickle=False)
            return {"type": "array"}
        case csr_array():
            parts = _write((value.data, value.indices, value.indptr), place)
            return {"type": "sparse", "parts": parts, "shape": [int(side) for side in value.shape]}
        case faiss.Index():
            # Through Python's file object: FAISS cannot open every name, and reports a full disk badly.
            with _beside(place, "faiss").open("wb") as file:
                faiss.write_index(value, faiss.PyCallbackIOWriter(file.write))
            return {"type": "index"}
        case ZeroShot():
            _write_zero_shot(value, place)
            return {"type": "zero-shot"}
        case Vocabulary():
            return {"type": "vocabulary", "text": value.to_text()}
        case WordList():
            return {"type": "word list", "text": value.to_text()}
    part = _BY_CLASS[type(value)]
    written = {
        name: _write(getattr(value, own), _beside(place, name)) for name, own in part.attributes.items()
    }
    return {"type": part.name, **written}


def _write_zero_shot(zero_shot: ZeroShot, folder: Path) -> None:
    folder.mkdir()
    document = {
        "words": zero_shot.words,
        "weights": zero_shot.weights,
        "regions": zero_shot.region_weights,
        "prior": zero_shot.prior,
    }
    (folder / "zero_shot.json").write_text(json.dumps(document), encoding="utf-8")
    # safetensors writes an array's memory as it lies, whatever its strides.
    arrays = {
        name: np.ascontiguousarray(getattr(zero_shot.embeddings, own))
        for name, own in TEXT_EMBEDDINGS.attributes.items()
    }
    save_file(arrays, folder / "zero_shot.safetensors")


def _read(value: Any, place: Path) -> Any:
    match value:
        case list():
            return tuple(
                _read(v, _beside(place, i)) if isinstance(v, dict | list) else v for i, v in enumerate(value)
            )
        case {"type": "array"}:
            # Copy on write, because Numba would compile everything again for read-only arrays.
            return np.asarray(np.load(_beside(place, "npy"), mmap_mode="c", allow_pickle=False))
        case {"type": "sparse"}:
            matrix = csr_array(_read(value["parts"], place), shape=tuple(value["shape"]))
            matrix.check_format()
            return matrix
        case {"type": "index"}:
            with _beside(place, "faiss").open("rb") as file:
                return faiss.read_index(faiss.PyCallbackIOReader(file.read))
        case {"type": "zero-shot"}:
            return _read_zero_shot(place)
        case {"type": "vocabulary"}:
            return Vocabulary.parse(value["text"], str(place))
        case {"type": "word list"}:
            return WordList.parse(value["text"], str(place))
        case {"type": _}:
            return _read_part(value, place)
    return value


def _read_part(value: dict[str, Any], place: Path) -> Any:
    part = _BY_NAME[value["type"]]
    stored = ((name, own) for name, own in part.attributes.items() if name in value)
    return part.cls(**{own: _read(value[name], _beside(place, name)) for name, own in stored})


def _read_zero_shot(folder: Path) -> ZeroShot:
    document = ZERO_SHOT_1 | json.loads((folder / "zero_shot.json").read_text(encoding="utf-8"))
    arrays = load_file(folder / "zero_shot.safetensors")
    embeddings = TEXT_EMBEDDINGS.cls(**{TEXT_EMBEDDINGS.attributes[name]: arrays[name] for name in arrays})
    return ZeroShot(
        tuple(document["words"]),
        embeddings,
        document["weights"],
        document["regions"],
        document.get("prior", ()),
    )
