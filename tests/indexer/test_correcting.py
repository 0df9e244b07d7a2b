import shutil

import pytest

from annotator.errors import ThemetagError
from indexer.catalog import pictures
from indexer.models.live import Replayed
from tests.indexer.tiny import fill, names, save, settled, yours


def test_a_removal_and_its_withdrawal_match_a_word_as_search_does(library, photos):
    library.add(path := save(photos / "a.jpg", "cat", keywords=["Cat", "båd", "bad"]))
    assert yours(library.correct(path, remove=["cats", "bad"])[0]) == {"båd"}
    assert yours(library.correct(path, withdraw=["cats"])[0]) == {"Cat", "båd"}


def test_a_files_keyword_can_be_removed_though_it_is_too_long_to_add(library, photos):
    library.add(path := save(photos / "a.jpg", "cat", keywords=["cat", "x" * 300]))
    assert yours(library.correct(path, remove=["x" * 300])[0]) == {"cat"}


def test_forgetting_a_folder_of_copies_leaves_the_originals_their_corrections(library, photos):
    (original,) = fill(photos / "originals", ["dog"], 1)
    fill(photos / "copies", ["sea"], 1)
    shutil.copy(original, photos / "copies")
    settled(photos / "copies" / original.name)
    library.add(photos)
    library.correct(original, add=["Rex"])
    assert names(library.forget(photos / "copies")) == ["sea0.jpg"]
    assert yours(library.show(original)) == {"Rex"}
    assert names(library.forget([photos / "copies", photos / "originals"])) == ["dog0.jpg"]


def test_an_empty_name_does_not_forget_the_current_folder(library, photos, monkeypatch):
    library.add(fill(photos, ["dog"], 1))
    monkeypatch.chdir(photos)
    with pytest.raises(ThemetagError, match="empty name"):
        library.forget("")
    assert library.status().pictures == 1


def test_a_correction_revises_only_the_neighbours_whose_tags_it_changes(library, photos):
    dogs, _ = fill(photos, ["dog"], 4), fill(photos, ["sea", "cat", "forest"], 8)
    library.add(photos)
    before = library.changes(limit=1000)

    library.correct(dogs[0], add=["Rex"])

    revised = {change.id for change in library.changes(before.cursor, limit=1000).changes}
    assert {library.show(dog).id for dog in dogs} <= revised
    assert revised == {hit.id for hit in library.search("Rex").hits}


def test_corrections_in_quick_succession_end_as_they_do_one_by_one(library, photos):
    paths = fill(photos, ["dog", "sea", "cat"], 4)
    library.add(photos)
    seen = []
    for wait in (True, False):
        made = [
            library.correct_all(pictures=path, add=[path.stem[:3].upper()], wait=wait) for path in paths[::3]
        ]
        library.correct(paths[0], wait=True)
        seen.append((list(library.pictures()), names(library.pictures("DOG"))))
        for correction in made:
            library.undo(correction.number)
    assert seen[0] == seen[1] and len(seen[0][1]) >= 4


def test_what_a_person_decides_while_neighbours_are_scored_is_kept(library, photos, monkeypatch):
    dogs = fill(photos, ["dog", "sea"], 4)
    library.add(photos)
    annotate = Replayed.annotate

    def interrupted(*arguments):
        monkeypatch.setattr(Replayed, "annotate", annotate)
        library.correct(dogs[1], add=["collar"], wait=False)
        return annotate(*arguments)

    monkeypatch.setattr(Replayed, "annotate", interrupted)
    library.correct(dogs[0], add=["Rex"])
    assert yours(library.show(dogs[1])) == {"collar"}
    assert dogs[1].name in names(library.pictures("Rex collar"))


def test_search_is_not_told_of_an_expected_entry_that_has_changed_since(library, photos):
    library.add(path := save(photos / "a.jpg", "cat"))
    with library._catalog.reading() as connection:
        library._index.expect(pictures.load(connection, [1]).values())
    library.correct(path, add=["Tom"], wait=False)
    assert names(library.pictures("Tom")) == ["a.jpg"]


def test_a_sync_ends_though_a_job_revises_pictures_as_fast_as_it_copies_them(library, photos, monkeypatch):
    library.add(fill(photos, ["dog"], 4))
    catalog, index, pages = library._catalog, library._index, []

    def revise(page=()):
        pages.append(page)
        assert len(pages) < 10
        with catalog.writing() as connection:
            pictures.edit(connection, range(1, 5))

    monkeypatch.setattr(pictures, "ROWS_A_QUERY", 2)
    monkeypatch.setattr(index.backend, "write", revise)
    revise()
    revision = catalog.state().revision
    index.sync()
    assert index.position() == revision
