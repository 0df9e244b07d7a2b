from datetime import datetime

import numpy as np
import pytest

from indexer.search.candidates import nearest_candidates
from indexer.search.documents import Document, Field
from indexer.search.query import Has


@pytest.mark.parametrize(
    "is_wanted",
    [
        lambda rank: rank % 2,
        lambda rank: rank % 6 == 0 or rank > 100,
        lambda rank: rank > 300,
        lambda rank: rank % 100 == 7,
    ],
    ids=["broad", "broad, but rare among the nearest", "broad, but none of the nearest", "narrow"],
)
def test_a_query_narrows_before_the_nearest_are_chosen(index, vectors, catalog, is_wanted):
    ranks = np.random.default_rng(0).permutation(600).tolist()
    for rank in ranks:
        catalog.put(str(rank), np.array([1, rank / 100]))
    index.write(
        Document(str(rank), 1, datetime(2024, 1, 1), places=("Rome",) * bool(is_wanted(rank)), position=place)
        for place, rank in enumerate(ranks, start=1)
    )
    found = nearest_candidates(index, vectors, np.array([1, -0.1]), 10, Has(Field.PLACE, "Rome"))
    assert [ranks[place - 1] for place in found.positions] == list(filter(is_wanted, range(600)))[:10]
