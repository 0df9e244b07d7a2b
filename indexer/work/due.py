"""The work that a library queues by itself as it grows: a training, and a new vector file."""

from indexer.catalog import bases, jobs
from indexer.catalog.bases import Base
from indexer.catalog.database import State, read_state
from indexer.catalog.jobs import LONG, Job, Kind, Priority
from indexer.parts import Parts


def queue_due(parts: Parts) -> None:
    """Reads a few rows, so it can follow every batch."""
    with parts.catalog.reading() as connection:
        base, state = bases.current(connection), read_state(connection)
        queued = {kind: jobs.of_kind(connection, kind) for kind in LONG}
    due: dict[Kind, Priority | None]
    if base is None:
        due = {
            Kind.LEARN: Priority.FRESH if state.queued and all(j.error for j in queued[Kind.LEARN]) else None
        }
    else:
        due = {Kind.LEARN: _training_due(base, state)}
        due[Kind.VECTORS] = Priority.OVERDUE if parts.vectors(base).is_due() else None
    for kind, priority in due.items():
        if priority and (base is None or all(_leaves_room(job, priority) for job in queued[kind])):
            with parts.catalog.writing() as connection:
                if bases.current(connection) == base and jobs.of_kind(connection, kind) == queued[kind]:
                    jobs.enqueue(connection, kind, [0], priority)


def _training_due(base: Base, state: State) -> Priority | None:
    """Thresholds grow with the library, so that all its trainings together cost a few times the last."""
    changes, growth = state.log - base.log_seen, state.done - base.done_seen
    size = max(base.done_seen, base.examples)
    if changes >= max(2000, base.examples) or growth >= max(5000, 8 * size):
        return Priority.OVERDUE
    if changes >= max(25, base.examples // 5, size // 500) or growth >= max(1, size // 2):
        return Priority.LEARN
    return None


def _leaves_room(job: Job, priority: int) -> bool:
    """Whether it is a person's request that failed, or the library's own that can still be made sooner."""
    if job.subject:
        return job.error is not None
    return job.priority > priority and not job.lease and not job.error
