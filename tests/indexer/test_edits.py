"""A photo keeps its corrections through edits and moves, and another photo never gets them."""

import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from tests.indexer import programs
from tests.indexer.tiny import fill, photo, save, settled, yours


@pytest.fixture
def corrected(library, photos):
    path, _ = fill(photos / "old", ["dog"], 2)
    library.add(photos)
    (picture,) = library.correct(path, add=["Rex"], remove=["wolf"])
    return path, picture.id


def shoot(path, image, time):
    exif = Image.Exif()
    exif[Base.Model] = "Camera"
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = time
    image.save(path, exif=exif, quality=95)
    return settled(path)


@pytest.mark.parametrize(("share", "degrees", "moves"), [(0.6, 0, False), (0.8, 5, True)])
def test_a_cropped_or_straightened_photo_is_the_same_picture(
    library, photos, corrected, share, degrees, moves
):
    path, id = corrected
    programs.crop(path, share, degrees)
    if moves:
        path = path.parent.rename(photos / "new") / path.name
    assert library.add(path.parent).kept_aside == 0
    picture = library.show(path)
    assert (picture.id, yours(picture), picture.removed, library.kept_aside()) == (id, {"Rex"}, ("wolf",), [])


@pytest.mark.parametrize("scans_between", [False, True])
def test_a_starred_photo_is_known_under_any_name(library, photos, corrected, tmp_path, scans_between):
    path, id = corrected
    programs.star(path)
    away = path.rename(tmp_path / "away.jpg")
    if scans_between:
        library.add(photos)
    library.add(path := away.rename(photos / "favourite.jpg"))
    assert next((hit.id, hit.path) for hit in library.search("Rex")) == (id, str(path))
    assert library.status().pictures == 2


def test_keywords_outlast_an_editor_that_strips_them(library, photos):
    library.add(path := save(photos / "a.jpg", "dog", keywords=["Rex"], caption="Asleep"))
    library.add(programs.crop(path, 0.8, keeps_metadata=False))
    assert ("Rex" in yours(library.show(path)), library.show(path).captions) == (True, ("Asleep",))


def test_the_time_of_the_shot_tells_an_edit_from_the_next_frame(library, photos):
    edited = shoot(photos / "a.jpg", photo("dog", 0), "2024:06:01 12:00:00")
    replaced = shoot(photos / "b.jpg", photo("sea", 0), "2024:06:01 13:00:00")
    library.add(photos)
    library.correct([edited, replaced], add=["Mine"])
    # Only its colours are left of the one, and the other's next frame is nearly the same.
    shoot(edited, photo("dog", 1), "2024:06:01 12:00:00")
    shoot(replaced, photo("sea", 0).point(lambda value: value * 0.9), "2024:06:01 13:00:02")
    library.add(photos)
    assert (yours(library.show(edited)), yours(library.show(replaced))) == ({"Mine"}, set())


def test_a_namesake_of_a_deleted_photo_is_another_picture(library, photos, corrected):
    path, _ = corrected
    path.unlink()
    library.add(namesake := save(photos / "new" / path.name, "dog", shot=7))
    assert yours(library.show(namesake)) == set()


def test_after_an_unsure_edit_the_work_is_kept_aside_and_can_be_put_back(library, photos, corrected):
    path, id = corrected
    save(path, "sea")
    assert (library.add(photos).kept_aside, library.status().kept_aside) == (1, 1)
    (aside,) = library.kept_aside()
    assert (aside.id, aside.reason, aside.added, aside.removed) == (id, "replaced", ("Rex",), ("wolf",))
    assert (aside.onto, library.thumbnail(id)[:2]) == (library.show(path).id, b"\xff\xd8")
    picture = library.put_back(path)
    assert (yours(picture), picture.removed, library.kept_aside()) == ({"Rex"}, ("wolf",), [])


def test_the_work_of_a_deleted_file_is_listed_until_it_is_dismissed_or_given_away(library, photos, corrected):
    path, id = corrected
    path.unlink()
    assert library.add(photos).kept_aside == 0
    assert [(aside.id, aside.reason) for aside in library.kept_aside()] == [(id, "gone")]
    library.dismiss(id)
    assert library.kept_aside() == []
    assert yours(library.put_back(id, onto=path.with_name("dog1.jpg"))) == {"Rex"}
