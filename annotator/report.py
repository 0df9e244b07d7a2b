"""What `train`, `learn` and `eval` say of a model. Figures are shares, from 0 to 1."""

from dataclasses import dataclass

from annotator.annotation import SHOWN


@dataclass(frozen=True, slots=True)
class WordQuality:
    word: str
    pictures: int
    """Those of the judged pictures that truly have the word."""
    precision: float
    """With five words a picture, as is `recall`."""
    recall: float
    average_precision: float


@dataclass(frozen=True, slots=True)
class Quality:
    """Means are over the words that at least one of the pictures truly has."""

    pictures: int
    words: int
    precision_at_5: float
    recall_at_5: float
    f1_at_5: float
    """The harmonic mean of the two means above, as in the papers: not a mean of each word's F1."""
    n_plus: int
    """The number of words with any recall."""
    f1_own_cut: float
    """F1 when the cross-validated cut decides how many words a picture gets."""
    mean_ap: float
    shown_per_picture: float
    precision_shown: float | None
    """The share of shown tags that are right. None if no tag is shown."""
    recall_shown: float
    calibration_error: float | None
    """The mean distance between shown tags' scores and the share of them that is right, in steps of 0.1."""


@dataclass(frozen=True, slots=True)
class Report:
    pictures: int
    words: int
    themes: int
    quality: Quality | None = None
    """On training pictures that were each held out. None where there are too few."""
    by_word: tuple[WordQuality, ...] = ()
    unseen_words: tuple[str, ...] = ()
    """Words that cannot be seen in pixels. The model gives them to no picture."""
    advice: tuple[str, ...] = ()
    threshold: float = SHOWN
    """Tags are shown from this score up."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A labelled picture that could not be used."""

    path: str
    row: int
    error: str


@dataclass(frozen=True, slots=True)
class Evaluation:
    quality: Quality
    by_word: tuple[WordQuality, ...]
    unknown_words: tuple[str, ...]
    """Words of the labels that the model does not have. They are not judged."""
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
