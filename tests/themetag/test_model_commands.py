"""train, tag and eval as a user runs them, on real pictures with the real encoder."""

import csv
import json
import subprocess
import sys

import pytest
from PIL import Image

from themetag import Annotator, ThemetagError


def run(*arguments, status=0):
    done = subprocess.run(
        [sys.executable, "-m", "themetag", *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def records(*arguments, status=0):
    return [json.loads(line) for line in run(*arguments, "--json", status=status).stdout.splitlines()]


def words(picture):
    return [tag["word"] for tag in picture["tags"]]


@pytest.fixture(scope="module")
def corel(data, tmp_path_factory):
    """Labels of tigers and jets, a model of them, and a tiger that it has not seen."""
    folder = tmp_path_factory.mktemp("corel")
    with (data / "corel5k" / "train.csv").open() as file:
        rows = [f"{data}/corel5k/{row['path']},{row['keywords']}\n" for row in csv.DictReader(file)]
    tigers, jets = ([row for row in rows if word in row] for word in ("tiger", "jet"))
    (folder / "train.csv").write_text("".join(["path,keywords\n", *tigers[:15], *jets[:15]]))
    (folder / "test.csv").write_text("".join(["path,keywords\n", *tigers[15:20], *jets[15:20]]))
    (report,) = records("train", folder / "train.csv", "--out", folder / "model")
    assert (report["pictures"], report["method"]) == (30, "fused")
    return folder, tigers[20].split(",")[0]


def test_tag_gives_likely_words_and_themes_and_names_a_bad_file(corel, tmp_path):
    folder, tiger = corel
    (tmp_path / "bad.jpg").write_text("no picture")
    bad, good = records("tag", tmp_path / "bad.jpg", tiger, "--model", folder / "model", status=1)
    assert bad["error"] and "error" not in good
    assert "tiger" in words(good) and "jet" not in words(good)
    assert all(tag["score"] >= 0.5 and tag["source"] == "model" for tag in good["tags"])
    assert good["themes"][0].keys() == {"id", "label", "weight"}


def test_top_gives_so_many_words_and_never_a_given_one(corel):
    folder, tiger = corel
    (picture,) = records("tag", tiger, "--model", folder / "model", "--top", 7, "--given", "tiger")
    assert len(words(picture)) == 7 and "tiger" not in words(picture)


def test_eval_judges_overall_and_by_word_and_draws_the_plot(corel, tmp_path):
    folder, _ = corel
    (result,) = records(
        "eval", folder / "test.csv", "--model", folder / "model", "--plot", tmp_path / "plot.png"
    )
    assert result["pictures"] == 10 and 0.3 < result["f1_at_5"] < 1 and result["n_plus"] >= 4
    assert next(each for each in result["by_word"] if each["word"] == "tiger")["recall"] == 1
    assert Image.open(tmp_path / "plot.png").format == "PNG"


def test_a_missing_picture_is_named_with_its_row_and_the_rest_is_learned(corel, tmp_path):
    folder, tiger = corel
    (tmp_path / "labels.csv").write_text((folder / "train.csv").read_text() + "gone.jpg,tiger\n")
    done = run("train", tmp_path / "labels.csv", "--out", tmp_path / "model", "--method", "multisc", status=1)
    assert "row 32: gone.jpg" in done.stderr
    (tagged,) = Annotator(tmp_path / "model").tag(tiger)
    assert len(tagged.tags) == 5 and "tiger" in {tag.word for tag in tagged.tags}


def test_a_word_list_holds_tags_to_it_with_or_without_a_model(corel, tmp_path):
    folder, tiger = corel
    (tmp_path / "words.txt").write_text("big cat = tiger\naircraft = jet\nteapot\n")
    for model in (None, folder / "model"):
        (tagged,) = Annotator(model, words=tmp_path / "words.txt").tag(tiger)
        assert [tag.word for tag in tagged.tags] == ["big cat"]


def test_a_model_is_never_fed_another_encoders_features(corel):
    with pytest.raises(ThemetagError, match="trained with the encoder clip"):
        Annotator(corel[0] / "model", encoder="clip:float32")


def test_with_no_model_the_built_in_words_are_used(corel):
    (picture,) = records("tag", corel[1])
    assert {"tiger", "animal"} <= {*words(picture)} and picture["themes"] == []


def test_captions_train_their_lemmas(data, tmp_path):
    lines = (data / "flickr8k" / "train_captions.csv").read_text().splitlines()[1:101]
    (tmp_path / "captions.csv").write_text(
        "\n".join(["path,caption", *(f"{data}/flickr8k/{line}" for line in lines)])
    )
    known = {*Annotator.train(tmp_path / "captions.csv").model.words}
    assert "dog" in known and not {"dogs", "the", "running"} & known


def test_labels_with_no_usable_row_make_no_model(tmp_path):
    (tmp_path / "labels.csv").write_text("path,keywords\ngone.jpg,dog\n")
    assert (
        "row 2: gone.jpg"
        in run("train", tmp_path / "labels.csv", "--out", tmp_path / "model", status=1).stderr
    )
    assert not (tmp_path / "model").exists()
    with pytest.raises(ThemetagError, match="not a model"):
        Annotator(tmp_path)


def test_wrong_usage_exits_with_2_and_help_loads_no_numerical_library():
    run("tag", status=2)
    assert "hierarchy" in run("train", "labels.csv", "--out", "model", "--method", "magic", status=2).stderr
    check = "import sys, themetag.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
