"""Scoring many pictures together, and again from their stored scores."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from annotator.annotation import SEARCHABLE, Annotation
from annotator.examples import Example
from annotator.model.batch import Batch, EncodedPicture
from annotator.model.model import Model
from annotator.model.snapshot import Snapshot
from annotator.training import train
from tests.annotator.synthetic import Mute, collection

KEYWORDED, OTHERS = list(collection(100)), list(collection(40, seed=1))
PICTURES = [EncodedPicture(p.features, p.key, given=p.words[:1] * (n % 2)) for n, p in enumerate(OTHERS)]
DOG = next(picture for picture in OTHERS if set(picture.words) == {"dog", "street"})
TRAINED_DOG = next(picture for picture in KEYWORDED if picture.words == ("dog",))

CHANGES = {
    "a new word": (Example(DOG.key, DOG.features, ("Rex",), keyworded=False), False),
    "a removal": (Example(DOG.key, DOG.features, (), ("dog",), keyworded=False), False),
    "a keyword taken back": (Example(TRAINED_DOG.key, TRAINED_DOG.features, (), ("dog",)), True),
}


@pytest.fixture(scope="module", params=["fused", "multisc"])
def snapshot(request):
    return train(KEYWORDED, Mute, method=request.param).snapshot


def again(model, pictures, earlier):
    return model.annotate_all([replace(p, earlier=e) for p, e in zip(pictures, earlier, strict=True)])


def test_a_picture_gets_the_same_alone_as_among_others(snapshot):
    model = Model(snapshot)
    assert model.annotate_all(PICTURES) == [model.annotate_all([picture])[0] for picture in PICTURES]


@pytest.mark.parametrize(("example", "changes_fusion"), CHANGES.values(), ids=CHANGES)
def test_stored_scores_give_what_scoring_anew_gives(snapshot, example, changes_fusion):
    model = Model(snapshot)
    before = model.annotate_all(PICTURES)
    model.teach(example)

    with patch.object(Snapshot, "fuse", autospec=True, side_effect=Snapshot.fuse) as fuse:
        after = again(model, PICTURES, before)

    assert fuse.called == changes_fusion
    assert after == model.annotate_all(PICTURES)
    assert [each.annotation for each in after] != [each.annotation for each in before]


def test_themes_follow_a_removal_with_no_prefetch_and_a_forgotten_voter_with_one():
    model = Model(train(KEYWORDED, Mute).snapshot)
    before = model.annotate_all(PICTURES)
    model.teach(CHANGES["a removal"][0])
    with patch.object(Batch, "queries", autospec=True, side_effect=Batch.queries) as queries:
        after = again(model, PICTURES, before)
    assert not any(rows for (_, rows), _ in queries.call_args_list)
    assert [each.annotation.themes for each in after] != [each.annotation.themes for each in before]

    for picture in KEYWORDED[::2]:
        model.forget(picture.key)
    assert again(model, PICTURES, after) == model.annotate_all(PICTURES)


def test_scores_that_were_stored_in_another_layout_are_made_anew(snapshot):
    model = Model(snapshot)
    before = model.annotate_all(PICTURES)
    assert again(model, PICTURES, [replace(each, scores=b"unknown") for each in before]) == before


def test_tags_that_are_chosen_for_a_whole_batch_are_those_of_each_pictures_scores(snapshot):
    model = Model(snapshot)
    for annotated, scores in zip(model.annotate_all(PICTURES), model.score_all(PICTURES), strict=True):
        assert annotated.annotation == Annotation(scores.at_least(SEARCHABLE), scores.themes)


def test_stored_scores_are_not_used_for_other_pixels_or_other_given_words(snapshot):
    model = Model(snapshot)
    before = model.annotate_all(PICTURES)
    for changed in (PICTURES[::-1], [replace(picture, given=["snow"]) for picture in PICTURES]):
        assert again(model, changed, before) == model.annotate_all(changed)
