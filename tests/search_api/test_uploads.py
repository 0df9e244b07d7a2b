import errno
import json
import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from search_api.routes import uploads
from tests.indexer import tiny
from tests.search_api.serving import hits, ids, jpeg, named, serving, upload, words


def test_upload_is_tagged_and_searchable_when_a_waiting_client_is_answered(client):
    response = upload(client, jpeg("beach", 50))
    (picture,) = response.json()["images"]
    assert (response.status_code, picture["status"], picture["path"]) == (202, "done", "new0.jpg")
    assert "beach" in words(picture, "model")
    assert picture["id"] in ids(hits(client, "beach"))
    assert "error" not in picture


def test_first_upload_to_an_empty_library_brings_its_keywords(library):
    with serving(library) as client:
        assert client.get("/api/search").json()["total"] == 0
        (picture,) = upload(client, jpeg("beach", 0, xmp=tiny.xmp(["Skagen"]))).json()["images"]
        assert ids(hits(client, "skagen")) == [picture["id"]]


def test_one_bad_file_does_not_lose_the_others(client):
    response = upload(client, jpeg("beach", 50), b"no picture", b"", jpeg("city", 50))
    images = response.json()["images"]
    assert response.status_code == 202
    assert [image["status"] for image in images] == ["done", "failed", "failed", "done"]
    assert (images[2]["path"], images[2]["error"]) == ("new2.jpg", "the file is empty")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_picture_of_too_many_pixels_is_refused_by_its_header(client):
    file = BytesIO()
    Image.new("L", (1, 1)).save(file, "PNG")
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + file.getvalue()[24:29]
    huge = file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]
    response = upload(client, huge)
    assert response.status_code == 422
    assert "300 megapixels" in response.json()["detail"]


def test_same_bytes_are_one_picture_unless_their_ref_differs(client):
    content = jpeg("beach", 50)
    with ThreadPoolExecutor(4) as pool:
        plain = {r.json()["images"][0]["id"] for r in pool.map(lambda _: upload(client, content), range(4))}
    with_refs = upload(client, content, content, content, ref=["A-1", "A-2", "A-1"]).json()["images"]
    assert len(plain) == 1
    assert with_refs[0]["id"] == with_refs[2]["id"]
    assert len(plain | set(ids(with_refs))) == 3


def test_search_and_related_pictures_filter_on_ref_and_attributes(client):
    attributes = json.dumps({"seller": 42})
    sold = upload(client, jpeg("beach", 50), jpeg("beach", 51), ref=["A-1", "A-2"], attributes=attributes)
    first, second = ids(sold.json()["images"])
    assert ids(hits(client, "ref:A-2")) == [second]
    assert set(ids(hits(client, "seller:42"))) == {first, second}
    assert ids(client.get(f"/api/images/{first}/related?q=seller:42").json()["hits"]) == [second]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"attributes": "[1]"}, "JSON object"),
        ({"attributes": "[" * 5000}, "JSON object"),
        ({"attributes": '{"a": {"b": 1}}'}, "must be text"),
        ({"ref": ["a", "b", "c"]}, "3 refs for 2 files"),
        ({"ref": "a" * 501}, "500 characters"),
    ],
)
def test_bad_fields_are_named_and_nothing_is_stored(client, fields, cause):
    before = client.get("/api/status").json()["pictures"]
    response = upload(client, jpeg("beach", 50), jpeg("beach", 51), **fields)
    assert response.is_client_error
    assert cause in response.json()["detail"]
    assert client.get("/api/status").json()["pictures"] == before


def test_full_backlog_refuses_uploads_until_it_has_shrunk(filled, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_BACKLOG", 2)
    monkeypatch.setattr(filled, "work", lambda stop: None)
    with serving(filled) as client:
        waiting = upload(client, jpeg("beach", 50), jpeg("beach", 51), wait=False).json()["images"]
        refused = upload(client, jpeg("beach", 52), wait=False)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
        assert "backlog" in refused.json()["detail"]
        filled.wait_for(ids(waiting))
        assert upload(client, jpeg("beach", 52), wait=False).status_code == 202


def test_thumbnails_and_previews_carry_no_metadata(client):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "a secret name"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (57.0, 43.0, 0.0)}
    content = jpeg("beach", 50, exif=exif, xmp=tiny.xmp(["a secret word"]), comment=b"a secret remark")
    (picture,) = upload(client, content).json()["images"]
    for kind in ("thumbnail", "preview"):
        served = client.get(f"/api/images/{picture['id']}/{kind}").content
        assert not Image.open(BytesIO(served)).getexif()
        assert b"secret" not in served


def test_tagging_stores_nothing(client):
    def status():
        # The rate falls as the template's last minute passes.
        return client.get("/api/status").json() | {"rate": 0}

    before = status()
    tagged = client.post("/api/tag", files={"file": ("a.jpg", jpeg("snow", 50))}).json()
    assert "snow" in words(tagged, "model")
    assert set(tagged["themetag"]["words"]) == words(tagged, "model")
    assert tagged["themes"]
    assert status() == before
    assert client.post("/api/tag", files={"file": ("a.jpg", b"text")}).status_code == 422
    assert client.post("/api/tag", files=[("file", b"x")] * 51).status_code == 400


def test_tagging_takes_several_files_a_number_of_tags_and_a_threshold(client):
    def tags(**parameters):
        files = [("file", content) for content in (jpeg("snow", 50), b"text", jpeg("city", 50))]
        snow, text, city = client.post("/api/tag", files=files, params=parameters).json()["images"]
        assert (text["status"], city["tags"][0]["word"].split()[0]) == ("failed", "city")
        return [tag["score"] for tag in snow["tags"]]

    sure, five = tags(), tags(top=5)
    assert len(five) == 5 and five[: len(sure)] == sure and five[-1] < 0.5 <= sure[-1]
    assert (tags(top=1), tags(top=5, threshold=0.5), tags(threshold=0)[:5]) == (sure[:1], sure, five)


def test_tagging_works_before_the_library_has_a_picture(library):
    with serving(library) as client:
        response = client.post("/api/tag", files={"file": ("a.jpg", jpeg("snow", 50))})
        assert (response.status_code, response.json()["tags"]) == (200, [])
        assert client.get("/api/status").json()["pictures"] == 0


def test_temporary_folder_that_takes_no_file_is_the_servers_fault(client, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    answer = upload(client, bytes(2_000_000))
    assert answer.status_code == 503
    assert f"{tmp_path / 'gone'} cannot be written" in answer.json()["detail"]


def test_original_is_the_file_itself_and_is_only_ever_saved(client):
    content = jpeg("beach", 50, comment=b"a remark")
    uploaded = client.post("/api/images", files={"file": ("båd;1.html", content)}).json()["images"][0]
    answer = client.get(f"/api/images/{uploaded['id']}/original")
    assert (answer.content, answer.headers["content-type"]) == (content, "application/octet-stream")
    assert answer.headers["content-disposition"] == "attachment; filename*=utf-8''b%C3%A5d%3B1.html"
    filed = named(client, "beach0")
    assert client.get(f"/api/images/{filed['id']}/original").content == Path(filed["path"]).read_bytes()


def test_original_that_is_away_is_not_found(library, photos):
    library.add(path := tiny.save(photos / "a.jpg", "beach"))
    path.unlink()
    with serving(library) as client:
        assert client.get(f"/api/images/{hits(client)[0]['id']}/original").status_code == 404


def test_running_out_of_file_descriptors_is_not_called_a_full_disk(client, monkeypatch):
    def exhausted(*arguments, **options):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    monkeypatch.setattr("tempfile.TemporaryFile", exhausted)
    answer = upload(client, bytes(2_000_000))
    assert answer.status_code == 503
    assert (
        "too many files and connections" in answer.json()["detail"] and "disk" not in answer.json()["detail"]
    )
