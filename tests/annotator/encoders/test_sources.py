from pathlib import Path

import pytest
from huggingface_hub import constants

from annotator.encoders.sources import BUILT_IN, Source, fetch, find_source
from annotator.errors import ThemetagError
from annotator.progress import silent


@pytest.mark.parametrize("name", ["", "clop", "/no/such/folder", "./absent", "a/b/c"])
def test_unknown_name_lists_the_choices(name):
    with pytest.raises(ThemetagError, match="clip, siglip2, fc7, alexnet, classic, a Hugging Face name"):
        find_source(name)


def test_built_in_name_wins_over_a_folder_and_a_folder_over_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clip/mine").mkdir(parents=True)
    assert find_source("clip") == BUILT_IN["clip"]
    assert find_source("clip/mine") == Source(tmp_path.resolve() / "clip/mine")
    assert find_source("clip/theirs") == Source("clip/theirs")


def test_failed_download_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(ThemetagError, match=r"Could not download .* copy its cache"):
        fetch(BUILT_IN["fc7"], silent)
