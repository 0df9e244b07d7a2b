"""Queuing the retagging of the whole library, after a change of model version."""

import sqlalchemy as sa

from indexer.catalog import jobs, pictures
from indexer.catalog.jobs import Kind, Priority

BLOCK = 128
"""Pictures in a RETAG job: the longest that a fresh upload waits for one."""


def queue_retagging(connection: sa.Connection) -> None:
    """Retagging the whole library covers the neighbours that were waiting for it."""
    jobs.cancel_waiting(connection, Kind.SPREAD, Priority.RETAG)
    blocks = range(1, pictures.last_number(connection) + 1, BLOCK)
    jobs.enqueue(connection, Kind.RETAG, blocks, Priority.RETAG)
