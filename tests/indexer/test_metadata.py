"""What a library makes of its files' metadata."""

import io
import json
import sqlite3
import sys
from contextlib import closing
from datetime import datetime

import pytest
from PIL import Image

from indexer.library import Library
from tests.annotator.metadata.test_metadata import packet
from tests.indexer import tiny
from tests.indexer.test_commands import run  # noqa: F401
from tests.released.conftest import stored  # noqa: F401


def test_a_sidecars_rotation_turns_the_thumbnail_the_preview_and_the_features(library, photos, tiny_encoder):
    wide = tiny.photo("dog", 0).resize((96, 64))
    wide.save(path := photos / "a.png")
    wide.transpose(Image.Transpose.ROTATE_270).save(upright := photos.parent / "upright.png")
    tiny.settled(path)
    tiny.fill(photos, ["cat"], 3)
    library.add(photos)

    def shapes():
        picture = library.show(path)
        jpegs = (library.thumbnail(picture.id), library.preview(picture.id))
        sizes = ((picture.width, picture.height), *(Image.open(io.BytesIO(jpeg)).size for jpeg in jpegs))
        return {width / height for width, height in sizes}

    (photos / "a.xmp").write_text(
        packet(attributes='xmlns:t="http://ns.adobe.com/tiff/1.0/" t:Orientation="6"')
    )
    library.add(photos)
    assert shapes() == {2 / 3}
    assert library.search(example=upright)[0].path == str(path)
    encoded = tiny_encoder.encoded
    tiny.settled(photos / "a.xmp")
    library.add(photos)
    assert tiny_encoder.encoded == encoded
    (photos / "a.xmp").unlink()
    library.add(photos)
    assert shapes() == {3 / 2}


def test_an_uploads_name_gives_its_date(library, photos):
    content = tiny.save(photos / "a.jpg", "dog").read_bytes()
    assert library.upload(content, "IMG-20190615-WA0003.jpg", wait=True).taken == datetime(2019, 6, 15)


def test_an_upgraded_library_reads_its_files_again_without_encoding(stored, monkeypatch):  # noqa: F811
    """The release took darktable's markers for keywords, and knew nothing of Takeout."""
    path = stored / "photos/Horse/horse0.jpg"
    status = path.stat()
    with closing(sqlite3.connect(stored / "library/catalog.sqlite")) as catalog, catalog:
        ((picture,),) = catalog.execute(
            "UPDATE files SET path = ?, mtime_ns = ? WHERE path = ? RETURNING picture",
            (bytes(path), status.st_mtime_ns, b"/photos/2024/Horse/horse0.jpg"),
        )
        junk = json.dumps({"keywords": ["darktable", "format", "jpg", "heron"]})
        catalog.execute("UPDATE pictures SET keywords = ? WHERE number = ?", (junk, picture))
        catalog.execute("DELETE FROM jobs")
    path.with_suffix(".jpg.xmp").write_bytes(tiny.xmp(["darktable", "format", "jpg", "heron"]))
    path.with_suffix(".jpg.json").write_text('{"photoTakenTime": {"timestamp": "1465992000"}}')
    with Library(stored / "library") as library:
        listed = library.status().done
        monkeypatch.setattr("indexer.ingest.pixels.read_picture", None)
        library.retry()
        assert tiny.yours(library.show(path)) & {"darktable", "format", "jpg", "heron"} == {"heron"}
        assert library.show(path).taken.year == 2016
        # All the other files are away, as on a drive that is unplugged.
        assert library.status().done == listed


def test_previews_that_were_taken_from_a_package_leave_the_library(library, photos):
    package = photos / "Photos Library.photoslibrary"
    tiny.save(package / "originals/a.jpg", "dog")
    library.add(tiny.save(package / "resources/a_preview.jpg", "dog", 1))
    library.add(photos)
    assert tiny.names(library.search()) == ["a.jpg"]


def test_add_names_the_formats_that_it_does_not_read(run, photos):  # noqa: F811
    tiny.save(photos / "a.jpg", "dog")
    for name in ("a.svg", "b.SVG", "c.xcf", "._c.xcf", "notes.txt"):
        (photos / name).write_text("no picture")
    summary = run("add", photos)
    assert "2 passed over" in summary and "not read: 1 GIMP file, 2 SVG files" in summary


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize("command", [["search", "桥"], ["export", "--format", "csv"]])
def test_output_is_utf_8_whatever_the_system_would_choose(run, photos, monkeypatch, encoding, command):  # noqa: F811
    run("add", tiny.save(photos / "a.jpg", "dog", keywords=["桥", "İzmir"]))
    with monkeypatch.context() as windows:
        windows.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), encoding, newline="\r\n"))
        run(*command)
    pipe.flush()
    assert "İzmir".encode() in pipe.buffer.getvalue() and b"\r\r" not in pipe.buffer.getvalue()
