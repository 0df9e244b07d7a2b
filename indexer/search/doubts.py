"""Among many pictures, some get a weak tag of any word by chance. Such tags alone make no match."""

from collections.abc import Callable, Sequence

import numpy as np

from annotator.annotation import SEARCHABLE
from indexer.search.documents import Field, score_points
from indexer.search.query import Has, Query, Scored, any_of

SIZES = (100, 1_000)
BARS = (SEARCHABLE, 0.35)
"""The score that a word's best tag needs in libraries of those sizes. Among 1,000 Flickr8k training photos,
the higher leaves 90% of absent words with no match rather than 78%, and costs 6% of those that are there."""


def is_there(exists: Callable[[Query], bool], library_size: Callable[[], int], tags: Sequence[str]) -> bool:
    """Whether some picture has one of a word's spellings surely enough."""
    tagged = any_of([Has(Field.WORD, tag) for tag in tags])
    if not tags or exists(Scored(tagged, score_points(BARS[-1]))):
        return bool(tags)
    bar = float(np.interp(np.log1p(library_size()), np.log1p(SIZES), BARS))
    return exists(Scored(tagged, score_points(bar)))
