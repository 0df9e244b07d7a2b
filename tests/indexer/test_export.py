import csv
import json
import os
import shutil
from io import StringIO

import pytest

from annotator.errors import ThemetagError
from indexer.export.backup import MAX_LINE_LENGTH
from indexer.library import Library
from tests.indexer.tiny import fill, guessed, save, yours


@pytest.fixture
def taught(library, photos):
    for subject in ("dog", "sea", "car"):
        for shot in range(100, 110):
            save(photos / "old" / f"{subject}{shot}.jpg", subject, shot, keywords=[subject])
    fill(photos / "new", ["dog", "sea"], 1)
    library.add(photos)
    library.correct(photos / "new" / "dog0.jpg", add=["Rex"])
    library.correct(photos / "old" / "car100.jpg", remove=["car"])
    return library


def test_exported_sidecars_promote_no_model_tag_when_they_are_read_again(taught, photos, tmp_path):
    changes = taught.status().changes
    assert taught.export("xmp").written == 32
    assert b"sea" in (photos / "new" / "sea0.jpg.xmp").read_bytes()
    taught.add(photos)
    assert taught.status().changes == changes
    with Library(tmp_path / "other") as other:
        other.add(photos / "new")
        assert [yours(other.show(photos / "new" / name)) for name in ("dog0.jpg", "sea0.jpg")] == [
            {"Rex"},
            set(),
        ]


def test_model_tags_that_a_program_copies_into_the_picture_teach_nothing(taught, photos):
    taught.export("xmp")
    path = save(photos / "new" / "sea0.jpg", "sea", keywords=["sea", "Skagen"])
    taught.add(photos)
    assert yours(taught.show(path)) == {"Skagen"}


def test_with_out_the_users_folders_are_left_alone(taught, photos, tmp_path):
    taught.export("xmp", tmp_path / "out", query="folder:new")
    written = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.xmp"))
    assert written == ["out/new/dog0.jpg.xmp", "out/new/sea0.jpg.xmp"]


def test_csv_keeps_peoples_words_apart_and_starts_no_cell_as_a_formula(taught, photos, tmp_path):
    taught.correct(photos / "new" / "sea0.jpg", add=["=1+1", "@home", "båd"])
    taught.export("csv", tmp_path / "tags.csv")
    with (tmp_path / "tags.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["path"]: row for row in csv.DictReader(file)}
    row = rows[str(photos / "new" / "sea0.jpg")]
    assert (len(rows), row["keywords"], row["model_tags"]) == (32, "'=1+1;'@home;båd", "sea")


@pytest.mark.parametrize("restored_first", [False, True])
def test_a_backup_restores_a_persons_work_to_pictures_that_have_moved(
    taught, photos, tmp_path, restored_first
):
    (tmp_path / "tags.csv").write_text("path,keywords,ref\nsea0.jpg,Skagen,A-17\n")
    taught.learn(tmp_path / "tags.csv")
    taught.rename_theme(taught.show(photos / "old" / "sea100.jpg").themes[0].id, "At sea")
    taught.export("jsonl", tmp_path / "backup.jsonl")
    moved = shutil.copytree(photos, tmp_path / "moved")
    shutil.rmtree(photos)
    with Library(tmp_path / "other") as other:
        if not restored_first:
            other.add(moved)
        assert other.learn(tmp_path / "backup.jsonl").labelled == 32
        other.add(moved)
        dog, sea, car = (
            other.show(moved / name) for name in ("new/dog0.jpg", "new/sea0.jpg", "old/car100.jpg")
        )
        assert (yours(dog), yours(sea), sea.ref) == ({"Rex"}, {"Skagen"}, "A-17")
        assert (yours(car) | guessed(car), car.removed) == (set(), ("car",))
        assert restored_first or other.show(moved / "old" / "sea100.jpg").themes[0].label == "At sea"


def test_a_backup_holds_the_corrections_of_a_file_that_is_away(library, photos):
    path, _ = fill(photos, ["dog"], 2)
    library.add(photos)
    library.correct(path, add=["Rex"])
    path.unlink()
    library.add(photos)
    library.export("jsonl", out := StringIO())
    lines = [json.loads(line) for line in out.getvalue().splitlines()]
    assert [(line["keywords"], line["missing"]) for line in lines] == [(["Rex"], True), ([], False)]


@pytest.fixture
def backed_up(library, photos, tmp_path):
    """A picture, and the backup's line for decisions that the library no longer holds."""
    library.add(path := save(photos / "a.jpg", "dog", keywords=["cat"]))
    library.correct(path, add=["Rex"], remove=["cat"])
    library.export("jsonl", line := StringIO())
    library.correct(path, withdraw=["Rex", "cat"])
    return path, line.getvalue()


def test_a_damaged_backup_imports_nothing(library, backed_up, tmp_path):
    path, line = backed_up
    words = ["7", '[""]', '["\\u0000"]', '["\\ud800"]', f'["{"a" * 1001}"]', '["R\xffx"]']
    damaged = [line.replace('"added": ["Rex"]', f'"added": {word}') for word in words]
    damaged += [line.replace(f'"{name}": "', f'"{name}": "\\ud800') for name in ("id", "path", "content")]
    for text, message in [
        *((line + each, "line 2 is damaged") for each in damaged),
        (line.replace('"format"', '"for mat"'), "line 1 is damaged"),
        (json.dumps(json.loads(line), indent=1), "line 1 is damaged"),
        (line + " " * (MAX_LINE_LENGTH - len(line) + 1) + line, "line 2 is past the limit of 10,000,000"),
    ]:
        (tmp_path / "backup.jsonl").write_text(text, encoding="latin-1")
        with pytest.raises(ThemetagError, match=message):
            library.learn(tmp_path / "backup.jsonl")
    assert yours(library.show(path)) == {"cat"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_backup_that_a_shell_or_an_editor_saved_keeps_its_removals(library, backed_up, tmp_path, encoding):
    path, line = backed_up
    (tmp_path / "backup.jsonl").write_text(f"\n{line}", encoding=encoding, newline="\r\n")
    library.learn(tmp_path / "backup.jsonl")
    assert yours(library.show(path)) == {"Rex"}


@pytest.mark.parametrize(
    "words",
    [["Rex", "-5 degrees", "=1+1", "'tis", "'@home"], ["rock; roll", "a;=b"], ["Blixen, Karen"], ["a|b"]],
)
def test_an_exported_csv_gives_the_same_keywords_again(library, photos, tmp_path, words):
    library.add(path := save(photos / "a.jpg", "dog", keywords=words))
    library.export("csv", tmp_path / "tags.csv")
    library.learn(tmp_path / "tags.csv")
    assert yours(library.show(path)) == set(words)


def test_an_exported_csv_gives_the_same_captions_again(library, photos, tmp_path):
    library.add(path := save(photos / "a.jpg", "dog"))
    (tmp_path / "tags.csv").write_text("path,caption\na.jpg,A dog runs\na.jpg,A dog barks\n")
    library.learn(tmp_path / "tags.csv")
    library.export("csv", tmp_path / "tags.csv")
    library.learn(tmp_path / "tags.csv")
    picture = library.show(path)
    assert (picture.captions, yours(picture)) == (("A dog runs", "A dog barks"), {"dog"})


@pytest.mark.parametrize("name", ["photos/a.jpg", "photos/a.jpg.xmp", "library/catalog.sqlite"])
def test_a_table_never_replaces_a_picture_a_sidecar_or_the_catalog(library, photos, tmp_path, name):
    library.add(save(photos / "a.jpg", "dog"))
    library.export("xmp")
    with pytest.raises(ThemetagError, match="left as it is"):
        library.export("csv", tmp_path / name)
    assert b"path,keywords" not in (tmp_path / name).read_bytes()[:20]


@pytest.mark.parametrize("added_first", [False, True])
def test_a_backup_finds_a_rewritten_file_but_no_other_photo(library, photos, tmp_path, added_first):
    rewritten, replaced = fill(photos, ["dog", "sea"], 1)
    library.add(photos)
    library.correct([rewritten, replaced], add=["Mine"])
    library.export("jsonl", tmp_path / "backup.jsonl")
    save(rewritten, "dog", keywords=["pet"])
    save(replaced, "car")
    with Library(tmp_path / "other") as other:
        if added_first:
            other.add(photos)
        other.learn(tmp_path / "backup.jsonl")
        other.add(photos)
        assert (yours(other.show(rewritten)), yours(other.show(replaced))) == ({"Mine", "pet"}, set())


def test_a_backup_holds_label_rows_of_pictures_that_were_never_added(library, photos, tmp_path):
    path = save(photos / "a.jpg", "dog")
    (tmp_path / "tags.csv").write_text(f"path,keywords\n{path},Rex\n")
    library.learn(tmp_path / "tags.csv")
    library.export("jsonl", tmp_path / "backup.jsonl")
    with Library(tmp_path / "other") as other:
        other.learn(tmp_path / "backup.jsonl")
        other.add(photos)
        assert yours(other.show(path)) == {"Rex"}


def test_a_restore_names_the_forgotten_pictures_that_it_leaves_out(library, photos, tmp_path):
    forgotten, _ = fill(photos, ["dog"], 2)
    library.add(photos)
    library.export("jsonl", tmp_path / "backup.jsonl")
    library.forget(forgotten)
    learned = library.learn(tmp_path / "backup.jsonl")
    assert (learned.labelled, [row.path for row in learned.skipped]) == (1, [str(forgotten)])


def test_a_pipe_is_written_to_and_not_replaced(library, photos, tmp_path):
    library.add(save(photos / "a.jpg", "dog"))
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        library.export("csv", pipe)
        assert b"a.jpg" in reader.read()
