"""Sidecars as release 0.1.0 exported them. Its model tagged marked.jpg beach, and copied.jpg once dog."""

from tests.indexer import tiny
from themetag import Library


def test_the_models_tags_are_not_read_as_a_persons_and_the_next_export_replaces_them(stored, tmp_path):
    folder = stored / "exported"
    assert "themetag|beach" in (folder / "marked.jpg.xmp").read_text()
    assert b"<rdf:li>dog</rdf:li>" in (folder / "copied.jpg").read_bytes()
    with Library(tmp_path / "library", encoder="frozen") as library:
        library.add(folder)
        assert [tiny.yours(picture) for picture in library.pictures()] == [{"Skagen"}, {"Skagen"}]
        library.export("xmp")
    rewritten = (folder / "marked.jpg.xmp").read_text()
    assert "Skagen" in rewritten and "beach" not in rewritten
