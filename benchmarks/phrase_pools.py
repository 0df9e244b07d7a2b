"""Training pictures with the tags that an untrained library gives them, to compare with typed texts."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from annotator.annotation import SEARCHABLE
from annotator.encoders import Encoder, load_encoder
from annotator.examples import Example
from annotator.words.identity import WordIdentity
from annotator.words.phrase_fits import PhraseFits, SceneFits
from annotator.words.phrases import EncodedPhrase, encode_phrase
from annotator.words.vocabulary import built_in_vocabulary
from annotator.words.zero_shot import ZeroShot
from indexer.search.clauses import Phrase
from indexer.search.lexicon import Lexicon
from indexer.search.parser import parse


class Pool:
    def __init__(self, pictures: Sequence[Example], encoder: str = "clip") -> None:
        self.encoder, self.regions = load_encoder(encoder), [picture.regions for picture in pictures]
        self.features = np.array([picture.features for picture in pictures], np.float32)
        scorer = ZeroShot.build(built_in_vocabulary(), self.encoder)
        scores = scorer.probabilities(self.features, self.regions)
        self._scores = dict(zip(scorer.words, (scores * (scores >= SEARCHABLE)).T.copy(), strict=True))
        self._pictures = SceneFits.of(scorer.embeddings, self.features)

    def fits(self, text: str, has_vocabulary: bool = True) -> PhraseFits | None:
        """None for a text that a search would not take for one phrase."""
        if not (read := _read(self.encoder, text, has_vocabulary)):
            return None
        (phrase, encoded), none = read, np.zeros(len(self.features), np.float32)
        tags = [np.max([none, *map(self._scores.get, word.tags)], axis=0) for word in phrase.content]
        is_listed = np.array([word.is_listed for word in phrase.content])
        return PhraseFits(encoded, self._pictures, np.stack(tags, axis=1), is_listed)


@cache
def _read(encoder: Encoder, text: str, has_vocabulary: bool) -> tuple[Phrase, EncodedPhrase] | None:
    groups = parse(text, _lexicon(has_vocabulary), lambda _: False).groups
    wanted = [clause.wanted for group in groups for clause in group]
    if len(wanted) != 1 or not isinstance(phrase := wanted[0], Phrase) or not phrase.is_guessed:
        return None
    return phrase, encode_phrase(encoder, phrase.text, tuple(word.text for word in phrase.content))


@cache
def _lexicon(has_vocabulary: bool) -> Lexicon:
    words = built_in_vocabulary().words if has_vocabulary else ()
    return Lexicon(words, words, WordIdentity())
