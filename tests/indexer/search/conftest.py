from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest

from annotator.annotation import Tag
from annotator.arrays import unit
from annotator.words.identity import WordIdentity
from annotator.words.vocabulary import Vocabulary
from indexer.catalog.features import FeatureRow
from indexer.search.documents import Document
from indexer.search.embedded import EmbeddedIndex
from indexer.search.opensearch import OpenSearchIndex
from indexer.search.search import Search
from indexer.vectors.nearest import Vectors

VOCABULARY = Vocabulary.parse("dog = puppy\ncat\nbeach\nnight\ngiraffe\npolar bear\nbear\numbrella", "words")


@pytest.fixture(params=["embedded", "opensearch"])
def index(request, tmp_path):
    """An empty index of each back end. Every test that uses it is part of the back ends' contract."""
    if request.param == "embedded":
        index = EmbeddedIndex(tmp_path / "search")
    else:
        index = OpenSearchIndex(*map(request.getfixturevalue, ("opensearch", "index_name")), "library")
        index.rebuild([])
    yield index
    index.close()


class Catalog:
    """Features in memory, by the rules of FeatureSource."""

    def __init__(self):
        self.rows = {}
        self.last = 0

    def put(self, id, features):
        self.last += 1
        self.rows.pop(id, None)
        self.rows[id] = FeatureRow(self.last, id, unit(features))

    def position(self):
        return self.last

    def features(self, ids):
        return {id: self.rows[id].features for id in ids if id in self.rows}

    def features_at(self, positions):
        wanted = set(positions)
        return [row for row in self.rows.values() if row.position in wanted]

    def features_since(self, position):
        return [row for row in self.rows.values() if row.position > position]


@pytest.fixture
def catalog():
    return Catalog()


@pytest.fixture
def vectors(tmp_path, catalog):
    return Vectors(tmp_path / "vectors", "clip", catalog)


@pytest.fixture
def search(index, vectors):
    return Search(
        index, vectors, VOCABULARY.words, WordIdentity(VOCABULARY), lambda: SimpleNamespace(reads_text=False)
    )


@pytest.fixture
def found(search):
    return lambda text, **options: [hit.id for hit in search.find(text, **options).hits]


@pytest.fixture
def add(index, catalog):
    """Index a picture: `add("a", {"dog": 0.9}, folders=...)`. A score of 1 is a person's tag."""
    random = np.random.default_rng(0)

    def add(id, words=(), features=None, revision=1, taken=datetime(2024, 6, 1), **fields):
        scores = words if isinstance(words, dict) else dict.fromkeys(words, 1)
        tags = tuple(Tag(word, score, "person" if score == 1 else "model") for word, score in scores.items())
        catalog.put(id, random.normal(size=64) if features is None else features)
        index.write([Document(id, revision, taken, tags, position=catalog.last, **fields)])

    return add
