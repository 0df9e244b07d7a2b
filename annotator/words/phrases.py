"""Scores pictures against a free phrase: in what order they come, which match, and whether any does.

All three are weighted sums of the same signals. `python -m benchmarks.phrases_fit` fits the weights.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from annotator.arrays import Flags, Floats, Ints, unit
from annotator.encoders import Encoder
from annotator.words.dictionary import is_english
from annotator.words.text_cache import encode_cached
from annotator.words.text_embeddings import LEAST_SPREAD, SHARPNESS, TextEmbeddings
from annotator.words.vocabulary import Vocabulary
from annotator.words.zero_shot import BLANK_WEIGHTS, ZeroShot, logistic

Signals = dict[str, Floats]
"""Each is (pictures,), or (1,) if it is the same for all."""

WEIGHTS_FILE = Path(__file__).with_name("phrase_weights.json")

NONSENSE = ("xqzt", "lkjhg", "vrumpel", "mmnbv", "qpwoei 73", "something", "stuff", "thing")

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
NO_TAG = 0.05
"""The score that stands for a word which a picture is not tagged with."""
TAG_SIGNALS = ("tags", "weakest tag")
EXAMPLES = 10
"""The best pictures, which lift those that look like them."""
LARGEST_LIBRARY = 100_000
"""Among more pictures some fit any phrase by chance, so the best must be better. Past this, no more so."""


@dataclass(frozen=True, slots=True)
class EncodedPhrase:
    embeddings: TextEmbeddings
    subject: Floats
    """(d,): the phrase as a picture's subject."""
    presence: Floats
    """(d,): the phrase as something in a picture."""
    words: Floats
    """(words, d): each word as the subject."""
    present_words: Floats
    choices: Sequence[tuple[Floats, int]]
    """For each of its words in CHOICES, the embeddings of that group and the word's place in it."""
    is_long: bool
    is_ordinary: bool
    """It is several words, or one that a dictionary has."""

    @property
    def direction(self) -> Floats:
        """In which to look for its pictures."""
        return unit(3 * self.subject + self.presence)

    def order(self, signals: Signals) -> Floats:
        """(pictures,): the higher, the better."""
        return self._weighted(signals, "order") - signals["blankness"]

    def bar(self, best: Signals, library_size: int) -> float | None:
        """The `order` from which a picture is nearly as good as the best in the library, whose signals these
        are. None if even they do not fit so well that the library must hold the thing."""
        size = {"library size": np.log([min(max(library_size, 1), LARGEST_LIBRARY)], dtype=np.float32)}
        proof = _weights()[
            "proof, " + ("phrase" if len(self.words) > 1 else "word" if self.is_ordinary else "odd word")
        ]
        evidence = np.maximum(_weighted(best | size, proof), best["subject"] - _weights()["sure"]["subject"])
        if not (evidence > best["blankness"]).any():
            return None
        # By pixels alone, so that a tag on one picture never takes another's match away.
        untagged = {name: signal for name, signal in best.items() if name not in TAG_SIGNALS}
        return float(
            self.order(untagged).max() - _weights()["margin"][self._length if len(self.words) > 1 else "word"]
        )

    def matches(self, signals: Signals, bar: float) -> Flags:
        """Those that reach the bar, or are likely enough by themselves. None depends on the others."""
        return (self.order(signals) >= bar) | (self._weighted(signals, "match") > signals["blankness"])

    def signals(self, features: Floats, tags: Floats, is_listed: Flags) -> Signals:
        """`tags` is (pictures, words): each word's score, or 0. Only a listed word is on all that show it."""
        scene_fits, mean, spread = fits = self.embeddings.scene_fits(features)
        subject, presence = ((features @ np.stack([self.subject, self.presence]).T - mean) / spread).T
        words = (features @ self.words.T - mean) / spread
        tagged = np.log(np.maximum(tags, NO_TAG))
        substance = logistic(self.embeddings.blank_signals(features, fits), BLANK_WEIGHTS)
        likeness = np.sort(self.words @ self.embeddings.scenes.T, axis=1)[:, -8:].mean(axis=1)
        signals = {
            "subject": subject,
            "presence": presence,
            # A picture that fits some sentence very well fits its neighbours too.
            "best scene": np.log(np.exp(SHARPNESS * scene_fits).sum(axis=1)),
            "spread": np.log(np.maximum(spread[:, 0], LEAST_SPREAD / 3)),
            # A dog in water fits "tiger in water" rather well, but not "tiger".
            "weakest word": words.min(axis=1),
            "mean word": words.mean(axis=1),
            "doubt": np.logaddexp(0, 2 * (1 - words)).mean(axis=1),
            "tags": (tagged - np.log(NO_TAG)).mean(axis=1),
            "weakest tag": tagged[:, is_listed].min(axis=1, initial=0),
            "choices": sum((_log_share(features, spread, *each) for each in self.choices), np.zeros(1)),
            "listed": is_listed.mean(keepdims=True),
            "length": np.log([len(is_listed)]),
            # Words that everyday scenes are described with are likelier to be there at all.
            "rarest word": likeness.min(keepdims=True),
            "constant": np.ones(1),
            "blankness": -np.log(np.maximum(substance, 1e-6)),
        }
        return {name: signal.astype(np.float32) for name, signal in signals.items()}

    def second_look(self, features: Floats, regions: Sequence[Ints | None]) -> Floats:
        """What to add to the order of the best pictures, which are given best first. Never less than 0."""
        gains = self._weighted(self.closer_signals(features, regions), "order")
        return gains - gains.min()

    def closer_signals(self, features: Floats, regions: Sequence[Ints | None]) -> Signals:
        """A picture that has no regions gets the mean of the others."""
        fits = np.zeros((len(features), 1 + len(self.present_words)), np.float32)
        if rows := [row for row, parts in enumerate(regions) if parts is not None]:
            directions = np.vstack([unit(self.subject + self.presence), self.present_words])
            parts = np.array([regions[row] for row in rows], np.float32)
            cosines = parts @ (directions - self.embeddings.scenes.mean(axis=0)).T
            cosines /= np.sqrt(np.einsum("prd,prd->pr", parts, parts))[..., None] + 1e-6
            best = cosines.max(axis=1) / self.embeddings.scene_fits(features[rows])[2]
            fits[:] = best.mean(axis=0)
            fits[rows] = best
        centred = unit(features - features.mean(axis=0) / 2)
        return {
            "region": fits[:, 0],
            "weakest region": fits[:, 1:].min(axis=1),
            "mean region": fits[:, 1:].mean(axis=1),
            "like the best": centred @ centred[:EXAMPLES].mean(axis=0),
        }

    def _weighted(self, signals: Signals, purpose: str) -> Floats:
        return _weighted(signals, _weights()[f"{purpose}, {self._length}"])

    @property
    def _length(self) -> str:
        return "long" if self.is_long else "short"


@lru_cache(maxsize=64)
def encode_phrase(encoder: Encoder, text: str, words: tuple[str, ...]) -> EncodedPhrase:
    """`words` are those of the text that say something. Nothing that people search for is kept on disk."""
    subjects = [f"a photo of {text}", text]
    features = encoder.encode_text([*subjects, *_presences(text)])
    subject, presence = _directions(encoder, features.reshape(2, 2, -1).sum(axis=1))
    each = _words(encoder, [word.lower() for word in words[:MOST_WORDS]])
    typed = text.lower().replace("grey", "gray").split()
    choices = [
        (_choices(encoder, group), group.split().index(word))
        for word in typed
        for group in CHOICES
        if word in group.split()
    ]
    embeddings = _nonsense(encoder).embeddings
    return EncodedPhrase(
        embeddings,
        subject,
        presence,
        each[:, 0],
        each[:, 1],
        choices,
        len(words) >= LONG,
        len(words) > 1 or is_english(words[0]),
    )


def _words(encoder: Encoder, words: Sequence[str]) -> Floats:
    """(words, 2, d): as the subject, and as something present. The new ones are read in one batch."""
    slots = [_slot(encoder, word) for word in words]
    if new := [(word, slot) for word, slot in zip(words, slots, strict=True) if not slot]:
        texts = [text for word, _ in new for text in (f"a photo of {word}", *_presences(word))]
        for (_, slot), (subject, *present) in zip(
            new, np.split(encoder.encode_text(texts), len(new)), strict=True
        ):
            slot.append(_directions(encoder, np.stack([subject, sum(present)])))
    return np.array([slot[0] for slot in slots])


@lru_cache(maxsize=2048)
def _slot(encoder: Encoder, word: str) -> list[Floats]:
    """Where a recent word's directions are kept."""
    return []


def _presences(text: str) -> list[str]:
    return [f"there is a {text} in the scene.", f"a photo with {text} in it."]


def _directions(encoder: Encoder, features: Floats) -> Floats:
    """Less their share of nonsense, which fits every picture fairly well. Little is left of gibberish."""
    centre = _nonsense(encoder).embeddings.centre
    directions, vague = unit(unit(features) - centre), _vague(encoder)
    return directions - np.outer(directions @ vague, vague)


@lru_cache(maxsize=2)
def _vague(encoder: Encoder) -> Floats:
    features = encode_cached(encoder, [f"a photo of {word}" for word in NONSENSE])
    return unit(unit(features - _nonsense(encoder).embeddings.centre).mean(axis=0))


@lru_cache(maxsize=2)
def _nonsense(encoder: Encoder) -> ZeroShot:
    return ZeroShot.build(Vocabulary.of(NONSENSE), encoder)


@lru_cache(maxsize=2 * len(CHOICES))
def _choices(encoder: Encoder, group: str) -> Floats:
    texts = [f"a photo of {phrase.format(word)}" for word in group.split() for phrase in CHOICES[group]]
    return unit(
        encode_cached(encoder, texts).reshape(len(group.split()), len(CHOICES[group]), -1).sum(axis=1)
    )


def _log_share(features: Floats, spread: Floats, group: Floats, place: int) -> Floats:
    fits = 2 * SHARPNESS * (features @ group.T) / np.maximum(spread, LEAST_SPREAD)
    return np.maximum(fits[:, place] - np.logaddexp.reduce(fits, axis=1), -8)


def _weighted(signals: Signals, weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items() if name in signals))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
