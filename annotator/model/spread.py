"""How far each of a library's words spreads, as its training has judged."""

from dataclasses import dataclass

from annotator.arrays import Floats

SCORER_CREDIT = 3.0
"""The scorer is calibrated on held-out pictures, so a word needs less evidence to spread through it."""
NON_VISUAL = -1.0
"""Under these log-odds a word is reported as one that cannot be seen."""


@dataclass(frozen=True)
class Spread:
    """Each array has a value for each of the snapshot's words."""

    log_odds: Floats
    """That the word is visible, by its keywords. 0 for a word with none."""
    by_meaning: Floats
    """What its zero-shot probability is multiplied by."""


@dataclass(frozen=True)
class Partial:
    """Each array has a value for each of the scorer's words."""

    doubts: Floats
    """From 0 to 1: that the word is missing from keyworded pictures that show it."""
    preceded: Floats
    """How many pictures were keyworded before the word came."""


@dataclass(frozen=True)
class Weights:
    """What the two parts of each word's score are multiplied by."""

    trained: Floats
    zero_shot: Floats
