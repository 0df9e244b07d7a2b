"""The signals that make a word's score. Its logit is their weighted sum."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from annotator.arrays import Floats
from annotator.methods.fused.label_statistics import USUAL_TRUST, LabelStatistics, Text
from annotator.methods.fused.neighbours import Neighbourhood, tally
from annotator.sparse.dictionary import Query

PRIOR = {
    "constant": -3.3,
    "frequency": 0.15,
    "kernel ridge": 2.8,
    "kernel ridge, for the word's frequency": 0.35,
    "linear, for the word's frequency": 0.3,
    "votes": 0.6,
    "layer 1": 0.3,
    "zero-shot": 0.1,
    "zero-shot, by trust": 0.05,
    "text": 0.6,
    "text, by trust": 0.45,
    "text of the neighbours": -0.85,
    "trust": -1.3,
}
"""Each signal's weight before any picture is held out: about what `python -m benchmarks.few_pictures prior`
fits on the training rows of Corel-5k and Flickr8k. The names are stored in models."""


def signals(
    query: Query,
    near: Neighbourhood,
    labels: csr_array,
    statistics: LabelStatistics,
    text: Text | None,
    zero_shot: Floats | None,
) -> dict[str, Floats]:
    """For each name in PRIOR, a value for each word. With no text encoder, its signals are 0."""
    frequency = statistics.frequency
    spread = np.sqrt(frequency * (1 - frequency))
    local = near.estimate(labels, statistics)
    code = query.code.below(labels.shape[0])
    from_pictures = {
        "constant": np.ones_like(frequency),
        "frequency": logit(frequency) + 4,
        "kernel ridge": local,
        "kernel ridge, for the word's frequency": np.arcsinh(local / spread),
        "linear, for the word's frequency": statistics.linear @ query.picture / spread,
        "votes": np.log(tally(labels, near.rows, near.votes) + 0.003) + 3,
        "layer 1": np.sqrt(tally(labels, code.rows, np.abs(code.weights))),
    }
    if text is None or zero_shot is None:
        return dict.fromkeys(PRIOR, np.zeros_like(frequency)) | from_pictures
    zero_shot_logit = logit(np.clip(zero_shot, 1e-5, 1 - 1e-3)) + 3
    score = text.directions @ query.picture - text.usual
    trust = statistics.trust / USUAL_TRUST
    return from_pictures | {
        "zero-shot": zero_shot_logit,
        "zero-shot, by trust": zero_shot_logit * trust,
        "text": score,
        "text, by trust": score * trust,
        "text of the neighbours": score - text.directions @ near.rest,
        "trust": trust**2,
    }
