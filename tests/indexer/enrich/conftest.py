import shutil

import pytest

from indexer.enrich import roots
from indexer.library import Library
from tests.indexer import tiny
from tests.indexer.enrich.shop import SUBJECTS, Shop
from tests.indexer.enrich.site import Site


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr(roots, "BACK_OFF_SECONDS", 0)


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A library that knows the subjects, made once and copied for each test."""
    root = tmp_path_factory.mktemp("trained")
    for subject in SUBJECTS:
        for shot in range(1000, 1012):
            tiny.save(root / "photos" / f"{subject}{shot}.jpg", subject, shot, [subject])
    with pytest.MonkeyPatch.context() as patch:
        for server in ("DATABASE", "STORE", "OPENSEARCH", "BROKER"):
            patch.delenv(f"THEMETAG_{server}_URL", raising=False)
        tiny.install(patch.setattr)
        with Library(root / "library", encoder="tiny") as library:
            library.add(root / "photos")
    return root / "library"


@pytest.fixture
def shop(trained, tiny_encoder, opensearch, proxy, index_name, site, tmp_path):
    """themetag reaches it through `proxy`, and its owner directly."""
    with Library(shutil.copytree(trained, tmp_path / "library"), opensearch_url=proxy.url) as library:
        yield Shop(opensearch, index_name, site, library)
