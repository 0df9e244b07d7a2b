"""The handler of each kind of job. It is given a batch of one kind and priority, and may be run again."""

from collections.abc import Callable

from annotator.progress import Progress
from indexer.backends import Backends
from indexer.catalog import jobs
from indexer.catalog.jobs import Job, Kind, Priority
from indexer.corrections import history, wording
from indexer.jobs.handlers import ocr, tagging
from indexer.jobs.handlers.compare import compare
from indexer.jobs.handlers.read import read
from indexer.jobs.handlers.regions import catch_up
from indexer.jobs.handlers.reread import reread
from indexer.jobs.handlers.upkeep import keep_up

Handler = Callable[[Backends, list[Job], Progress], None]


def _compare(backends: Backends, batch: list[Job], progress: Progress) -> None:
    compare(backends.catalog, backends.store, backends.models, _subjects(batch))


def _read(backends: Backends, batch: list[Job], progress: Progress) -> None:
    priority = batch[0].priority
    backends.models.encoder_in_use(progress)  # Opened here, so that a first download shows its progress.
    ready = read(
        backends.catalog,
        backends.store,
        backends.models,
        _subjects(batch),
        priority,
        check_mounts=backends.settings.has_workers,
    )
    # Somebody is waiting for a fresh picture, and a second job would cost more than its tagging.
    if priority <= Priority.FRESH and (version := backends.models.current()):
        tagging.tag(backends, version, ready, priority)
    else:
        with backends.catalog.writing(durable=False, claims=ready) as connection:
            jobs.enqueue(connection, Kind.TAG, ready, jobs.just_before(priority))


def _reread(backends: Backends, batch: list[Job], progress: Progress) -> None:
    reread(backends.catalog, batch[0].subject)


def _regions(backends: Backends, batch: list[Job], progress: Progress) -> None:
    ready = catch_up(backends.catalog, backends.store, backends.models, _subjects(batch))
    if version := backends.models.current():
        tagging.tag(backends, version, ready, batch[0].priority)


def _ocr(backends: Backends, batch: list[Job], progress: Progress) -> None:
    ocr.ocr(backends.catalog, backends.store, batch[0].subject)


def _ocr_survey(backends: Backends, batch: list[Job], progress: Progress) -> None:
    ocr.survey(backends.catalog, batch[0].subject)


def _tag(backends: Backends, batch: list[Job], progress: Progress) -> None:
    if version := backends.models.current():
        tagging.tag(backends, version, _subjects(batch), batch[0].priority)


def _spread(backends: Backends, batch: list[Job], progress: Progress) -> None:
    if version := backends.models.current():
        tagging.spread(backends, version, _subjects(batch), batch[0].priority)


def _correct(backends: Backends, batch: list[Job], progress: Progress) -> None:
    history.advance(backends.catalog, backends.models, batch[0].subject)


def _reword(backends: Backends, batch: list[Job], progress: Progress) -> None:
    wording.reword(backends.catalog, batch[0].subject, **batch[0].request or {})


def _retag(backends: Backends, batch: list[Job], progress: Progress) -> None:
    if version := backends.models.current():
        tagging.retag(backends, version, batch[0].subject)


def _learn(backends: Backends, batch: list[Job], progress: Progress) -> None:
    from indexer.models import retraining

    request = retraining.Request(**batch[0].request or {})
    retraining.learn(backends.catalog, backends.store, backends.models, batch[0].subject, request, progress)


def _vectors(backends: Backends, batch: list[Job], progress: Progress) -> None:
    if version := backends.models.current():
        backends.models.vectors(version).rebuild(progress)


def _upkeep(backends: Backends, batch: list[Job], progress: Progress) -> None:
    keep_up(backends, progress)


def _subjects(batch: list[Job]) -> list[int]:
    return [job.subject for job in batch]


HANDLERS: dict[Kind, Handler] = {
    Kind.COMPARE: _compare,
    Kind.READ: _read,
    Kind.REREAD: _reread,
    Kind.REGIONS: _regions,
    Kind.OCR: _ocr,
    Kind.OCR_SURVEY: _ocr_survey,
    Kind.TAG: _tag,
    Kind.SPREAD: _spread,
    Kind.CORRECT: _correct,
    Kind.REWORD: _reword,
    Kind.RETAG: _retag,
    Kind.LEARN: _learn,
    Kind.VECTORS: _vectors,
    Kind.UPKEEP: _upkeep,
}
