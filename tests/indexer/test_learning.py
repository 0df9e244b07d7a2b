import shutil

import pytest

from annotator.annotation import Annotation, Tag
from annotator.arrays import unit
from annotator.errors import ThemetagError
from annotator.examples import Example
from annotator.model.batch import Annotated
from annotator.model.stored_scores import StoredScores
from annotator.pictures.decode import read_picture
from annotator.training import train
from indexer.jobs import policy
from indexer.library import Library
from indexer.models import retraining
from indexer.models.live import Replayed
from tests.indexer.tiny import TinyEncoder, fill, guessed, names, save, yours

SUBJECTS = ["dog", "sea", "car", "tree"]


def keyworded(folder, shots=10):
    return [
        save(folder / f"{s}{shot}.jpg", s, shot, keywords=[s])
        for s in SUBJECTS
        for shot in range(100, 100 + shots)
    ]


def label_file(path, rows):
    path.write_text("path,keywords,ref\n" + "".join(f"{row}\n" for row in rows))
    return path


def counting(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or original(*arguments))
    return calls


def test_keywords_train_the_model_with_no_further_step(library, photos):
    keyworded(photos / "old")
    fill(photos / "new", SUBJECTS, 1)
    library.add(photos)
    dog = library.show(photos / "new" / "dog0.jpg")
    assert (guessed(dog), yours(dog)) == ({"dog"}, set())
    (evidence,) = dog.evidence
    assert evidence.pictures and all(name.startswith("dog1") for name in names(evidence.pictures))
    assert library.search("dog")[-1].id == dog.id
    assert all(name.startswith("dog") for name in names(library.related(dog.id, limit=5)))


def test_a_first_import_trains_once_after_the_empty_model_and_retags_once(library, photos, monkeypatch):
    trainings, tags = (
        counting(monkeypatch, retraining, "learn"),
        counting(monkeypatch, StoredScores, "to_bytes"),
    )
    keyworded(photos)
    fill(photos, SUBJECTS, 30)
    library.add(photos)
    assert (len(trainings), len(tags)) == (2, 2 * 160)
    library.add(save(photos / "one more.jpg", "dog", 500))
    assert (len(trainings), len(tags)) == (2, 2 * 160 + 1)


def test_themes_catch_up_as_the_library_grows_and_keep_their_ids_and_names(library, photos):
    fill(photos, ["dog"], 1)
    library.add(photos)
    keyworded(photos)
    library.add(photos)
    theme = library.show(photos / "sea100.jpg").themes[0].id
    library.rename_theme(theme, "At sea")
    fill(photos, SUBJECTS, 8)
    library.add(photos)
    assert library.show(photos / "sea100.jpg").themes[0].label == "At sea"
    assert library.theme(theme) in library.themes()
    assert library.theme(theme).size == library.search(f"theme:{theme}").total >= 10
    assert library.rename_theme(theme, "").label != "At sea"


def test_a_new_word_spreads_to_similar_pictures_old_and_new_without_a_training(library, photos, monkeypatch):
    fill(photos, [*SUBJECTS, "hill", "town"], 10)
    library.add(photos)
    trainings = counting(monkeypatch, retraining, "learn")
    library.correct([photos / f"dog{shot}.jpg" for shot in range(5)], add=["Rex"])
    library.add(save(photos / "later" / "dog99.jpg", "dog", 99))
    found = names(library.search("Rex"))
    assert {"dog7.jpg", "dog99.jpg"} <= set(found) and all(name.startswith("dog") for name in found)
    assert not trainings


def test_a_correction_retags_a_bounded_number_of_pictures(library, photos, monkeypatch):
    fill(photos, SUBJECTS, 5)
    library.add(photos)
    monkeypatch.setattr("indexer.models.neighbours.NEIGHBOURS", 4)
    tags = counting(monkeypatch, StoredScores, "to_bytes")
    library.correct(photos / "dog0.jpg", add=["Rex"])
    assert 4 <= len(tags) <= 5


def test_a_removed_tag_stays_removed_after_retraining_until_the_decision_is_withdrawn(library, photos):
    keyworded(photos)
    library.add([photos, path := save(photos / "new.jpg", "dog")])
    (at_once,) = library.correct(path, remove=["Dog"], wait=False)
    assert (guessed(at_once), at_once.removed) == (set(), ("dog",))
    assert "new.jpg" not in names(library.search("dog"))
    library.learn()
    assert "new.jpg" not in names(library.search("dog"))
    library.correct(path, withdraw=["dog"])
    assert "new.jpg" in names(library.search("dog"))


@pytest.mark.parametrize(
    "words", [{"add": [" "]}, {"add": ["a\0"]}, {"add": ["x" * 999]}, {"add": ["a"], "remove": ["A"]}]
)
def test_a_senseless_correction_is_refused(library, photos, words):
    library.add(path := save(photos / "a.jpg", "dog"), wait=False)
    with pytest.raises(ThemetagError):
        library.correct(path, **words)


def test_a_forgotten_picture_leaves_the_evidence_and_what_is_learned(library, photos):
    taught = keyworded(photos)
    library.add([photos, path := save(photos / "new.jpg", "dog")])
    witness = library.show(path).evidence[0].pictures[0]
    library.forget(witness.id)
    assert witness.id not in [picture.id for picture in library.show(path).evidence[0].pictures]
    assert library.learn().report.pictures == len(taught) - 1


def test_the_row_of_a_deleted_file_does_not_land_on_its_namesake(library, photos, tmp_path):
    library.add(path := save(photos / "2021" / "IMG_1.jpg", "tree"))
    rows = ["photos/2019/IMG_1.jpg,elm,", "photos/2021/IMG_1.jpg,oak,"]
    learned = library.learn(label_file(tmp_path / "tags.csv", rows))
    assert yours(library.show(path)) == {"oak"}
    assert [row.path for row in learned.skipped] == ["photos/2019/IMG_1.jpg"]


def test_label_rows_are_matched_by_path_bytes_or_unique_name(library, photos, tmp_path):
    dog, sea, car = fill(photos, ["dog", "sea", "car"], 1)
    twins = [save(photos / year / "IMG_1.jpg", "tree", int(year)) for year in ("2019", "2021")]
    library.add(photos)
    shutil.copy(car, tmp_path / "copy.jpg")
    rows = [
        "photos/dog0.jpg,Rex,A-17",
        r"D:\scans\SEA0.JPG,wave,",
        "copy.jpg,Volvo,",
        "old/2021/IMG_1.jpg,oak,",
    ]
    learned = library.learn(label_file(tmp_path / "tags.csv", [*rows, "IMG_1.jpg,elm,", "lost.jpg,x,"]))
    assert [yours(library.show(path)) for path in (dog, sea, car, *twins)] == [
        {"Rex"},
        {"wave"},
        {"Volvo"},
        set(),
        {"oak"},
    ]
    assert [(row.path, row.error[:6]) for row in learned.skipped] == [
        ("IMG_1.jpg", "row 6:"),
        ("lost.jpg", "row 7:"),
    ]
    assert [(hit.path, hit.ref) for hit in library.search("ref:A-17")] == [(str(dog), "A-17")]


def test_labels_with_no_usable_row_change_nothing(library, photos, tmp_path):
    library.add(save(photos / "a.jpg", "dog"))
    (tmp_path / "bad.jpg").write_text("no picture")
    before = library.status()
    with pytest.raises(ThemetagError, match="no row with a readable picture"):
        library.learn(label_file(tmp_path / "tags.csv", ["lost.jpg,x,", "bad.jpg,y,"]))
    assert library.status() == before


def test_labelled_pictures_outside_the_library_are_copied_in_but_not_searched(library, photos, tmp_path):
    outside = keyworded(tmp_path / "outside")
    library.add(path := save(photos / "new.jpg", "dog"))
    learned = library.learn(tmp_path / "outside")
    assert learned.labelled == len(outside) and learned.after.f1_at_5 > 0
    shutil.rmtree(tmp_path / "outside")
    assert library.learn(encoder="finer").report.pictures == len(outside)
    assert names(library.search("dog")) == ["new.jpg"]
    assert library.thumbnail(library.show(path).evidence[0].pictures[0].id).startswith(b"\xff\xd8")


def test_learning_retags_from_stored_features_and_reports_before_and_after(library, photos, tiny_encoder):
    count = len(keyworded(photos))
    library.add(photos)
    library.learn(method="multisc")
    assert library.learn().method == "multisc"
    learned = library.learn(method="fused")
    assert learned.before.mean_ap > 0.5 and learned.after.mean_ap > 0.5
    assert tiny_encoder.encoded == count


def test_undo_brings_back_the_model_and_the_tags_but_keeps_later_corrections(library, photos, tmp_path):
    keyworded(photos / "old")
    paths = fill(photos, SUBJECTS, 3)
    library.add(photos)
    before = [library.show(path).tags for path in paths[1:]]
    library.learn(label_file(tmp_path / "wrong.csv", [f"{path},wrong," for path in paths]), method="multisc")
    library.correct(paths[0], remove=["nothing"])
    assert library.learn(undo=True).method == "fused"
    assert [library.show(path).tags for path in paths[1:]] == before
    assert (library.search("wrong").total, library.show(paths[0]).removed) == (0, ("nothing",))
    with pytest.raises(ThemetagError, match="no earlier model"):
        library.learn(undo=True)


def test_a_closed_vocabulary_is_remembered_and_holds_corrections_to_it(library, photos, tmp_path):
    keyworded(photos)
    library.add([photos, path := save(photos / "new.jpg", "car")])
    (tmp_path / "words.txt").write_text("dog = hound\nsea\n")
    library.learn(words=tmp_path / "words.txt")
    library.learn()
    assert (guessed(library.show(path)), yours(library.show(photos / "car100.jpg"))) == (set(), {"car"})
    assert yours(library.correct(path, add=["hound"])[0]) == {"dog"}
    with pytest.raises(ThemetagError, match="closed vocabulary"):
        library.correct(path, add=["Rex"])
    library.learn(open_words=True)
    assert "Rex" in yours(library.correct(path, add=["Rex"])[0])


def test_a_refused_training_leaves_the_library_as_it_was(library, photos, tmp_path, monkeypatch):
    library.add(path := save(photos / "a.jpg", "dog"))

    def refuse(*arguments, **options):
        raise ThemetagError("too few pictures")

    monkeypatch.setattr("annotator.training.train", refuse)
    for choice in ({"method": "magic"}, {"encoder": "magic"}, {}):
        with pytest.raises(ThemetagError, match=r"magic|too few"):
            library.learn(label_file(tmp_path / "tags.csv", [f"{path},Rex,"]), **choice)
    assert (yours(library.show(path)), library.search("Rex").total, library.failures()) == (set(), 0, [])


def test_a_trained_model_is_taken_in_once_and_outlives_its_folder(
    library, photos, tmp_path, tiny_encoder, monkeypatch
):
    encoder = tiny_encoder("finer")
    examples = [
        Example(str(path), encoder.encode([read_picture(path, encoder.side).image])[0], (path.stem[:-3],))
        for path in keyworded(tmp_path / "training")
    ]
    model = train(examples, encoder, method="multisc")
    model.save(tmp_path / "model")
    library.add(path := save(photos / "new.jpg", "dog"), model=tmp_path / "model")
    assert (library.status().method, library.status().encoder, library.status().pictures) == (
        "multisc",
        "finer",
        1,
    )
    assert [t.id for t in library.themes()] == [t.id for t in model.themes if t.label == "dog"]
    trainings = counting(monkeypatch, retraining, "learn")
    library.add(photos, model=tmp_path / "model")
    assert not trainings
    shutil.rmtree(tmp_path / "model"), shutil.rmtree(tmp_path / "training")
    assert library.learn().report.pictures == len(examples)
    assert guessed(library.show(path)) == {"dog"}


def test_a_result_from_a_replaced_base_is_refused(library, photos, monkeypatch):
    keyworded(photos)
    library.add(photos)
    library.learn(method="multisc")
    annotate = Replayed.annotate

    def overtaken(replayed, entries, *stored):
        monkeypatch.setattr(Replayed, "annotate", annotate)
        with Library(library.folder) as other:
            from indexer.learn import undo

            undo(other._catalog, other._models)
        return {entry.number: Annotated(Annotation((Tag("stale", 0.9),), ()), b"") for entry in entries}

    monkeypatch.setattr(Replayed, "annotate", overtaken)
    picture = library.upload(save(photos.parent / "up.jpg", "dog").read_bytes(), "up.jpg", wait=True)
    assert guessed(picture) == {"dog"}


def test_a_damaged_model_is_reported_and_learn_replaces_it(library, photos):
    keyworded(photos)
    library.add(photos)
    earlier = {theme.id for theme in library.themes()}
    for path in (library.folder / "models").rglob("*.json"):
        path.write_text("{")
    with Library(library.folder) as reopened:
        with pytest.raises(ThemetagError, match="themetag learn"):
            reopened.add(save(photos / "new.jpg", "dog"))
        reopened.learn()
        assert guessed(reopened.show(photos / "new.jpg")) == {"dog"}
        assert earlier and earlier == {theme.id for theme in reopened.themes()}


def test_training_removes_old_models_but_none_that_a_person_keeps_beside_them(library, photos):
    library.add(fill(photos, ["dog"], 1))
    before = set((library.folder / "models").iterdir())
    (mine := library.folder / "models" / "mine").mkdir()
    for _ in range(3):
        library.learn()
    assert mine.is_dir() and not any(model.exists() for model in before)


def test_changing_to_an_encoder_that_reads_no_text_says_what_is_lost(library, photos):
    library.add(fill(photos, ["dog"], 1))
    assert "reads no text" in library.learn(encoder="finer").notes[0]
    assert library.learn().notes == ()


@pytest.mark.parametrize("trained_on", [0, 1, 24])
def test_a_word_reaches_only_look_alikes_while_an_import_keeps_the_training_waiting(
    library, photos, monkeypatch, trained_on
):
    encode = TinyEncoder.encode
    # Like real features, all share one strong direction.
    monkeypatch.setattr(TinyEncoder, "encode", lambda *given: unit(encode(*given) + 0.2))
    if fill(photos, ["moon"], trained_on):
        library.add(photos)
    monkeypatch.setattr(policy, "_training_due", lambda *_: None)
    save(photos / "a dog.jpg", "dog", 99, keywords=["Rex"])
    fill(photos, [*SUBJECTS, "cake", "boat", "snow", "horse"], 12)
    library.add(photos)
    library.correct(photos / "horse0.jpg", add=["Daisy"])
    rex, daisy = (names(library.search(word, limit=200)) for word in ("Rex", "Daisy"))
    assert sum("dog" not in name for name in rex) <= 3
    assert sum("horse" not in name for name in daisy) <= 3
    assert sum("horse" in name for name in daisy) == 12


def test_a_word_does_not_reach_all_pictures_of_a_new_kind_before_a_training_is_due(
    library, photos, monkeypatch
):
    fill(photos, [f"thing {n}" for n in range(40)], 4)
    library.add(photos)
    encode = TinyEncoder.encode
    monkeypatch.setattr(TinyEncoder, "encode", lambda *given: unit(encode(*given) + 0.15))
    fill(photos, [*SUBJECTS, "cake", "boat", "snow", "horse"], 9)
    library.add(photos)
    library.correct(photos / "horse0.jpg", add=["Daisy"])
    before = names(library.search("Daisy", limit=300))
    library.learn()
    assert sum("horse" in name for name in before) == 9
    assert len(before) <= 1.5 * library.search("Daisy").total
