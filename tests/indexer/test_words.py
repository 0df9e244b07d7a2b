"""The owner's decisions on words."""

import json
from io import BytesIO

import pytest
from typer.testing import CliRunner

from annotator.errors import ThemetagError
from indexer.library import Library
from indexer.lookup import NotFound
from tests.indexer.tiny import fill, guessed, names, save, yours
from themetag.cli import app


@pytest.fixture
def library(tiny_encoder, tmp_path, photos):
    fill(photos, ["dog", "beach", "pizza"], 2)
    for shot, word in enumerate(["plane", "Planes", "jet", "flyer"]):
        save(photos / f"{word}.jpg", "zorblat", shot, keywords=[word])
    with Library(tmp_path / "library", encoder="tiny-text") as library:
        library.add(photos)
        yield library


def view(library):
    return [(p.path, p.tags) for p in library.pictures()], library.vocabulary()


def test_changes_reach_keywords_tags_and_search_and_are_undone_one_by_one(library, photos):
    before = view(library)
    word = library.change_word("planes", rename="aircraft")
    assert (word.word, word.people) == ("aircraft", 2)
    assert yours(library.show(photos / "Planes.jpg")) == {"aircraft"}
    assert {"plane.jpg", "Planes.jpg"} <= set(names(library.search("plane")))
    renamed = library.export_words()

    assert library.change_word("jet", broader="Aircraft").broader == ("aircraft",)
    assert library.change_word("flyer", rename="aircraft").people == 4
    library.change_word("dog", rename="Hund", broader=["Tier"])
    assert {"Hund", "Tier"} <= guessed(library.show(photos / "dog0.jpg"))
    for query in ("Hund", "dogs", "Tier"):
        assert names(library.search(query)[:2]) == ["dog0.jpg", "dog1.jpg"]
    assert "dog" not in [count.value for count in library.words("dog")]

    for _ in range(3):
        library.undo_words()
    assert library.export_words() == renamed
    library.undo_words()
    assert view(library) == before and not library.can_undo_words()
    with pytest.raises(ThemetagError, match="left to undo"):
        library.undo_words()


def test_a_banned_word_is_hidden_everywhere_and_nothing_is_erased(library, photos):
    before = view(library)
    for word in ("dog", "jet"):
        assert library.change_word(word, ban=True).banned
        assert word not in {tag.word for picture in library.pictures() for tag in picture.tags}
        assert word not in [count.value for count in library.words(word)]
    assert "dog" not in {tag.word for tag in library.tag(photos / "dog0.jpg").tags}
    with pytest.raises(ThemetagError, match="--allow"):
        library.correct(photos / "dog0.jpg", add=["Dogs"])
    library.change_word("dog", ban=False, wait=False)
    library.change_word("jet", ban=False)
    assert view(library)[0] == before[0]


def test_a_word_that_may_not_spread_stays_where_people_put_it(library, photos):
    library.correct(photos / "dog0.jpg", add=["dog"])
    word = library.change_word("dog", spread=False)
    assert (word.people, word.model, word.spreads) == (1, 0, False)
    assert library.change_word("dog", spread="auto").model == 1


def test_a_correction_finds_a_renamed_word_under_any_of_its_names(library, photos):
    library.correct(path := photos / "dog0.jpg", remove=["dog"])
    library.change_word("dog", rename="Hund")
    assert "Hund" not in guessed(library.show(path))
    (picture,) = library.correct(path, add=["dogs"])
    assert (yours(picture), picture.removed) == ({"Hund"}, ())


def test_the_list_goes_out_and_comes_in(library, photos):
    library.change_word("jet", broader=["plane"], spread=False)
    text = library.export_words()
    assert "jet < plane\n" in text and "flyer\n" in text and "#! no-spread: jet\n" in text
    library.import_words(BytesIO((text + "Strand = beach\r\n").encode("utf-16")))
    assert "Strand" in guessed(library.show(photos / "beach0.jpg"))
    assert library.change_word("jet").spread is False
    for bad, cause in [(b"a < b\nb < a", "circle"), (b"# nothing", "no words"), (b"b\xe5d\n", "UTF-8")]:
        with pytest.raises(ThemetagError, match=cause):
            library.import_words(BytesIO(bad))
    library.undo_words()
    assert library.export_words() == text


def test_senseless_changes_are_refused_and_change_nothing(library):
    with pytest.raises(NotFound, match="no word 'zzz'"):
        library.change_word("zzz", rename="a")
    for change in ({"rename": " "}, {"broader": ["Jets"]}):
        with pytest.raises(ThemetagError):
            library.change_word("jet", **change)
    assert not library.can_undo_words()


def test_a_closed_list_finds_keywords_by_their_synonyms_and_broader_words(library, tmp_path):
    (tmp_path / "words.txt").write_text("aircraft = plane\njet < aircraft\ndog")
    library.learn(words=tmp_path / "words.txt")
    for query in ("aircraft", "plane"):
        assert names(library.search(query)[:3]) == ["Planes.jpg", "jet.jpg", "plane.jpg"]


def test_search_follows_by_a_job_with_progress_through_changes_that_overtake_each_other(library, monkeypatch):
    monkeypatch.setattr("indexer.corrections.wording.ROWS_A_QUERY", 4)
    library.change_word("dog", rename="Hund", wait=False)
    assert library.status().jobs["reword"] == 3 and library.search('"dog"').total == 2
    steps = []
    library.change_word("beach", rename="Strand", progress=lambda stage, *step: steps.append(step))
    assert (steps[0], steps[-1]) == ((0, 3), (3, 3))
    assert {"Hund", "Strand"} <= {count.value for count in library.words("", 1000)}


def test_the_command_lists_changes_and_exports(library):
    def words(*arguments):
        return CliRunner().invoke(app, ["words", "--library", str(library.folder), *arguments])

    assert json.loads(words("jet", "--broader", "flyer", "--no-spread", "--json").stdout)["spreads"] is False
    assert "jet < flyer  (does not spread)" in words().stdout
    assert "#! no-spread: jet" in words("--export").stdout
    assert json.loads(words("jet", "--broader", "", "--json").stdout)["broader"] == []
    assert words("--ban").exit_code == words("jet", "--undo").exit_code == 2
