"""No Docker engine is needed: the file is validated, and the commands that it gives themetag run natively."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from scripts.servers import PROGRAMS, free_port
from tests.search_api.serving import client_of
from tests.servers.deployment import PROJECT, Deployment

SECRETS = {"THEMETAG_TOKEN": "a-long-token-for-the-test", "POSTGRES_PASSWORD": "p@ss/word"}
DOCKERFILE = (PROJECT / "docker/Dockerfile").read_text()


def config(**variables):
    program = shutil.which(
        "docker-compose", path=os.pathsep.join([str(PROGRAMS / "bin"), os.environ["PATH"]])
    )
    if not program:
        pytest.skip("docker-compose is not installed; scripts/servers.py installs it")
    command = [program, "--env-file", os.devnull, "--file", PROJECT / "docker/compose.yaml", "config"]
    return subprocess.run([*command, "--format", "json"], env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    return json.loads(config(**SECRETS).stdout)["services"]


def test_only_the_api_is_published_and_only_on_loopback(services):
    published = [(name, port["host_ip"]) for name, s in services.items() for port in s.get("ports", ())]
    assert published == [("api", "127.0.0.1")]


def test_every_service_has_a_health_check_and_all_that_keep_data_a_volume(services):
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert [name for name, service in services.items() if not service.get("volumes")] == ["valkey"]


@pytest.mark.parametrize("secret", SECRETS)
def test_there_is_no_default_secret(secret):
    refused = config(**{name: value for name, value in SECRETS.items() if name != secret})
    assert refused.returncode and secret in refused.stderr


def test_the_commands_serve_tag_report_health_and_stop(services, servers, data, tmp_path):
    del servers["store_url"]
    entry_point = json.loads(re.search(r"^ENTRYPOINT (.*)", DOCKERFILE, re.MULTILINE)[1])
    port = str(free_port())
    addresses = {f"THEMETAG_{name.upper()}": url for name, url in servers.items()}
    native = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "THEMETAG_LIBRARY": str(tmp_path / "api"),
    }

    def here(words):
        places = {"8000": port, "0.0.0.0": "127.0.0.1", "/tmp/heartbeat": str(tmp_path / "heartbeat")}
        return [re.sub("|".join(places), lambda found: places[found[0]], word) for word in words]

    def start(service):
        assert addresses.keys() <= service["environment"].keys()
        variables = native | service["environment"] | addresses
        command = ["python", "-m", *here(entry_point + service["command"])]
        return subprocess.Popen(command, cwd=PROJECT, env=variables, start_new_session=True)

    def is_healthy(service):
        kind, *check = here(service["healthcheck"]["test"])
        command = check if kind == "CMD" else ["sh", "-c", *check]
        return subprocess.run(command, env=native, capture_output=True).returncode == 0

    ours = [services["api"], services["worker"]]
    assert not any(map(is_healthy, ours))
    with ExitStack() as stack:
        site = stack.enter_context(Deployment(tmp_path, "themetag", **servers))
        site.workers = api, worker = list(map(start, ours))
        site.until(lambda: all(map(is_healthy, ours)))
        token = {"Authorization": f"Bearer {SECRETS['THEMETAG_TOKEN']}"}
        client = stack.enter_context(client_of(f"http://127.0.0.1:{port}"))
        assert client.get("/api/search").status_code == 401
        photo = min(data.glob("photos/*.jpg")).read_bytes()
        (picture,) = client.post("/api/images", files={"file": photo}, headers=token).json()["images"]
        (hit,) = site.until(lambda: client.get("/api/search", headers=token).json()["hits"], 500)
        assert hit["id"] == picture["id"] and hit["tags"]
        api.terminate()
        worker.terminate()
        assert worker.wait() == 0 and api.wait() in (0, -signal.SIGTERM)
