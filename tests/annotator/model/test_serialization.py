import json
from dataclasses import fields, replace

import pytest

from annotator.errors import ThemetagError
from annotator.examples import Example
from annotator.methods.registry import METHODS
from annotator.model import format, serialization
from annotator.model.model import Model
from annotator.training import train
from tests.annotator.synthetic import Mute, collection, shot

PICTURES = [
    *collection(60),
    Example("rex", shot("rex"), ("Rex",), ("dog",), keyworded=False, context=("park",)),
]


@pytest.fixture
def folder(tmp_path):
    train(PICTURES, Mute).save(tmp_path / "mødel")
    return tmp_path / "mødel"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_says_and_knows_the_same(method, tmp_path):
    model = train(PICTURES, Mute, method=method)
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    for features in (shot("dog", "snow"), shot("rex", seed=1)):
        assert loaded.annotate(features) == model.annotate(features)
    assert (loaded.report, loaded.themes) == (model.report, model.themes)
    assert list(loaded.examples())[-1] == PICTURES[-1]
    assert {file.suffix for file in contents(tmp_path)} == {".json", ".npy", ".faiss"}


def test_teaching_a_loaded_model_leaves_its_folder_alone(folder):
    before = contents(folder)
    Model.load(folder).teach(Example(PICTURES[0].key, PICTURES[0].features, ("other",)))
    assert contents(folder) == before


def test_what_is_taught_after_training_is_not_saved(folder, tmp_path):
    model = Model.load(folder)
    model.teach(Example(PICTURES[0].key, PICTURES[0].features, ("other",)))
    model.forget(PICTURES[1].key)
    model.save(tmp_path / "again")
    assert sorted(contents(tmp_path / "again").values()) == sorted(contents(folder).values())


def test_the_format_names_every_field_of_its_parts():
    for part in (*format.PARTS, format.TEXT_EMBEDDINGS):
        assert sorted(part.attributes.values()) == sorted(field.name for field in fields(part.cls))


def test_weights_go_by_their_signals_names_in_any_order(folder):
    snapshot = Model.load(folder).snapshot
    scorer = snapshot.learned.scorer
    weights = scorer.calibration
    turned = replace(weights, signals=weights.signals[::-1], weights=weights.weights[::-1])
    learned = replace(snapshot.learned, scorer=replace(scorer, calibration=turned))
    before, after = (Model(s).score(shot("dog")) for s in (snapshot, replace(snapshot, learned=learned)))
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-5)


def test_any_file_cut_short_gives_a_clear_error(folder):
    for file, content in contents(folder).items():
        file.write_bytes(content[: len(content) // 2])
        with pytest.raises(ThemetagError, match="damaged"):
            Model.load(folder)
        file.write_bytes(content)


def test_one_changed_bit_in_any_file_gives_a_clear_error(folder):
    for file, content in contents(folder).items():
        at = len(content) - 3
        file.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        with pytest.raises(ThemetagError, match="damaged"):
            Model.load(folder)
        with pytest.raises(ThemetagError, match="left as it is"):
            serialization.check_replaceable(folder)
        file.write_bytes(content)


@pytest.mark.parametrize("document", ["[" * 100_000, '{"format": 1}'], ids=["nested", "empty"])
def test_a_document_that_holds_no_model_gives_a_clear_error(tmp_path, document):
    (tmp_path / "model.json").write_text(document)
    with pytest.raises(ThemetagError, match="damaged"):
        Model.load(tmp_path)


def test_a_newer_model_is_refused_and_never_overwritten(folder):
    document = folder / "model.json"
    document.write_text(json.dumps(json.loads(document.read_text()) | {"format": serialization.FORMAT + 1}))
    before = contents(folder)
    with pytest.raises(ThemetagError, match="upgrade themetag"):
        Model.load(folder)
    with pytest.raises(ThemetagError, match="left as it is"):
        train(PICTURES, Mute).save(folder)
    assert contents(folder) == before


def test_a_folder_of_other_files_is_not_replaced(tmp_path):
    (tmp_path / "holiday.jpg").write_text("precious")
    with pytest.raises(ThemetagError, match="not a model"):
        train(PICTURES, Mute).save(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["holiday.jpg"]


def test_replacing_a_model_keeps_what_the_user_put_beside_it(folder):
    (folder / "notes.txt").write_text("mine")
    train(PICTURES, Mute, method="multisc").save(folder)
    assert Model.load(folder).method == "multisc"
    assert (folder / "notes.txt").read_text() == "mine"
    assert list(folder.parent.iterdir()) == [folder]


def test_a_failed_save_leaves_the_old_model(folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = contents(folder.parent)
    monkeypatch.setattr(serialization.os, "fsync", full)
    with pytest.raises(OSError):
        train(PICTURES, Mute, method="multisc").save(folder)
    assert contents(folder.parent) == before
