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
NO_TAG = 0.05
"""The score that stands for a word which a picture is not tagged with."""
VAGUE = 0.1
USUAL = 0.5
"""The likeness to everyday scenes of a common word. A rare one counts as that where it is a tag."""
TAG_SIGNALS = ("tags", "weakest tag", "rarest untagged")
EXAMPLES = 10
"""The best pictures, which lift those that look like them."""
LARGEST_LIBRARY = 100_000
"""Among more pictures some fit any phrase by chance, so the best must be better. Past this, no more so."""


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


@dataclass(frozen=True, slots=True)
class EncodedPhrase:
    embeddings: TextEmbeddings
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

    def order(self, signals: Signals) -> Floats:
        """(pictures,): the higher, the better."""
        return self._weighted(signals, "order") - signals["blankness"]

    def bar(self, best: Signals, library_size: int) -> float | None:
        """The `order` from which a picture is nearly as good as the best in the library, whose signals these
        are. None if even they do not fit so well that the library must hold the thing."""
        size = {"library size": np.log([min(max(library_size, 1), LARGEST_LIBRARY)], dtype=np.float32)}
        kind = self._length if len(self.words) > 1 else "word" if self.is_ordinary else "odd word"
        proof = _weights()[f"proof, {kind}"]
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

    def signals(self, pictures: SceneFits, tags: Floats, is_listed: Flags) -> Signals:
        """`tags` is (pictures, words): each word's score, or 0. Only a listed word is on all that show it."""
        features, spread, texts = pictures.features, pictures.spread, np.vstack([self.subject, self.words])
        fits = (features @ texts.T - pictures.mean) / spread
        words, tagged = fits[:, 1:], np.log(np.maximum(tags, NO_TAG))
        likeness = np.sort(texts @ self.embeddings.scenes.T, axis=1)[:, -8:].mean(axis=1)
        usual = likeness[1:] + tags[:, :MOST_WORDS] * np.maximum(USUAL - likeness[1:], 0)
        signals = {
            **pictures.signals,
            "subject": fits[:, 0],
            # A dog in water fits "tiger in water" rather well, but not "tiger".
            "weakest word": words.min(axis=1),
            "mean word": words.mean(axis=1),
            "doubt": np.logaddexp(0, 2 * (1 - words)).mean(axis=1),
            "tags": (tagged - np.log(NO_TAG)).mean(axis=1),
            "weakest tag": tagged[:, is_listed].min(axis=1, initial=0),
            "choices": sum((_log_share(features, spread, *each) for each in self.choices), np.zeros(1)),
            "listed": is_listed.mean(keepdims=True),
            "all listed": is_listed.all(keepdims=True),
            "length": np.log([len(is_listed)]),
            # Words that everyday scenes are described with are likelier to be there at all.
            "rarest word": likeness[1:].min(keepdims=True),
            "rarest untagged": usual.min(axis=1),
            "usual words": likeness[1:].mean(keepdims=True),
            "usual phrase": likeness[:1],
            "vagueness": np.array([self.vagueness]),
            # Past that of a general word, it is a sign of something that no picture can show.
            "great vagueness": np.array([max(self.vagueness - VAGUE, 0)]),
            "constant": np.ones(1),
        }
        return {name: signal.astype(np.float32) for name, signal in signals.items()}

    def second_look(self, features: Floats, regions: Sequence[Ints | None]) -> Floats:
        """What to add to the order of the best pictures, which are given best first. Never less than 0."""
        gains = self._weighted(self.closer_signals(features, regions), "order")
        return gains - gains.min()

    def closer_signals(self, features: Floats, regions: Sequence[Ints | None]) -> Signals:
        """A picture that has no regions gets the mean of the others."""
        fits = np.zeros((len(features), 1 + len(self.words)), np.float32)
        if rows := [row for row, parts in enumerate(regions) if parts is not None]:
            directions = np.vstack([self.subject, self.words])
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
    (subject,), (vagueness,) = _directions(encoder, read_subject(encoder, text)[None])
    each = _words(encoder, [word.lower() for word in words[:MOST_WORDS]])
    typed = text.lower().replace("grey", "gray").split()
    choices = [_choices(encoder)[word] for word in typed if any(word in group.split() for group in CHOICES)]
    embeddings, is_ordinary = _nonsense(encoder).embeddings, len(words) > 1 or is_english(words[0])
    return EncodedPhrase(
        embeddings, subject, float(vagueness), each, choices, len(words) >= LONG, is_ordinary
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


def _log_share(features: Floats, spread: Floats, group: Floats, place: int) -> Floats:
    fits = 2 * SHARPNESS * (features @ group.T) / np.maximum(spread, LEAST_SPREAD)
    return np.maximum(fits[:, place] - np.logaddexp.reduce(fits, axis=1), -8)


def _weighted(signals: Signals, weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items() if name in signals))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
