import numpy as np

from annotator.arrays import unit
from annotator.model.diversity import Diversity
from annotator.model.scores import Scores, with_broader
from annotator.words.vocabulary import Vocabulary

VOCABULARY = Vocabulary.parse("sea\nocean\ngull < bird\nboat\nsky", "words")
VECTORS = unit(np.eye(6) + np.diag([1, 0, 0, 0, 0], k=-1) * 2)


def choose(top, **probabilities):
    scores = np.array([probabilities.get(word, 0) for word in VOCABULARY.words])
    chosen = Diversity(VECTORS, VOCABULARY.broader, np.empty(0)).choose(
        Scores(VOCABULARY.words, scores, scores, np.arange(6)), top
    )
    return [tag.word for tag in chosen]


def test_a_near_synonym_and_a_broader_word_make_way_for_other_aspects():
    assert choose(3, sea=0.9, ocean=0.85, bird=0.8, gull=0.7, boat=0.2) == ["sea", "gull", "boat"]


def test_with_no_number_asked_for_only_likely_words_are_given():
    assert choose(None, sea=0.9, ocean=0.85, bird=0.6, gull=0.4, boat=0.2) == ["sea", "bird"]
    assert choose(None, sky=0.1) == []


def test_more_words_than_there_are_gives_them_all():
    assert len(choose(10, sea=0.9)) == 6


def test_a_given_word_makes_its_broader_words_likely():
    after = dict(zip(VOCABULARY.words, with_broader(np.zeros(6), VOCABULARY, ["Gulls"]), strict=True))
    assert {word for word, score in after.items() if score > 0.5} == {"bird"}
