import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from annotator.errors import ThemetagError
from search_api.server import Server
from tests.search_api.serving import client_of, hits, idle, ids, jpeg, serving, upload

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


def test_command_serves_on_loopback_and_ends_cleanly_on_ctrl_c(folder, pytestconfig):
    with command(folder, pytestconfig.rootpath) as (process, client):
        assert client.base_url.host == "127.0.0.1"
        assert upload(client, jpeg("beach", 50)).json()["images"][0]["status"] == "done"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0


def test_missing_folder_and_busy_port_are_explained(library, tmp_path):
    with pytest.raises(ThemetagError, match="none is not a folder"):
        Server(library, [tmp_path / "none"])
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ThemetagError, match="--port"):
        Server(library, port=taken.getsockname()[1])
