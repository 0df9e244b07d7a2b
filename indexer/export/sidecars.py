"""Exporting tags to sidecars: a merge of what was last seen there, what is there now, and what we have."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import sqlalchemy as sa

from annotator.annotation import Tag
from annotator.errors import ThemetagError
from annotator.metadata.authorship import leaving_out, union
from annotator.metadata.baseline import digest, digests
from annotator.metadata.keywords import Branch, Keywords
from annotator.metadata.sidecar import History, write_sidecar
from annotator.metadata.sidecar_paths import existing_sidecars
from annotator.pictures.packages import package_of
from annotator.progress import Progress
from annotator.words.identity import WordIdentity
from indexer.catalog import agreements, files, history, jobs, pictures
from indexer.catalog.agreements import NO_AGREEMENT, Agreement
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.descriptions import Corrections, without
from indexer.ingest import merging
from indexer.ingest.copies import Copies, read_copies
from indexer.ingest.folders import scan
from indexer.ingest.merging import Merged, absent
from indexer.ingest.pixels import open_upload
from indexer.jobs.runner import Runner
from indexer.records import Exported, Failure
from indexer.store.local import Store

_BATCH = 64
"""Pictures between two notes in the catalog of what was written."""

Pages = Callable[[], Iterable[list[Entry]]]


def export_sidecars(
    catalog: Catalog, store: Store, runner: Runner, pages: Pages, out: Path | None, progress: Progress
) -> Exported:
    if not catalog.is_read_only and _rescan(catalog, pages):
        runner.drain(jobs.just_after(Priority.BACKFILL), progress)
    export = _Export(catalog, store, out, _common_folder(catalog))
    for page in pages():
        for batch in batched(page, _BATCH):
            export.write(batch)
            progress("Writing sidecars", export.written, None)
    if export.has_news:
        runner.hand_over()
    return Exported(export.written, tuple(export.failures), tuple(export.notes()))


def _rescan(catalog: Catalog, pages: Pages) -> bool:
    """A file that has changed may show another picture now. Returns whether there was one."""
    changed: list[Path] = []
    for page in pages():
        with catalog.reading() as connection:
            present = files.of_pictures(connection, (entry.number for entry in page))
            listed = [file for copies in present.values() for file in copies]
            doubtful = jobs.queued_among(connection, Kind.COMPARE, (file.number for file in listed))
        changed += (
            Path(file.path)
            for file in listed
            if (file.pending or file.number in doubtful or not file.is_unchanged())
            and os.path.exists(file.path)  # noqa: PTH110
        )
    if changed:
        scan(catalog, sorted(changed))
    return bool(changed)


@dataclass
class _Export:
    catalog: Catalog
    store: Store
    out: Path | None
    root: Path | None
    written: int = 0
    uploads: int = 0
    packages: Counter[Path] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)
    has_news: bool = False

    def write(self, entries: list[Entry]) -> None:
        with self.catalog.reading() as connection:
            present = files.of_pictures(connection, (entry.number for entry in entries))
        self.uploads += sum(entry.number not in present for entry in entries)
        reachable = {e.number: list(self._reachable(e, present.get(e.number, []))) for e in entries}
        copies = {e.number: self._read(e, present[e.number]) for e in entries if reachable[e.number]}
        merged, last_correction = self._merge(copies)
        after = {}
        for each in merged:
            if agreement := self._write_copies(
                each, reachable[each.entry.number], present[each.entry.number]
            ):
                after[each.entry.number] = replace(agreement, correction=last_correction)
        unchanged = {each.entry.number: each.agreement for each in merged}
        if after := {n: new for n, new in after.items() if new != unchanged[n]}:
            with self.catalog.writing() as connection:
                kept = [n for n, entry in pictures.load(connection, after).items() if not entry.forgotten]
                agreements.save(connection, {number: after[number] for number in kept})

    def notes(self) -> Iterator[str]:
        if self.uploads:
            yield (
                f"{self.uploads:,} of the pictures were uploaded, and so have no place for a sidecar: "
                "export their tags with --format csv or jsonl."
            )
        for package, count in self.packages.items():
            yield (
                f"{package} belongs to another program, so {count:,} of the pictures got no sidecar: "
                "use --out to write theirs somewhere else."
            )

    def _reachable(self, entry: Entry, copies: list[File]) -> Iterator[str]:
        for file in copies:
            try:
                if self.out is None or not file.is_gone():
                    Path(file.path).stat()
            except OSError as error:
                cause = "is not there now" if file.is_gone() else f"cannot be reached ({error.strerror})"
                self.failures.append(
                    Failure(file.path, f"the picture {cause}, so no sidecar was written", entry.id)
                )
                continue
            if self.out is None and (package := package_of(Path(file.path))):
                self.packages[package] += 1
            elif self.out is None and not file.is_unchanged():
                self.failures.append(Failure(file.path, "it has just changed; export it again", entry.id))
            else:
                yield file.path

    def _merge(self, copies: Mapping[int, Copies]) -> tuple[list[Merged], int]:
        """Take in what other programs have done to these pictures' keywords since the last scan."""
        only_looks = self.catalog.is_read_only and self.out
        with self.catalog.reading() if only_looks else self.catalog.writing() as connection:
            entries = {n: entry for n, entry in pictures.load(connection, copies).items() if entry.listed}
            known = agreements.load(connection, entries)
            merged = [
                merging.merge(connection, e, known.get(n, NO_AGREEMENT), copies[n])
                for n, e in entries.items()
            ]
            if not only_looks:
                merging.save(connection, merged, known)
                self._edit(connection, entries, merged)
            return merged, history.last_number(connection)

    def _edit(self, connection: sa.Connection, entries: Mapping[int, Entry], merged: list[Merged]) -> None:
        # The facts wait for the next scan, which also turns the thumbnail if a sidecar says so.
        after = (replace(each.entry, facts=entries[each.entry.number].facts) for each in merged)
        news = {entry.number: entry for entry in after if entry != entries[entry.number]}
        pictures.edit(connection, news, lambda entry: news[entry.number])
        jobs.enqueue(connection, Kind.SPREAD, news, jobs.spread_priority(is_awaited=False))
        self.has_news |= bool(news)

    def _write_copies(self, merged: Merged, paths: list[str], present: list[File]) -> Agreement | None:
        """Returns how the files stand afterwards, if any was written beside its picture."""
        entry, plan = merged.entry, _Plan(merged)
        count = 0
        for path in paths:
            try:
                write_sidecar(Path(path), plan.tags, plan.removed, self.out, self.root, plan.history(path))
                count += 1
            except (ThemetagError, OSError) as error:
                self.failures.append(Failure(path, str(error), entry.id))
        self.written += count
        if self.out or not count:
            return None
        copies = self._read(entry, present)
        with self.catalog.reading() as connection:
            return plan.outcome(connection, copies)

    def _read(self, entry: Entry, present: Iterable[File]) -> Copies:
        with open_upload(self.store, entry) or nullcontext() as upload:
            return read_copies(entry, map(_with_sidecars_of_today, present), upload)


class _Plan:
    """What a picture's sidecars are to say."""

    def __init__(self, merged: Merged) -> None:
        self._merged = merged
        entry, agreement, identity = merged.entry, merged.agreement, merged.entry.rules.identity
        labels = entry.people_labels
        said = union(each.keywords for each in merged.by_path.values())
        # A banned word is hidden, not deleted.
        banned = [w for w in agreement.own.words + agreement.written.flat if identity.is_banned(w)]
        given = (*labels.keywords, *identity.other_than(banned, entry.corrections.removed))
        # A caption's words stay in the caption: as keywords they would outlive it.
        guessed = [tag for tag in entry.shown_tags if tag.source == "model"]
        self.tags = [*(Tag(word, 1.0, "person") for word in given), *guessed]
        rejected = without(said.words, identity.other_than(said.words, entry.corrections.removed))
        self.removed = without((*labels.removed, *entry.corrections.removed, *rejected), given)
        self._given = given
        self._branches = _branches(agreement.own, given, identity)
        renamed = (word for word in said.words if digest(identity.respelled(word)) != digest(word))
        self._retracted = merged.strays | digests((*agreement.written.flat, *renamed))
        ours = (*agreement.written.branches, *(b for b in said.branches if _respelled(b, identity) != b))
        self._unfiled = tuple(branch for branch in ours if branch not in self._branches)
        self._deleted = agreement.deleted - (agreement.refused - digests(self.removed))

    def history(self, path: str) -> History:
        authorship = self._merged.by_path[path]
        authorship = replace(authorship, baseline=replace(authorship.baseline, deleted=self._deleted))
        owner = merging.owner_mark(self._merged.entry, path)
        return History(authorship, self._retracted, self._branches, self._unfiled, owner)

    def outcome(self, connection: sa.Connection, copies: Copies) -> Agreement:
        before = replace(self._merged.agreement, deleted=self._deleted)
        found, _ = merging.attribute_copies(connection, self._merged.entry, before, copies)
        deleted = (merging.deleted_in(found.values(), self._deleted) | digests(self.removed)) - digests(
            self._given
        )
        said = leaving_out(union(each.people for each in found.values()), deleted)
        ours = digests(self._given + before.written.words)
        new = absent(said, before.own)
        return replace(
            before,
            files=merging.baselines_of(found, before, copies.is_whole),
            deleted=deleted,
            held=absent(before.own, said),
            written=leaving_out(new, digests(new.words) - ours),
            exported=Corrections(self._given, self.removed),
            refused=digests(self.removed) - (self._merged.agreement.deleted - self._merged.agreement.refused),
        )


def _branches(own: Keywords, given: Iterable[str], identity: WordIdentity) -> tuple[Branch, ...]:
    """People's hierarchies in today's spellings, and the places that the owner's word list gives."""
    wanted = digests(given)
    theirs = (_respelled(branch, identity) for branch in own.branches)
    filed = [branch for branch in theirs if digest(branch[-1]) in wanted]
    for word in given:
        known = {above for branch in filed if branch[-1] == word for above in branch}
        filed += (branch for branch in _listed(word, identity) if len(branch) > 1 and branch[-2] not in known)
    return tuple(dict.fromkeys(filed))


def _listed(word: str, identity: WordIdentity) -> list[Branch]:
    """A branch for each word that is directly above this one."""
    above = identity.broader(word)
    indirect = {higher for each in above for higher in identity.broader(each)}
    parents = [each for each in above if each not in indirect]
    return [(*_listed(parent, identity)[0], word) for parent in parents] or [(word,)]


def _respelled(branch: Branch, identity: WordIdentity) -> Branch:
    return tuple(map(identity.respelled, branch))


def _with_sidecars_of_today(file: File) -> File:
    sidecars = [*map(str, existing_sidecars(Path(file.path))), *filter(os.path.isfile, file.sidecars)]
    return replace(file, sidecars=list(dict.fromkeys(sidecars)))


def _common_folder(catalog: Catalog) -> Path | None:
    with catalog.reading() as connection:
        ends = files.first_and_last(connection)
    try:
        return Path(os.path.commonpath([Path(path).parent for path in ends]))
    except ValueError:  # No files, or files on several drives.
        return None
