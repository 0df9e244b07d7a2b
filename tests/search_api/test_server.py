import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest

from annotator.errors import ThemetagError
from indexer.search.search import Search
from search_api.server import Server
from tests.indexer import tiny
from tests.search_api.serving import (
    PATIENCE_SECONDS,
    client_of,
    hits,
    idle,
    ids,
    jpeg,
    serving,
    upload,
    words,
)

_COMMAND = "from tests.indexer import tiny; tiny.install(); from themetag.cli import main; main()"


@contextmanager
def command(folder, root):
    arguments = [sys.executable, "-c", _COMMAND, "serve", "--library", folder, "--port", "0", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, cwd=root) as process:
        try:
            with client_of(json.loads(process.stdout.readline())["url"]) as client:
                yield process, client
        finally:
            process.kill()


def test_accepted_upload_survives_kill_9(folder, filled, pytestconfig):
    with command(folder, pytestconfig.rootpath) as (process, client):
        response = upload(client, *(jpeg("beach", shot) for shot in range(50, 60)), wait=False)
        process.kill()
    assert response.status_code == 202
    with serving(filled) as client:
        idle(client)
        assert set(ids(response.json()["images"])) <= set(ids(hits(client)))


def test_command_serves_on_loopback_and_ends_cleanly_when_told_to(folder, pytestconfig):
    with command(folder, pytestconfig.rootpath) as (process, client):
        assert client.base_url.host == "127.0.0.1"
        assert upload(client, jpeg("beach", 50)).json()["images"][0]["status"] == "done"
        process.terminate()
        assert process.wait() == 0


def test_server_warms_search_up_before_anybody_asks(filled, monkeypatch):
    search, warmed = Search.find, threading.Event()
    monkeypatch.setattr(Search, "find", lambda *arguments: (search(*arguments), warmed.set())[0])
    with serving(filled):
        assert warmed.wait(PATIENCE_SECONDS)


def test_missing_folder_and_busy_port_are_explained(library, tmp_path):
    with pytest.raises(ThemetagError, match="none is not a folder"):
        Server(library, [tmp_path / "none"])
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ThemetagError, match="--port"):
        Server(library, port=taken.getsockname()[1])


def test_on_the_server_back_ends_the_routes_are_the_same_and_workers_run_the_jobs(tiny_encoder, deployment):
    with serving(deployment.library) as client:
        shots = [jpeg(word, shot, xmp=tiny.xmp([word])) for word in ("beach", "city") for shot in range(6)]
        first, second, *_ = ids(
            upload(client, *shots, wait=False, attributes='{"seller": 7}').json()["images"]
        )
        assert deployment.library.uploads_waiting() == len(shots)
        deployment.start_worker()
        assert upload(client, jpeg("snow", 0)).json()["images"][0]["status"] == "done"
        client.patch(f"/api/images/{first}/tags", json={"add": ["Skagen"]})
        client.delete(f"/api/images/{second}")
        deployment.settle()
        assert tiny_encoder.encoded == 0

        assert len(hits(client, "seller:7")) == len(shots) - 1
        assert hits(client, "Skagen")[0]["id"] == first
        assert client.get("/api/unsure?word=Skagen").json()["hits"][0]["score"] > 0
        assert "Skagen" in words(client.post("/api/tag", files={"file": shots[0]}).json(), "model")
        theme = client.get("/api/themes").json()["themes"][0]
        assert len(client.get(f"/api/themes/{theme['id']}").json()["hits"]) == theme["size"]
        for route in ("", "/thumbnail", "/preview", "/related"):
            assert client.get(f"/api/images/{first}{route}").status_code == 200


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"POST /api/images HTTP/1.1\r\nHost: local",
        b"POST /api/images HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000\r\n"
        b"Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n",
    ],
    ids=["nothing", "half a head", "half a body"],
)
def test_connection_that_stalls_is_closed_and_one_that_waits_for_an_answer_is_not(library, monkeypatch, sent):
    monkeypatch.setattr("search_api.server.SILENCE_SECONDS", 0.3)
    with serving(library) as client:
        with socket.create_connection((client.base_url.host, client.base_url.port), 60) as connection:
            connection.sendall(sent)
            with suppress(ConnectionResetError):
                assert connection.recv(1) == b""
        assert client.get("/api/changes?wait=0.7").status_code == 200
