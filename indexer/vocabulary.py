"""A library's words: listing and changing them, and their list in and out."""

from pathlib import Path
from typing import BinaryIO

from annotator.errors import ThemetagError
from annotator.progress import Progress
from annotator.words.vocabulary import list_text
from annotator.words.word_list import WordList
from indexer.backends import Backends
from indexer.catalog import word_lists
from indexer.catalog.jobs import Priority
from indexer.corrections import wording
from indexer.corrections.wording import WordChange
from indexer.jobs.runner import Runner
from indexer.lookup import NotFound
from indexer.queries.words import Word, list_words, tagged_words


class Words:
    def __init__(self, backends: Backends, runner: Runner) -> None:
        self._catalog, self._models, self._index = backends.catalog, backends.models, backends.index
        self._runner = runner

    def all(self, unused: bool) -> list[Word]:
        return list_words(self._models, self._index, unused)

    def one(self, typed: str) -> Word:
        version = self._models.current()
        known = [*(self._models.words(version) if version else ()), *tagged_words(self._models, self._index)]
        if (word := wording.resolve(self._models.identity(), known, typed)) is None:
            raise NotFound(f"the library has no word {typed!r}: `themetag words` lists them")
        return list_words(self._models, self._index, only=word)[0]

    def change(self, typed: str, how: WordChange, wait: bool, progress: Progress) -> Word:
        if how == WordChange():
            return self.one(typed)
        tagged = tagged_words(self._models, self._index)
        word, needs_training = wording.change(self._catalog, self._models, tagged, typed, how)
        self._carry_out(wait, needs_training, progress)
        return self.one(word)

    def can_undo(self) -> bool:
        with self._catalog.reading() as connection:
            return word_lists.can_go_back(connection)

    def undo(self, wait: bool, progress: Progress) -> None:
        wording.undo(self._catalog)
        self._carry_out(wait, True, progress)

    def text(self) -> str:
        """The owner's list, and then the other words that people have used."""
        words = self._models.identity().word_list
        return words.listing(sorted(each.word for each in self.all(False) if each.people)).to_text()

    def replace(self, source: Path | BinaryIO, wait: bool, progress: Progress) -> None:
        name = str(source) if isinstance(source, Path) else "the word list"
        words = WordList.parse(list_text(source, name), name)
        if not words.vocabulary.words:
            raise ThemetagError(f"{name} has no words: write one word a line")
        wording.replace_list(self._catalog, self._models, tagged_words(self._models, self._index), words)
        self._carry_out(wait, True, progress)

    def _carry_out(self, wait: bool, needs_training: bool, progress: Progress) -> None:
        if not wait:
            self._runner.hand_over()
            return
        total = wording.blocks_left(self._catalog)

        def is_done() -> bool:
            left = wording.blocks_left(self._catalog)
            progress("Rewording (thousands of pictures)", max(total - left, 0), total)
            return not left

        self._runner.work_until(is_done, Priority.REWORD)
        if needs_training:
            self._runner.drain(progress=progress)
