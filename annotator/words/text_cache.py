"""Keeps the features of texts on disk: reading a vocabulary takes an encoder up to minutes."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from annotator.arrays import Floats
from annotator.atomic import replacing
from annotator.cache import cache_folder
from annotator.encoders import Encoder
from annotator.progress import Progress, silent
from annotator.words.shipped_texts import digest, shipped

TEXTS_A_STEP = 256


def encode_cached(encoder: Encoder, texts: Sequence[str], progress: Progress = silent) -> Floats:
    """`encoder.encode_text`, run only on the texts that this encoder has not read before."""
    path = cache_folder() / "texts" / f"{digest(encoder.revision)}.safetensors"
    known, names = dict(shipped(encoder.revision)), {text: digest(text) for text in texts}
    if not all(name in known for name in names.values()):
        known = _read(path) | known
    new = [text for text, name in names.items() if name not in known]
    for start in range(0, len(new), TEXTS_A_STEP):
        progress("Reading the vocabulary", start, len(new))
        step = new[start : start + TEXTS_A_STEP]
        known.update(zip(map(digest, step), encoder.encode_text(step), strict=True))
    if new:
        progress("Reading the vocabulary", len(new), len(new))
        added = {name: known[name] for name in map(digest, new)}
        _write(path, _read(path) | added)  # Another process may have added its own meanwhile.
    return np.stack([known[names[text]] for text in texts])


def _read(path: Path) -> dict[str, Floats]:
    try:
        return load_file(path)
    except (OSError, SafetensorError):
        return {}


def _write(path: Path, known: dict[str, Floats]) -> None:
    # A cache that cannot be written only costs time.
    with suppress(OSError, SafetensorError), replacing(path, durable=False) as file:
        file.write(save(known))
