"""Training, tagging and evaluating on files, with no library."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annotator.annotation import SHOWN, Tag, ThemeWeight, checked_threshold
from annotator.encoders import DEFAULT_ENCODER, load_encoder
from annotator.encoders.pipeline import Encoded, encode_files
from annotator.errors import ThemetagError
from annotator.examples import Example
from annotator.model.diversity import Diversity, meanings
from annotator.model.scores import Scores, with_broader
from annotator.pictures.walk import Found, Unlistable, walk
from annotator.progress import Progress, silent
from annotator.report import Evaluation, Skipped
from annotator.sparse.coding import Coding
from annotator.words.vocabulary import Vocabulary, built_in_vocabulary, read_vocabulary
from annotator.words.zero_shot import ZeroShot

if TYPE_CHECKING:
    from annotator.model.model import Model

SCORED_TOGETHER = 16
"""Pictures are cheaper to score in a batch, and the first one's tags wait for the last one's features."""


@dataclass(frozen=True)
class Tagged:
    """A file's tags and themes, or why it has none."""

    path: Path
    tags: tuple[Tag, ...] = ()
    themes: tuple[ThemeWeight, ...] = ()
    error: str | None = None


class Annotator:
    """Tags pictures with a trained model or, given none, by the meaning of words alone.

    `words` is a file of the only words to use, and `threshold` the score from which tags are given.
    A model's own modules are imported only where there is a model, because they take longer to load than
    a picture takes to tag.
    """

    def __init__(
        self,
        model: "Model | Path | str | None" = None,
        *,
        words: Path | str | None = None,
        encoder: str | None = None,
        threshold: float | None = None,
        progress: Progress = silent,
    ) -> None:
        if isinstance(model, Path | str):
            from annotator.model.model import Model

            model = Model.load(model)
        self.model = model
        usual = model.report.threshold if model else SHOWN
        self.threshold = usual if threshold is None else checked_threshold(threshold)
        self.encoder = load_encoder(encoder or (model.encoder if model else DEFAULT_ENCODER), progress)
        if model and self.encoder.name != model.encoder:
            raise ThemetagError(
                f"The model was trained with the encoder {model.encoder}: leave out {encoder}"
            )
        if model and self.encoder.dimensions != len(model.snapshot.dictionary.space.centre):
            raise ThemetagError(
                f"The encoder {model.encoder} has changed since the model was trained: train again"
            )
        self.skipped: tuple[Skipped, ...] = ()
        """After `train`, the labelled pictures that could not be used."""
        self.notes: tuple[str, ...] = ()
        """After `train`, the choices that were made in reading the labels."""
        self._vocabulary = read_vocabulary(Path(words)) if words else None
        self._progress = progress

    @classmethod
    def train(
        cls,
        labels: Path | str,
        out: Path | str | None = None,
        *,
        method: str = "fused",
        encoder: str = DEFAULT_ENCODER,
        words: Path | str | None = None,
        coding: Coding | None = None,
        progress: Progress = silent,
    ) -> "Annotator":
        """Build a model from a label file or a folder of keyworded pictures, and save it in `out`."""
        from annotator.methods.registry import find_method
        from annotator.model.serialization import check_replaceable
        from annotator.training import train
        from annotator.training.dataset import read_examples

        # Refuse what can be refused before the slow part.
        find_method(method)
        if out:
            check_replaceable(Path(out))
        annotator = cls(words=words, encoder=encoder, progress=progress)
        vocabulary = annotator._vocabulary
        labelled = read_examples(Path(labels), annotator.encoder, vocabulary, progress)
        annotator.skipped, annotator.notes = labelled.skipped, labelled.notes
        annotator.model = train(
            labelled.examples,
            annotator.encoder,
            method=method,
            vocabulary=vocabulary,
            coding=coding,
            progress=progress,
        )
        if out:
            annotator.model.save(out)
        return annotator

    def tag(
        self,
        paths: Path | str | Iterable[Path | str],
        *,
        top: int | None = None,
        given: Collection[str] = (),
        given_theme: str | None = None,
        diverse: bool = False,
    ) -> Iterator[Tagged]:
        """Tag files and the pictures in folders, in order. An unreadable file stops nothing else.

        A picture gets the words that are more likely right than wrong, or its `top` best however unsure.
        `given` words are known to be true: they inform the others, and are not given back. So does the ID
        of a `given_theme`. With `diverse`, near-synonyms make way for other aspects of the picture.
        """
        model = self._tagger
        if top is None and model:
            top = model.words_a_picture
        unlistable: list[Unlistable] = []

        def files() -> Iterator[Path]:
            for entry in walk([Path(paths)] if isinstance(paths, Path | str) else map(Path, paths)):
                if isinstance(entry, Found):
                    yield entry.path
                elif isinstance(entry, Unlistable):
                    unlistable.append(entry)

        results, done = encode_files(self.encoder, files()), 0
        while batch := list(islice(results, SCORED_TOGETHER)):
            scored = self._score([each for each in batch if each.features is not None], given, given_theme)
            for encoded in batch:
                if encoded.features is None:
                    yield Tagged(encoded.path, error=encoded.error)
                else:
                    scores = next(scored)
                    yield Tagged(encoded.path, self.choose(scores, top, diverse), scores.themes)
                self._progress("Tagging", done := done + 1, None)
        yield from (Tagged(entry.path, error=entry.error) for entry in unlistable)

    def eval(self, labels: Path | str) -> Evaluation:
        """Judge the tags against a label file."""
        from annotator.evaluation import evaluate
        from annotator.training.dataset import read_examples

        model = self._tagger or self._trained_anew([], "fused")
        known = model.vocabulary or Vocabulary.of(model.words)
        labelled = read_examples(Path(labels), self.encoder, known, self._progress, to_judge=True)
        return replace(
            evaluate(model, labelled.examples, self.threshold), skipped=labelled.skipped, notes=labelled.notes
        )

    def choose(self, scores: Scores, top: int | None, diverse: bool) -> tuple[Tag, ...]:
        """The tags that `tag` gives for these scores."""
        if diverse:
            return self._diversity.choose(scores, top, self.threshold)
        return scores.at_least(self.threshold) if top is None else scores.best(top)

    def _score(
        self, pictures: Sequence[Encoded], given: Collection[str], given_theme: str | None
    ) -> Iterator[Scores]:
        features, regions = (
            np.array([each.features for each in pictures]),
            [each.regions for each in pictures],
        )
        if self._tagger:
            from annotator.model.batch import EncodedPicture

            picture = partial(EncodedPicture, given=given, given_theme=given_theme)
            rows = zip(features, regions, strict=True)
            yield from self._tagger.score_all([picture(row, regions=parts) for row, parts in rows])
            return
        if given_theme:
            raise ThemetagError("Themes belong to a model: name one with --model")
        vocabulary, zero_shot = self._zero_shot
        known = set(map(vocabulary.find, given))
        offered = np.flatnonzero([word not in known for word in zero_shot.words])
        for row in zero_shot.probabilities(features, regions):
            probabilities = with_broader(row, vocabulary, given)
            yield Scores(zero_shot.words, probabilities, probabilities, offered)

    @cached_property
    def _tagger(self) -> "Model | None":
        """The model or, if other words than its own are asked for, one trained for them on its pictures."""
        if (model := self.model) and self._vocabulary not in (None, model.vocabulary):
            return self._trained_anew(list(model.examples()), model.method, model)
        return model

    def _trained_anew(self, examples: list[Example], method: str, previous: "Model | None" = None) -> "Model":
        from annotator.training import train

        return train(
            examples,
            self.encoder,
            method=method,
            vocabulary=self._vocabulary,
            for_library=not examples,
            previous=previous,
            coding=previous.snapshot.dictionary.coding if previous else None,
            progress=self._progress,
        )

    @cached_property
    def _zero_shot(self) -> tuple[Vocabulary, ZeroShot]:
        vocabulary = self._vocabulary or built_in_vocabulary()
        return vocabulary, ZeroShot.build(vocabulary, self.encoder, self._progress)

    @cached_property
    def _diversity(self) -> Diversity:
        if self._tagger is None:
            vocabulary = self._zero_shot[0]
            return Diversity(
                meanings(vocabulary, self.encoder, self._progress), vocabulary.broader, np.empty(0)
            )
        snapshot = self._tagger.snapshot
        vocabulary = snapshot.vocabulary or Vocabulary.of(snapshot.words)
        if self.encoder.reads_text:
            vectors = meanings(vocabulary, self.encoder, self._progress)
        else:
            # With no text encoder, words are alike if their pictures are.
            vectors = snapshot.word_centroids()
        return Diversity(
            vectors,
            (snapshot.fallback.vocabulary if snapshot.fallback else vocabulary).broader,
            snapshot.ranking.rarity,
        )
