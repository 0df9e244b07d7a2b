"""Scores pictures against a free phrase."""

from annotator.arrays import Floats
from annotator.encoders import Encoder
from annotator.words.vocabulary import Vocabulary
from annotator.words.zero_shot import ZeroShot


def phrase_vector(encoder: Encoder, phrase: str) -> Floats:
    return encoder.encode_text([f"a photo of {phrase}"])[0]


def phrase_probabilities(encoder: Encoder, phrase: str, features: Floats) -> Floats:
    return ZeroShot.build(Vocabulary.of([phrase]), encoder).probabilities(features)[:, 0]
