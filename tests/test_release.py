"""The built package, installed where the checkout cannot be imported. Its dependencies are borrowed."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.search_api.serving import client_of

ROOT = Path(__file__).parents[1]
PACKAGES = ("annotator", "indexer", "search_api", "themetag")


def environment():
    """Without this machine's settings, or any way to the checkout."""
    kept = {n: v for n, v in os.environ.items() if not n.startswith(("PYTHONPATH", "THEMETAG_", "GIT_"))}
    return kept | {"THEMETAG_CACHE": os.environ.get("THEMETAG_CACHE", ""), "THEMETAG_CONFIG": os.devnull}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(source, folder):
    """Returns the site-packages of a new environment in `folder`."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    # The .pth files of a folder that is named in one are not read, so an editable install stays out.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    alone = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--ignore-installed"]
    run(folder / "bin/python", "-m", "pip", "install", *alone, "--no-compile", source, cwd=folder)
    return site


def product_in(folder):
    files = [path for package in PACKAGES for path in (folder / package).rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix() for path in files if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "--directory", folder, cwd=ROOT)
    return folder


@pytest.fixture(scope="module")
def wheel(dist):
    return next(dist.glob("*.whl"))


def product_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel):
    assert product_of(wheel) == product_in(ROOT)


def test_a_git_url_of_the_sdists_files_installs_what_the_wheel_does(dist, wheel, tmp_path):
    if not shutil.which("git"):
        pytest.skip("git is not on the PATH")
    run("tar", "-xf", next(dist.glob("*.tar.gz")), cwd=tmp_path)
    (source,) = tmp_path.iterdir()
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgSign=false"]
    for command in (["init"], ["add", "."], [*author, "commit", "--message=All"]):
        run("git", *command, cwd=source)
    assert product_in(install(f"git+{source.as_uri()}", tmp_path / "venv")) == product_of(wheel)
    assert "Usage: themetag" in run(tmp_path / "venv/bin/themetag", "--help", cwd=tmp_path)


def test_the_installed_wheel_tags_finds_and_serves(wheel, data, tmp_path):
    site, themetag = install(wheel, tmp_path / "venv"), tmp_path / "venv/bin/themetag"
    search_path = run(tmp_path / "venv/bin/python", "-c", "import sys; print(*sys.path, sep='\\n')", cwd=site)
    assert str(ROOT) not in search_path.splitlines()

    dog, library = data / "photos" / "000000377575.jpg", ["--library", tmp_path / "library", "--json"]
    run(themetag, "add", dog, *library, cwd=tmp_path)
    hit = json.loads(run(themetag, "search", "dog", *library, cwd=tmp_path))
    assert hit["path"] == str(dog) and "dog" in [tag["word"] for tag in hit["tags"]]

    serve = [themetag, "serve", "--port", "0", *library]
    with subprocess.Popen(serve, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE) as server:
        try:
            with client_of(json.loads(server.stdout.readline())["url"]) as client:
                for path in ("/", "/static/js/main.js", f"/api/images/{hit['id']}/thumbnail"):
                    assert client.get(path).status_code == 200
        finally:
            server.kill()
