"""A new model's words: first its own vocabulary's, then the built-in ones, then people's others."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from annotator.arrays import Floats
from annotator.encoders import Encoder
from annotator.examples import Example
from annotator.progress import Progress
from annotator.words.fallback import ZeroShotFallback
from annotator.words.identity import OPEN, WordIdentity
from annotator.words.label_index import LabelIndex
from annotator.words.namesakes import Namesakes
from annotator.words.vocabulary import Vocabulary
from annotator.words.word_list import WordList
from annotator.words.zero_shot import ZeroShot


@dataclass(frozen=True)
class LabelSpace:
    label_index: LabelIndex
    own: Vocabulary
    """The scorer's words: the closed vocabulary, or else keywords."""
    listed: Vocabulary | None
    """The list that can be scored by meaning alone, if the encoder reads text."""
    zero_shot: ZeroShot | None
    outside: list[str]
    """People's words that a closed vocabulary leaves out."""

    @classmethod
    def of(
        cls,
        examples: Sequence[Example],
        identity: WordIdentity,
        by_meaning: bool,
        encoder: Encoder,
        progress: Progress,
    ) -> "LabelSpace":
        """Each word is in people's commonest spelling. With `by_meaning`, listed words are words too."""
        listed = identity.listed if by_meaning and encoder.reads_text else None
        zero_shot = ZeroShot.build(listed, encoder, progress) if listed else None
        counts = Counter(word for example in examples for word in example.words)
        said = sorted(counts, key=lambda word: (-counts[word], word))
        closed = identity.closed
        namesakes = _namesakes(examples, said, zero_shot, identity) if zero_shot and not closed else set()
        index = LabelIndex(closed.words if closed else (), identity, namesakes)
        for word in (*said, *map(identity.name, listed.words if listed else ())):
            index.learn(word)
        outside = [word for word in sorted(said) if index.number(word) is None]
        return cls(index, closed or Vocabulary.of(()), listed, zero_shot, outside)

    def scoring(self, keywords: Iterable[str]) -> "LabelSpace":
        """The same words, with these first, as the scorer's."""
        index = self.label_index
        if index.identity.closed:
            return self
        own = sorted({index.words[number] for typed in set(keywords) for number in index.numbers([typed])})
        ordered = LabelIndex(dict.fromkeys((*own, *index.words)), index.identity, index.namesakes)
        return replace(self, label_index=ordered, own=Vocabulary.of(own))

    @property
    def all(self) -> tuple[str, ...]:
        return tuple(self.label_index.words)

    @property
    def fallback(self) -> ZeroShotFallback | None:
        if self.listed is None or self.zero_shot is None:
            return None
        return ZeroShotFallback(self.listed, self.zero_shot, self.label_index.columns(self.zero_shot.words))


def kept_apart(examples: Sequence[Example]) -> WordList:
    """A label file that gives one picture both "person" and "people" means two words by them."""
    apart: set[str] = set()
    for words in {example.words for example in examples}:
        spellings = {word.casefold(): word for word in words}.values()
        keys = Counter(map(OPEN.key, spellings))
        apart.update(word for word in spellings if keys[OPEN.key(word)] > 1)
    return WordList(Vocabulary.of({word.casefold(): word for word in sorted(apart)}.values()))


def _namesakes(
    examples: Sequence[Example], said: Sequence[str], zero_shot: ZeroShot, identity: WordIdentity
) -> set[str]:
    judge = Namesakes(zero_shot, identity)
    candidates = set(filter(judge.may_be, said))
    features: dict[str, list[Floats]] = defaultdict(list)
    for example in sorted(examples, key=lambda each: each.key) if candidates else ():
        for word in candidates.intersection(example.words):
            features[word].append(example.features)
    return {word for word in candidates if judge.is_one(word, features[word])}
