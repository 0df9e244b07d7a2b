"""Words outside the vocabulary, which go to the text encoder."""

import csv
from datetime import datetime

import numpy as np
import pytest

from annotator.encoders import load_encoder
from annotator.words.vocabulary import Vocabulary
from indexer.search.documents import Document, Field
from indexer.search.lexicon import Lexicon
from indexer.search.parser import parse
from indexer.search.query import AllOf, AnyOf, Has, Not, Pictures, in_folder
from indexer.search.search import Search


def showing(phrase):
    return Pictures({phrase: 1})


def word(value):
    return Has(Field.WORD, value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("red umbrella", showing("red umbrella")),
        ("a dog in the rain", showing("a dog in the rain")),
        ('dog "red umbrella"', AllOf((word("dog"), showing("red umbrella")))),
        ("red umbrella -dog folder:x", AllOf((showing("red umbrella"), Not(word("dog")), in_folder("x")))),
        ("red umbrella OR dog", AnyOf((showing("red umbrella"), word("dog")))),
        ("umbrella -red", AllOf((word("umbrella"), Not(showing("red"))))),
        ("Anna swimming", AllOf((showing("Anna swimming"), word("Anna")))),
    ],
)
def test_loose_text_around_an_unknown_word_is_one_phrase(text, expected):
    lexicon = Lexicon(["dog", "umbrella", "Anna"], [], Vocabulary.of(["dog", "umbrella"]))
    assert parse(text, lexicon, showing, showing) == expected


def test_phrase_finds_its_pictures_and_an_absent_thing_finds_none(data, index, vectors, catalog):
    with (data / "corel5k/train.csv").open(encoding="utf-8") as file:
        keywords = {row["path"]: row["keywords"].split(";") for row in csv.DictReader(file)}
    stored = np.load(data / "features/corel5k-clip.npz")
    for path, features in zip(stored["paths"].tolist(), stored["features"], strict=True):
        if path in keywords:
            catalog.put(path, features)
    index.write(Document(path, 1, datetime(2000, 1, 1)) for path in keywords)
    vectors.rebuild()
    encoder = load_encoder("clip")
    search = Search(index, vectors, (), None, lambda: encoder)

    hits = search.find("tiger in the water", limit=10).hits
    assert len(hits) == 10
    assert sum("tiger" in keywords[hit.id] for hit in hits) >= 9
    assert search.find("laptop keyboard").total == 0
