"""The default path: an encoder that reads text, and a new library."""

import pytest

from tests.search_api.serving import hits, ids, jpeg, serving, upload, words
from themetag import Library


@pytest.fixture
def client(tiny_encoder, tmp_path):
    with Library(tmp_path / "library", encoder="tiny-text") as library, serving(library) as client:
        yield client


def test_the_first_uploads_are_tagged_and_found_by_word_and_by_phrase(client):
    dog, pizza = upload(client, jpeg("dog", 0), jpeg("pizza", 0)).json()["images"]
    assert {"dog", "animal"} <= words(dog, "model")
    assert {"pizza", "food"} <= words(pizza, "model")
    assert ids(hits(client, "pizza")) == [pizza["id"]]
    assert ids(hits(client, '"sleepy dog"')) == [dog["id"]]


def test_an_empty_library_tags_a_picture_without_storing_it(client):
    tagged = client.post("/api/tag", files={"file": ("a.jpg", jpeg("beach", 0))}).json()
    assert "beach" in words(tagged, "model")
    assert not hits(client)
