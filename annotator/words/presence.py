"""Whether a library holds what a phrase describes, or only has pictures that are nearest to it.

A small network weighs the evidence of each of the best pictures, and one picture is enough. Each built-in
encoder has its own, which also looks at regions. Another, for whole pictures, reads only signals that mean
the same under every encoder. `python -m benchmarks.presence_fit` fits them.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from annotator.arrays import Flags, Floats, Ints
from annotator.encoders.sources import FULL_PRECISION
from annotator.words.explaining import explanation
from annotator.words.phrase_fits import TAG_SIGNALS, PhraseFits, Signals, weighted
from annotator.words.phrases import MOST_WORDS
from annotator.words.text_embeddings import SHARPNESS
from annotator.words.zero_shot import WHOLE

WEIGHTS_FILE = Path(__file__).with_name("presence_weights.json")

WITNESSES = 10
LARGEST_LIBRARY = 4_000
"""The largest that the networks were fitted on."""
RIVALS = 16
"""The scenes that are most like a text."""
SHARPNESS_OF_TEXTS = 8
USUAL = 0.5
"""The usualness of a common word. A rare one counts as that where it is a tag."""
SLACK = 0.75
"""How far outside its fitted range a signal may lie, in widths of that range."""
BY_TAGS = (*TAG_SIGNALS, "rarest untagged")
"""These bypass the network with weights of 0 or more, so that a tag never takes a match away."""


@dataclass(frozen=True, slots=True)
class LibrarySample:
    size: int
    features: Floats


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer. A signal counts only within the range that the network was fitted on."""

    names: Sequence[str]
    least: Floats
    most: Floats
    direct: Floats
    """(signals,)"""
    hidden: Floats
    """(signals + 1, units): the last row is the bias."""
    output: Floats
    """(units,)"""
    of_tags: dict[str, float]
    bars: dict[str, float]
    """The evidence that each kind of phrase needs."""
    sure: float
    """A subject's fit that absent things do not reach."""
    plain: float
    """The subject's fit that decides where the network is of no use."""

    def evidence(self, signals: Signals) -> Floats:
        """(pictures,)"""
        table = np.clip(self._table(signals), self.least, self.most)
        units = np.logaddexp(0, table @ self.hidden[:-1] + self.hidden[-1])
        return table @ self.direct + units @ self.output + weighted(signals, self.of_tags)

    def margins(self, signals: Signals, kind: str) -> Floats:
        """(pictures,): above 0 where a picture shows the thing."""
        judged = np.maximum(self.evidence(signals) - self.bars[kind], signals["subject"] - self.sure)
        margins = np.where(self.is_familiar(signals), judged, signals["subject"] - self.plain)
        return margins - signals["blankness"]

    def is_familiar(self, signals: Signals) -> Flags:
        """(pictures,): another encoder's signals may be unlike any that the network was fitted on."""
        table, slack = self._table(signals), SLACK * (self.most - self.least)
        return np.all((table >= self.least - slack) & (table <= self.most + slack), axis=1)

    def _table(self, signals: Signals) -> Floats:
        return np.stack(np.broadcast_arrays(*(signals[name] for name in self.names)), axis=-1)


def witnesses(fits: PhraseFits) -> Ints:
    """The rows of the pictures to ask."""
    return np.argsort(-fits.order_by_looks())[:WITNESSES]


def is_present(
    nearest: PhraseFits, regions_of: Callable[[Ints], Sequence[Ints | None]], library: LibrarySample
) -> bool:
    """`regions_of` gives the regions of some rows of the nearest pictures."""
    rows, kind = witnesses(nearest), kind_of(nearest)
    own = _networks().get(nearest.phrase.encoder.name.removesuffix(FULL_PRECISION))
    regions = regions_of(rows) if own else [None] * len(rows)
    has_regions = np.array([parts is not None for parts in regions])
    if own and has_regions.any():
        fits = nearest.of_rows(rows[has_regions])
        signals = whole_signals(fits, library) | own_signals(fits, [r for r in regions if r is not None])
        if (own.margins(signals, kind) > 0).any():
            return True
    if has_regions.all():
        return False
    signals = whole_signals(nearest.of_rows(rows[~has_regions]), library)
    return bool((_networks()[WHOLE].margins(signals, kind) > 0).any())


def kind_of(fits: PhraseFits) -> str:
    if not fits.phrase.is_ordinary:
        return "odd word"
    return "listed words" if fits.phrase.kind == "short" and fits.is_listed.all() else fits.phrase.kind


def whole_signals(fits: PhraseFits, library: LibrarySample) -> Signals:
    phrase, pictures, usualness = fits.phrase, fits.pictures, fits.usualness
    spread = pictures.spread[:, 0]
    usual = usualness[1:] + fits.tags[:, :MOST_WORDS] * np.maximum(USUAL - usualness[1:], 0)
    cosines = pictures.features @ phrase.subject
    others = library.features @ phrase.subject if len(library.features) else cosines
    of_the_phrase = {
        "library size": np.log(np.clip(library.size, 1, LARGEST_LIBRARY)),
        "all listed": fits.is_listed.all(),
        "single word": len(phrase.words) == 1,
        "odd word": not phrase.is_ordinary,
        "usual words": usualness[1:].mean(),
        "usual phrase": usualness[0],
        "vagueness": phrase.vagueness,
        # A panda is no part of what "red panda" means, but a shirt is of "red shirt".
        "least part": (phrase.words @ phrase.subject).min(),
        "mean part": (phrase.words @ phrase.subject).mean(),
    }
    return {
        **fits.signals,
        **{name: np.array([value], np.float32) for name, value in of_the_phrase.items()},
        "rarest untagged": usual.min(axis=1),
        "rarest word's fit": fits.fits[:, 1 + usualness[1:].argmin()],
        "last word's fit": fits.fits[:, -1],
        # Some phrases fit every picture of a library fairly well.
        "above the library": (cosines - others.mean()) / spread,
        "library's spread": others.std() / spread,
        **_against_scenes(fits),
    }


def own_signals(fits: PhraseFits, regions: Sequence[Ints | None]) -> Signals:
    """Those whose scale depends on the encoder. Every picture has regions."""
    phrase, each = fits.phrase, fits.region_fits(regions, range(len(regions)))
    best = each.max(axis=1)
    return {
        **_of_texts("best region", best),
        **_of_texts("average region", each.mean(axis=1)),
        "rarest word's region": best[:, 1 + fits.usualness[1:].argmin()],
        "last word's region": best[:, -1],
        "plain cosine": fits.pictures.features @ phrase.features,
        "subject's cosine": fits.pictures.features @ phrase.subject,
        "like any text": (phrase.features @ phrase.embeddings.centre)[None],
    }


def _against_scenes(fits: PhraseFits) -> Signals:
    """A horse fits "zebra" rather well, until the scenes with horses have had their share."""
    texts, scenes = fits.phrase.texts, fits.phrase.embeddings.scenes
    of_scenes, likeness = fits.pictures.fits(scenes), texts @ scenes.T
    rivals = of_scenes[:, np.argpartition(-likeness, RIVALS, axis=1)[:, :RIVALS]]
    votes = np.logaddexp.reduce(SHARPNESS * of_scenes + SHARPNESS_OF_TEXTS * likeness[0], axis=1)
    return {
        **_of_texts("unexplained by scenes", fits.fits - explanation(of_scenes, scenes) @ texts.T),
        **_of_texts("above rival scenes", fits.fits - rivals.max(axis=2)),
        "best of the scenes": of_scenes.max(axis=1),
        "likeness to scenes": likeness[0].max(keepdims=True),
        "scenes' vote": votes - fits.signals["best scene"],
    }


def _of_texts(name: str, table: Floats) -> Signals:
    words = table[:, 1:]
    return {name: table[:, 0], f"{name}, least": words.min(axis=1), f"{name}, mean": words.mean(axis=1)}


@cache
def _networks() -> dict[str, Network]:
    arrays = ("least", "most", "direct", "hidden", "output")
    return {
        name: Network(**fields | {key: np.array(fields[key], np.float32) for key in arrays})
        for name, fields in json.loads(WEIGHTS_FILE.read_bytes()).items()
    }
