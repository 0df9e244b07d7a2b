"""An encoder converted once into the cache, then run by ONNX Runtime without torch."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotator.arrays import Floats, Ints
from annotator.cache import cache_folder
from annotator.encoders.sources import Source, Traits, fetch
from annotator.encoders.targets import Target
from annotator.errors import ThemetagError
from annotator.extras import require
from annotator.progress import Progress

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# Raise these whenever what was converted earlier must no longer be used.
EXPORTED_FORMAT, BUILT_FORMAT = 2, 5
PICTURE_TOWER = "picture.onnx"
TEXT_TOWER = "text.onnx"
TOKENIZER = "tokenizer.json"
TRAITS = "traits.json"
CONVERTING = "Converting the encoder (first run only)"


class ConvertedTowers:
    """The towers in a converted folder. Each file is loaded when first used: a search needs only text."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._parts: dict[str, Any] = {}

    @property
    def traits(self) -> Traits:
        return self._part(TRAITS, lambda path: Traits(**json.loads(path.read_bytes())))

    def tokenize(self, text: str) -> list[int]:
        from tokenizers import Tokenizer

        return self._part(TOKENIZER, lambda path: Tokenizer.from_file(str(path))).encode(text).ids

    def encode_image(self, pixels: Ints) -> Floats:
        return self._part(PICTURE_TOWER, open_session).run(None, {"input": pixels})[0]

    def encode_text(self, tokens: Ints) -> Floats:
        return self._part(TEXT_TOWER, open_session).run(None, {"input": tokens})[0]

    def _part(self, name: str, load: Callable[[Path], Any]) -> Any:
        with self._lock:
            if name not in self._parts:
                try:
                    self._parts[name] = load(self._folder / name)
                except Exception as error:  # The runtime's and the tokenizer's errors share no narrower base.
                    raise ThemetagError(
                        f"Cannot load {self._folder / name} ({error}). "
                        "Delete its folder, and the encoder will be converted again"
                    ) from error
            return self._parts[name]


def open_session(path: Path) -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Callers run one inference a core, which is faster than sharing each inference between cores.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def converted_folder(source: Source, target: Target, progress: Progress) -> Path:
    """The cache's folder for this encoder, made now if no process has made it yet."""
    folder = cache_folder() / "encoders" / _folder_name(source, target)
    if folder.exists():
        return folder
    if not source.graph:
        require("torch", f"Converting the encoder {source.place}")
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                place = fetch(source, progress)
                progress(CONVERTING, 0, None)
                _convert(source.graph, place, target, folder)
                progress(CONVERTING, 1, 1)
    except OSError as error:
        raise ThemetagError(
            f"Cannot write to the cache {folder.parent} ({error.strerror}): "
            "set THEMETAG_CACHE to a folder that can be written"
        ) from error
    return folder


def revision_of(source: Source, target: Target, progress: Progress) -> str:
    """A repository that is not pinned may have other weights each time that it is converted."""
    commit = source.revision or (converted_folder(source, target, progress) / TRAITS).stat().st_mtime_ns
    return f"{_folder_name(source, target)} {commit}"


def _folder_name(source: Source, target: Target) -> str:
    version = BUILT_FORMAT if source.graph else EXPORTED_FORMAT
    return f"{_cache_key(source)}-{target}-v{version}"


def _cache_key(source: Source) -> str:
    """A folder's key covers its files' sizes and times, so that new weights are converted anew."""
    facts = [str(source.place)]
    if isinstance(source.place, Path):
        files = sorted(path for path in source.place.iterdir() if path.suffix in {".json", ".safetensors"})
        facts += [f"{path.name} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in files]
    return f"{Path(source.place).name}-{hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]}"


def _convert(graph: str, place: str, target: Target, folder: Path) -> None:
    """Convert in a child process, which gives its memory back. The caller holds the lock."""
    prefix = f"{folder.name}.unfinished-"
    for sibling in folder.parent.iterdir():
        if sibling.name.startswith(prefix):
            shutil.rmtree(sibling, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent) as scratch:
        unfinished = Path(scratch, "encoder")
        program = [sys.executable, "-P", "-m", "annotator.encoders.conversion"]
        child = subprocess.run(
            [*program, graph, place, target.value, unfinished],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
            errors="replace",
        )
        if child.returncode < 0:
            raise ThemetagError(
                f"Converting the encoder {place} was stopped by signal {-child.returncode}, perhaps for "
                "lack of memory: free some and run the command again"
            )
        if child.returncode:
            raise ThemetagError(child.stderr.strip().rpartition("\n")[2])
        unfinished.rename(folder)
