"""A person's requests for a new model: `learn`, `learn --undo` and `add --model`."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from annotator.annotation import checked_threshold
from annotator.encoders import Encoder
from annotator.errors import ThemetagError
from annotator.labels import read_labels
from annotator.methods.registry import find_method
from annotator.model.model import Model
from annotator.progress import Progress
from annotator.report import Quality
from indexer.catalog import jobs, pictures, versions
from indexer.catalog.database import Catalog, advance, read_state
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.versions import RESTORED, ModelVersion
from indexer.descriptions import Description
from indexer.export import backup, restoring
from indexer.ingest import labels, trained
from indexer.jobs.runner import Runner
from indexer.models.retagging import queue_retagging
from indexer.models.retraining import Request, chosen_encoder, source_key
from indexer.models.training_data import copy_in
from indexer.models.versions import Models
from indexer.records import Failure, Retrained
from indexer.search.sync import SyncedIndex
from indexer.store.local import Store

_NO_TEXT = (
    "This encoder reads no text, so pictures now get only the words that people have taught, and phrases "
    "find nothing. `themetag learn --undo` goes back."
)


def learn(
    catalog: Catalog,
    store: Store,
    models: Models,
    index: SyncedIndex,
    runner: Runner,
    label_file: Path | None,
    request: Request,
    progress: Progress,
    known_only: bool = False,
) -> Retrained:
    if request.method:
        find_method(request.method)
    if request.threshold is not None:
        checked_threshold(request.threshold)
    encoder = chosen_encoder(models, request, progress)
    matched, restored = labels.Matched({}, []), restoring.Restored()
    if label_file and backup.is_backup(label_file):
        restored = restoring.restore(catalog, store, label_file)
        matched = labels.Matched({}, restored.skipped, restored.notes)
        request = replace(restored.request, **{k: v for k, v in asdict(request).items() if v is not None})
    elif label_file:
        matched = _usable_rows(catalog, store, label_file, encoder, progress, known_only)
    # A file that a client sent lies in a temporary folder, and is known again by its name alone.
    source = Path(label_file.name) if label_file and known_only else label_file
    number = _submit(catalog, request, matched.descriptions, source, Priority.LEARN)
    learned = _learned(models, _outcome(catalog, index, runner, number, progress))
    runner.drain(Priority.BACKGROUND, progress)
    labelled = restored.pictures or sum(
        bool(each.keywords or each.captions) for each in matched.descriptions.values()
    )
    notes = (*matched.notes, _NO_TEXT) if request.encoder and not encoder.reads_text else matched.notes
    return replace(learned, labelled=labelled, skipped=tuple(matched.skipped), notes=notes)


def _usable_rows(
    catalog: Catalog, store: Store, label_file: Path, encoder: Encoder, progress: Progress, known_only: bool
) -> labels.Matched:
    read = read_labels(label_file)
    matched = labels.match(
        catalog, replace(read, rows=(), missing=read.rows + read.missing) if known_only else read
    )
    with catalog.reading() as connection:
        entries = pictures.load(connection, matched.descriptions)
    errors = {n: e.error or "it was forgotten" for n, e in entries.items() if e.error or e.forgotten}
    errors |= copy_in(catalog, store, encoder, [e for n, e in entries.items() if n not in errors], progress)
    skipped = matched.skipped + [Failure(entries[number].path, error) for number, error in errors.items()]
    usable = {number: said for number, said in matched.descriptions.items() if number not in errors}
    if not usable:
        first = f" ({skipped[0].path}, {skipped[0].error})" if skipped else ""
        raise ThemetagError(f"{label_file} has no row with a readable picture{first}; nothing was changed")
    return replace(matched, descriptions=usable, skipped=skipped)


def adopt(
    catalog: Catalog,
    store: Store,
    models: Models,
    index: SyncedIndex,
    runner: Runner,
    folder: Path,
    wait: bool,
    progress: Progress,
) -> None:
    """Take over a model's method, encoder, vocabulary and training pictures, unless that has been done."""
    model = Model.load(folder)
    source, version = trained.folder_hash(folder), models.current()
    if version and version.source == source:
        return
    descriptions = trained.take_examples(catalog, model)
    with catalog.reading() as connection:
        entries = pictures.load(connection, descriptions).values()
    copy_in(
        catalog,
        store,
        models.encoder(model.encoder, progress),
        [e for e in entries if not (e.error or e.forgotten)],
        progress,
    )
    store.write_folder(source_key(source), folder)
    request = Request(
        model.method, model.encoder, model.vocabulary.to_text() if model.vocabulary else None, source
    )
    number = _submit(catalog, request, descriptions, folder, Priority.FRESH)
    if wait:
        _outcome(catalog, index, runner, number, progress)


def _submit(
    catalog: Catalog,
    request: Request,
    descriptions: Mapping[int, Description],
    source: Path | None,
    priority: int,
) -> int:
    with catalog.writing() as connection:
        advance(connection, requests=1)
        number = read_state(connection).requests
        labels.apply(connection, number, descriptions, str(source))
        jobs.enqueue(connection, Kind.LEARN, [number], priority, asdict(request))
        # The training that the library has queued by itself would only come before this one for nothing.
        jobs.cancel(connection, Kind.LEARN, jobs.AUTOMATIC)
    return number


def _outcome(
    catalog: Catalog, index: SyncedIndex, runner: Runner, number: int, progress: Progress
) -> ModelVersion:
    def unfinished() -> list[jobs.Job]:
        with catalog.reading() as connection:
            return [job for job in jobs.of_kind(connection, Kind.LEARN) if job.subject == number]

    # Pictures that are waiting are read, so that their keywords count, but not tagged by the old model.
    kinds = (Kind.COMPARE, Kind.READ, Kind.LEARN, Kind.VECTORS)
    runner.work_until(lambda: all(job.error for job in unfinished()), kinds=kinds, progress=progress)
    refusals = unfinished()
    with catalog.writing() as connection:
        if version := versions.answering(connection, number):
            return version
        jobs.cancel(connection, Kind.LEARN, number)
        labels.take_back(connection, number)
    index.sync()
    raise ThemetagError(refusals[0].error if refusals else "the training was cancelled")


def undo(catalog: Catalog, models: Models) -> Retrained:
    """Go back to the model, the choices and the labels from before a person's last `learn`."""
    with catalog.writing() as connection:
        last = versions.last_requested(connection)
        earlier = versions.preceding(connection, last) if last and not last.undone else None
        if last is None or earlier is None:
            raise ThemetagError(
                "there is no earlier model to go back to: only the last `learn` can be undone"
            )
        labels.take_back(connection, last.request)
        versions.mark_undone(connection, last)
        state = read_state(connection)
        restored = replace(earlier, request=RESTORED, undone=False, log_seen=state.log, done_seen=state.done)
        restored = replace(restored, before=last.after, after=last.before)
        versions.install(connection, restored)
        queue_retagging(connection)
    return _learned(models, restored)


def _learned(models: Models, version: ModelVersion) -> Retrained:
    before, after = (Quality(**quality) if quality else None for quality in (version.before, version.after))
    return Retrained(version.method, version.encoder, models.report(version), before, after)
