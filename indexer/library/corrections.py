"""Correcting, reviewing and undoing."""

import math
from collections.abc import Iterable, Sequence
from time import monotonic

from annotator.errors import ThemetagError
from annotator.progress import Progress, silent
from indexer import lookup
from indexer.catalog.jobs import Priority
from indexer.library.base import word_sequence
from indexer.library.search import SearchMethods
from indexer.lookup import Name, as_pictures, one_or_many
from indexer.records import (
    Correction,
    Picture,
    Review,
)

Wait = bool | float
"""Whether to wait for the neighbours, or for how many seconds at most."""


class CorrectionMethods(SearchMethods):
    def unsure(self, word: str, limit: int = 20, query: str = "") -> list[Picture]:
        """The hits of `query` on which a person's yes or no would teach the model most about a word."""
        return self._finder.unsure(word, limit, query)

    def correct(
        self,
        pictures: Name | Iterable[Name],
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        withdraw: Sequence[str] = (),
        wait: Wait = True,
    ) -> list[Picture]:
        """Holds at once for these pictures; `wait` is for their neighbours. `withdraw` undoes a decision."""
        from indexer.corrections import history

        entries = [lookup.find(self._catalog, name) for name in one_or_many(pictures)]
        request = history.Request(word_sequence(add), word_sequence(remove), word_sequence(withdraw))
        made = history.correct(self._catalog, self._models, request, (entry.number for entry in entries))
        self._carried_out(made, wait)
        return as_pictures(self._catalog, lookup.by_ids(self._catalog, [entry.id for entry in entries]))

    def correct_all(
        self,
        query: str | None = None,
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        withdraw: Sequence[str] = (),
        accept: bool = False,
        *,
        pictures: Name | Iterable[Name] | None = None,
        excluding: Iterable[str] = (),
        wait: Wait = True,
        progress: Progress = silent,
    ) -> Correction:
        """Correct every match of `query` but the IDs in `excluding`, or else the `pictures` chosen from it.

        With a query, a word is removed only from pictures that have it. `accept` makes the model's tags a
        person's. Over 1,000 pictures are corrected by a job.
        """
        from indexer.corrections import history

        if pictures is not None:
            numbers = [lookup.find(self._catalog, name).number for name in one_or_many(pictures)]
        elif query is not None:
            numbers = self._finder.numbers(query, excluding)
        else:
            raise ThemetagError("no picture was named: give a query or pictures")
        request = history.Request(
            word_sequence(add), word_sequence(remove), word_sequence(withdraw), accept, query
        )
        return self._carried_out(
            history.correct(self._catalog, self._models, request, numbers), wait, progress
        )

    def review(self, word: str, limit: int = 50, query: str = "") -> Review:
        """The model's surest undecided suggestions of a word among the hits of `query`, scored as of now."""
        from indexer.queries.review import review

        return review(self._catalog, self._models, self._index, word, limit, query)

    def answer(
        self, word: str, yes: Name | Iterable[Name] = (), no: Name | Iterable[Name] = (), wait: Wait = True
    ) -> Correction:
        """Add a word to some pictures and remove it from others, as one correction."""
        from indexer.corrections import history

        accepted, rejected = (
            [lookup.find(self._catalog, name).number for name in one_or_many(names)] for names in (yes, no)
        )
        return self._carried_out(history.answer(self._catalog, self._models, word, accepted, rejected), wait)

    def corrections(self, limit: int = 20) -> list[Correction]:
        """The latest of the last 30 days, newest first."""
        from indexer.corrections import history

        return history.latest(self._catalog, limit)

    def correction(self, number: int) -> Correction:
        from indexer.corrections import history

        return history.one(self._catalog, number)

    def undo(self, number: int | None = None, wait: Wait = True, progress: Progress = silent) -> Correction:
        """Take back a correction, by default the last. Earlier and later decisions stay."""
        from indexer.corrections import history

        return self._carried_out(history.undo(self._catalog, number), wait, progress)

    def _carried_out(self, correction: Correction, wait: Wait, progress: Progress = silent) -> Correction:
        if not wait:
            self._runner.hand_over()
            return correction
        total, deadline = correction.remaining, monotonic() + (math.inf if wait is True else wait)

        def is_done() -> bool:
            nonlocal correction
            correction = self.correction(correction.number)
            progress("Correcting", total - correction.remaining, total)
            return not correction.remaining

        if total:
            self._runner.work_until(is_done, Priority.INTERACTIVE, timeout=deadline - monotonic())
        self._runner.drain(Priority.INTERACTIVE, timeout=deadline - monotonic())
        return correction
