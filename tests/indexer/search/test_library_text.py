"""Names, folders, places and text in pictures, from the files to the hits."""

import json
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont
from PIL.ExifTags import GPS, IFD

from annotator.annotation import Tag
from annotator.ocr import Writing, expected_writing
from indexer.catalog import jobs
from indexer.catalog.database import Catalog
from tests.indexer import tiny
from themetag import Library

pytestmark = pytest.mark.usefixtures("tiny_encoder")


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library", encoder="tiny") as library:
        yield library


def page(path, text, keywords=(), paper="white"):
    image = Image.new("RGB", (480, 120), paper)
    ImageDraw.Draw(image).text((20, 40), text, "black", ImageFont.load_default(32))
    path.parent.mkdir(exist_ok=True)
    image.save(path, quality=95, xmp=tiny.xmp(keywords))
    return tiny.settled(path)


def test_folders_are_found_from_the_added_one_downwards(library, tmp_path):
    tiny.save(tmp_path / "anna/Trips/Italy/Day 1/IMG_4471.jpg", "sea")
    tiny.save(tmp_path / "anna/Trips/Italy/Day 2/IMG_4472.jpg", "hill")
    tiny.save(tmp_path / "anna/Trips/Spain/Day 1/beach2.jpg", "dune")
    library.add(tmp_path / "anna/Trips")
    assert tiny.names(library.search("italy")) == ["IMG_4471.jpg", "IMG_4472.jpg"]
    assert tiny.names(library.search("IMG_4471")) == ["IMG_4471.jpg"]
    assert (library.search("trips").total, library.search("anna").total) == (3, 0)
    folders = library.search(facets=True).facets.folders
    assert {str(Path(f.value).relative_to(tmp_path / "anna/Trips")): f.pictures for f in folders} == {
        "Italy": 2,
        "Italy/Day 1": 1,
        "Italy/Day 2": 1,
        "Spain/Day 1": 1,
    }


def test_position_becomes_a_place_and_is_in_no_answer(library, tmp_path):
    exif = Image.Exif()
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitude: (40.4378, 0, 0),
        GPS.GPSLatitudeRef: "N",
        GPS.GPSLongitude: (3.7195, 0, 0),
        GPS.GPSLongitudeRef: "W",
    }
    tiny.photo("square", 0).save(tmp_path / "a.jpg", exif=exif)
    library.add([tiny.settled(tmp_path / "a.jpg"), tiny.save(tmp_path / "b.jpg", "sea")])
    for query in ("Madrid", "spain", "place:madrid"):
        assert tiny.names(library.search(query)) == ["a.jpg"]
    picture = library.show(tmp_path / "a.jpg", evidence=False)
    assert picture.place[-2:] == ("Madrid", "Spain")
    assert "40.43" not in json.dumps(picture.to_json())
    assert "Spain" in [place.value for place in library.search(facets=True).facets.places]


def test_text_is_read_where_tags_or_the_name_say_so_and_goes_with_the_picture(library, tmp_path):
    receipt = page(tmp_path / "photos/a.jpg", "Plumber invoice 88213", ["receipts"])
    page(tmp_path / "photos/Screenshot 1.jpg", "Gate B22 Lisbon")
    page(tmp_path / "photos/c.jpg", "Plumber on holiday", ["dog"], "#48c")
    page(tmp_path / "photos/d.jpg", "Baker Street", ["street sign"], "#fc0")
    library.add(tmp_path / "photos")
    assert tiny.names(library.search("baker street")) == ["d.jpg"]
    for query in ("plumber", "88213", 'text:"plumber invoice"'):
        assert tiny.names(library.search(query)) == ["a.jpg"]
    assert tiny.names(library.search("lisbon")) == ["Screenshot 1.jpg"]
    assert library.show(receipt, evidence=False).text == ("Plumber invoice 88213",)

    library.forget(receipt)
    assert library.search("plumber").total == 0
    with closing(sqlite3.connect(library.folder / "catalog.sqlite")) as catalog:
        assert "Plumber" not in "".join(catalog.iterdump())


def test_text_is_read_on_several_cores(library, tmp_path, monkeypatch):
    both = threading.Barrier(2, timeout=30)

    def read_text(source, *arguments):
        both.wait()
        return (source.stem,)

    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr("indexer.jobs.handlers.ocr.read_text", read_text)
    for number in range(4):
        tiny.save(tmp_path / f"photos/Screenshot {number}.jpg", f"subject{number}")
    library.add(tmp_path / "photos")
    assert library.search("text:screenshot").total == 4
    assert not both.broken


def test_survey_after_an_upgrade_reads_the_pictures_that_were_there(library, tmp_path, monkeypatch):
    with monkeypatch.context() as before:
        before.setattr("indexer.jobs.handlers.tagging.queue_ocr", lambda *arguments: None)
        library.add(page(tmp_path / "photos/a.jpg", "Plumber invoice", ["receipt"]))
    assert library.search("plumber").total == 0
    with closing(Catalog(library.folder)) as catalog, catalog.writing() as connection:
        jobs.enqueue(connection, jobs.Kind.OCR_SURVEY, [1], jobs.Priority.OCR)
    library.add(tmp_path / "photos")
    assert library.search("plumber").total == 1


@pytest.mark.parametrize(
    ("word", "score", "writing"),
    [
        ("bar chart", 0.6, Writing.FIGURE),
        ("road sign", 0.6, Writing.SIGN),
        ("receipt", 0.3, Writing.NONE),
        ("dog", 1, Writing.NONE),
    ],
)
def test_only_a_shown_tag_of_something_written_is_worth_reading(word, score, writing):
    assert expected_writing([Tag(word, score)], "a.jpg") == writing
