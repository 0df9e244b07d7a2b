"""A library of pictures: the interface that the commands, the routes and Python programs share."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self, TextIO

from annotator.annotation import SEARCHABLE, Annotation
from annotator.errors import ThemetagError
from annotator.pictures.names import absolute
from annotator.progress import Progress, silent
from annotator.report import Report
from annotator.words.locating import Location
from annotator.words.vocabulary import read_vocabulary
from indexer import lookup, status
from indexer.backends import Backends
from indexer.catalog.jobs import Priority
from indexer.catalog.progress import recorded
from indexer.catalog.roots import record as record_roots
from indexer.corrections.arranging import Arranger
from indexer.enrich.task import Change, Enriched, Task
from indexer.jobs.local import LocalRunner
from indexer.jobs.runner import Runner
from indexer.lookup import Name, as_pictures, one_or_many
from indexer.queries.changes import Changes, changes
from indexer.queries.finder import Finder
from indexer.queries.occasions import OccasionFinder
from indexer.queries.themes import Themes
from indexer.records import (
    Added,
    Checked,
    Correction,
    Count,
    Exported,
    Failure,
    Folder,
    Forgotten,
    KeptAside,
    ListedTheme,
    Notice,
    Occasion,
    Occasions,
    Picture,
    Results,
    Retrained,
    Review,
    Snapshot,
    Sort,
    Status,
    Strip,
    Surroundings,
)
from indexer.servers import needing_extra
from indexer.settings import read_settings
from indexer.vocabulary import Word, WordChange, Words

if TYPE_CHECKING:
    from indexer.ingest.uploads import Upload

PREVIEW_SIDE = 1600


class Library:
    """Safe to share between threads, and to open in several processes at once.

    Methods that queue jobs also run them and return when they are done, unless `wait` is False.
    They import what they need themselves, so that a search loads no decoder and no model.
    """

    def __init__(self, folder: Name | None = None, create: bool = True, **settings: str | None) -> None:
        """Opens the library, or makes it if it may `create`. `settings` are those of `Settings`."""
        self.settings = read_settings(library=folder, **settings)
        self.folder = self.settings.library
        self._backends = backends = Backends(self.settings, create)
        self._catalog, self._store = backends.catalog, backends.store
        self._models, self._index = backends.models, backends.index
        self._finder = Finder(self._catalog, self._models, self._index)
        self._themes = Themes(self._catalog, self._models, self._index)
        self._arranger = Arranger(self._catalog, self._models, self._index)
        self._occasions = OccasionFinder(self._catalog, self._models, self._index)
        self._runner = _open_runner(backends)
        self._words = Words(backends, self._runner)

    def add(
        self,
        paths: Name | Iterable[Name],
        model: Name | None = None,
        wait: bool = True,
        progress: Progress = silent,
    ) -> Added:
        """Take in files and folders, and follow what has changed in those that are known."""
        from indexer.ingest import folders

        roots = [absolute(path) for path in one_or_many(paths)]
        absent = [
            Failure(str(root), "there is no such file or folder") for root in roots if not root.exists()
        ]
        status.note_folders(self._catalog, (), (failure.path for failure in absent))
        if absent and len(absent) == len(roots):
            raise ThemetagError(f"{absent[0].path} does not exist: check the name, or plug in its drive")
        if model is not None:
            from indexer.learn import adopt

            adopt(
                self._catalog,
                self._store,
                self._models,
                self._index,
                self._runner,
                absolute(model),
                wait,
                progress,
            )
        roots = [root for root in roots if root.exists()]
        with self._catalog.writing() as connection:
            record_roots(connection, (root for root in roots if root.is_dir()))
        tally = folders.Tally(self._catalog)
        with self._runner.importing(progress) if wait else nullcontext(self._runner.wake) as keep_up:
            added = folders.scan(self._catalog, roots, progress, keep_up)
        status.note_folders(self._catalog, roots, added.unplugged)
        folders.lift_tombstones(self._catalog, roots)
        self._settle(wait, progress=progress)
        added = tally.onto(added, roots)
        return replace(added, failures=(*absent, *status.failures_under(self._catalog, roots)))

    def rescan(self, paths: Iterable[Name]) -> Added:
        """For a watcher: `add` without waiting, where a missing path was deleted and tombstones hold."""
        from indexer.ingest.folders import scan

        roots = [absolute(path) for path in paths]
        added = scan(self._catalog, roots, after_batch=self._runner.wake)
        status.note_folders(self._catalog, roots, added.unplugged)
        self._settle(wait=False)
        return added

    def upload(
        self,
        stream: BinaryIO | bytes,
        name: str,
        ref: str | None = None,
        attributes: Mapping[str, object] | None = None,
        wait: bool = False,
        keywords: Sequence[str] = (),
        replace: bool = False,
    ) -> Picture:
        """Store a seekable stream durably, and queue it first. What is no picture is refused.

        `keywords` are people's tags. With `replace`, it takes the place of the ref's earlier pictures.
        """
        from indexer.ingest.uploads import Upload

        stream = BytesIO(stream) if isinstance(stream, bytes) else stream
        (outcome,) = self.upload_all([Upload(stream, name, ref, attributes, keywords)], replace)
        if isinstance(outcome, ThemetagError):
            raise outcome
        return self.wait_for([outcome.id])[0] if wait else outcome

    def upload_all(self, uploads: Sequence["Upload"], replace: bool = False) -> list[Picture | ThemetagError]:
        """As `upload`, in one commit. For each, its picture or why it was refused."""
        from indexer.corrections.listings import replace_pictures
        from indexer.ingest.uploads import upload

        if replace:
            outcomes = replace_pictures(self._catalog, self._store, self._models, uploads)
        else:
            outcomes = upload(self._catalog, self._store, uploads)
        entries = [each for each in outcomes if not isinstance(each, ThemetagError)]
        self._runner.wake()
        if replace or any(entry.searchable for entry in entries):
            self._runner.hand_over()
        stored = iter(as_pictures(self._catalog, entries))
        return [each if isinstance(each, ThemetagError) else next(stored) for each in outcomes]

    def pictures_of(self, ref: str) -> list[Picture]:
        """Those that have this ref, searchable yet or not, oldest first."""
        from indexer.corrections.listings import of_ref

        return as_pictures(self._catalog, of_ref(self._catalog, ref))

    def change_attributes(
        self, pictures: Name | Iterable[Name], changes: Mapping[str, object]
    ) -> list[Picture]:
        """None takes an attribute away, and those that are not named stay."""
        from indexer.corrections.listings import change_attributes

        entries = [lookup.find(self._catalog, name) for name in one_or_many(pictures)]
        entries = change_attributes(self._catalog, entries, changes)
        self._runner.hand_over()
        return as_pictures(self._catalog, entries)

    def wait_for(self, ids: Sequence[str], timeout: float | None = None) -> list[Picture]:
        """The pictures once each is searchable or has failed, or as they are after `timeout` seconds."""

        def none_queued() -> bool:
            return not any(e.status == "queued" and e.listed for e in lookup.by_ids(self._catalog, ids))

        self._runner.work_until(none_queued, timeout=timeout)
        return self.pictures_by_id(ids)

    def tag(self, picture: Path | BinaryIO, least: float = SEARCHABLE) -> Annotation:
        """What the library's model says of a picture, down to the score `least`. Nothing is stored."""
        from indexer.queries.unstored import tag

        return tag(self._catalog, self._models, self._runner, picture, least)

    def search(
        self,
        query: str = "",
        limit: int = 50,
        cursor: str | None = None,
        facets: bool = False,
        example: Path | BinaryIO | None = None,
        closest: bool = False,
        filter: str = "",
        sort: Sort = "best",
    ) -> Results:
        """One page of up to 1,000 hits. With `example`, of pictures that look like that one.

        `closest` goes on past the matches with the nearest others. `filter` is a query that always holds.
        """
        return self._finder.search(query, limit, cursor, facets, example, closest, filter, sort)

    def pictures(
        self,
        query: str = "",
        limit: int | None = None,
        closest: bool = False,
        filter: str = "",
        sort: Sort = "best",
    ) -> Iterator[Picture]:
        """As `search`, for any number of hits."""
        return self._finder.pictures(query, limit, closest, filter, sort)

    def pictures_under(self, paths: Name | Iterable[Name]) -> Iterator[Picture]:
        """The pictures with a file at or beneath these paths, searchable yet or not."""
        from indexer.ingest.folders import pictures_under

        for page in pictures_under(self._catalog, map(absolute, one_or_many(paths))):
            yield from as_pictures(self._catalog, page)

    def related(
        self, picture: Name, limit: int = 20, query: str = "", theme: str | None = None, filter: str = ""
    ) -> list[Picture]:
        """Among the hits of `query` and the pictures of `theme`, if those are given."""
        return self._finder.related(lookup.find(self._catalog, picture), limit, query, theme, filter)

    def picture(self, id: str) -> Picture:
        """By ID alone, where the other methods also take a path. Raises `indexer.lookup.NotFound`."""
        return as_pictures(self._catalog, [lookup.by_id(self._catalog, id)])[0]

    def pictures_by_id(self, ids: Sequence[str]) -> list[Picture]:
        """In their order, without those that are unknown."""
        return as_pictures(self._catalog, lookup.by_ids(self._catalog, ids))

    def show(self, picture: Name, evidence: bool = True, filter: str = "") -> Picture:
        """With its copies and suggestions, and with the evidence for its tags, which loads the model."""
        from indexer.queries.details import show
        from indexer.queries.evidence import held_to

        return held_to(
            self._models,
            self._index,
            show(self._catalog, self._models, lookup.find(self._catalog, picture), evidence),
            filter,
        )

    def where(self, picture: Name, word: str) -> Location:
        """The part of a picture that fits a word best, from its stored regions. This loads the model."""
        from indexer.queries.locating import where

        return where(self._catalog, self._models, lookup.find(self._catalog, picture), word)

    def thumbnail(self, picture: Name) -> bytes:
        """A JPEG with no metadata, also of a training picture in evidence."""
        from indexer.ingest.pixels import stored_thumbnail

        return stored_thumbnail(self._catalog, self._store, lookup.find(self._catalog, picture))

    def preview(self, picture: Name, side: int = PREVIEW_SIDE) -> bytes:
        """A JPEG with no metadata that fits `side`: from the thumbnail if the original is away."""
        from indexer.ingest.pixels import preview

        return preview(self._catalog, self._store, lookup.find(self._catalog, picture), side)

    def original(self, picture: Name) -> BinaryIO:
        """The file itself, open for reading. The caller closes it."""
        from indexer.queries.originals import open_original

        return open_original(self._catalog, self._store, lookup.find(self._catalog, picture))

    def changes(self, cursor: str | None = None, limit: int = 200, wait: float = 0) -> Changes:
        """The pictures tagged, changed or deleted since `cursor`. Waits up to `wait` seconds for one."""
        return changes(self._catalog, self._index, cursor, limit, wait)

    def words(self, prefix: str = "", limit: int = 10, filter: str = "", places: bool = False) -> list[Count]:
        return self._finder.words(prefix, limit, filter, places)

    def vocabulary(self, unused: bool = False) -> list[Word]:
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
    ) -> Word:
        """Holds at once for pictures; `wait` is for search. Renaming to a word that exists merges the two."""
        how = WordChange(rename, ban, None if broader is None else _words(broader), spread)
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

    def themes(self, match: str = "", hidden: bool = False, filter: str = "") -> list[ListedTheme]:
        """Largest first. `match` looks in their titles; `hidden` lists those too."""
        return self._themes.all(match, hidden, filter)

    def theme(self, id: str, filter: str = "") -> ListedTheme:
        """Its pictures are the hits of `theme:ID`. An ID that has gone, or is merged, gives its successor."""
        return self._themes.one(id, filter)

    def around_theme(self, id: str, filter: str = "") -> Surroundings:
        return self._themes.around(id, filter)

    def theme_cover(self, id: str, filter: str = "") -> list[Picture]:
        return self._themes.cover(id, filter)

    def rename_theme(self, id: str, name: str) -> ListedTheme:
        """Every training keeps a theme that is named, hidden or merged. An empty name restores the label."""
        return self.theme(self._arranger.rename(id, name))

    def hide_theme(self, id: str, hidden: bool = True) -> ListedTheme:
        """With those beneath it. Its pictures stay in search."""
        return self.theme(self._arranger.hide(id, hidden))

    def merge_themes(self, id: str, into: str) -> ListedTheme:
        return self.theme(self._arranger.merge(id, into))

    def unmerge_theme(self, id: str) -> ListedTheme:
        """Take a theme out of the one that it was merged into, or else all others out of it."""
        return self.theme(self._arranger.unmerge(id))

    def tag_theme(self, id: str, word: str, wait: bool = True) -> Correction:
        """Give a word to every picture that the theme has now."""
        return self.correct_all(f"theme:{self.theme(id).id}", add=[word], wait=wait)

    def occasions(self, limit: int | None = None, offset: int = 0, filter: str = "") -> Occasions:
        """Runs of pictures that are close in time and place, newest first."""
        return self._occasions.newest(limit, offset, filter)

    def occasion(self, at: datetime, filter: str = "") -> Occasion:
        """The one that was going on at a moment, by the camera's clock."""
        if found := self._occasions.at(at.replace(tzinfo=None), filter):
            return found
        raise lookup.NotFound(f"there is no occasion at {at}: `themetag occasions` lists them")

    def strips(self, picture: Name, limit: int = 20, filter: str = "") -> list[Strip]:
        """Related pictures by occasion, by theme and by likeness. No picture is in two strips."""
        from indexer.queries.strips import strips

        entry = lookup.find(self._catalog, picture)
        return strips(self._catalog, self._finder, self._occasions, entry, limit, filter)

    def unsure(self, word: str, limit: int = 20, query: str = "") -> list[Picture]:
        """The hits of `query` on which a person's yes or no would teach the model most about a word."""
        return self._finder.unsure(word, limit, query)

    def correct(
        self,
        pictures: Name | Iterable[Name],
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        withdraw: Sequence[str] = (),
        wait: bool = True,
    ) -> list[Picture]:
        """Holds at once for these pictures; `wait` is for their neighbours. `withdraw` undoes a decision."""
        from indexer.corrections import history

        entries = [lookup.find(self._catalog, name) for name in one_or_many(pictures)]
        request = history.Request(_words(add), _words(remove), _words(withdraw))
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
        wait: bool = True,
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
        request = history.Request(_words(add), _words(remove), _words(withdraw), accept, query)
        return self._carried_out(
            history.correct(self._catalog, self._models, request, numbers), wait, progress
        )

    def review(self, word: str, limit: int = 50, query: str = "") -> Review:
        """The model's surest undecided suggestions of a word among the hits of `query`, scored as of now."""
        from indexer.queries.review import review

        return review(self._catalog, self._models, self._index, word, limit, query)

    def answer(
        self, word: str, yes: Name | Iterable[Name] = (), no: Name | Iterable[Name] = (), wait: bool = True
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

    def undo(self, number: int | None = None, wait: bool = True, progress: Progress = silent) -> Correction:
        """Take back a correction, by default the last. Earlier and later decisions stay."""
        from indexer.corrections import history

        return self._carried_out(history.undo(self._catalog, number), wait, progress)

    def forget(
        self, pictures: Name | Iterable[Name], wait: bool = True, erase: bool = False
    ) -> list[Picture]:
        """Take pictures or folders out of search and of what the model knows. No user's file is touched.

        `bring_back` undoes it for 30 days, unless they are uploads or `erase` is set.
        """
        from indexer.corrections.forgetting import forget, to_forget

        choice = to_forget(self._catalog, one_or_many(pictures), also_forgotten=erase)
        forget(self._catalog, self._store, self._models, choice, for_good=erase)
        is_erased = erase or any(entry.upload for entry in choice.entries)
        self._settle(wait, Priority.ANY if is_erased else Priority.INTERACTIVE)
        return as_pictures(self._catalog, choice.entries)

    def forgotten(self, limit: int | None = None) -> list[Forgotten]:
        """Those that can be brought back with their corrections, newest first."""
        from indexer.corrections import forgetting

        return forgetting.listed(self._catalog, limit)

    def bring_back(self, pictures: Name | Iterable[Name], wait: bool = True) -> list[Picture]:
        """Undo the forgetting of pictures or folders."""
        from indexer.corrections.forgetting import bring_back

        entries = bring_back(self._catalog, one_or_many(pictures))
        self._settle(wait)
        return self.pictures_by_id([entry.id for entry in entries])

    def kept_aside(self, limit: int | None = 200) -> list[KeptAside]:
        """People's work that did not surely follow an edit, a move or a deletion. Newest first."""
        from indexer.corrections import recovering

        return recovering.listed(self._catalog, self._models, limit)

    def put_back(self, picture: Name, onto: Name | None = None, wait: bool = True) -> Picture:
        """Give the work that is kept aside for a picture to `onto`, or to the picture that is listed."""
        from indexer.corrections.recovering import put_back

        heir = None if onto is None else lookup.find(self._catalog, onto)
        entry = put_back(self._catalog, self._models, lookup.find(self._catalog, picture), heir)
        self._settle(wait, Priority.INTERACTIVE)
        return self.picture(entry.id)

    def dismiss(self, picture: Name) -> None:
        """Take a picture's work off the list of what is kept aside."""
        from indexer.corrections.recovering import dismiss

        dismiss(self._catalog, lookup.find(self._catalog, picture))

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

    def export(
        self,
        format: str,
        out: Name | TextIO | None = None,
        query: str | None = None,
        progress: Progress = silent,
    ) -> Exported:
        """With no `out`, sidecars go beside the pictures, and csv and jsonl to standard output."""
        from indexer.export import formats

        def pages() -> formats.Pages:
            return formats.everything(self._catalog, format) if query is None else self._finder.pages(query)

        place = absolute(out) if isinstance(out, str | os.PathLike) else out
        if format == "xmp" and (place is None or isinstance(place, Path)):
            from indexer.export.sidecars import export_sidecars

            return export_sidecars(self._catalog, self._store, self._runner, pages, place, progress)
        return formats.write_table(self._catalog, self._store, pages(), format, place, query is None)

    def enrich(
        self,
        index: str,
        image_field: str,
        roots: Name | Iterable[Name],
        each: Callable[[Change | Failure], None] = lambda news: None,
        stop: threading.Event | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> Enriched:
        """Tag the documents of an index of yours. `options` are those of `indexer.enrich.task.Task`."""
        with needing_extra("enrich"):
            from indexer.enrich.run import enrich

        task = Task(index, image_field, [os.fspath(root) for root in one_or_many(roots)], **options)
        return enrich(self._backends, self._runner, task, each, stop or threading.Event(), progress)

    def status(self) -> Status:
        return status.status(self._catalog, self._index)

    def folders(self) -> list[Folder]:
        """Those that were added."""
        from indexer.queries.folders import folders

        return folders(self._catalog)

    def check(self, progress: Progress = silent) -> Checked:
        """Verify the catalog, the uploads, the model and the index."""
        from indexer.export.checking import check

        return check(self.settings, progress)

    def snapshots(self) -> list[Snapshot]:
        """The backups that the library has taken by itself, newest first."""
        from indexer import snapshots
        from indexer.export.checking import described

        return list(map(described, snapshots.stored(self.folder, self._store)))

    def uploads_waiting(self) -> int:
        """They go ahead of an import's backlog, which this leaves out."""
        return status.uploads_waiting(self._catalog)

    def failures(self) -> list[Failure]:
        return status.failures(self._catalog)

    def incidents(self) -> list[Notice]:
        """Folders that are away, metadata that cannot be read, and uploads that the API refused."""
        return status.notices(self._catalog)

    def dismiss_incidents(self) -> None:
        status.dismiss_notices(self._catalog)

    def note_away(self, folder: Name) -> None:
        """For a watcher. The next scan of the folder clears the incident."""
        status.note_folders(self._catalog, (), [absolute(folder)])

    def note_refused(self, name: str, cause: str) -> None:
        """For a server, whose owner does not see what a client is told."""
        status.note_refused_upload(self._catalog, name, cause)

    def showing_progress(self) -> AbstractContextManager[Progress]:
        """Gives a `progress` listener whose news appears in `status`, for every process."""
        return recorded(self._catalog)

    def retry(self, wait: bool = True, progress: Progress = silent) -> int:
        """Try again all that has failed, and return how much that was."""
        count = status.retry(self._catalog)
        self._settle(wait, progress=progress)
        return count

    def reindex(self, progress: Progress = silent) -> int:
        """Rebuild search from the catalog while it goes on. Returns the number of pictures."""
        return self._index.reindex(progress)

    def work(self, stop: threading.Event) -> None:
        """Run jobs until `stop` is set, with the model and encoder kept warm. Give it a thread."""
        self._runner.serve(stop)

    def background_tasks(self) -> list[Callable[[threading.Event], None]]:
        """What a server runs in threads for this library: `work`, unless it has workers."""
        return [self.work] if self._runner.is_local and not self._catalog.is_read_only else []

    def close(self) -> None:
        try:
            if self._catalog.has_changed:
                from indexer import snapshots

                snapshots.take_before_closing(self._catalog, self._store)
        finally:
            self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _carried_out(self, correction: Correction, wait: bool, progress: Progress = silent) -> Correction:
        total = correction.remaining

        def is_done() -> bool:
            nonlocal correction
            correction = self.correction(correction.number)
            progress("Correcting", total - correction.remaining, total)
            return not correction.remaining

        if wait and total:
            self._runner.work_until(is_done, Priority.INTERACTIVE)
        self._settle(wait, Priority.INTERACTIVE)
        return correction

    def _settle(self, wait: bool, up_to: int = Priority.ANY, progress: Progress = silent) -> None:
        if wait:
            self._runner.drain(up_to, progress)
        else:
            self._runner.hand_over()


def _words(words: Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else list(words)


def _open_runner(backends: Backends) -> Runner:
    if not backends.settings.has_workers:
        return LocalRunner(backends)
    with needing_extra("THEMETAG_BROKER_URL"):
        from indexer.jobs.celery.runner import CeleryRunner

    return CeleryRunner(backends)
