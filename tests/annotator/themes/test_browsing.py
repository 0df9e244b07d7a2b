"""Themes of made-up libraries, whose words the text encoder is taken to have guessed."""

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import unit
from annotator.themes.browsing import Sample, browsing_themes
from annotator.themes.succession import History
from tests.annotator.synthetic import shot
from tests.annotator.themes.test_wording import term

VARIED = ["dog"] * 40 + ["dog snow"] * 15 + ["cat"] * 30 + ["train"] * 30 + ["pizza"] * 30


def themes(pictures, guesses=None, features=None, earlier=()):
    """Each title's pictures. A picture is its subjects, which are also its guesses unless those are given."""
    guesses = [text.split() for text in guesses or pictures]
    words = sorted({word for each in guesses for word in each})
    made = np.array([shot(*text.split(), seed=seed, noise=1.2) for seed, text in enumerate(pictures)])
    made = made if features is None else features(made)
    guessed = csr_array([[0.9 * (word in each) for word in words] for each in guesses])
    rows = np.arange(len(pictures))
    atoms = unit(made - made.mean(axis=0))
    sample = Sample(rows, list(map(str, rows)), made, atoms, csr_array(guessed.shape), guessed, 0.0 * rows)
    found, membership = browsing_themes(
        sample, list(map(term, words)), len(rows), History(earlier, members=csr_array((0, len(earlier))))
    )
    members = membership.members.toarray() > 0
    return {theme.title: set(rows[members[:, at]].tolist()) for at, theme in enumerate(found)}, found


def test_the_number_of_themes_follows_variety_and_not_size():
    expected = {"Dogs", "Dogs in the snow", "Cats", "Trains", "Pizza"}
    assert themes(VARIED)[0].keys() == themes(VARIED * 5)[0].keys() == expected


def test_words_that_go_with_the_same_pictures_make_one_theme_and_no_level():
    found, _ = themes(VARIED + ["beach"] * 30, VARIED + ["beach sea coast water sand"] * 30)
    assert [title for title, rows in found.items() if max(rows) >= len(VARIED)] == ["Beaches"]


def test_a_stray_wrong_guess_is_outvoted():
    guesses = ["dog cat" if row in (0, 20) else text for row, text in enumerate(VARIED)]
    assert themes(VARIED, guesses)[0]["Cats"] == set(range(55, 85))


def test_screenshots_of_dogs_stay_out_of_the_dogs():
    found, _ = themes(VARIED + ["screenshot dog"] * 12)
    assert found["Dogs"] == set(range(55)) and len(found["Screenshots"]) == 12


def test_a_burst_makes_no_theme():
    def with_burst(features):
        return np.vstack([features[:-30], unit(features[-1] + 0.05 * features[-30:])])

    library = VARIED * 5 + ["kite"] * 30
    assert "Kites" in themes(library)[0] and "Kites" not in themes(library, features=with_burst)[0]


def test_a_library_of_nearly_nothing_but_dogs_has_one_theme_of_them_all():
    found, _ = themes(["dog snow"] * 40 + ["dog beach"] * 40 + ["dog"] * 40 + ["cat"] * 10)
    assert found.keys() == {"Dogs", "Dogs in the snow", "Dogs on the beach", "Cats"}
    assert len(found["Dogs"]) == 120


def test_a_cover_shows_no_shot_twice_and_nothing_untypical():
    def with_copies(features):
        features[1:10] = unit(features[0] + 0.05 * features[1:10])
        return features

    pictures = ["dog wisteria flower garden" if row == 39 else text for row, text in enumerate(VARIED)]
    _, found = themes(pictures, VARIED, with_copies)
    [shown] = [list(map(int, theme.cover[:3])) for theme in found if theme.title == "Dogs"]
    assert sum(row < 10 for row in shown) <= 1 and 39 not in shown


def test_a_small_librarys_themes_make_way_for_broader_ones_as_it_grows():
    _, earlier = themes(["puppy"] * 5 + ["cat"] * 5)
    assert {theme.title for theme in earlier} == {"Puppies", "Cats"}
    _, later = themes(VARIED + ["dog puppy"] * 15, earlier=earlier)
    assert [theme.words for theme in later if theme.title == "Puppies"] == [("dog", "puppy")]
