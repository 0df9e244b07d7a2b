"""The one job function, which every kind of worker calls: lease a batch, run it, and record how it ended."""

import logging
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from annotator.errors import ThemetagError
from annotator.progress import Progress, silent
from indexer.backends import Backends
from indexer.catalog import files, incidents, jobs, pictures
from indexer.catalog.database import Catalog, CatalogUnavailable
from indexer.catalog.incidents import Incident
from indexer.catalog.jobs import LONG, Job, Kind, Priority, Subject
from indexer.catalog.progress import recorded
from indexer.jobs.handlers.registry import HANDLERS
from indexer.jobs.leases import Lease, reclaim
from indexer.jobs.policy import queue_due
from indexer.models.versions import Models
from indexer.servers import Outage

logger = logging.getLogger(__name__)

PICTURE_TRIES = 4
"""One in a batch, and three alone."""
OTHER_TRIES = 10
"""Other jobs open no new file, so their worker has more likely been stopped than crashed."""


def run_batch(
    backends: Backends,
    up_to: int = Priority.BACKGROUND,
    kinds: Collection[Kind] = tuple(Kind),
    progress: Progress = silent,
) -> list[Job]:
    """Returns the jobs that it ran: none if there is nothing that this worker can do now."""
    catalog, models, index = backends.catalog, backends.models, backends.index
    reclaim(catalog)
    queue_due(catalog, models)
    if models.current() is None:
        up_to, kinds = Priority.ANY, _possible_without_model(catalog).intersection(kinds)
    with catalog.reading() as connection:
        waiting = jobs.next_batch(connection, up_to, kinds)
    if not waiting:
        index.sync()
        return []
    if waiting[0].attempts:
        # Loading takes seconds, and being stopped in them must not count against a picture.
        warm_up(models)
    with closing(Lease(catalog)) as lease:
        if batch := lease.take(up_to, kinds):
            _attempt(backends, batch, lease.name, progress)
    index.sync_share()
    return batch


def _possible_without_model(catalog: Catalog) -> set[Kind]:
    """Reading needs only the encoder, unless a person's request is about to choose another."""
    with catalog.reading() as connection:
        requests = [
            job.request for job in jobs.of_kind(connection, Kind.LEARN) if job.request and not job.error
        ]
    if any(request["encoder"] for request in requests):
        return {Kind.LEARN}
    return {Kind.LEARN, Kind.READ, Kind.COMPARE}


def _attempt(backends: Backends, batch: list[Job], lease: str, progress: Progress) -> None:
    catalog, models, first = backends.catalog, backends.models, batch[0]
    if first.attempts >= (PICTURE_TRIES if first.kind in (Kind.READ, Kind.COMPARE) else OTHER_TRIES):
        _set_aside(catalog, first, lease, f"set aside after it stopped its worker {first.attempts} times")
        return
    try:
        with recorded(catalog, progress) as shown:
            HANDLERS[Kind(first.kind)](backends, batch, shown)
    except BaseException as error:
        if _is_refused_training(models, first, error):
            _set_aside(catalog, first, lease, str(error))
            return
        is_outage = isinstance(error, ThemetagError | OSError)
        is_blameless = is_outage or not isinstance(error, Exception)
        with catalog.writing() as connection:
            jobs.release(connection, lease, is_blameless)
            incidents.note(connection, Incident.WORK, {first.kind: str(error)} if is_outage else {})
        if is_blameless or first.kind in LONG:
            raise
        logger.exception("a %s job failed, and will be tried again", first.kind)
    else:
        with catalog.writing(durable=False, claims=()) as connection:
            jobs.finish(connection, lease)
            incidents.clear(connection, Incident.WORK, [first.kind])


def _is_refused_training(models: Models, job: Job, error: BaseException) -> bool:
    """It would be refused again. Only a library's first stays queued: nothing can be done without it."""
    refused = isinstance(error, ThemetagError) and not isinstance(error, CatalogUnavailable | Outage)
    return refused and job.kind == Kind.LEARN and bool(job.subject or models.current())


def _set_aside(catalog: Catalog, job: Job, lease: str, error: str) -> None:
    with catalog.writing() as connection:
        if job.subject_type is Subject.FILE:
            rewritten = files.having(connection, "number", [job.subject])
            culprits = [file.picture for file in rewritten if file.picture]
        elif job.subject_type is Subject.PICTURE and job.kind not in (Kind.SPREAD, Kind.OCR):
            culprits = [job.subject]
        else:
            jobs.set_aside(connection, lease, error)
            return
        pictures.edit(connection, culprits, lambda entry: replace(entry, status="failed", error=error))
        jobs.finish(connection, lease)


def warm_up(models: Models) -> None:
    from PIL import Image

    if version := models.current():
        encoder = models.encoder(version.encoder)
        vector, regions = encoder.encode_with_regions(Image.new("RGB", (encoder.side, encoder.side)))
        with models.live.current(version) as replayed:
            replayed.model.annotate(vector, regions=regions)
