"""Telling a name that is also a word (the horse `Daisy`) from the word with a capital (`Tiger`)."""

from collections.abc import Sequence

import numpy as np

from annotator.arrays import Floats
from annotator.words.identity import WordIdentity
from annotator.words.zero_shot import ZeroShot

LOOKED_AT = 16
UNLIKE = 0.02
"""The mean zero-shot probability under which a word's pictures do not show its listed meaning."""


class Namesakes:
    def __init__(self, zero_shot: ZeroShot, identity: WordIdentity) -> None:
        self._zero_shot, self._identity = zero_shot, identity
        self._columns = {identity.key(word): column for column, word in enumerate(zero_shot.words)}

    def may_be(self, typed: str) -> bool:
        """Whether it is a listed word in another case or number, as "glass" is of "glasses"."""
        column = self._columns.get(self._identity.key(typed))
        return column is not None and typed != self._identity.name(self._zero_shot.words[column])

    def is_one(self, typed: str, features: Sequence[Floats]) -> bool:
        """Given the features of the pictures that people gave this spelling."""
        if not features:
            return False
        probabilities = self._zero_shot.probabilities(np.array(features[:LOOKED_AT], np.float32))
        return bool(probabilities[:, self._columns[self._identity.key(typed)]].mean() < UNLIKE)
