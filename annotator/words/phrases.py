"""Scores pictures against a free phrase, so that a phrase with no good match finds nothing."""

from functools import lru_cache

import numpy as np

from annotator.annotation import SEARCHABLE, SHOWN
from annotator.arrays import Floats, unit
from annotator.encoders import Encoder
from annotator.words.text_embeddings import word_directions, word_texts
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary
from annotator.words.zero_shot import ZeroShot, logistic

PHRASE_WEIGHTS = {"phrase": 1.51, "weakest part": 1.5, "best scene": -0.23, "constant": -5.51}
"""Fitted by `python -m benchmarks.first_run_fit`."""

NONSENSE = ("xqzt", "lkjhg", "vrumpel", "mmnbv", "qpwoei 73", "something", "stuff", "thing")

MANY_PICTURES = 1000
MAX_PARTS = 4


def phrase_vector(encoder: Encoder, phrase: str) -> Floats:
    """(d,): the direction in which to look for pictures of the phrase."""
    return unit(_directions(encoder, phrase)[0])


def phrase_probabilities(encoder: Encoder, phrase: str, features: Floats) -> Floats:
    """(pictures,): how likely each shows the phrase. All are zero unless the best is convincing:
    among many pictures some fit any phrase a little, so the more there are, the better it must be."""
    signals = phrase_signals(encoder, phrase, features)
    probabilities = logistic(signals, PHRASE_WEIGHTS) * _nonsense(encoder).substance(features)
    convincing = np.interp(np.log1p(len(features)), [0, np.log1p(MANY_PICTURES)], [SEARCHABLE, SHOWN])
    return probabilities * (probabilities.max(initial=0) >= convincing)


def phrase_signals(encoder: Encoder, phrase: str, features: Floats) -> dict[str, Floats]:
    scene_fits, mean, spread = _nonsense(encoder).embeddings.scene_fits(features)
    fits = (features @ _directions(encoder, phrase).T - mean) / spread
    return {
        "phrase": fits[:, 0],
        # A dog in water fits "tiger in water" rather well, but not "tiger".
        "weakest part": fits.min(axis=1),
        "best scene": scene_fits.max(axis=1),
        "constant": np.ones(1, np.float32),
    }


@lru_cache(maxsize=32)
def _directions(encoder: Encoder, phrase: str) -> Floats:
    """The directions of the phrase and of the things that it names, less their share of nonsense,
    which fits every picture fairly well. Little is left of gibberish."""
    things = [part for part in phrase.split() if built_in_vocabulary().find(part)][:MAX_PARTS]
    nonsense = _nonsense(encoder).embeddings
    # Not through the cache: what people search for is not kept on disk.
    features = encoder.encode_text(word_texts(Vocabulary.of([phrase, *things])))
    directions = word_directions(features, nonsense.centre)
    vague = unit(nonsense.words.mean(axis=0))
    return directions - np.outer(directions @ vague, vague)


@lru_cache(maxsize=2)
def _nonsense(encoder: Encoder) -> ZeroShot:
    return ZeroShot.build(Vocabulary.of(NONSENSE), encoder)
