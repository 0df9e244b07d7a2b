"""Whether a phrase's thing is there, with the real encoders, on photos that nothing was fitted on."""

import re
from dataclasses import replace

import numpy as np
import pytest

from annotator.encoders import load_encoder
from annotator.encoders.pipeline import encode_files
from annotator.examples import Example
from annotator.words.presence import LibrarySample, is_present
from benchmarks.phrase_pools import Pool
from benchmarks.phrase_queries import content, more_absent_from

THERE = (
    *("blue car", "white t-shirt", "clay court", "white hat", "red flowers", "passenger jet", "wet road"),
    *("seagull flying waves", "horses on a beach", "upside-down sign", "noodles with broccoli"),
)
GIBBERISH = ("xyzzy", "asdfghjkl", "nonexistentword", "qwfp arst")
HORSES = "000000214753.jpg"


@pytest.fixture(scope="module")
def photos(data):
    paths = sorted((data / "photos").glob("*.jpg"))
    encoded = zip(paths, encode_files(load_encoder("clip"), paths), strict=True)
    return [Example(path.name, each.features, (), regions=each.regions) for path, each in encoded]


@pytest.fixture(scope="module")
def pool(photos):
    return Pool(photos)


@pytest.fixture(scope="module")
def absent(data):
    rows = (data / "photos.csv").read_text("utf-8").splitlines()
    return more_absent_from([content(re.sub(r"\W", " ", row)) for row in rows])


def is_there(fits, regions):
    library = LibrarySample(len(regions), fits.pictures.features)
    return is_present(fits, lambda rows: [regions[row] for row in rows], library)


def matches(fits):
    return fits.matches(fits.order_by_looks().max())


@pytest.mark.parametrize("has_vocabulary", [True, False])
@pytest.mark.parametrize("with_regions", ["all", "every other", "none"])
def test_what_is_there_is_present_and_most_other_things_are_not(pool, absent, with_regions, has_vocabulary):
    regions = [
        each if with_regions == "all" or (with_regions == "every other" and row % 2) else None
        for row, each in enumerate(pool.regions)
    ]

    def share_present(texts):
        phrases = [fits for text in texts if (fits := pool.fits(text, has_vocabulary))]
        return np.mean([is_there(fits, regions) for fits in phrases])

    assert share_present(THERE) >= (0.9 if with_regions == "all" else 0.8)
    assert share_present(absent) <= 0.2
    assert share_present(GIBBERISH) == 0


@pytest.mark.parametrize("copies", [1, 40])
def test_a_library_of_one_picture_or_of_its_copies_has_what_it_shows(photos, copies):
    pool = Pool([photo for photo in photos if photo.key == HORSES] * copies)
    assert is_there(pool.fits("horses and their riders"), pool.regions)
    assert not is_there(pool.fits("pink birthday cake"), pool.regions)


def test_signals_unlike_those_of_the_fit_leave_it_to_the_subjects_fit(pool, absent):
    def is_there_with_a_strange_encoder(text):
        fits = pool.fits(text, has_vocabulary=False)
        strange = replace(fits, phrase=replace(fits.phrase, vagueness=5.0))
        return is_there(strange, [None] * len(pool.regions))

    assert is_there_with_a_strange_encoder("passenger jet") and is_there_with_a_strange_encoder(
        "horses on a beach"
    )
    assert np.mean(list(map(is_there_with_a_strange_encoder, absent))) <= 0.2


def test_a_tag_never_takes_a_match_away(pool):
    random = np.random.default_rng(0)
    for before in map(pool.fits, THERE):
        after = replace(before, tags=np.maximum(before.tags, random.random(before.tags.shape) < 0.1))
        assert is_there(after, pool.regions) >= is_there(before, pool.regions)
        assert (matches(after) >= matches(before)).all()


def test_a_poor_best_fit_does_not_make_a_match_of_much_of_the_library(pool):
    for text in ("grandma birthday", "old friends", "white hat"):
        assert 1 <= matches(pool.fits(text)).sum() <= len(pool.features) / 5, text
