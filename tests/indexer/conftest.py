import os

import pytest

from indexer.library import Library
from tests.indexer import tiny


@pytest.fixture
def tiny_encoder(monkeypatch, tmp_path):
    """Libraries use the tiny encoder, and none of this machine's settings."""
    for name in [name for name in os.environ if name.startswith("THEMETAG_") and name.endswith("_URL")]:
        monkeypatch.delenv(name)
    (tmp_path / "settings.toml").write_text('encoder = "tiny"')
    monkeypatch.setenv("THEMETAG_CONFIG", str(tmp_path / "settings.toml"))
    tiny.install(monkeypatch.setattr)
    tiny.TinyEncoder.encoded = 0
    return tiny.TinyEncoder


@pytest.fixture
def library(tiny_encoder, tmp_path):
    with Library(tmp_path / "library") as library:
        yield library


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"
