"""What a training is given: every picture that people have described, and a sample of the others."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter

import numpy as np

from annotator.arrays import Floats
from annotator.encoders import Encoder
from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.examples import Example, keeps_regions
from annotator.progress import Progress
from indexer.catalog import features, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import HAS_WORDS, IS_READ, Entry
from indexer.catalog.rows import batched
from indexer.ingest.pixels import Encodings, best_source
from indexer.models.kept_themes import kept_examples
from indexer.models.live import example_of
from indexer.store import regions
from indexer.store.local import Store

SAMPLE = 5000
"""Untagged pictures among which themes are found."""

_STAGE = "Reading training pictures"


@dataclass(frozen=True, slots=True)
class TrainingData:
    examples: list[Example]
    untagged: list[Example]


def gather(catalog: Catalog, store: Store, encoder: Encoder, progress: Progress) -> TrainingData:
    """Both lists go by content hash: a random order that is the same in every library and every training."""
    with catalog.reading() as connection:
        total = pictures.count(connection, HAS_WORDS)
        sample = pictures.where(connection, ~HAS_WORDS, IS_READ, order="content_hash", limit=SAMPLE)
        wanted = kept_examples(connection) - {entry.number for entry in sample}
        sample += pictures.where(
            connection, ~HAS_WORDS, IS_READ, pictures.table.c.number.in_(wanted), limit=SAMPLE
        )
    with_words, total = total, total + len(sample)
    common = _common_caption_words(catalog)
    described: list[tuple[str, Example]] = []
    untagged: list[tuple[str, Example]] = []
    done = 0

    def report(stage: str, of_page: int, _: int | None) -> None:
        progress(stage, done + of_page, total)

    for page in chain(pictures.pages(catalog, HAS_WORDS), batched(sample)):
        stored = _features(catalog, store, encoder, page, report)
        sampled = (
            e for n, e in enumerate(page, done) if e.people_labels and keeps_regions(n, with_words or 1)
        )
        parts = regions.load(store, encoder.name, (e.content_hash for e in sampled)) if encoder.grid else {}
        for entry in page:
            if entry.content_hash in stored:
                example = example_of(entry, stored[entry.content_hash].astype(np.float16), common)
                example = replace(example, regions=parts.get(entry.content_hash))
                (described if entry.people_labels else untagged).append((entry.content_hash, example))
        done += len(page)
        progress(_STAGE, done, total)
    return TrainingData(
        *([example for _, example in sorted(pairs, key=itemgetter(0))] for pairs in (described, untagged))
    )


def _common_caption_words(catalog: Catalog) -> Collection[str]:
    entries = chain.from_iterable(pictures.pages(catalog, HAS_WORDS))
    captioned = Counter(entry.description.caption_words for entry in entries)
    del captioned[()]
    if not captioned:
        return ()
    from annotator.labels.captions import frequency_cut

    frequency = Counter(word for words in captioned.elements() for word in words)
    cut = frequency_cut(captioned.total())
    return {word for word, count in frequency.items() if count >= cut}


def _features(
    catalog: Catalog, store: Store, encoder: Encoder, entries: Sequence[Entry], progress: Progress
) -> dict[str, Floats]:
    """By content hash. Those that are not stored are encoded now."""
    with catalog.reading() as connection:
        stored = features.load(connection, encoder.name, (entry.content_hash for entry in entries))
    # A picture that has failed is left alone: it may be one that kills the process.
    lacking = [entry for entry in entries if entry.content_hash not in stored and not entry.error]
    copy_in(catalog, store, encoder, lacking, progress)
    with catalog.reading() as connection:
        return stored | features.load(connection, encoder.name, (entry.content_hash for entry in lacking))


def copy_in(
    catalog: Catalog, store: Store, encoder: Encoder, entries: Sequence[Entry], progress: Progress
) -> dict[int, str]:
    """Keep features and thumbnails, also of pictures outside the library. Returns errors by number."""
    errors: dict[int, str] = {}
    done = 0
    for batch in batched(entries, 64):
        encodings = Encodings(catalog, store, encoder, (entry.content_hash for entry in batch))

        def encode(entry: Entry, encodings: Encodings = encodings) -> None:
            try:
                if not encodings.knows(entry.content_hash):
                    with best_source(catalog, store, entry) as source:
                        encodings.start(entry.content_hash, source, entry.facts.turn)
            except UnreadablePicture as error:
                errors[entry.number] = str(error)

        list(in_parallel(encode, batch))
        encodings.finish()
        with catalog.writing() as connection:
            encodings.save(connection, (entry.content_hash for entry in batch))
        done += len(batch)
        progress(_STAGE, done, len(entries))
    return errors
