import os
import shutil

import pytest

from indexer.library import Library
from tests.indexer import tiny
from tests.indexer.conftest import library, photos, tiny_encoder  # noqa: F401
from tests.search_api.serving import KEYWORDED, SHOTS, SUBJECTS, serving


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A trained library, which is made once and copied for each test."""
    root = tmp_path_factory.mktemp("template")
    for subject in SUBJECTS:
        for shot in range(SHOTS):
            keywords = [subject, f"{subject} trip"] if shot < KEYWORDED else []
            tiny.save(root / "photos" / subject / f"{subject}{shot}.jpg", subject, shot, keywords)
    with pytest.MonkeyPatch.context() as patch:
        for server in ("DATABASE", "STORE", "OPENSEARCH", "BROKER"):
            patch.delenv(f"THEMETAG_{server}_URL", raising=False)
        patch.setenv("THEMETAG_CONFIG", os.devnull)
        tiny.install(patch.setattr)
        with Library(root / "library", encoder="tiny") as trained:
            trained.add(root / "photos")
    return root / "library"


@pytest.fixture
def folder(template, tiny_encoder, tmp_path):  # noqa: F811
    return shutil.copytree(template, tmp_path / "copy")


@pytest.fixture
def filled(folder):
    with Library(folder) as opened:
        yield opened


@pytest.fixture
def client(filled):
    with serving(filled) as client:
        yield client
