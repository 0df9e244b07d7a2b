"""Sentences that describe ordinary photos, each with the words that such a photo usually shows.

A text encoder answers "which caption fits?", not "what is in it?": nobody captions a skier "person",
or a gull "sky". The scenes supply that statistics, and stand for "none of these" beside any word list.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from annotator.arrays import Flags
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary


@dataclass(frozen=True, slots=True)
class Scene:
    sentence: str
    words: tuple[str, ...]
    """Words of the built-in vocabulary."""


@cache
def built_in_scenes() -> tuple[Scene, ...]:
    lines = Path(__file__).with_name("scenes.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(":") for line in lines if line and not line.startswith("#"))
    return tuple(Scene(sentence, tuple(map(str.strip, words.split(";")))) for sentence, words in rows)


def scenes_showing(vocabulary: Vocabulary) -> Flags:
    """(scenes, words): which scene shows which word. Words are known by their built-in namesakes."""
    built_in, scenes = built_in_vocabulary(), built_in_scenes()
    rows: dict[str | None, list[int]] = {}
    for row, scene in enumerate(scenes):
        for word in scene.words:
            for shown in (word, *built_in.broader(word)):
                rows.setdefault(shown, []).append(row)
    showing = np.zeros((len(scenes), len(vocabulary.words)), bool)
    for column, word in enumerate(vocabulary.words):
        for name in (word, *vocabulary.synonyms(word)):
            showing[rows.get(built_in.find(name), []), column] = True
    return showing
