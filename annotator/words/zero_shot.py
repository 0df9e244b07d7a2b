"""Scores words by their meaning alone, with no training pictures."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from annotator.arrays import Floats
from annotator.encoders import Encoder
from annotator.progress import Progress, silent
from annotator.words.vocabulary import Vocabulary


@dataclass(frozen=True)
class ZeroShot:
    words: tuple[str, ...]
    vectors: Floats

    @classmethod
    def build(cls, vocabulary: Vocabulary, encoder: Encoder, progress: Progress = silent) -> "ZeroShot":
        texts = ["a photo", *(f"a photo of {word}" for word in vocabulary.words)]
        vectors = encoder.encode_text(texts)
        return cls(vocabulary.words, vectors[1:] - vectors[0])

    def probabilities(self, features: Floats) -> Floats:
        return (1 / (1 + np.exp(2 - 70 * features @ self.vectors.T))).astype(np.float32)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "zero_shot.json").write_text(json.dumps(self.words), encoding="utf-8")
        save_file({"vectors": self.vectors}, folder / "zero_shot.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "ZeroShot":
        words = json.loads((folder / "zero_shot.json").read_text(encoding="utf-8"))
        return cls(tuple(words), load_file(folder / "zero_shot.safetensors")["vectors"])
