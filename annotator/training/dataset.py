"""A label file's pictures as examples: their features, and their keywords and the words of their captions."""

from dataclasses import dataclass
from pathlib import Path

from annotator.encoders import Encoder
from annotator.encoders.pipeline import encode_files
from annotator.errors import ThemetagError
from annotator.examples import Example, keeps_regions
from annotator.labels import read_labels
from annotator.progress import Progress
from annotator.report import Skipped
from annotator.words.vocabulary import Vocabulary


@dataclass(frozen=True)
class Dataset:
    examples: list[Example]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    """Choices made in reading that the user should hear of."""


def read_examples(
    path: Path, encoder: Encoder, known: Vocabulary | None, progress: Progress, to_judge: bool = False
) -> Dataset:
    """Given `known`, captions yield only those words. Pictures `to_judge` all keep their regions."""
    labels = read_labels(path)
    skipped = [Skipped(row.named, row.row, "the file does not exist") for row in labels.missing]
    if not labels.rows:
        raise ThemetagError(
            f"{path}, row {skipped[0].row}: {skipped[0].path} does not exist, nor does any other "
            "picture (paths are relative to the label file)"
        )
    names = [name for word in known.words for name in (word, *known.synonyms(word))] if known else None
    from_captions = _words_of([row.captions for row in labels.rows], names)
    from_context = _words_of([(row.context,) if row.context else () for row in labels.rows], None)
    if not any(from_captions) and not any(row.keywords for row in labels.rows):
        raise ThemetagError(f"{path}: no picture has a keyword, or a caption with a word to learn")

    examples = []
    encoded = encode_files(encoder, (row.path for row in labels.rows))
    rows = zip(labels.rows, from_captions, from_context, encoded, strict=True)
    for done, (row, words, context, file) in enumerate(rows, start=1):
        if file.features is None:
            skipped.append(Skipped(row.named, row.row, str(file.error)))
        else:
            regions = file.regions if to_judge or keeps_regions(done, len(labels.rows)) else None
            words = row.keywords + words
            examples.append(Example(str(row.path), file.features, words, context=context, regions=regions))
        progress("Reading pictures", done, len(labels.rows))
    if not any(example.words for example in examples):
        raise ThemetagError(
            f"{path}: no labelled picture can be read; row {skipped[-1].row}: {skipped[-1].error}"
        )
    return Dataset(examples, tuple(sorted(skipped, key=lambda each: each.row)), labels.notes)


def _words_of(texts: list[tuple[str, ...]], known: list[str] | None) -> list[tuple[str, ...]]:
    if not any(texts):
        return [()] * len(texts)
    from annotator.labels.captions import caption_words

    return caption_words(texts, known)
