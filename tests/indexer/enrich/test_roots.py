"""Every forbidden target here is a folder, a bucket or a loopback server of the test's own."""

import gzip
import os
import threading
from contextlib import closing
from io import BytesIO

import pytest

from annotator.errors import ThemetagError, UnreadablePicture
from indexer.enrich import roots
from indexer.enrich.roots import Outside, Roots
from tests.indexer.enrich.site import Site, answering, jpeg


def read(link, *places):
    with closing(Roots(list(map(str, places)))) as opened:
        opened.fetch(str(link), {}, file := BytesIO())
    return file.getvalue()


@pytest.fixture
def folders(tmp_path):
    for name in ("photos", "photos-private"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a b.jpg").write_text(name)
    return tmp_path / "photos", tmp_path / "photos-private"


def test_a_folder_is_read_by_relative_path_absolute_path_or_file_url(folders, tmp_path):
    photos, private = folders
    (photos / "link.jpg").symlink_to("a b.jpg")
    (tmp_path / "mount").symlink_to(photos)
    for link in ("a b.jpg", "link.jpg", photos / "a b.jpg", (photos / "a b.jpg").as_uri()):
        assert read(link, photos) == read(link, tmp_path / "mount") == b"photos"
    assert read("link.jpg", private, photos) == b"photos"


def test_nothing_beside_a_folder_is_read_by_any_path_or_link(folders):
    photos, private = folders
    (photos / "file").symlink_to(private / "a b.jpg")
    (photos / "folder").symlink_to(private)
    links = [
        "../photos-private/a b.jpg",
        private / "a b.jpg",
        (private / "a b.jpg").as_uri(),
        private / "none",
    ]
    for link in (*links, "file", "folder/a b.jpg"):
        with pytest.raises(Outside):
            read(link, photos)


def test_what_is_no_file_is_a_dead_link(folders):
    os.mkfifo(folders[0] / "pipe")
    for link in ("pipe", ".", "none.jpg", "nul\0.jpg", "x" * 5000):
        with pytest.raises(UnreadablePicture):
            read(link, folders[0])


def test_a_site_is_read_by_whole_or_relative_link_and_through_its_own_redirects(site):
    site.pages |= {"/pics/a%20b.jpg?w=1": b"a", "/pics/old": answering(302, Location="a%20b.jpg?w=1")}
    site.pages["/pics/zipped"] = lambda request: request.answer(
        200, gzip.compress(b"a"), {"Content-Encoding": "gzip"}
    )
    for link in (f"{site.url}/pics/a b.jpg?w=1", "a b.jpg?w=1", "/pics/a%20b.jpg?w=1", "old", "zipped"):
        assert read(link, f"{site.url}/pics") == b"a"


def test_no_other_server_or_path_is_asked_directly_or_by_redirect(site, folders):
    with Site() as other:
        host = other.url.removeprefix("http://")
        targets = [f"{other.url}/pics/a", f"//{host}/pics/a", f"{site.url}@{host}/pics/a"]
        targets += [(folders[1] / "a b.jpg").as_uri(), site.url.replace("http", "https") + "/pics/a"]
        paths = ["/pics-private/a", "/pics/../a", "/pics/%2e%2e/a", "/pics/..%2Fa", "/pics/%252e%252e/a"]
        targets += [site.url + path for path in (*paths, "/pics/..;/a", "/pics/..\\a")]
        for target in targets:
            site.pages["/pics/moved"] = answering(307, Location=target)
            for link in (target, "moved"):
                with pytest.raises(Outside):
                    read(link, f"{site.url}/pics")
        assert (other.asked, set(site.asked)) == ([], {"/pics/moved"})
        other.pages["/a"] = b"a"
        site.pages["/moved"] = answering(301, Location=f"{other.url}/a")
        assert read("moved", site.url, other.url) == b"a"


def test_a_busy_server_is_asked_again_but_not_for_ever(site):
    answers = iter([answering(429, **{"Retry-After": "0"}), answering(503), lambda request: b"a"])
    site.pages |= {"/busy": lambda request: next(answers)(request), "/down": answering(500)}
    site.pages["/loop"] = answering(302, Location="/loop")
    assert read("busy", site.url) == b"a"
    for link, reason in {"down": "500", "none": "404", "loop": "redirects more than"}.items():
        with pytest.raises(UnreadablePicture, match=reason):
            read(link, site.url)
    assert (site.asked.count("/down"), site.asked.count("/none")) == (4, 1)


def test_a_silent_slow_cut_or_endless_answer_is_given_up(site, monkeypatch):
    def endless(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while True:
            request.wfile.write(bytes(1000))

    def assert_dead(link, reason):
        with pytest.raises(UnreadablePicture, match=reason):
            read(link, site.url)

    site.pages |= {"/endless": endless, "/silent": lambda request: site.ending.wait() and None}
    site.pages["/huge"] = answering(200, **{"Content-Length": 10**12})
    site.pages["/cut"] = lambda request: request.answer(200, b"a", {"Content-Length": 9})
    assert_dead("huge", "past the limit")
    assert_dead("cut", "cannot be fetched")
    monkeypatch.setattr("annotator.pictures.opening.MAX_BYTES", 10_000)
    assert_dead("endless", "past the limit")
    monkeypatch.setattr(roots, "DEADLINE_SECONDS", -1)
    assert_dead("endless", "did not arrive")
    monkeypatch.setattr(roots, "TIMEOUT_SECONDS", 0.02)
    assert_dead("silent", "timed out")


def test_a_bucket_is_read_only_under_its_prefix(store_url):
    from s3fs import S3FileSystem

    s3 = S3FileSystem(skip_instance_cache=True)
    s3.pipe({f"{store_url}/pics/a b.jpg": b"a", f"{store_url}/pics-private/a": b"secret"})
    with closing(Roots([f"{store_url}/pics"])) as opened:
        stamp = opened.fetch("a b.jpg", {}, file := BytesIO())
        assert file.getvalue() == b"a"
        assert opened.fetch(f"{store_url}/pics/a b.jpg", stamp, file) is None
        with pytest.raises(UnreadablePicture, match="NoSuchKey"):
            opened.fetch("none", {}, file)
        for link in (f"{store_url}/pics-private/a", "../pics-private/a", f"{store_url}-other/pics/a"):
            with pytest.raises(Outside):
                opened.fetch(link, {}, file)


def test_a_root_that_is_no_place_is_refused_without_showing_its_password(site, tmp_path):
    for place in (
        tmp_path / "none",
        "",
        site.url.replace("http", "ftp"),
        site.url.replace("//", "//a:hush@"),
    ):
        with pytest.raises(ThemetagError, match="--root") as refusal:
            Roots([str(place)])
        assert "hush" not in str(refusal.value)


def test_pictures_are_fetched_side_by_side(shop):
    together = threading.Barrier(4, timeout=60)
    for number in range(4):
        shop.site.pages[f"/{number}"] = lambda request: together.wait() >= 0 and jpeg("dog")
        shop.put(f"d{number}", image=number)
    assert shop.enrich().written == 4
