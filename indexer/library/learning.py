"""The library's words and its model."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO, Literal

from annotator.errors import ThemetagError
from annotator.pictures.names import absolute
from annotator.progress import Progress, silent
from annotator.report import Report
from annotator.words.vocabulary import read_vocabulary
from indexer.library.base import LibraryBase, word_sequence
from indexer.lookup import Name
from indexer.records import (
    Retrained,
)

if TYPE_CHECKING:
    from indexer.vocabulary import Word


class LearningMethods(LibraryBase):
    def vocabulary(self, unused: bool = False) -> list["Word"]:
        """The words that are shown on pictures or that the owner has decided on, commonest first."""
        return self._words.all(unused)

    def change_word(
        self,
        word: str,
        rename: str | None = None,
        ban: bool | None = None,
        broader: Sequence[str] | None = None,
        spread: bool | Literal["auto"] | None = None,
        wait: bool = True,
        progress: Progress = silent,
    ) -> "Word":
        """Holds at once for pictures; `wait` is for search. Renaming to a word that exists merges the two."""
        from indexer.vocabulary import WordChange

        how = WordChange(rename, ban, None if broader is None else word_sequence(broader), spread)
        return self._words.change(word, how, wait, progress)

    def undo_words(self, wait: bool = True, progress: Progress = silent) -> None:
        """Take back the last `change_word` or `import_words` that is not yet undone."""
        self._words.undo(wait, progress)

    def can_undo_words(self) -> bool:
        return self._words.can_undo()

    def export_words(self) -> str:
        """People's words, with what the owner has decided of them, as `import_words` reads them."""
        return self._words.text()

    def import_words(self, file: Name | BinaryIO, wait: bool = True, progress: Progress = silent) -> None:
        """Take a list in place of the owner's. Unlike `learn(words=...)`, it closes no vocabulary."""
        self._words.replace(absolute(file) if isinstance(file, str | os.PathLike) else file, wait, progress)

    def learn(
        self,
        labels: Name | None = None,
        method: str | None = None,
        encoder: str | None = None,
        words: Name | None = None,
        undo: bool = False,
        open_words: bool = False,
        progress: Progress = silent,
        known_only: bool = False,
        *,
        own_words: bool | None = None,
        threshold: float | None = None,
    ) -> Retrained:
        """Train on people's tags, with those of a label file or a backup, and retag from stored features.

        The method, the encoder and a closed vocabulary stay as they are unless given; `open_words` opens it.
        So do `own_words`, which keeps the model to people's words, and the `threshold` for shown tags.
        With `known_only`, a label file can name no picture outside the library.
        """
        from indexer import learn
        from indexer.models.retraining import Request

        if undo and any((labels, method, encoder, words, open_words, threshold, own_words is not None)):
            raise ThemetagError("undo goes back to the earlier model as it was: give nothing else with it")
        if undo:
            learned = learn.undo(self._catalog, self._models)
            self._settle(True, progress=progress)
            return learned
        vocabulary = read_vocabulary(absolute(words)).to_text() if words else "" if open_words else None
        request = Request(method, encoder, vocabulary, threshold=threshold, own_words=own_words)
        return learn.learn(
            self._catalog,
            self._store,
            self._models,
            self._index,
            self._runner,
            absolute(labels) if labels else None,
            request,
            progress,
            known_only,
        )

    def threshold(self) -> float:
        """The score from which the model's tags are shown."""
        return self._models.rules().threshold

    def report(self) -> Report | None:
        """What the model's training found, with its quality by word."""
        return self._models.report(version) if (version := self._models.current()) else None
