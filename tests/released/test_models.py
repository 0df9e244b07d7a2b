"""Models of format 1, as release 0.1.0 saved them."""

import pytest

from tests.indexer import tiny
from tests.released.views import differences, of_model, scores, uncorrected
from themetag import Annotator, Library

MODELS = ("fused", "multisc", "multisc-exact", "hierarchy", "closed-vocabulary", "zero-shot", "corrections")


def changes(name, *seen):
    return differences(
        *(uncorrected(each, ("Rex", "grass")) if name == "corrections" else each for each in seen)
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_the_same_tags_scores_and_themes_and_is_left_as_it_is(name, stored, seen_of_models):
    folder = stored / "models" / name
    before = contents(folder)
    assert not changes(name, of_model(folder, stored / "new"), seen_of_models[name])
    assert contents(folder) == before


@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_is_saved_over_itself_gives_the_same(name, stored, seen_of_models):
    folder = stored / "models" / name
    Annotator(folder).model.save(folder)
    assert not changes(name, of_model(folder, stored / "new"), seen_of_models[name])


def test_a_models_corrections_still_spread(stored, seen_of_models):
    annotator, dog = Annotator(stored / "models" / "corrections"), stored / "new" / "dog.png"
    corrected = scores(next(annotator.tag(dog, top=100)).tags)
    for shot in range(3):
        annotator.model.forget(f"/photos/rex{shot}.jpg")
    plain = scores(next(annotator.tag(dog, top=100)).tags)
    assert (
        min(corrected["Rex"], seen_of_models["corrections"]["dog.png"]["scores"]["Rex"])
        > 0.5
        > plain.get("Rex", 0)
    )
    assert corrected["grass"] < plain["grass"] - 0.1


def test_a_library_takes_over_the_training_pictures_of_a_model(stored, tmp_path):
    with Library(tmp_path / "library") as library:
        library.add(stored / "new", model=stored / "models" / "fused")
        assert library.status().examples == 40
        assert {"pizza", "blåbær 2.0"} <= tiny.guessed(library.show(stored / "new" / "pizza.png"))
