"""A vocabulary's text embeddings, and the zero-shot signals that they give for a picture."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from annotator.arrays import Floats, Ints, by_row, unit
from annotator.words.explaining import unexplained
from annotator.words.region_product import RegionProduct
from annotator.words.rivals import species_of
from annotator.words.scenes import built_in_scenes, scenes_showing
from annotator.words.vocabulary import Vocabulary

SHARPNESS = 2.2
"""A text that fits one standard deviation better counts exp(SHARPNESS) times as much."""

OTHER_THINGS = 30.0
"""A list's words share a picture or a region with so many texts of average fit: it may show none of them."""

PROMPTS = ("there is a {} in the scene.", "a photo with {} in it.")
"""They ask whether a thing is present. "A photo of" asks whether it is the subject."""

CONTRAST_RIDGE = 2.0
SMALL_VOTE = 0.01
TINY = 1e-30
COMMON = 35
"""A word that so many scenes show is common."""

LEAST_SPREAD = 0.03
"""A smaller spread counts as this, so that an encoder whose cosines vary little does not see only blanks."""

BEAUTY_PROMPTS = (
    *("a beautiful photo", "an ugly photo"),
    *("a sharp photo", "a blurry photo"),
    *("a bright, colorful photo", "a dark, dull photo"),
    *("a professional photo", "a bad snapshot with a watermark"),
)
"""Pairs of opposites, by which themes choose their covers."""
BLANK_PROMPTS = (
    "a blank image",
    "a completely black image",
    "a completely white image",
    "a plain background of one solid color",
    "a smooth color gradient",
    "random noise",
    "television static",
    "a very blurry photo",
    "an out of focus blur of colors",
)

SceneCosines = tuple[Floats, Floats, Floats]
"""(pictures, scenes) standard scores, and the (pictures, 1) mean and spread of the cosines behind them."""


@dataclass(frozen=True)
class TextEmbeddings:
    """Directions in the encoder's space. The mean of the scenes, which all texts share, is taken out."""

    centre: Floats
    """(d,): that mean."""
    words: Floats
    """(words, d)"""
    scenes: Floats
    """(scenes, d)"""
    blanks: Floats
    """(blanks, d): the embeddings of BLANK_PROMPTS."""
    familiar: Ints
    """The columns of the words that some scene shows."""
    showing: Floats
    """(scenes, familiar): 1 where the scene shows the word."""
    contrasts: Floats
    """(familiar, d): what sets the scenes with a word apart from those without."""
    members: Ints
    """Each word's family in turn: its own column, and those of all its narrower words."""
    starts: Ints
    """(words,): where each family starts in `members`."""
    species: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """(words,): words with different numbers here exclude one another, unless a number is -1."""

    @classmethod
    def read(cls, vocabulary: Vocabulary, read: Callable[[Sequence[str]], Floats]) -> "TextEmbeddings":
        features = read(all_texts(vocabulary))
        blanks, scenes, of_words = np.split(features, np.cumsum([len(BLANK_PROMPTS), len(built_in_scenes())]))
        centre = scenes.mean(axis=0)
        blanks, scenes, words = (
            unit(blanks - centre),
            unit(scenes - centre),
            word_directions(of_words, centre, PROMPTS),
        )
        members, starts = _families(vocabulary)
        showing = np.logical_or.reduceat(scenes_showing(vocabulary)[:, members], starts, axis=1)
        familiar = np.flatnonzero(showing.any(axis=0))
        shown = showing[:, familiar].astype(np.float32)
        contrasts, species = _contrasts(scenes, shown), species_of(vocabulary)
        return cls(centre, words, scenes, blanks, familiar, shown, contrasts, members, starts, species)

    def signals(self, features: Floats, scenes: SceneCosines | None = None) -> dict[str, Floats]:
        """The evidence for each word in each picture, as arrays that broadcast to (pictures, words)."""
        scene_fits, mean, spread = scenes or self.scene_fits(features)
        fits = (by_row(features, self.words.T) - mean) / spread
        scene_mass, word_mass = np.exp(SHARPNESS * scene_fits), np.exp(SHARPNESS * fits)
        all_scenes = scene_mass.sum(axis=1, keepdims=True)
        votes = by_row(scene_mass, self.showing) / all_scenes
        all_words = word_mass.sum(axis=1, keepdims=True)
        family = np.log(self.over_families(np.add, word_mass))
        return {
            "word": fits,
            # A gull fits "seagull" far better than "bird"; but a large family has a good fit by chance.
            "family": family,
            "family size": np.log(np.diff(self.starts, append=len(self.members)), dtype=np.float32),
            # A fit means less where other texts fit as well.
            "share": family - np.log(all_scenes + all_words),
            "share of the list": family - np.log(OTHER_THINGS + all_words),
            "unexplained": self.over_families(np.maximum, unexplained(fits, self.words)),
            "best scene": np.log(all_scenes),
            "list size": np.log1p([len(self.words)], dtype=np.float32),
            # What the scenes that the picture resembles usually show.
            "vote": self._for_all_words(np.log1p(votes / SMALL_VOTE)),
            "vote against": self._for_all_words(np.log(1 + SMALL_VOTE - votes)),
            "contrast": self._for_all_words(by_row(features, self.contrasts.T) / spread),
            "commonness": self._commonness,
            "constant": np.ones(1, np.float32),
        }

    def region_fits(self, regions: Ints, spread: float) -> Floats:
        """(regions, words and then contrasts) for one picture, in the unit of `scene_fits`. A word's is how
        much better it fits the region than the average scene does."""
        return self._region_product.cosines(regions, 1 / max(spread, LEAST_SPREAD))

    def region_signals(self, region_fits: Iterable[Floats]) -> dict[str, Floats]:
        """(pictures, words): each word's evidence in the region where it is strongest."""
        words = len(self.words)
        # Each region chooses among the words, so a small thing need not compete with the whole scene.
        each = [(fits.max(axis=0), shares(fits[:, :words]).max(axis=0)) for fits in region_fits]
        best, share = map(np.array, zip(*each, strict=True))
        return {
            "region": best[:, :words],
            "region share": np.log(self.over_families(np.add, share) + TINY),
            "region contrast": self._for_all_words(best[:, words:]),
        }

    def blank_signals(self, features: Floats, fits: SceneCosines | None = None) -> dict[str, Floats]:
        """The evidence that each picture is not blank, as (pictures,) arrays. `fits` are its `scene_fits`."""
        scene_fits, mean, spread = fits or self.scene_fits(features)
        return {
            "best scene": scene_fits.max(axis=1),
            "best blank": ((by_row(features, self.blanks.T) - mean) / spread).max(axis=1),
            # Nothing fits a blank picture much better than anything else.
            "spread": np.log(np.maximum(spread[:, 0], LEAST_SPREAD)),
            "constant": np.ones(1, np.float32),
        }

    @cached_property
    def kinds(self) -> Ints:
        """(words,): 0 for a word that no scene shows, 1 for one that some do, and 2 for a common one."""
        return self._for_all_words(1 + (self.showing.sum(axis=0) >= COMMON)).astype(int)

    def over_families(self, combine: np.ufunc, values: Floats) -> Floats:
        """(pictures, words): each word's value combined with those of its narrower words."""
        return combine.reduceat(values[:, self.members], self.starts, axis=1)

    def scene_fits(
        self, features: Floats, product: Callable[[Floats, Floats], Floats] = np.matmul
    ) -> SceneCosines:
        """Cosines differ between encoders and between pictures; their spread over the scenes is the unit."""
        cosines = product(features, self.scenes.T)
        mean, spread = cosines.mean(axis=1, keepdims=True), cosines.std(axis=1, keepdims=True) + 1e-6
        return (cosines - mean) / spread, mean, spread

    @cached_property
    def _commonness(self) -> Floats:
        return self._for_all_words(np.log1p(self.showing.sum(axis=0)))

    @cached_property
    def _region_product(self) -> RegionProduct:
        return RegionProduct(np.concatenate([self.words - self.scenes.mean(axis=0), self.contrasts]))

    def _for_all_words(self, of_familiar: Floats) -> Floats:
        values = np.zeros((*of_familiar.shape[:-1], len(self.words)), np.float32)
        values[..., self.familiar] = of_familiar
        return values


def shares(fits: Floats) -> Floats:
    """Each row shared out among the words."""
    mass = SHARPNESS * fits
    np.exp(mass, out=mass)
    mass *= 1 / (OTHER_THINGS + mass.sum(axis=1, keepdims=True))
    return mass


def all_texts(vocabulary: Vocabulary) -> list[str]:
    return [*BLANK_PROMPTS, *scene_texts(), *word_texts(vocabulary, PROMPTS)]


def scene_texts() -> list[str]:
    return [f"a photo of {scene.sentence}" for scene in built_in_scenes()]


def word_texts(vocabulary: Vocabulary, prompts: Sequence[str] = ("a photo of {}",)) -> list[str]:
    """Each word in the prompts, then beside the words that settle its sense: "seal, sea lion, animal"."""
    sentences = [prompt.format(word) for prompt in prompts for word in vocabulary.words]
    glosses = [
        ", ".join((word, *vocabulary.synonyms(word)[:1], *vocabulary.broader(word)[:1]))
        for word in vocabulary.words
    ]
    return sentences + glosses


def word_directions(features: Floats, centre: Floats, prompts: Sequence[str] = ("a photo of {}",)) -> Floats:
    """(words, d) from the features of `word_texts`."""
    return unit(unit(np.sum(np.split(features, len(prompts) + 1), axis=0)) - centre)


def _families(vocabulary: Vocabulary) -> tuple[Ints, Ints]:
    families = {word: [column] for column, word in enumerate(vocabulary.words)}
    for column, word in enumerate(vocabulary.words):
        for broader in vocabulary.broader(word):
            families[broader].append(column)
    sizes = np.array([len(family) for family in families.values()], np.int64)
    members = np.array([column for family in families.values() for column in family], np.int64)
    return members, np.cumsum(sizes) - sizes


def _contrasts(scenes: Floats, showing: Floats) -> Floats:
    """Ridge regression from the scenes' sentences to their words: a classifier trained on text alone."""
    if not showing.size:
        return scenes[:0]
    gram = scenes @ scenes.T + CONTRAST_RIDGE * np.eye(len(scenes), dtype=np.float32)
    return unit(np.linalg.solve(gram, showing - showing.mean(axis=0)).T @ scenes)
