import numpy as np
from scipy.special import expit

from annotator.words.rivals import contested, log_prior, species_of
from annotator.words.vocabulary import Vocabulary

DOG_HORSE_POODLE = np.array([0, 1, 0])
LOGITS = np.array([3.0, 1.0, 2.0])


def test_words_of_a_flat_list_are_of_the_kinds_of_their_built_in_namesakes():
    words = Vocabulary.of(["Dogs", "poodle", "foal", "horse", "animal", "hot dog", "w017"])
    species = dict(zip(words.words, species_of(words), strict=True))
    assert 0 <= species["Dogs"] == species["poodle"] != species["foal"] == species["horse"] >= 0
    assert species["animal"] == species["hot dog"] == species["w017"] == -1


def test_a_sure_dog_explains_away_a_horse_in_the_same_place():
    one_place = np.array([[9.0, 8, 8], [0, 0, 0]])
    dog, horse, poodle = expit(contested(LOGITS, DOG_HORSE_POODLE, one_place))
    assert dog > poodle > 0.5 > horse and dog + horse < 1


def test_a_horse_beside_a_dog_stays():
    two_places = np.array([[12.0, 0, 12], [0, 12, 0]])
    np.testing.assert_allclose(contested(LOGITS, DOG_HORSE_POODLE, two_places), LOGITS, atol=0.01)


def test_a_doubtful_animal_is_of_the_kind_that_the_library_is_full_of():
    one_place, doubtful = np.array([[8.0, 9, 8], [0, 0, 0]]), np.array([1.0, 2.0, -3.0])
    among_dogs = log_prior(np.tile([True, False, False], (300, 1)), DOG_HORSE_POODLE)
    among_few = log_prior(np.tile([True, False, False], (2, 1)), DOG_HORSE_POODLE)

    def shown(logits, fits, prior):
        return (contested(logits, DOG_HORSE_POODLE, fits, prior) > 0).tolist()

    assert shown(doubtful, one_place, among_few) == [False, True, False]
    assert shown(doubtful, one_place, among_dogs) == [True, False, False]
    assert shown(np.array([-3.0, 4, -5]), one_place, among_dogs) == [False, True, False]
    assert shown(doubtful, np.array([[12.0, 0, 12], [0, 12, 0]]), among_dogs) == [True, True, False]
