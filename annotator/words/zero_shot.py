"""Scores words by their meaning alone, with no training pictures.

A word's probability is a logistic function of a few signals (see `TextEmbeddings.signals`). No weight
belongs to one word. `python -m benchmarks.zero_shot_fit` fits one set for a whole picture from any encoder,
and one for each network that gives regions.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from annotator.annotation import SHOWN
from annotator.arrays import Floats, Ints, by_row
from annotator.encoders import DEFAULT_ENCODER, Encoder
from annotator.encoders.sources import FULL_PRECISION
from annotator.progress import Progress, silent
from annotator.words.rivals import contested, log_prior
from annotator.words.text_cache import encode_cached
from annotator.words.text_embeddings import SceneCosines, TextEmbeddings, shares
from annotator.words.vocabulary import Vocabulary

Weights = dict[str, list[float]]
"""Each signal's weight for each of `TextEmbeddings.kinds`."""

WEIGHTS_FILE = Path(__file__).with_name("zero_shot_weights.json")
WHOLE = "whole picture"

BLANK_WEIGHTS = {"best scene": 0.95, "best blank": -4.11, "spread": 9.76, "constant": 41.05}

ROWS_A_STEP = 32
"""So many pictures' tables fit in the CPU's cache."""
PRIOR_SAMPLE = 2000
NO_RIVAL = -4.0
"""A lower logit would take less than 2% from another word's odds."""


@dataclass(frozen=True)
class ZeroShot:
    words: tuple[str, ...]
    embeddings: TextEmbeddings
    weights: Weights
    """For a picture that has no regions. A model keeps both sets, since its own weights rest on them."""
    region_weights: Weights | None = None
    prior: Sequence[float] = ()
    """In a library, each word's `log_prior` against its rivals."""

    @classmethod
    def build(cls, vocabulary: Vocabulary, encoder: Encoder, progress: Progress = silent) -> "ZeroShot":
        """Only texts that the encoder has never read cost time."""
        read = partial(encode_cached, encoder, progress=progress)
        fitted = fitted_weights()
        of_regions = fitted.get(encoder.name.removesuffix(FULL_PRECISION), fitted[DEFAULT_ENCODER])
        return cls(vocabulary.words, TextEmbeddings.read(vocabulary, read), fitted[WHOLE], of_regions)

    def in_library(self, features: Floats) -> "ZeroShot":
        """With the prior that a library's pictures give."""
        shown = self.probabilities(features[:: len(features) // PRIOR_SAMPLE + 1]) >= SHOWN
        return replace(self, prior=log_prior(shown, self.embeddings.species).tolist())

    @property
    def vectors(self) -> Floats:
        """(words, d): the unit direction of each word."""
        return self.embeddings.words

    def probabilities(self, features: Floats, regions: Sequence[Ints | None] = ()) -> Floats:
        """(pictures, words). A broader word is never less likely than a word beneath it. A picture's row is
        the same whatever pictures come with it."""
        return self.with_substance(features, regions)[0]

    def with_substance(self, features: Floats, regions: Sequence[Ints | None] = ()) -> tuple[Floats, Floats]:
        """The `probabilities`, and the `substance` that they were multiplied by."""
        features = np.asarray(features, np.float32)
        probabilities = np.empty((len(features), len(self.words)), np.float32)
        substance = np.empty(len(features), np.float32)
        for start in range(0, len(features), ROWS_A_STEP):
            rows = slice(start, start + ROWS_A_STEP)
            probabilities[rows], substance[rows] = self._with_substance(features[rows], regions[rows])
        return probabilities, substance

    def presence(self, column: int, features: Floats, regions: Ints) -> Floats:
        """(regions,): the share of each of a picture's regions that goes to a word's family."""
        embeddings = self.embeddings
        fits = embeddings.region_fits(regions, embeddings.scene_fits(features[None])[2].item())
        return embeddings.over_families(np.add, shares(fits[:, : len(self.words)]))[:, column]

    def substance(self, features: Floats, scenes: SceneCosines | None = None) -> Floats:
        """(pictures,): how likely each shows anything at all, and is not blank, noise or a blur."""
        features = np.asarray(features, np.float32)
        scenes = scenes or self.embeddings.scene_fits(features, by_row)
        return logistic(self.embeddings.blank_signals(features, scenes), BLANK_WEIGHTS)

    def _with_substance(self, features: Floats, regions: Sequence[Ints | None]) -> tuple[Floats, Floats]:
        embeddings = self.embeddings
        *_, spread = scenes = embeddings.scene_fits(features, by_row)
        region_fits = {
            row: embeddings.region_fits(parts, spread[row].item())
            for row, parts in enumerate(regions)
            if parts is not None
        }
        logits = self._logits(embeddings.signals(features, scenes), region_fits)
        logits = self._contested(embeddings.over_families(np.maximum, logits), region_fits)
        probabilities = _sigmoid(embeddings.over_families(np.maximum, logits))
        substance = self.substance(features, scenes)
        return probabilities * substance[:, None], substance

    def _logits(self, signals: Mapping[str, Floats], region_fits: Mapping[int, Floats]) -> Floats:
        plain, with_regions = self._weights_by_word
        logits, rows = np.empty_like(signals["word"]), list(region_fits) if with_regions else []
        if len(rows) < len(logits):
            logits[:] = _weighted(signals, plain)
        if rows:
            found = self.embeddings.region_signals(region_fits.values())
            of_whole, of_regions = (
                _weighted(each, {name: w for name, w in with_regions.items() if name in each})
                for each in (signals, found)
            )
            logits[rows] = of_whole[rows] + of_regions
        return logits

    @cached_property
    def _weights_by_word(self) -> list[dict[str, Floats]]:
        kinds, sets = self.embeddings.kinds, (self.weights, self.region_weights or {})
        return [{name: np.array(w, np.float32)[kinds] for name, w in each.items()} for each in sets]

    @cached_property
    def _prior(self) -> Floats:
        return np.array(self.prior, np.float32)

    def _contested(self, logits: Floats, region_fits: Mapping[int, Floats]) -> Floats:
        species = self.embeddings.species
        columns = np.flatnonzero(species >= 0)
        prior = self._prior[columns] if self.prior else None
        for row in np.flatnonzero((logits[:, columns] > NO_RIVAL).any(axis=1)).tolist():
            fits = region_fits[row][:, columns] if row in region_fits else None
            logits[row, columns] = contested(logits[row, columns], species[columns], fits, prior)
        return logits


@cache
def fitted_weights() -> dict[str, Weights]:
    return json.loads(WEIGHTS_FILE.read_bytes())


def logistic(signals: Mapping[str, Floats], weights: Mapping[str, Floats | float]) -> Floats:
    return _sigmoid(_weighted(signals, weights))


def _weighted(signals: Mapping[str, Floats], weights: Mapping[str, Floats | float]) -> Floats:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items()))


def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-logits, 80)))
