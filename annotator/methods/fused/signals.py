"""The signals that make a word's score. Its logit is their weighted sum."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from annotator.arrays import Floats
from annotator.methods.fused.label_statistics import USUAL_TRUST, LabelStatistics, Text
from annotator.methods.fused.neighbours import Neighbourhood, tally
from annotator.sparse.dictionary import Dictionary, Query
from annotator.sparse.layers import score_words

# Each signal's weight before any picture is held out: about what training rows of Corel-5k and Flickr8k give.
PRIOR = {
    "constant": -3.3,
    "frequency": 0.15,
    "kernel ridge": 2.8,
    "kernel ridge, for the word's frequency": 0.35,
    "linear, for the word's frequency": 0.3,
    "votes": 0.6,
    "layer 1": 0.3,
    "layer 2": 0.0,
    "zero-shot": 0.1,
    "zero-shot, by trust": 0.05,
    "text": 0.6,
    "text, by trust": 0.45,
    "text of the neighbours": -0.85,
    "trust": -1.3,
}


def signals(
    query: Query,
    near: Neighbourhood,
    dictionary: Dictionary,
    labels: csr_array,
    statistics: LabelStatistics,
    text: Text | None,
    zero_shot: Floats | None,
) -> Floats:
    """(signals, words), in the order of PRIOR. With no text encoder, its signals are 0."""
    frequency = statistics.frequency
    spread = np.sqrt(frequency * (1 - frequency))
    local = near.estimate(labels, statistics)
    code = query.code.below(labels.shape[0])

    table = np.zeros((len(PRIOR), len(frequency)), np.float32)
    table[:8] = (
        np.ones_like(frequency),
        logit(frequency) + 4,
        local,
        np.arcsinh(local / spread),
        statistics.linear @ query.picture / spread,
        np.log(tally(labels, near.rows, near.votes) + 0.003) + 3,
        np.sqrt(tally(labels, code.rows, np.abs(code.weights))),
        score_words(query.picture, dictionary.atoms, code, labels, dictionary.word_penalty),
    )
    if text is not None and zero_shot is not None:
        meaning = logit(np.clip(zero_shot, 1e-5, 1 - 1e-3)) + 3
        score = text.directions @ query.picture - text.usual
        trust = statistics.trust / USUAL_TRUST
        table[8:] = (
            meaning,
            meaning * trust,
            score,
            score * trust,
            score - text.directions @ near.rest,
            trust**2,
        )
    return table
