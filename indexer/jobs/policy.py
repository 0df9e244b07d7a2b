"""The work that a library queues by itself as it grows: a training, a new vector file, a snapshot."""

from indexer.catalog import jobs, upkeep, versions
from indexer.catalog.database import Catalog, State, read_state
from indexer.catalog.jobs import LONG, Job, Kind, Priority
from indexer.catalog.versions import ModelVersion
from indexer.models.versions import Models


def queue_due(catalog: Catalog, models: Models) -> None:
    """Reads a few rows, so it can follow every batch."""
    with catalog.reading() as connection:
        version, state = versions.current(connection), read_state(connection)
        queued = {kind: jobs.of_kind(connection, kind) for kind in LONG}
        upkeep_due = upkeep.priority_due(connection, state)
    due: dict[Kind, Priority | None]
    if version is None:
        due = {
            Kind.LEARN: Priority.FRESH if state.queued and all(j.error for j in queued[Kind.LEARN]) else None
        }
    else:
        due = {Kind.LEARN: _training_due(version, state)}
        due[Kind.VECTORS] = Priority.OVERDUE if models.vectors(version).is_due() else None
        due[Kind.UPKEEP] = upkeep_due
    for kind, priority in due.items():
        if priority and (version is None or all(_leaves_room(job, priority) for job in queued[kind])):
            with catalog.writing() as connection:
                if versions.current(connection) == version and jobs.of_kind(connection, kind) == queued[kind]:
                    jobs.enqueue(connection, kind, [jobs.AUTOMATIC], priority)


def _training_due(version: ModelVersion, state: State) -> Priority | None:
    """Thresholds grow with the library, so that all its trainings together cost a few times the last."""
    changes, growth = state.log - version.log_seen, state.done - version.done_seen
    size = max(version.done_seen, version.examples)
    if changes >= max(2000, version.examples) or growth >= max(5000, 8 * size):
        return Priority.OVERDUE
    if changes >= max(25, version.examples // 5, size // 500) or state.done >= version.outgrown_at:
        return Priority.LEARN
    return None


def _leaves_room(job: Job, priority: int) -> bool:
    """Whether it is a person's request that failed, or the library's own that can still be made sooner."""
    if job.subject != jobs.AUTOMATIC:
        return job.error is not None
    return job.priority > priority and not job.lease and not job.error
