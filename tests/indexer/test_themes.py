"""A person's themes: names, merges and hiding, and what becomes of them."""

import pytest

from annotator.errors import ThemetagError
from indexer.library import Library
from indexer.lookup import NotFound
from tests.indexer.tiny import fill, names, save, yours

SUBJECTS = ("dog", "cat", "boat", "cake")


@pytest.fixture
def themed(library, photos):
    """Eight keyworded pictures of each subject. Half of the dogs are in the snow."""
    for subject in SUBJECTS:
        for shot in range(8):
            in_snow = subject == "dog" and shot < 4
            looks = "snowdog" if in_snow else subject
            save(photos / f"{subject}{shot}.jpg", looks, shot, [subject, *["snow"] * in_snow])
    library.add(photos)
    return library


def titled(library, **options):
    return {theme.title: theme for theme in library.themes(**options)}


def hits(library, id):
    return names(library.pictures(f"theme:{id}"))


def test_themes_are_titled_as_albums_and_their_sizes_are_what_search_finds(themed):
    themes = titled(themed)
    assert themes.keys() == {"Dogs", "Dogs in the snow", "Cats", "Boats", "Cakes"}
    snow = themes["Dogs in the snow"]
    assert (snow.label, snow.parent) == ("in the snow", themes["Dogs"].id)
    facets = {count.value: count.pictures for count in themed.search(facets=True).facets.themes}
    assert facets == {t.id: t.size for t in themes.values()} == {id: len(hits(themed, id)) for id in facets}
    assert (themes["Dogs"].size, snow.size) == (8, 4)


def test_a_picture_leaves_a_theme_with_its_word(themed, photos):
    themed.correct(photos / "cat0.jpg", remove=["cat"])
    assert "cat0.jpg" not in hits(themed, titled(themed)["Cats"].id)
    assert hits(themed, "none") == ["cat0.jpg"]


@pytest.mark.parametrize("name", ["👨‍👩‍👧 Familie", "سگ‌ها", "犬と雪", "🏳️‍🌈", "🫩"])
def test_a_name_in_any_script_shows_everywhere_and_is_found(themed, photos, name):
    dogs = titled(themed)["Dogs"].id
    assert themed.rename_theme(dogs, f" {name} ").label == name
    assert themed.show(photos / "dog0.jpg").themes[0].label == f"{name} in the snow"
    assert list(titled(themed, match=name[:2])) == [name, f"{name} in the snow"]


@pytest.mark.parametrize("name", ["a\0b", "\x1b[2J", "x" * 201])
def test_a_name_that_is_no_text_is_refused(themed, name):
    with pytest.raises(ThemetagError, match="name must be text"):
        themed.rename_theme(themed.themes()[0].id, name)


def test_themes_are_found_by_any_spelling_synonym_or_broader_word(themed):
    themed.rename_theme(titled(themed)["Boats"].id, "Færgen til Ærø")
    for typed, found in {
        "CAT": ["Cats"],
        "kitty": ["Cats"],
        "snowy dog": ["Dogs in the snow"],
        "cak": ["Cakes"],
        "dessert": ["Cakes"],
        "aero": ["Færgen til Ærø"],
        "boats": ["Færgen til Ærø"],
        "ats": [],
    }.items():
        assert list(titled(themed, match=typed)) == found, typed


def test_a_named_theme_keeps_its_id_name_and_place_whatever_is_trained(themed, photos, tmp_path):
    snow = themed.rename_theme(titled(themed)["Dogs in the snow"].id, "Finse")
    (tmp_path / "words.txt").write_text("cat\nboat\n")
    # With all these, snow would be a top theme of its own.
    for shot in range(30):
        save(photos / f"snow{shot}.jpg", "snow", shot, ["snow"])
    themed.add(photos)
    for request in ({}, {"encoder": "finer"}, {"words": tmp_path / "words.txt"}, {"open_words": True}):
        themed.learn(**request)
        assert themed.theme(snow.id) == snow, request
        assert hits(themed, snow.id) == [f"dog{shot}.jpg" for shot in range(4)]


def test_a_named_theme_whose_word_is_gone_takes_in_new_pictures_by_their_looks(themed, photos, tmp_path):
    cakes = themed.rename_theme(titled(themed)["Cakes"].id, "Bagning").id
    (tmp_path / "words.txt").write_text("cat\nboat\n")
    themed.learn(words=tmp_path / "words.txt")
    themed.add(save(photos / "new.jpg", "cake", 99))
    assert "new.jpg" in hits(themed, cakes)


def test_a_theme_named_after_a_training_outlasts_its_undo(themed, photos, tmp_path):
    tents = fill(photos, ["tent"], 6)
    themed.add(photos)
    (tmp_path / "labels.csv").write_text("path,keywords\n" + "".join(f"{path},tent\n" for path in tents))
    themed.learn(tmp_path / "labels.csv")
    named = themed.rename_theme(titled(themed)["Tents"].id, "Camping")
    themed.learn(undo=True)
    assert named in themed.themes() and hits(themed, named.id) == sorted(path.name for path in tents)


def test_an_id_that_goes_leads_on_to_its_successor(themed, photos):
    before = titled(themed)
    themed.correct([photos / f"dog{shot}.jpg" for shot in range(4)], remove=["snow"])
    for _ in range(2):
        themed.learn()
        assert "Dogs in the snow" not in titled(themed)
        assert themed.theme(before["Dogs in the snow"].id).id == before["Dogs"].id
        assert len(hits(themed, before["Dogs in the snow"].id)) == 8
    with pytest.raises(NotFound):
        themed.theme("t1")


def test_merged_themes_are_one_until_they_are_parted(themed, photos):
    before = titled(themed)
    dogs, cats = before["Dogs"].id, before["Cats"].id
    themed.merge_themes(dogs, cats)
    for _ in range(2):
        assert themed.theme(dogs) == titled(themed)["Cats"] and "Dogs" not in titled(themed)
        assert themed.theme(cats).size == len(hits(themed, dogs)) == 16
        assert [theme.id for theme in themed.show(photos / "dog7.jpg").themes] == [cats]
        assert [child.label for child in themed.around_theme(cats).children] == ["Dogs in the snow"]
        assert {name[:3] for name in names(themed.theme_cover(cats))} == {"cat", "dog"}
        themed.learn()
    themed.unmerge_theme(dogs)
    assert titled(themed) == before


def test_a_theme_is_not_merged_into_itself_or_into_what_it_holds(themed):
    themes = titled(themed)
    for into, cause in (("Dogs", "with itself"), ("Dogs in the snow", "other way round")):
        with pytest.raises(ThemetagError, match=cause):
            themed.merge_themes(themes["Dogs"].id, themes[into].id)


def test_a_hidden_theme_is_offered_nowhere_but_its_pictures_stay(themed, photos):
    dogs = themed.hide_theme(titled(themed)["Dogs"].id).id
    themed.learn()
    assert titled(themed).keys() == {"Cats", "Boats", "Cakes"}
    assert len(themed.search(facets=True).facets.themes) == 3
    assert not themed.show(photos / "dog0.jpg").themes
    assert len(hits(themed, dogs)) == 8 and titled(themed, hidden=True)["Dogs in the snow"].hidden
    themed.hide_theme(dogs, False)
    assert len(titled(themed)) == 5


def test_a_theme_becomes_a_tag_that_can_be_undone(themed, photos):
    made = themed.tag_theme(titled(themed)["Dogs in the snow"].id, "Finse")
    assert made.changed == 4 and "Finse" in yours(themed.show(photos / "dog0.jpg"))
    themed.undo()
    assert "Finse" not in yours(themed.show(photos / "dog0.jpg"))


def test_a_filter_shows_nothing_of_the_pictures_outside_it(themed):
    themes, only = titled(themed), "name:dog0 OR name:cat0"
    sizes = {title: theme.size for title, theme in titled(themed, filter=only).items()}
    assert sizes == {"Dogs": 1, "Dogs in the snow": 1, "Cats": 1}
    assert names(themed.theme_cover(themes["Dogs"].id, only)) == ["dog0.jpg"]
    assert [theme.title for theme in themed.around_theme(themes["Dogs"].id, only).neighbours] == ["Cats"]
    with pytest.raises(NotFound):
        themed.theme(themes["Boats"].id, only)


def test_each_strip_offers_other_pictures_and_every_theme_leads_on(themed, photos):
    strips = themed.strips(photos / "dog0.jpg", 6)
    assert [strip.title for strip in strips] == ["Dogs in the snow", "Dogs", "Further afield"]
    assert [names(strip.hits) for strip in strips[:2]] == [
        [f"dog{shot}.jpg" for shot in shots] for shots in (range(1, 4), range(4, 8))
    ]
    assert len(strips[2].hits) == 6 and not any(name.startswith("dog") for name in names(strips[2].hits))
    assert all(themed.around_theme(theme.id).neighbours for theme in themed.themes())
    assert themed.related(photos / "dog0.jpg", query="name:dog7")[0].theme.label == "Dogs"


@pytest.mark.parametrize("pictures_first", [True, False])
def test_names_merges_and_hidden_themes_come_back_from_a_backup(themed, photos, tmp_path, pictures_first):
    before = titled(themed)
    themed.rename_theme(before["Dogs in the snow"].id, "Finse")
    themed.merge_themes(before["Cakes"].id, before["Cats"].id)
    themed.hide_theme(before["Boats"].id)
    themed.export("jsonl", tmp_path / "backup.jsonl")
    with Library(tmp_path / "other") as other:
        steps = [lambda: other.add(photos), lambda: other.learn(tmp_path / "backup.jsonl")]
        for step in steps if pictures_first else steps[::-1]:
            step()
        assert titled(other, hidden=True) == titled(themed, hidden=True)
