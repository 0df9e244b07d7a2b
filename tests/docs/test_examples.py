"""Each page's `sh` and `python` blocks run in order, in a reader's home folder, with the real encoders."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from scripts.servers import free_port
from tests.docs.pages import PAGES, ROOT, blocks
from tests.indexer.enrich.site import Site
from tests.indexer.tiny import settled

STAND_INS = Path(__file__).parent
PROGRAMS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
WITH_A_TEST_OF_THEIR_OWN = [
    "README.md",
    "docs/api.md",
    "docs/enrich.md",
    "docs/sidecars.md",
    "docs/servers.md",
]


class Reader:
    """Has the files that the examples name, and reaches their server as if it had port 8000."""

    def __init__(self, home):
        self.home, port = home, free_port()
        connections = [f"connect-to {host}:8000:127.0.0.1:{port}" for host in ("localhost", "127.0.0.1")]
        (home / ".curlrc").write_text("\n".join(["fail-with-body", "silent", "noproxy *", *connections]))
        self.variables = {
            "HOME": str(home),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "PATH": os.pathsep.join([str(STAND_INS), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": str(ROOT),
            "PORT": str(port),
        }

    def follow(self, page, instead=None):
        """Returns all that was printed. `instead` replaces what stands for something of the reader's."""
        printed = ""
        for language, text in blocks(page, PROGRAMS):
            for written, real in (instead or {}).items():
                text = text.replace(written, real)
            assert "example.com" not in text
            printed += self.run(text.replace(" &\n", "\n"), language)
        return printed

    def run(self, text, language="sh"):
        """Ends whatever `text` has left in the background."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == "THEMETAG_CACHE" or not name.startswith(("THEMETAG_", "XDG_"))
        }
        with (self.home / "printed").open("w+", encoding="utf-8") as printed:
            process = subprocess.Popen(
                [*PROGRAMS[language], text],
                cwd=self.home,
                env=inherited | self.variables,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                start_new_session=True,
            )
            try:
                status = process.wait()
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        said = (self.home / "printed").read_text(encoding="utf-8")
        assert status == 0, f"{text}\n{said}"
        return said


@pytest.fixture
def reader(data, tmp_path):
    if missing := [name for name in ("bash", "curl", "exiftool", "jq", "make") if not shutil.which(name)]:
        pytest.skip(f"the examples need {', '.join(missing)}")
    rows = [line.split(",")[:2] for line in (data / "photos.csv").read_text().splitlines()[1:13]]
    copies = {path: data / path for path, _ in rows}
    for name in ("photos/dog.jpg", "Pictures/rex.jpg"):
        copies[name] = data / "photos" / "000000377575.jpg"
    copies["Pictures/other.jpg"] = data / rows[0][0]
    for name, source in copies.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        settled(shutil.copyfile(source, tmp_path / name))
    for file, some in (("labels.csv", [*rows[:9], ["photos/dog.jpg", "dog"]]), ("test.csv", rows[9:])):
        (tmp_path / file).write_text("\n".join(map(",".join, [("path", "keywords"), *some])))
    (tmp_path / "words.txt").write_text("dog\nperson\npizza\n")
    return Reader(tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, PROGRAMS) and page not in WITH_A_TEST_OF_THEIR_OWN]
)
def test_a_pages_examples_run(page, reader):
    assert reader.follow(page)


def test_the_readme_serves_a_folder_and_finds_the_dog(reader):
    make = f"make --file '{ROOT / 'Makefile'}' BIN='{STAND_INS}' INSTALLED= TOOLS="
    printed = reader.follow("README.md", {"make run": f"{make} run", "make test": f"{make} --dry-run test"})
    assert "Open http://127.0.0.1:" in printed and "Rex (yours)" in printed


def test_curl_uploads_finds_and_corrects(reader):
    printed = reader.follow("docs/api.md")
    assert '"total":1' in printed and '"removed":["wolf"]' in printed


def test_exiftool_copies_exported_tags_into_the_pictures(reader):
    reader.run("themetag add ~/Pictures")
    reader.follow("docs/sidecars.md")
    assert "themetag|dog" in reader.run("exiftool -HierarchicalSubject ~/Pictures/rex.jpg")


def test_enrich_tags_an_index_in_place(reader, opensearch, opensearch_url, index_name):
    with Site() as site:
        site.pages["/dog.jpg"] = (reader.home / "photos" / "dog.jpg").read_bytes()
        opensearch.index(index=index_name, id="A-17", body={"photos": [{"url": f"{site.url}/dog.jpg"}]})
        reader.variables["THEMETAG_OPENSEARCH_URL"] = opensearch_url
        places = {
            "https://user:password@search.example.com:9200": opensearch_url,
            "https://cdn.example.com": site.url,
        }
        reader.follow("docs/enrich.md", {"shop": index_name} | places)
    assert "dog" in opensearch.get(index=index_name, id="A-17")["_source"]["themetag"]["words"]


def test_a_library_moves_to_the_servers_and_runs_the_reference_pipeline(reader, servers, index_name):
    reader.run("themetag add photos/dog.jpg")
    settings = servers | {"opensearch_index": index_name}
    reader.variables |= {f"THEMETAG_{name.upper()}": value for name, value in settings.items()}
    printed = reader.follow("docs/servers.md", {"themetag-*": index_name, "worker": "worker --processes 1"})
    assert re.search(r'"words":\[[^]]*"dog"', printed) and '"theme_ids":["t' in printed
