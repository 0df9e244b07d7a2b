import json
import subprocess
import sys

import pytest

from indexer.library import Library
from tests.indexer.tiny import fill, save, settled
from themetag.cli import main


@pytest.fixture
def run(tiny_encoder, tmp_path, monkeypatch, capsys):
    """Runs a command, checks its exit status, and returns what it printed, as records with --json."""

    def run(*arguments, status=0):
        monkeypatch.setattr(
            sys, "argv", ["themetag", *map(str, arguments), "--library", str(tmp_path / "library")]
        )
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        assert (stopped.value.code or 0) == status, err
        return list(map(json.loads, out.splitlines())) if "--json" in arguments else out + err

    return run


@pytest.fixture
def album(photos):
    for subject in ("dog", "sea", "car"):
        for shot in range(100, 111):
            save(photos / f"{subject}{shot}.jpg", subject, shot, keywords=[subject])
    save(photos / "new.jpg", "dog")
    return photos


def test_the_commands_print_pictures_in_one_shape(run, album):
    added = {picture["path"]: picture for picture in run("add", album, "--json")}
    new = added[str(album / "new.jpg")]
    assert (len(added), new["status"], new["tags"][0]["word"], new["tags"][0]["source"]) == (
        34,
        "done",
        "dog",
        "model",
    )
    assert new["themes"][0].keys() == {"id", "label", "weight"}
    assert run("search", "dog", "-sea", "--json")[-1] == new
    assert len(run("search", "-dog", "--limit", 15, "--json")) == 15
    assert new in run("themes", new["themes"][0]["id"], "--json")
    assert run("show", new["id"], "--json")[0]["evidence"][0]["pictures"][0]["path"] in added
    assert [hit["path"] in added for hit in run("related", new["path"], "--limit", 2, "--json")] == [
        True,
        True,
    ]
    (corrected,) = run("correct", new["id"], "--add", "Rex", "--remove", "dog", "--json")
    assert corrected["tags"] == [{"word": "Rex", "score": 1.0, "source": "person"}]
    assert run("learn", "--json")[0]["after"]["pictures"] >= 33
    assert len(run("export", "--format", "jsonl", "--json")) == run("reindex", "--json")[0]["indexed"] == 34
    assert len(run("forget", album, "--json")) == 34
    assert run("status", "--json")[0]["pictures"] == 0


def test_the_commands_speak_to_people(run, album):
    assert "there is no library" in run("search", "dog", status=1)
    Library(album.parent / "library").close()
    assert "library" in run("search", "dog") and "no themes yet" in run("themes")
    assert "34 new or changed" in run("add", album) and "nothing has changed" in run("add", album)
    assert "dog (yours)" in run("search", "dog") and "No picture matches" in run("search", "zebra")
    assert str(album / "dog1") in run("show", album / "new.jpg") and "shares: t" in run(
        "related", album / "new.jpg"
    )
    assert "Seaside" in run("themes", run("themes").split()[0], "--rename", "Seaside")
    assert "Before, held out" in run("learn") and "After, held out" in run("learn", "--undo")
    assert run("export", "--format", "csv").startswith("path,keywords")
    assert "34 done" in run("status")


def test_themes_are_listed_as_a_tree_and_a_branch_has_the_pictures_beneath_it(run, photos):
    for subject in range(16):
        for shot in range(4):
            words = [f"group{subject // 4}", f"s{subject}"]
            save(photos / f"{subject}-{shot}.jpg", f"s{subject}", shot, keywords=words)
    run("add", photos)
    themes, above = run("themes", "--json"), []
    for theme in themes:
        above[theme["depth"] :] = [theme["id"]]
        assert theme["parent"] == [None, *above][-2]

    def pictures(id):
        return {picture["id"] for picture in run("themes", id, "--json")}

    children = [theme["id"] for theme in themes if theme["parent"] == themes[0]["id"]]
    assert pictures(themes[0]["id"]) == set().union(*map(pictures, children)) != set()


def test_learn_tells_how_it_read_a_label_file(run, photos, tmp_path):
    run("add", save(photos / "a.jpg", "dog"))
    (tmp_path / "tags.csv").write_text("path,keywords\na.jpg,båd\n", encoding="cp1252")
    printed = run("learn", tmp_path / "tags.csv")
    assert "read as Windows-1252" in printed and "the tags of 1 picture" in printed


def test_adding_the_librarys_own_folder_says_why_nothing_was_found(run, tmp_path):
    save(tmp_path / "library" / "a.jpg", "dog")
    assert "the library itself" in run("add", tmp_path / "library")


def test_adding_a_forgotten_file_says_that_it_is_back(run, photos):
    path, _ = fill(photos, ["dog"], 2)
    run("add", photos)
    run("forget", path)
    assert "Passed over 1 forgotten picture" in run("add", photos)
    assert "1 brought back" in run("add", path)


def test_an_unreadable_file_fails_the_command_in_part(run, photos):
    fill(photos, ["dog"], 1)
    (photos / "bad.jpg").write_text("some words")
    settled(photos / "bad.jpg")
    good, bad = run("add", photos, "--json", status=1)
    assert (good["status"], bad["status"], bad["path"]) == ("done", "failed", str(photos / "bad.jpg"))
    assert bad["error"] in run("status") and bad["error"] in run("retry", status=1)
    run("forget", photos / "bad.jpg")
    run("add", photos)


def test_forgetting_a_link_to_nothing_names_a_way_out_that_works(run, photos):
    fill(photos, ["dog"], 1)
    (link := photos / "link.jpg").symlink_to(photos / "nothing.jpg")
    run("add", photos, status=1)
    assert "delete or move it" in run("forget", link, status=1)
    link.unlink()
    run("add", photos)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["add", "nowhere"], 1, "does not exist"),
        (["show", "nothing.jpg"], 1, "not in the library"),
        (["themes", "t999"], 1, "no theme"),
        (["learn", "--undo"], 1, "no earlier model"),
        (["learn", "--undo", "--method", "fused"], 2, "alone"),
        (["correct", "a.jpg"], 2, "--add"),
        (["search", "dog", "--limt", "5"], 2, "--limt"),
        (["export", "--format", "doc"], 2, "xmp"),
    ],
)
def test_a_mistake_gets_a_message_and_its_exit_status(run, library, arguments, status, message):
    assert message in run(*arguments, status=status)


def test_a_search_from_the_shell_loads_nothing_heavy(tiny_encoder, photos, tmp_path):
    with Library(tmp_path / "library") as library:
        library.add(save(photos / "a.jpg", "dog", keywords=["dog"]))
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "themetag",
        "search",
        "dog",
        "--library",
        library.folder,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    heavy = {
        "alembic",
        "PIL",
        "numba",
        "scipy",
        "sklearn",
        "faiss",
        "torch",
        "onnxruntime",
        "fsspec",
        "annotator.encoders",
    }
    assert "a.jpg" in result.stdout and "sqlalchemy" in loaded and not loaded & heavy


def test_status_lists_what_a_scan_could_not_look_at_until_it_can(run, photos, tmp_path):
    (photos / "link.jpg").symlink_to(tmp_path / "away.jpg")
    assert len(run("add", photos, "--json", status=1)) == 1
    (now,) = run("status", "--json")
    assert (now["failed"], [failure["path"] for failure in now["failures"]]) == (
        1,
        [str(photos / "link.jpg")],
    )

    save(tmp_path / "away.jpg", "dog")
    run("retry")
    assert "1 done, 0 queued, 0 failed" in run("status")
