"""The fused method on real features and the real text encoder. Only training rows are used."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from annotator.annotator import Annotator
from annotator.encoders import load_encoder
from annotator.evaluation import evaluate
from annotator.examples import Example
from annotator.training import train
from benchmarks.datasets import Mute, examples, folds, reworded, vocabulary
from tests.annotator.synthetic import shown, untagged


@pytest.fixture(scope="module")
def corel(data):
    known, asked = folds(examples("corel5k", "train", published=True))[0]
    return known[:1500], asked[:400]


@pytest.fixture(scope="module")
def clip(data):
    return load_encoder("clip")


@pytest.fixture(scope="module")
def model(corel, clip):
    return train(corel[0], clip)


def test_it_beats_the_first_paper_and_is_calibrated(model, corel, clip):
    ours = evaluate(model, corel[1]).quality
    papers = evaluate(train(corel[0], clip, method="multisc"), corel[1]).quality
    assert ours.f1_at_5 > papers.f1_at_5 + 0.02 and ours.mean_ap > papers.mean_ap + 0.08
    assert ours.precision_shown > 0.7 and ours.calibration_error < 0.06
    assert model.report.advice == ()


def test_blank_pictures_get_no_tag(model, clip):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8))
    blanks = [noise, *(Image.new("RGB", (640, 480), colour) for colour in ("white", "black", "grey"))]
    assert [shown(model, features) for features in clip.encode(blanks)] == [set()] * 4


def test_thirty_pictures_do_no_worse_than_none(corel, clip):
    none, few = (train(corel[0][:count], clip, vocabulary=vocabulary("corel5k")) for count in (0, 30))
    assert evaluate(few, corel[1]).quality.f1_at_5 >= evaluate(none, corel[1]).quality.f1_at_5 > 0.3


def test_opaque_codes_do_as_well_as_with_no_text_encoder(corel, clip):
    code = {word: f"X{number:03}" for number, word in enumerate(vocabulary("corel5k").words)}
    known, asked = (reworded(part, lambda words: map(code.get, words)) for part in corel)
    with_text, without = (evaluate(train(known, encoder), asked).quality for encoder in (clip, Mute()))
    assert with_text.mean_ap > without.mean_ap - 0.01


def test_words_of_another_language_are_pointed_to_the_multilingual_encoder(corel, clip):
    danish = ("himmel", "træer", "bjerg", "hest", "blomster", "skyer")
    pictures = [replace(picture, words=(danish[i % 6],)) for i, picture in enumerate(corel[0][:30])]
    assert "siglip2" in train(pictures, clip).report.advice[0]


def test_a_few_keywords_and_corrections_take_no_built_in_tag_away(corel, clip):
    sample = untagged(corel[0][:300])
    said = [
        *(replace(picture, words=("Skagen", "Water")) for picture in corel[0][300:303]),
        *(Example(p.key, p.features, ("Rex",), keyworded=False) for p in corel[0][303:306]),
    ]
    before, after = (train(each, clip, for_library=True, untagged=sample) for each in ([], said))
    for picture in corel[1][:60]:
        assert shown(before, picture.features) <= {
            word.lower() for word in shown(after, picture.features)
        } | shown(after, picture.features)
    assert "Water" in after.words and "water" not in after.words
    assert after.themes and after.annotate(corel[1][0].features).themes


def test_diverse_tags_cost_few_right_ones(model, corel):
    annotator, scores = Annotator(model), [model.score(picture.features) for picture in corel[1]]

    def right(diverse):
        fives = (annotator.choose(each, 5, diverse) for each in scores)
        return sum(tag.word in p.words for five, p in zip(fives, corel[1], strict=True) for tag in five)

    assert 0.88 * right(False) < right(True) < right(False)
