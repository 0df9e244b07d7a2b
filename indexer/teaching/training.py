"""A person's requests for a new model: `learn`, `learn --undo` and `add --model`."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from annotator.encoders import Encoder
from annotator.errors import ThemetagError
from annotator.labels import read_labels
from annotator.methods.registry import find_method
from annotator.model.model import Model
from annotator.progress import Progress
from annotator.report import Quality
from indexer.catalog import bases, jobs, pictures
from indexer.catalog.bases import RESTORED, Base
from indexer.catalog.database import advance, read_state
from indexer.catalog.jobs import Kind, Priority
from indexer.descriptions import Description
from indexer.intake import labels, trained
from indexer.parts import Parts
from indexer.records import Failure, Retrained
from indexer.sync import sync
from indexer.transfer import backup
from indexer.work.gathering import copy_in
from indexer.work.learning import Request, chosen_encoder, source_key
from indexer.work.tagging import queue_retagging
from indexer.work.worker import Worker

_NO_TEXT = (
    "This encoder reads no text, so pictures now get only the words that people have taught, and phrases "
    "find nothing. `themetag learn --undo` goes back."
)


def learn(
    parts: Parts, worker: Worker, label_file: Path | None, request: Request, progress: Progress
) -> Retrained:
    if request.method:
        find_method(request.method)
    encoder = chosen_encoder(parts, request, progress)
    matched, restored = labels.Matched({}, []), 0
    if label_file and backup.is_backup(label_file):
        restored, forgotten = backup.restore(parts, label_file)
        matched.skipped.extend(forgotten)
    elif label_file:
        matched = _usable_rows(parts, label_file, encoder, progress)
    number = _submit(parts, request, matched.descriptions, Priority.LEARN)
    learned = _learned(parts, _outcome(parts, worker, number, progress))
    worker.drain(progress=progress)
    if restored and label_file:
        backup.restore_theme_names(parts, label_file)
    labelled = restored or sum(bool(each.keywords or each.captions) for each in matched.descriptions.values())
    notes = (*matched.notes, _NO_TEXT) if request.encoder and not encoder.reads_text else matched.notes
    return replace(learned, labelled=labelled, skipped=tuple(matched.skipped), notes=notes)


def _usable_rows(parts: Parts, label_file: Path, encoder: Encoder, progress: Progress) -> labels.Matched:
    matched = labels.match(parts, read_labels(label_file))
    with parts.catalog.reading() as connection:
        entries = pictures.load(connection, matched.descriptions)
    errors = {n: e.error or "it was forgotten" for n, e in entries.items() if e.error or e.forgotten}
    errors |= copy_in(parts, encoder, [e for n, e in entries.items() if n not in errors], progress)
    skipped = matched.skipped + [Failure(entries[number].path, error) for number, error in errors.items()]
    usable = {number: said for number, said in matched.descriptions.items() if number not in errors}
    if not usable:
        first = f" ({skipped[0].path}, {skipped[0].error})" if skipped else ""
        raise ThemetagError(f"{label_file} has no row with a readable picture{first}; nothing was changed")
    return replace(matched, descriptions=usable, skipped=skipped)


def adopt(parts: Parts, worker: Worker, folder: Path, wait: bool, progress: Progress) -> None:
    """Take over a model's method, encoder, vocabulary and training pictures, unless that has been done."""
    model = Model.load(folder)
    source, base = trained.folder_hash(folder), parts.base()
    if base and base.source == source:
        return
    descriptions = trained.take_examples(parts, model)
    with parts.catalog.reading() as connection:
        entries = pictures.load(connection, descriptions).values()
    copy_in(
        parts,
        parts.encoder(model.encoder, progress),
        [e for e in entries if not (e.error or e.forgotten)],
        progress,
    )
    parts.store.write_folder(source_key(source), folder)
    request = Request(
        model.method, model.encoder, model.vocabulary.to_text() if model.vocabulary else None, source
    )
    number = _submit(parts, request, descriptions, Priority.FRESH)
    if wait:
        _outcome(parts, worker, number, progress)


def _submit(parts: Parts, request: Request, descriptions: Mapping[int, Description], priority: int) -> int:
    with parts.catalog.writing() as connection:
        advance(connection, requests=1)
        number = read_state(connection).requests
        labels.apply(connection, number, descriptions)
        jobs.enqueue(connection, Kind.LEARN, [number], priority, asdict(request))
        # The training that the library has queued by itself would only come before this one for nothing.
        jobs.cancel(connection, Kind.LEARN, 0)
    return number


def _outcome(parts: Parts, worker: Worker, number: int, progress: Progress) -> Base:
    def unfinished() -> list[jobs.Job]:
        with parts.catalog.reading() as connection:
            return [job for job in jobs.of_kind(connection, Kind.LEARN) if job.subject == number]

    # Pictures that are waiting are read, so that their keywords count, but not tagged by the old model.
    kinds = (Kind.COMPARE, Kind.READ, Kind.LEARN, Kind.VECTORS)
    worker.work_until(lambda: all(job.error for job in unfinished()), kinds=kinds, progress=progress)
    refusals = unfinished()
    with parts.catalog.writing() as connection:
        if base := bases.answering(connection, number):
            return base
        jobs.cancel(connection, Kind.LEARN, number)
        labels.take_back(connection, number)
    sync(parts)
    raise ThemetagError(refusals[0].error if refusals else "the training was cancelled")


def undo(parts: Parts) -> Retrained:
    """Go back to the model, the choices and the labels from before a person's last `learn`."""
    with parts.catalog.writing() as connection:
        last = bases.last_requested(connection)
        earlier = bases.preceding(connection, last) if last and not last.undone else None
        if last is None or earlier is None:
            raise ThemetagError(
                "there is no earlier model to go back to: only the last `learn` can be undone"
            )
        labels.take_back(connection, last.request)
        bases.mark_undone(connection, last)
        state = read_state(connection)
        restored = replace(earlier, request=RESTORED, undone=False, log_seen=state.log, done_seen=state.done)
        restored = replace(restored, before=last.after, after=last.before)
        bases.install(connection, restored)
        queue_retagging(connection)
    return _learned(parts, restored)


def _learned(parts: Parts, base: Base) -> Retrained:
    before, after = (Quality(**quality) if quality else None for quality in (base.before, base.after))
    return Retrained(base.method, base.encoder, parts.report(base), before, after)
