"""What a training is given: every picture that people have described, and a sample of the others."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from annotator.arrays import Floats
from annotator.encoders import Encoder
from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.examples import Example
from annotator.progress import Progress
from indexer import features
from indexer.catalog import pictures
from indexer.catalog.pictures import HAS_WORDS, IS_READ, NO_ANNOTATION, Entry
from indexer.catalog.rows import batched
from indexer.live_model import example_of
from indexer.parts import Parts
from indexer.pixels import Sights, best_source

SAMPLE = 5000
"""Untagged pictures among which themes are found."""


@dataclass(frozen=True, slots=True)
class Lessons:
    examples: list[Example]
    untagged: list[Example]


def gather(parts: Parts, encoder: Encoder, progress: Progress) -> Lessons:
    """Both lists go by content hash: a random order that is the same in every library and every training."""
    pages = pictures.pages(parts.catalog, HAS_WORDS)
    # The model's own tags are left behind: it never learns from them, and they are most of an entry's size.
    described = [replace(entry, annotation=NO_ANNOTATION) for page in pages for entry in page if entry.said]
    described.sort(key=lambda entry: entry.content)
    with parts.catalog.reading() as connection:
        sample = pictures.where(connection, ~HAS_WORDS, IS_READ, order="content", limit=SAMPLE)
    stored = _features(parts, encoder, described + sample, progress)
    common = _common_caption_words(described)
    return Lessons(
        [example_of(entry, stored[entry.content], common) for entry in described if entry.content in stored],
        [Example(entry.key, stored[entry.content]) for entry in sample if entry.content in stored],
    )


def _common_caption_words(described: Sequence[Entry]) -> Collection[str]:
    captions = [entry.description.captions for entry in described if entry.description.captions]
    if not captions:
        return ()
    from annotator.labels.captions import caption_words

    return {word for words in caption_words(captions) for word in words}


def _features(
    parts: Parts, encoder: Encoder, entries: Sequence[Entry], progress: Progress
) -> dict[str, Floats]:
    """Features by content hash, encoding those that are not stored."""
    with parts.catalog.reading() as connection:
        stored = features.load(connection, encoder.name, (entry.content for entry in entries))
    # A picture that has failed is left alone: it may be one that kills the process.
    lacking = [entry for entry in entries if entry.content not in stored and not entry.error]
    copy_in(parts, encoder, lacking, progress)
    with parts.catalog.reading() as connection:
        return stored | features.load(connection, encoder.name, (entry.content for entry in lacking))


def copy_in(parts: Parts, encoder: Encoder, entries: Sequence[Entry], progress: Progress) -> dict[int, str]:
    """Keep features and thumbnails, also of pictures outside the library. Returns errors by number."""
    errors: dict[int, str] = {}
    done = 0
    for batch in batched(entries, 64):
        sights = Sights(parts, encoder, (entry.content for entry in batch))

        def see(entry: Entry, sights: Sights = sights) -> None:
            try:
                if not sights.knows(entry.content):
                    with best_source(parts, entry) as source:
                        sights.see(entry.content, source)
            except UnreadablePicture as error:
                errors[entry.number] = str(error)

        list(in_parallel(see, batch))
        with parts.catalog.writing() as connection:
            sights.save(connection, (entry.content for entry in batch))
        done += len(batch)
        progress("Reading training pictures", done, len(entries))
    return errors
