import re
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from indexer.library import Library
from indexer.settings import Settings
from search_api.limits import MAX_FILES, MAX_JSON_BYTES, MAX_UPLOAD_BYTES
from search_api.tokens import tokens_for
from tests.search_api.serving import hits, jpeg, serving, upload

FULL, READ_ONLY = {"Authorization": "Bearer full"}, {"Authorization": "Bearer reader"}


@pytest.fixture
def guarded(folder):
    with Library(folder, token="full", read_token="reader") as library, serving(library) as client:
        yield client


def test_only_loopback_names_are_answered_without_a_token(client):
    def status(host):
        return client.get("/api/status", headers={"Host": host}).status_code

    assert {status(host) for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000")} == {200}
    assert {status(host) for host in ("photos.example", "127.0.0.1.example", "localhost.example", "[")} == {
        403
    }


def test_page_of_another_site_cannot_write(client):
    def status(**headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return client.post("/api/retry", headers=headers).status_code

    own = str(client.base_url).rstrip("/")
    assert {status(), status(origin=own), status(sec_fetch_site="same-origin")} == {202}
    assert {status(origin=other) for other in ("http://photos.example", "null", "http://127.0.0.1:1")} == {
        403
    }
    assert {status(sec_fetch_site=site) for site in ("cross-site", "same-site")} == {403}


def test_every_route_page_and_picture_needs_the_token(guarded):
    id = guarded.get("/api/search", headers=FULL).json()["hits"][0]["id"]
    paths = guarded.get("/openapi.json", headers=FULL).json()["paths"]
    requests = [
        (method, re.sub("{.*?}", id, path)) for path in paths for method in paths[path] if path != "/healthz"
    ]
    requests += [("get", path) for path in ("/", f"/pictures/{id}", "/static/js/main.js", "/openapi.json")]
    for headers in ({}, {"Authorization": "Bearer"}, {"Authorization": "Bearer fúll".encode()}):
        assert {guarded.request(*request, headers=headers).status_code for request in requests} == {401}
    assert guarded.get("/healthz").status_code == 200
    assert guarded.get("/api/status", headers=FULL | {"Host": "photos.example"}).status_code == 200


def test_read_only_token_can_search_and_tag_but_changes_nothing(guarded):
    guarded.headers.update(READ_ONLY)
    route = f"/api/images/{hits(guarded)[0]['id']}"
    for path in ("/api/search", "/api/tag"):
        assert guarded.post(path, files={"file": jpeg("beach", 50)}).status_code == 200
    writes = (
        upload(guarded, jpeg("beach", 50)),
        guarded.delete(route),
        guarded.patch(f"{route}/tags", json={}),
    )
    assert {response.status_code for response in writes} == {403}
    assert guarded.delete(route, headers=FULL).status_code == 204


def test_link_with_the_token_leaves_a_cookie_and_a_clean_address(guarded):
    assert guarded.get("/?token=wrong").status_code == 401
    response = guarded.get("/search?q=beach&token=full")
    assert (response.status_code, response.headers["location"]) == (303, "/search?q=beach")
    assert "HttpOnly" in response.headers["set-cookie"]
    assert hits(guarded)


def test_token_is_made_and_kept_for_any_address_but_loopback(tmp_path):
    settings = Settings(tmp_path)
    assert tokens_for(settings, "127.0.0.1") is tokens_for(settings, "::1") is None
    made = tokens_for(settings, "0.0.0.0")
    assert len(made.full) >= 32
    assert tokens_for(settings, "::") == made
    assert (tmp_path / "token").stat().st_mode & 0o077 == 0


def test_pages_refusals_and_pictures_all_carry_the_policy(client):
    for path in ("/", "/none", "/api/images/none", f"/api/images/{hits(client)[0]['id']}/thumbnail"):
        headers = client.get(path).headers
        assert "default-src 'self'" in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"


def test_upload_past_the_limit_is_refused_before_any_of_it_is_sent(client):
    headers = {"Content-Length": str(MAX_UPLOAD_BYTES + 1), "Content-Type": "multipart/form-data; boundary=b"}
    with closing(HTTPConnection(client.base_url.host, client.base_url.port, timeout=60)) as connection:
        connection.request("POST", "/api/images", headers=headers)
        response = connection.getresponse()
        assert response.status == 413
        assert f"{MAX_UPLOAD_BYTES:,} bytes" in response.read().decode()


def test_other_limits_are_named(client):
    of_unknown_length = iter([b" " * MAX_JSON_BYTES, b"{}"])
    refusals = [
        (client.patch("/api/tags", content=of_unknown_length), 413, "1,000,000 bytes"),
        (upload(client, *[b"x"] * (MAX_FILES + 1)), 400, f"files is {MAX_FILES}"),
        (client.get("/api/search", params={"q": "a" * 2001}), 400, "2,000"),
        (client.get("/api/search?limit=1001"), 422, "1000"),
        (client.get("/api/search?cursor=x"), 400, "cursor"),
    ]
    for response, status, cause in refusals:
        assert response.status_code == status
        assert cause in response.json()["detail"]


def test_longest_query_is_answered_though_it_arrives_in_pieces(client):
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as connection:
        connection.sendall(f"GET /api/search?q={quote('犬' * 2000)} HTTP/1.1\r\n".encode())
        client.get("/healthz")  # The server reads the first piece meanwhile.
        connection.sendall(b"Host: localhost\r\n\r\n")
        with connection.makefile("rb") as answer:
            assert answer.readline().split()[1] == b"200"


def test_unknown_or_repeated_parameter_is_refused_and_named(client):
    refusals = {
        "'fliter'": client.get("/api/search?fliter=seller:42"),
        "'q' is given 2 times": client.get("/api/search?q=beach&q=city"),
        "'limit'": client.get("/api/status?limit=1"),
        "'atributes'": upload(client, jpeg("beach", 50), atributes="{}"),
        "form field 'q'": client.post("/api/search", files={"file": jpeg("beach", 50)}, data={"q": "city"}),
    }
    for cause, response in refusals.items():
        assert (response.status_code, cause in response.json()["detail"]) == (422, True)
    assert client.get("/api/images?id=a&id=b").status_code == client.get("/search?x=1").status_code == 200
