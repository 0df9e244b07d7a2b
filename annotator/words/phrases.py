"""Reads a free phrase with the text encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from annotator.arrays import Floats, unit
from annotator.encoders import Encoder
from annotator.words.dictionary import is_english
from annotator.words.text_cache import encode_cached
from annotator.words.text_embeddings import TextEmbeddings
from annotator.words.vocabulary import Vocabulary
from annotator.words.zero_shot import ZeroShot

SUBJECT, PRESENCE = "a photo of {}", "a photo with {} in it."
"""Each further prompt would cost a pass through the encoder, and ranks no better."""

NONSENSE = ("xqzt", "lkjhg", "vrumpel", "mmnbv", "qpwoei 73", "something", "stuff", "thing")
ORDINARY = ("table", "horse", "teacher", "village", "wet road", "old house", "woman reading", "green bottle")
"""They show how much of any text an encoder takes for nonsense."""

CHOICES = {
    "black white brown red blue green yellow orange pink purple gray": (
        "a {} thing",
        "{} clothes",
        "a {} animal",
    ),
    "man woman boy girl": ("a {}",),
    "men women boys girls": ("{}",),
    "one two three": ("{} people", "{} animals"),
}
"""Words that rule each other out, which an encoder takes for nearly the same; and phrases to read them in."""

MOST_WORDS = 8
"""Of a long sentence, only so many words are read one by one."""
LONG = 4
"""From this many words on, a phrase describes one picture rather than a kind."""


@dataclass(frozen=True, slots=True)
class EncodedPhrase:
    encoder: Encoder
    embeddings: TextEmbeddings
    features: Floats
    """(d,): as the encoder gives them."""
    subject: Floats
    """(d,): the phrase as a picture's subject, and the direction in which to look for its pictures."""
    vagueness: float
    """The share of nonsense that was taken out of it, less the usual. A general phrase has the more."""
    words: Floats
    """(words, d): each word as something in a picture."""
    choices: Sequence[tuple[Floats, int]]
    """For each of its words in CHOICES, the embeddings of that group and the word's place in it."""
    is_long: bool
    is_ordinary: bool
    """It is several words, or one that a dictionary has."""

    @property
    def texts(self) -> Floats:
        """(1 + words, d): the subject, then the words."""
        return np.vstack([self.subject, self.words])

    @property
    def length(self) -> str:
        return "long" if self.is_long else "short"

    @property
    def kind(self) -> str:
        return self.length if len(self.words) > 1 else "word"


@lru_cache(maxsize=64)
def encode_phrase(encoder: Encoder, text: str, words: tuple[str, ...]) -> EncodedPhrase:
    """`words` are those of the text that say something. Nothing that people search for is kept on disk."""
    features = read_subject(encoder, text)
    (subject,), (vagueness,) = _directions(encoder, features[None])
    each = _words(encoder, [word.lower() for word in words[:MOST_WORDS]])
    typed = text.lower().replace("grey", "gray").split()
    choices = [_choices(encoder)[word] for word in typed if any(word in group.split() for group in CHOICES)]
    embeddings, is_ordinary = _nonsense(encoder).embeddings, len(words) > 1 or is_english(words[0])
    return EncodedPhrase(
        encoder,
        embeddings,
        features,
        subject,
        float(vagueness),
        each,
        choices,
        len(words) >= LONG,
        is_ordinary,
    )


@lru_cache(maxsize=64)
def read_subject(encoder: Encoder, text: str) -> Floats:
    return encoder.encode_text([SUBJECT.format(text)])[0]


def _words(encoder: Encoder, words: Sequence[str]) -> Floats:
    """(words, d). The new ones are read in one batch."""
    slots = [_slot(encoder, word) for word in words]
    if new := {word: slot for word, slot in zip(words, slots, strict=True) if not slot}:
        directions, _ = _directions(encoder, encoder.encode_text(list(map(PRESENCE.format, new))))
        for slot, direction in zip(new.values(), directions, strict=True):
            slot.append(direction)
    return np.array([slot[0] for slot in slots])


@lru_cache(maxsize=2048)
def _slot(encoder: Encoder, word: str) -> list[Floats]:
    """Where a recent word's direction is kept."""
    return []


def _directions(encoder: Encoder, features: Floats) -> tuple[Floats, Floats]:
    """Less their share of nonsense, which fits every picture fairly well; and their vagueness."""
    directions, (vague, usual) = unit(features - _nonsense(encoder).embeddings.centre), _vague(encoder)
    shares = directions @ vague
    return directions - np.outer(shares, vague), shares - usual


@lru_cache(maxsize=2)
def _vague(encoder: Encoder) -> tuple[Floats, float]:
    """The direction of nonsense, and its share in ordinary phrases."""
    features = encode_cached(encoder, list(map(SUBJECT.format, (*NONSENSE, *ORDINARY))))
    nonsense, ordinary = np.split(unit(features - _nonsense(encoder).embeddings.centre), [len(NONSENSE)])
    vague = unit(nonsense.mean(axis=0))
    return vague, float((ordinary @ vague).mean())


@lru_cache(maxsize=2)
def _nonsense(encoder: Encoder) -> ZeroShot:
    return ZeroShot.build(Vocabulary.of(NONSENSE), encoder)


@lru_cache(maxsize=2)
def _choices(encoder: Encoder) -> dict[str, tuple[Floats, int]]:
    """For each word of CHOICES, the embeddings of its group and its place there."""
    texts = {
        word: [SUBJECT.format(each.format(word)) for each in CHOICES[g]]
        for g in CHOICES
        for word in g.split()
    }
    rows = iter(encode_cached(encoder, [text for some in texts.values() for text in some]))
    read = {word: sum(next(rows) for _ in some) for word, some in texts.items()}
    groups = {group: unit(np.array([read[word] for word in group.split()])) for group in CHOICES}
    return {word: (groups[group], place) for group in groups for place, word in enumerate(group.split())}
