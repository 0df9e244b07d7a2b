"""The snapshot that is taken of a library of release 0.1.0 before its catalog is migrated."""

from tests.indexer import tiny
from themetag import Library


def test_it_restores_peoples_work_and_theme_names(stored, tmp_path):
    with Library(stored / "library") as upgraded:
        (snapshot,) = upgraded.snapshots()
    assert snapshot.path.endswith("-before-0002.jsonl.gz")
    with Library(tmp_path / "new", encoder="frozen-text") as library:
        library.add(stored / "photos")
        library.learn(snapshot.path)
        assert tiny.yours(library.show(stored / "photos/Horse/horse3.jpg")) == {"Blakken"}
        assert "Sommer på Skagen" in [theme.label for theme in library.themes()]
