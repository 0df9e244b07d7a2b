"""Words outside the vocabulary, which go to the text encoder."""

import csv
from datetime import datetime

import numpy as np

from annotator.encoders import load_encoder
from annotator.words.identity import WordIdentity
from indexer.search.documents import Document
from indexer.search.search import Search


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
    search = Search(index, vectors, (), WordIdentity(), lambda: encoder)

    hits = search.find("tiger in the water", limit=10).hits
    assert len(hits) == 10
    assert sum("tiger" in keywords[hit.id] for hit in hits) >= 9
    assert search.find("laptop keyboard").total == 0
