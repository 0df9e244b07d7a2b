import numpy as np
import pytest

from annotator.encoders import load_encoder
from annotator.words.text_cache import encode_cached
from annotator.words.text_embeddings import BEAUTY_PROMPTS, all_texts
from annotator.words.vocabulary import built_in_vocabulary


class Lengths:
    """An encoder that measures texts, and remembers which."""

    def __init__(self, revision="lengths"):
        self.revision, self.read = revision, []

    def encode_text(self, texts):
        self.read += texts
        return np.array([[len(text), 1] for text in texts], np.float32)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("THEMETAG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_only_new_texts_are_encoded():
    encode_cached(Lengths(), ["dog", "horse"])
    encoder = Lengths()
    assert encode_cached(encoder, ["horse", "ox", "dog", "ox"])[:, 0].tolist() == [5, 2, 3, 2]
    assert encoder.read == ["ox"]


def test_the_default_encoder_need_not_read_the_built_in_texts():
    """If this fails, run `python -m annotator.words.shipped_texts`."""
    texts = [*all_texts(built_in_vocabulary()), *BEAUTY_PROMPTS]
    encode_cached(encoder := Lengths(load_encoder().revision), texts)
    assert encoder.read == []


def test_encoders_do_not_share_features():
    encode_cached(Lengths("one"), ["dog"])
    encode_cached(other := Lengths("another"), ["dog"])
    assert other.read == ["dog"]


def test_a_damaged_cache_is_made_again(cache):
    encode_cached(Lengths(), ["dog"])
    (file,) = (cache / "texts").iterdir()
    file.write_bytes(file.read_bytes()[:20])
    assert encode_cached(Lengths(), ["dog"]).tolist() == [[3, 1]]


def test_a_cache_that_cannot_be_written_stops_nothing(cache):
    cache.write_text("a file, not a folder")
    assert encode_cached(Lengths(), ["dog"]).tolist() == [[3, 1]]
