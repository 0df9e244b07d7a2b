"""One word in many spellings, and two words in one."""

import random

import pytest

from annotator.errors import ThemetagError
from indexer.library import Library
from tests.indexer.tiny import fill, guessed, names, save

SPELLINGS = {
    "bird": ("birds", "Bird", "bird"),
    "horse": ("Daisy", "daisy", "Horses"),
    "zorblat": ("Rex", "rex"),
}


@pytest.fixture
def opened(tiny_encoder, tmp_path, photos):
    def opened(**settings):
        fill(photos, [*SPELLINGS, "daisy", "beach"], 6)
        library = Library(tmp_path / "library", encoder="tiny-text", **settings)
        library.add(photos)
        return library

    return opened


@pytest.fixture
def library(opened):
    with opened() as library:
        yield library


def on(back_end, request):
    on_server = {"opensearch_url": "opensearch_url", "opensearch_index": "index_name"}
    return {k: request.getfixturevalue(v) for k, v in on_server.items() if back_end == "opensearch"}


def hits(library, word):
    return set(names(library.pictures(word)))


def seen(library):
    return list(library.pictures()), [
        names(library.pictures(f'"{words[0]}"')) for words in SPELLINGS.values()
    ]


@pytest.mark.parametrize("back_end", ["embedded", "opensearch"])
def test_a_yes_loses_no_hit_and_an_undo_leaves_no_trace(opened, photos, back_end, request):
    chance = random.Random(back_end)
    with opened(**on(back_end, request)) as library:
        paths = sorted(photos.iterdir())
        for _ in range(8):
            subject = chance.choice(list(SPELLINGS))
            word = chance.choice(SPELLINGS[subject])
            path = chance.choice([path for path in paths if subject in path.name or chance.random() < 0.2])
            before = {typed: hits(library, typed) for typed in (word, word.upper(), word.lower())}
            library.correct(path, add=[word])
            for typed, found in before.items():
                assert hits(library, typed) >= found | {path.name}, f"{typed}, after {word} on {path.name}"

            everything = seen(library)
            library.correct(chance.choice(paths), **{chance.choice(["add", "remove"]): [word.capitalize()]})
            library.undo()
            assert seen(library) == everything


@pytest.mark.parametrize("back_end", ["embedded", "opensearch"])
def test_the_first_use_of_a_word_loses_no_guess_and_a_name_has_none(opened, photos, back_end, request):
    chance = random.Random(back_end)
    with opened(**on(back_end, request)) as library:
        library.add([save(photos / f"{n}.jpg", ("gadget", "doodad")[n % 2], n) for n in range(10)])
        for word in ("Gadget", "Sleepy Doodad", "Anna"):
            before = {typed: hits(library, typed) for typed in (word, word.upper(), word.lower())}
            assert all(len(found) > 3 if word != "Anna" else not found for found in before.values())
            path = chance.choice(sorted(photos.iterdir()))
            library.correct(path, add=[word])
            for typed, found in before.items():
                assert hits(library, typed) >= found | {path.name}, f"{typed}, after {word} on {path.name}"
                assert hits(library, f"-{typed}").isdisjoint(found)
        assert hits(library, "Anna") == hits(library, '"Anna"')


def test_a_name_that_is_also_a_word_is_a_word_of_its_own(library, photos):
    horses = sorted(photos.glob("horse*"))
    library.correct(horses[0], add=["daisy"])
    library.undo()
    library.correct(horses[:4], add=["Daisy"])
    for _ in ("at once", "after a training"):
        assert {"Daisy", "daisy"} & guessed(library.show(horses[5])) == {"Daisy"}
        assert {"Daisy", "daisy"} & guessed(library.show(photos / "daisy0.jpg")) == {"daisy"}
        assert hits(library, "Daisy") >= {path.name for path in horses}
        library.learn()
    library.change_word("Daisy", rename="Dobbin")
    assert "Dobbin" in guessed(library.show(horses[5]))
    assert "daisy" in guessed(library.show(photos / "daisy0.jpg"))


def test_a_name_is_told_from_its_namesake_from_the_first_correction_on(library, photos):
    [horse] = library.correct(photos / "horse0.jpg", add=["Daisy"])
    assert "flower" not in guessed(horse)
    library.change_word("Daisy", rename="Dobbin")
    assert "daisy" in guessed(library.show(photos / "daisy0.jpg"))


def test_a_word_with_one_spelling_is_renamed_without_replaying_corrections(library, photos, monkeypatch):
    library.correct_all("", add=["ours"])
    monkeypatch.setattr(library._models.live, "current", None)
    assert library.change_word("ours", rename="mine").people == library.status().pictures
    library.change_word("bird", rename="fowl")
    assert hits(library, "fowl") >= {path.name for path in photos.glob("bird*")}


def test_the_same_word_is_shown_as_people_spell_it_with_their_pictures_as_evidence(library, photos):
    library.correct(photos / "bird0.jpg", add=["Birds"])
    for _ in ("at once", "after a training"):
        bird = library.show(photos / "bird5.jpg")
        assert {"bird", "Birds"} & guessed(bird) == {"Birds"}
        assert [names(each.pictures) for each in bird.evidence if each.word == "Birds"] == [["bird0.jpg"]]
        library.learn()


def test_a_library_keeps_to_peoples_words_and_still_takes_new_ones(library, photos):
    library.add([save(photos / "mine.jpg", "bird", 50, ["bird"]), save(photos / "other.jpg", "horse", 50)])
    library.learn(own_words=True)
    library.learn()
    assert {word for picture in library.pictures() for word in guessed(picture)} == {"bird"}
    assert "other.jpg" in hits(library, "horse")
    library.correct(photos / "beach0.jpg", add=["beach"])
    assert guessed(library.show(photos / "beach1.jpg")) == {"beach"}
    library.learn(own_words=False)
    assert "horse" in guessed(library.show(photos / "horse0.jpg"))


def test_the_threshold_decides_what_is_shown_until_it_is_undone(library):
    def lowest():
        return min(tag.score for picture in library.pictures() for tag in picture.tags)

    usual = lowest()
    assert library.learn(threshold=0.9).report.threshold == library.threshold() == 0.9
    assert lowest() >= 0.9 > usual >= 0.5
    library.learn(undo=True)
    assert lowest() == usual
    with pytest.raises(ThemetagError, match=r"give 0\.15 to 0\.99"):
        library.learn(threshold=50)
