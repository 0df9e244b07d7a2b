"""Scores pictures against a free phrase, as a vocabulary of one word."""

from functools import lru_cache, partial

from annotator.arrays import Floats
from annotator.encoders import Encoder
from annotator.words.meanings import Meanings
from annotator.words.text_cache import encode_cached
from annotator.words.vocabulary import Vocabulary
from annotator.words.zero_shot import ZeroShot


def phrase_vector(encoder: Encoder, phrase: str) -> Floats:
    """(d,): the direction in which to look for pictures of the phrase."""
    return _scorer(encoder, phrase).vectors[0]


def phrase_probabilities(encoder: Encoder, phrase: str, features: Floats) -> Floats:
    """(pictures,): how likely each shows the phrase. Low everywhere when none does."""
    return _scorer(encoder, phrase).probabilities(features)[:, 0]


@lru_cache(maxsize=8)
def _scorer(encoder: Encoder, phrase: str) -> ZeroShot:
    # What people search for is not kept on disk.
    meanings = Meanings.read(Vocabulary.of([phrase]), encoder.encode_text, partial(encode_cached, encoder))
    return ZeroShot((phrase,), meanings)
