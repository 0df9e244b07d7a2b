"""The scorer with the real default encoder, on photos that its weights were not fitted on."""

import numpy as np
import pytest
from PIL import Image, ImageFilter
from sklearn.metrics import average_precision_score

from annotator.annotation import SHOWN
from annotator.arrays import unit
from annotator.encoders import load_encoder
from annotator.encoders.pipeline import encode_files
from annotator.examples import Example
from annotator.labels import read_labels
from annotator.model.model import Model
from annotator.pictures.decode import read_picture
from annotator.training import train
from annotator.words.locating import locate
from annotator.words.text_cache import encode_cached
from annotator.words.text_embeddings import all_texts
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary, read_vocabulary
from annotator.words.zero_shot import ZeroShot, fitted_weights
from benchmarks.zero_shot_fit import BOUNDS


@pytest.fixture(scope="module")
def encoder(data):
    return load_encoder("clip")


@pytest.fixture(scope="module")
def scorer(encoder):
    return ZeroShot.build(built_in_vocabulary(), encoder)


@pytest.fixture(scope="module")
def photos(data):
    return read_labels(data / "photos.csv").rows


@pytest.fixture(scope="module")
def encoded(encoder, photos):
    return list(encode_files(encoder, (photo.path for photo in photos)))


@pytest.fixture(scope="module")
def features(encoded):
    return np.array([each.features for each in encoded])


@pytest.fixture(scope="module")
def regions(encoded):
    return [each.regions for each in encoded]


@pytest.fixture(scope="module")
def gull(photos):
    return [photo.path.stem for photo in photos].index("000000126107")


@pytest.fixture(scope="module")
def corel(data):
    """Features and keywords of Corel's test pictures."""
    rows = read_labels(data / "corel5k" / "test.csv").rows
    with np.load(data / "features" / "corel5k-clip.npz") as stored:
        features = dict(zip(stored["paths"].tolist(), unit(stored["features"]), strict=True))
    return np.array([features[row.named] for row in rows]), [row.keywords for row in rows]


def shown(scorer, features, regions=()):
    probabilities = scorer.probabilities(features, regions)
    return [{scorer.words[j] for j in np.flatnonzero(row >= SHOWN)} for row in probabilities]


def test_the_gull_is_a_bird_by_the_sea(scorer, features, regions, gull):
    assert {"seagull", "bird", "sea", "sky"} <= shown(scorer, features, regions)[gull]


def test_person_is_found_on_photos_with_people(scorer, features, regions, photos):
    tagged = np.array(["person" in tags for tags in shown(scorer, features, regions)])
    people = np.array(["person" in photo.keywords for photo in photos])
    assert tagged[people].mean() >= 0.7
    assert tagged[~people].mean() <= 0.1


def test_an_ordinary_photo_gets_a_handful_of_tags(scorer, features):
    counts = np.array([len(tags) for tags in shown(scorer, features)])
    assert 1 <= counts.min() <= counts.max() <= 12
    assert 3 <= np.percentile(counts, 25) <= np.percentile(counts, 75) <= 8


def test_blank_noisy_and_unrecognisably_blurred_pictures_get_no_tag(scorer, encoder, photos, features):
    noise = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    pictures = [Image.new("RGB", (300, 200), colour) for colour in ("black", "white", "grey", "skyblue")]
    pictures += [
        Image.fromarray(noise),
        read_picture(photos[0].path, 224).image.filter(ImageFilter.GaussianBlur(60)),
    ]
    assert not any(shown(scorer, encoder.encode(pictures)))
    assert scorer.substance(features).min() > 0.9


def test_a_broader_word_is_at_least_as_likely_as_its_narrower_ones(scorer, features):
    scores = dict(zip(scorer.words, scorer.probabilities(features).T, strict=True))
    for word in scorer.words:
        assert all((scores[broader] >= scores[word]).all() for broader in built_in_vocabulary().broader(word))


def test_scores_do_not_depend_on_the_batch_and_survive_saving(scorer, encoder, features, tmp_path):
    train([], encoder, for_library=True).save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model").snapshot.fallback.zero_shot
    assert loaded.words == scorer.words
    together = scorer.probabilities(np.tile(features, (5, 1)))
    np.testing.assert_allclose(loaded.probabilities(features[-1:])[0], together[-1], atol=1e-4)
    assert scorer.probabilities(features[:0]).shape == (0, len(scorer.words))


def test_regions_rank_peoples_labels_better_than_whole_pictures(encoder, data):
    # On 60 photos, the encoder's rounding alone moves the difference by a point.
    photos = read_labels(data / "coco/dev.csv").rows[:400]
    encoded = list(encode_files(encoder, (photo.path for photo in photos)))
    features, regions = np.array([each.features for each in encoded]), [each.regions for each in encoded]
    scorer = ZeroShot.build(Vocabulary.of(sorted({w for photo in photos for w in photo.keywords})), encoder)
    truth = [[word in photo.keywords for word in scorer.words] for photo in photos]
    with_regions, without = scorer.probabilities(features, regions), scorer.probabilities(features)
    assert average_precision_score(truth, with_regions) > average_precision_score(truth, without) + 0.03
    np.testing.assert_allclose(
        scorer.probabilities(features[:2], [None, regions[1]]), [without[0], with_regions[1]], atol=1e-4
    )


def test_a_word_is_located_where_its_thing_was_put(scorer, encoder, photos):
    things = {word: next(p.path for p in photos if word in p.keywords) for word in ("pizza", "elephant")}
    both = Image.new("RGB", (448, 448), "white")
    for path, corner in zip(things.values(), [(224, 0), (0, 224)], strict=True):
        both.paste(Image.open(path).resize((224, 224)), corner)
    encoded = encoder.encode_with_regions(both)
    pizza, elephant = (
        locate(w, scorer.presence(scorer.words.index(w), *encoded), encoder.grid).box for w in things
    )
    assert pizza.left > 0.4 and pizza.top + pizza.height < 0.6
    assert elephant.top > 0.4 and elephant.left + elephant.width < 0.6


@pytest.mark.parametrize("name", fitted_weights())
def test_no_weight_lowers_a_score_as_the_match_improves(name):
    for signal, weights in fitted_weights()[name].items():
        least, most = BOUNDS[signal]
        assert (least is None or min(weights) >= least) and (most is None or max(weights) <= most)


def test_the_shipped_features_of_texts_are_the_encoders(encoder):
    texts = all_texts(built_in_vocabulary())[::200]
    assert (encode_cached(encoder, texts) * encoder.encode_text(texts)).sum(axis=1).min() > 0.999


def test_a_short_list_tags_only_the_pictures_that_show_its_words(encoder, features, photos):
    scorer = ZeroShot.build(Vocabulary.of(["Pizzas", "elephant"]), encoder)
    tagged = {photo.named for photo, tags in zip(photos, shown(scorer, features), strict=True) if tags}
    assert tagged == {photo.named for photo in photos if {"pizza", "elephant"} & set(photo.keywords)}


def test_a_word_of_ones_own_is_found_through_its_narrower_words(encoder, features, gull):
    scorer = ZeroShot.build(Vocabulary.parse("seagull < Laridae\ntractor < Zone-B", "test"), encoder)
    assert shown(scorer, features)[gull] == {"seagull", "Laridae"}


@pytest.mark.parametrize("words", [[], ["w017"], ["猫", "Smith, John", "<3", "\udce5", "long " * 99]])
@pytest.mark.parametrize("with_regions", [False, True])
def test_any_words_get_probabilities(encoder, features, regions, words, with_regions):
    parts = [*regions, 0 * regions[0]] if with_regions else ()
    scorer = ZeroShot.build(Vocabulary.of(words), encoder)
    probabilities = scorer.probabilities([*features, 0 * features[0]], parts)
    assert probabilities.shape == (len(features) + 1, len(words))
    assert ((probabilities >= 0) & (probabilities <= 1)).all()


def test_words_rank_pictures_better_than_plain_cosines(encoder, corel, data):
    features, keywords = corel
    scorer = ZeroShot.build(read_vocabulary(data / "corel5k" / "vocabulary.txt"), encoder)
    truth = [[word in words for word in scorer.words] for words in keywords]
    cosines = features @ encoder.encode_text([f"a photo of {word}" for word in scorer.words]).T
    ours = average_precision_score(truth, scorer.probabilities(features))
    assert ours > average_precision_score(truth, cosines) + 0.02


def test_a_librarys_model_keeps_the_prior_of_its_pictures(encoder, features, photos, tmp_path):
    elephants = features[["elephant" in photo.keywords for photo in photos]]
    untagged = [Example(str(n), elephants[n % len(elephants)]) for n in range(30)]
    train([], encoder, for_library=True, untagged=untagged).save(tmp_path / "model")
    scorer = Model.load(tmp_path / "model").snapshot.fallback.zero_shot
    prior = dict(zip(scorer.words, scorer.prior, strict=True))
    assert prior["elephant"] > prior["dog"] + 1 and prior["dog"] == prior["poodle"] == prior["horse"]
