"""The read-only token may be given to a site's front end, so it must learn nothing of the server."""

import re
from dataclasses import dataclass

import httpx2
import pytest
from PIL import ExifTags, Image

from indexer.library import Library
from indexer.servers import Outage
from search_api import read_only
from tests.indexer import tiny
from tests.search_api.serving import KEYWORDED, hits, ids, jpeg, serving

FULL, READ_ONLY = {"Authorization": "Bearer full"}, {"Authorization": "Bearer reader"}
SECRET_FOLDER = "private-mount"
DEGREES = r"57\.716|10\.583"


@dataclass
class Site:
    client: httpx2.Client
    library: Library
    located: str
    broken: str
    deleted: list[str]


@pytest.fixture
def site(tiny_encoder, tmp_path):
    photos = tmp_path / SECRET_FOLDER / "photos"
    for subject in ("beach", "city"):
        for shot in range(KEYWORDED):
            tiny.save(photos / f"{subject}{shot}.jpg", subject, shot, [subject])
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (57.0, 43.0, 0.0), 3: "E", 4: (10.0, 35.0, 0.0)}
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2024:06:30 14:02:11"}
    located = jpeg("beach", 50, exif=exif)
    outing = {f"outing{shot}.jpg": jpeg("beach", shot, exif=exif) for shot in range(60, 65)}
    for name, content in {
        "located.jpg": located,
        "copy.jpg": located,
        "broken.jpg": b"text",
        **outing,
    }.items():
        (photos / name).write_bytes(content)
        tiny.settled(photos / name)
    with Library(tmp_path / SECRET_FOLDER / "library", token="full", read_token="reader") as library:
        library.add(photos)
        known = {path.stem: library.show(path, evidence=False).id for path in photos.iterdir()}
        for shot in range(KEYWORDED - 1):
            (photos / f"beach{shot}.jpg").unlink()
        library.add(photos)
        with serving(library) as client:
            client.headers.update(READ_ONLY)
            deleted = [known[f"beach{shot}"] for shot in range(KEYWORDED - 1)]
            yield Site(client, library, known["located"], known["broken"], deleted)


def every_answer(site, headers):
    """Of each route that reads, those of today and those to come, for each kind of picture."""
    themes = ids(site.client.get("/api/themes").json()["themes"][:1])
    paths = site.client.get("/openapi.json").json()["paths"]
    for path, operation in ((path, paths[path]["get"]) for path in paths if "get" in paths[path]):
        names = {parameter["name"] for parameter in operation.get("parameters", ())}
        for id in [site.located, site.broken, *themes, "2024-06-30T14:02:11"] if "{" in path else [None]:
            given = (
                {"word": "beach"} if "{" in path else {"word": "beach", "id": [site.located, *site.deleted]}
            )
            parameters = {name: value for name, value in given.items() if name in names}
            yield path, site.client.get(re.sub("{.*?}", str(id), path), params=parameters, headers=headers)
    for path in ("/api/search", "/api/tag"):
        yield path, site.client.post(path, files={"file": jpeg("beach", 51)}, headers=headers)


def test_no_route_shows_it_a_path_a_coordinate_or_a_deleted_picture(site):
    secrets = re.compile("|".join([SECRET_FOLDER, DEGREES, *site.deleted]))
    assert secrets.search("".join(answer.text for _, answer in every_answer(site, FULL)))
    answered = set()
    for path, answer in every_answer(site, READ_ONLY):
        assert not secrets.search(answer.text), path
        answered |= {path} if answer.is_success else set()
    assert answered - {"/healthz", "/metrics"} == read_only.ROUTES


def test_it_gets_a_files_name_and_neither_originals_nor_deleted_pictures(site):
    assert {"city0.jpg", "beach7.jpg"} <= {hit["path"] for hit in hits(site.client)}
    assert site.client.get(f"/api/images/{site.located}/original").status_code == 403
    for route in ("", "/thumbnail", "/preview", "/related"):
        address = f"/api/images/{site.deleted[0]}{route}"
        assert (site.client.get(address).status_code, site.client.get(address, headers=FULL).status_code) == (
            404,
            200,
        )


def test_it_is_offered_no_persons_name(site):
    person = (
        b'<P:PersonInImage xmlns:P="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">Zoe Ek</P:PersonInImage>'
    )
    xmp = tiny.xmp([]).replace(b"<dc:subject>", person + b"<dc:subject>")
    site.library.upload(jpeg("city", 70, xmp=xmp), "new.jpg", wait=True)
    address = "/api/words?prefix=zoe&people=true"
    assert site.client.get(address).json()["words"] == []
    assert site.client.get(address, headers=FULL).json()["words"] == [{"value": "Zoe Ek", "pictures": 1}]


def test_it_is_not_told_which_server_is_down(site, monkeypatch):
    def down(*arguments, **options):
        raise Outage("db.internal cannot be reached")

    monkeypatch.setattr(site.library, "search", down)
    told, withheld = (site.client.get("/api/search", headers=headers) for headers in (FULL, READ_ONLY))
    assert (told.status_code, withheld.status_code) == (503, 503)
    assert "db.internal" in told.text and "db.internal" not in withheld.text
