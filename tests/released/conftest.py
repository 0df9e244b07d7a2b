import json
import tarfile
from pathlib import Path

import pytest

from tests.indexer import tiny
from tests.indexer.conftest import tiny_encoder  # noqa: F401
from tests.released.frozen import FrozenEncoder

RELEASE = Path(__file__).with_name("0.1.0")


@pytest.fixture
def stored(tiny_encoder, monkeypatch, tmp_path):  # noqa: F811
    """A folder with all that the release stored. Its catalog names files in /photos, which is not there."""
    tiny.install(monkeypatch.setattr, FrozenEncoder)
    with tarfile.open(RELEASE / "stored.tar.xz") as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    return tmp_path / "stored"


@pytest.fixture(scope="session")
def seen():
    """What the release showed of its library."""
    return json.loads((RELEASE / "library.json").read_bytes())


@pytest.fixture(scope="session")
def seen_of_models():
    return json.loads((RELEASE / "models.json").read_bytes())
