"""Scores pictures against a free phrase: in what order they come, and which of them match.

Both are weighted sums of the same signals. `python -m benchmarks.phrases_fit` fits the weights.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from annotator.arrays import Flags, Floats, Ints, unit
from annotator.words.phrases import EncodedPhrase
from annotator.words.text_embeddings import LEAST_SPREAD, SHARPNESS, TextEmbeddings
from annotator.words.zero_shot import BLANK_WEIGHTS, logistic

Signals = dict[str, Floats]
"""Each is (pictures,), or (1,) if it is the same for all."""

WEIGHTS_FILE = Path(__file__).with_name("phrase_weights.json")

NO_TAG = 0.05
"""The score that stands for a word which a picture is not tagged with."""
TAG_SIGNALS = ("tags", "weakest tag")
EXAMPLES = 10
"""The best pictures, which lift those that look like them."""
NEAREST_SCENES = 8
LEAST_LIKELY = -2.45
"""A probability of 1.5%. Where the best picture fits poorly, much of a library is nearly as good."""


@dataclass(frozen=True, slots=True)
class SceneFits:
    """How some pictures fit everyday scenes, which is the same for every phrase."""

    features: Floats
    mean: Floats
    spread: Floats
    signals: Signals

    @classmethod
    def of(cls, embeddings: TextEmbeddings, features: Floats) -> "SceneFits":
        scene_fits, mean, spread = fits = embeddings.scene_fits(features)
        substance = logistic(embeddings.blank_signals(features, fits), BLANK_WEIGHTS)
        signals = {
            # A picture that fits some sentence very well fits its neighbours too.
            "best scene": np.log(np.exp(SHARPNESS * scene_fits).sum(axis=1)),
            "spread": np.log(np.maximum(spread[:, 0], LEAST_SPREAD / 3)),
            "blankness": -np.log(np.maximum(substance, 1e-6)),
        }
        return cls(features, mean, spread, signals)

    def of_rows(self, rows: Ints) -> "SceneFits":
        signals = {name: signal[rows] for name, signal in self.signals.items()}
        return SceneFits(self.features[rows], self.mean[rows], self.spread[rows], signals)

    def fits(self, texts: Floats) -> Floats:
        """(pictures, texts): standard scores among each picture's cosines with the scenes."""
        return (self.features @ texts.T - self.mean) / self.spread


@dataclass(frozen=True)
class PhraseFits:
    phrase: EncodedPhrase
    pictures: SceneFits
    tags: Floats
    """(pictures, words): each word's score, or 0."""
    is_listed: Flags
    """(words,): only a listed word is on all the pictures that show it."""

    def of_rows(self, rows: Ints) -> "PhraseFits":
        return replace(self, pictures=self.pictures.of_rows(rows), tags=self.tags[rows])

    def order(self) -> Floats:
        """(pictures,): the higher, the better."""
        return self._weighted(self.signals, "order") - self.signals["blankness"]

    def order_by_looks(self) -> Floats:
        """What is decided by this, a tag on one picture never takes from another."""
        return self.order() - self._weighted({name: self.signals[name] for name in TAG_SIGNALS}, "order")

    def matches(self, best: float) -> Flags:
        """Those that are likely enough by themselves, or nearly as good as the library's best by looks.
        None depends on the others."""
        margins, behind = _weights()["margin"], best - self.order()
        likely = self._weighted(self.signals, "match") - self.signals["blankness"]
        # A sentence is unlikely of any one picture.
        is_possible = (likely > LEAST_LIKELY) | self.phrase.is_long | (behind <= margins["word"])
        return (likely > 0) | (is_possible & (behind <= margins[self.phrase.kind]))

    def second_look(self, regions: Sequence[Ints | None]) -> Floats:
        """What to add to the order of the best pictures, which these are, best first. Never less than 0."""
        gains = self._weighted(self.closer_signals(regions), "order")
        return gains - gains.min()

    @cached_property
    def fits(self) -> Floats:
        """(pictures, 1 + words), of the phrase's `texts`."""
        return self.pictures.fits(self.phrase.texts)

    @cached_property
    def usualness(self) -> Floats:
        """(1 + words,): what everyday scenes are described with is likelier to be there at all."""
        likeness = self.phrase.texts @ self.phrase.embeddings.scenes.T
        return np.sort(likeness, axis=1)[:, -NEAREST_SCENES:].mean(axis=1)

    @cached_property
    def signals(self) -> Signals:
        words, tagged = self.fits[:, 1:], np.log(np.maximum(self.tags, NO_TAG))
        signals = {
            **self.pictures.signals,
            "subject": self.fits[:, 0],
            # A dog in water fits "tiger in water" rather well, but not "tiger".
            "weakest word": words.min(axis=1),
            "mean word": words.mean(axis=1),
            "doubt": np.logaddexp(0, 2 * (1 - words)).mean(axis=1),
            "tags": (tagged - np.log(NO_TAG)).mean(axis=1),
            "weakest tag": tagged[:, self.is_listed].min(axis=1, initial=0),
            "choices": sum((_log_share(self.pictures, *each) for each in self.phrase.choices), np.zeros(1)),
            "listed": self.is_listed.mean(keepdims=True),
            "length": np.log([len(self.is_listed)]),
            "rarest word": self.usualness[1:].min(keepdims=True),
            "constant": np.ones(1),
        }
        return {name: signal.astype(np.float32) for name, signal in signals.items()}

    def closer_signals(self, regions: Sequence[Ints | None]) -> Signals:
        """A picture that has no regions gets the mean of the others."""
        features, fits = self.pictures.features, np.zeros_like(self.fits)
        if rows := [row for row, parts in enumerate(regions) if parts is not None]:
            best = self.region_fits(regions, rows).max(axis=1)
            fits[:] = best.mean(axis=0)
            fits[rows] = best
        centred = unit(features - features.mean(axis=0) / 2)
        return {
            "region": fits[:, 0],
            "weakest region": fits[:, 1:].min(axis=1),
            "mean region": fits[:, 1:].mean(axis=1),
            "like the best": centred @ centred[:EXAMPLES].mean(axis=0),
        }

    def region_fits(self, regions: Sequence[Ints | None], rows: Sequence[int]) -> Floats:
        """(rows, regions, 1 + words): how much better a text fits a region than the average scene does."""
        parts = np.array([regions[row] for row in rows], np.float32)
        cosines = parts @ (self.phrase.texts - self.phrase.embeddings.scenes.mean(axis=0)).T
        cosines /= np.sqrt(np.einsum("prd,prd->pr", parts, parts))[..., None] + 1e-6
        return cosines / self.pictures.spread[rows, None]

    def _weighted(self, signals: Signals, purpose: str) -> Floats:
        return weighted(signals, _weights()[f"{purpose}, {self.phrase.length}"])


def _log_share(pictures: SceneFits, group: Floats, place: int) -> Floats:
    fits = 2 * SHARPNESS * (pictures.features @ group.T) / np.maximum(pictures.spread, LEAST_SPREAD)
    return np.maximum(fits[:, place] - np.logaddexp.reduce(fits, axis=1), -8)


def weighted(signals: Signals, weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items() if name in signals))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
