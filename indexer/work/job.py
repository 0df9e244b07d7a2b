"""The one job function, which every kind of worker calls: lease a batch, run it, and record how it ended."""

import logging
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from annotator.errors import ThemetagError
from annotator.progress import Progress, silent
from indexer.catalog import files, jobs, pictures, troubles
from indexer.catalog.database import CatalogUnavailable
from indexer.catalog.jobs import LONG, Job, Kind, Priority
from indexer.catalog.troubles import Trouble
from indexer.parts import Parts
from indexer.servers import Outage
from indexer.sync import sync
from indexer.work import tagging
from indexer.work.comparing import compare
from indexer.work.due import queue_due
from indexer.work.leases import Lease, reclaim
from indexer.work.live_model import LiveModel
from indexer.work.reading import read

logger = logging.getLogger(__name__)

PICTURE_TRIES = 4
"""One in a batch, and three alone."""
OTHER_TRIES = 10
"""Other jobs open no new file, so their worker has more likely been stopped than crashed."""


def run_batch(
    parts: Parts,
    live: LiveModel,
    up_to: int = Priority.ANY,
    kinds: Collection[Kind] = tuple(Kind),
    progress: Progress = silent,
) -> list[Job]:
    """Returns the jobs that it ran: none if there is nothing that this worker can do now."""
    reclaim(parts)
    queue_due(parts)
    if parts.base() is None:
        up_to, kinds = Priority.ANY, _possible_without_model(parts).intersection(kinds)
    with parts.catalog.reading() as connection:
        waiting = jobs.next_batch(connection, up_to, kinds)
    if not waiting:
        sync(parts)
        return []
    if waiting[0].attempts:
        # Loading takes seconds, and being stopped in them must not count against a picture.
        warm_up(parts, live)
    with closing(Lease(parts)) as lease:
        if batch := lease.take(up_to, kinds):
            _attempt(parts, live, batch, lease.name, progress)
    sync(parts)
    return batch


def _possible_without_model(parts: Parts) -> set[Kind]:
    """Reading needs only the encoder, unless a person's request is about to choose another."""
    with parts.catalog.reading() as connection:
        requests = [
            job.request for job in jobs.of_kind(connection, Kind.LEARN) if job.request and not job.error
        ]
    if any(request["encoder"] for request in requests):
        return {Kind.LEARN}
    return {Kind.LEARN, Kind.READ, Kind.COMPARE}


def _attempt(parts: Parts, live: LiveModel, batch: list[Job], lease: str, progress: Progress) -> None:
    first = batch[0]
    if first.attempts >= (PICTURE_TRIES if first.kind in (Kind.READ, Kind.COMPARE) else OTHER_TRIES):
        _set_aside(parts, first, lease, f"set aside after it stopped its worker {first.attempts} times")
        return
    try:
        _run(parts, live, batch, progress)
    except BaseException as error:
        if _is_refused_training(parts, first, error):
            _set_aside(parts, first, lease, str(error))
            return
        is_outage = isinstance(error, ThemetagError | OSError)
        is_blameless = is_outage or not isinstance(error, Exception)
        with parts.catalog.writing() as connection:
            jobs.release(connection, lease, is_blameless)
            troubles.note(connection, Trouble.WORK, {first.kind: str(error)} if is_outage else {})
        if is_blameless or first.kind in LONG:
            raise
        logger.exception("a %s job failed, and will be tried again", first.kind)
    else:
        with parts.catalog.writing(durable=False) as connection:
            jobs.finish(connection, lease)
            troubles.clear(connection, Trouble.WORK, [first.kind])


def _run(parts: Parts, live: LiveModel, batch: list[Job], progress: Progress) -> None:
    first, subjects, base = batch[0], [job.subject for job in batch], parts.base()
    match first.kind:
        case Kind.LEARN:
            from indexer.work import learning

            learning.learn(parts, first.subject, learning.Request(**first.request or {}), progress)
        case Kind.COMPARE:
            compare(parts, subjects)
        case Kind.READ:
            _read_and_tag(parts, live, subjects, first.priority)
        case Kind.TAG if base:
            tagging.tag(parts, live, base, subjects, first.priority)
        case Kind.SPREAD if base:
            tagging.spread(parts, base, subjects, first.priority)
        case Kind.RETAG if base:
            tagging.retag(parts, live, base, first.subject)
        case Kind.VECTORS if base:
            parts.vectors(base).rebuild(progress)


def _read_and_tag(parts: Parts, live: LiveModel, numbers: list[int], priority: int) -> None:
    """Somebody is waiting for a fresh picture, and a second job would cost more than its tagging."""
    ready = read(parts, numbers, priority)
    if priority <= Priority.FRESH and (base := parts.base()):
        tagging.tag(parts, live, base, ready, priority)
    else:
        with parts.catalog.writing(durable=False) as connection:
            jobs.enqueue(connection, Kind.TAG, ready, priority - 1)


def _is_refused_training(parts: Parts, job: Job, error: BaseException) -> bool:
    """It would be refused again. Only a library's first stays queued: nothing can be done without it."""
    refused = isinstance(error, ThemetagError) and not isinstance(error, CatalogUnavailable | Outage)
    return refused and job.kind == Kind.LEARN and bool(job.subject or parts.base())


def _set_aside(parts: Parts, job: Job, lease: str, error: str) -> None:
    with parts.catalog.writing() as connection:
        if job.kind == Kind.COMPARE:
            rewritten = files.having(connection, "number", [job.subject])
            culprits = [file.picture for file in rewritten if file.picture]
        elif job.kind in (Kind.READ, Kind.TAG):
            culprits = [job.subject]
        else:
            jobs.set_aside(connection, lease, error)
            return
        pictures.edit(connection, culprits, lambda entry: replace(entry, status="failed", error=error))
        jobs.finish(connection, lease)


def warm_up(parts: Parts, live: LiveModel) -> None:
    from PIL import Image

    if base := parts.base():
        encoder = parts.encoder(base.encoder)
        (vector,) = encoder.encode([Image.new("RGB", (encoder.side, encoder.side))])
        with live.current(base) as replayed:
            replayed.model.annotate(vector)
