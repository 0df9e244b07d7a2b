"""Which documents need looking at: the new and the rewritten, and those whose links are due again."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import sqlalchemy as sa

from indexer.catalog import documents
from indexer.catalog.documents import Stage
from indexer.enrich.feeds import Feeds
from indexer.enrich.intake import Page
from indexer.enrich.source import Shard, Source
from indexer.enrich.twins import with_keys

RETRY_SECONDS = 60
"""While following, a dead link waits this long times the square of its failures."""

_records = documents.table.c


def changes(source: Source, feeds: Feeds, shards: Sequence[Shard], size: Callable[[], int]) -> Iterator[Page]:
    """Ends early when `size` gives 0. A page counts as read when the next is asked for."""
    source.refresh({shard.index for shard in shards if feeds.position(shard) < shard.checkpoint})
    indexes = {shard.index for shard in shards}
    ours = _records.source == feeds.task.index
    for shard in shards:
        feed, position = feeds.name(shard), feeds.position(shard)
        while position < shard.checkpoint and (wanted := size()):
            found = with_keys(feeds.catalog, source, indexes, source.changes(shard, position, wanted))
            with feeds.catalog.reading() as connection:
                records = documents.with_ids(connection, (d.id for d in found), ours)
            # Our own writes come round again, and are known by their sequence numbers.
            seen = {(record.id, record.seq_no) for record in records if record.feed == feed}
            if news := {d.id: d for d in found if (d.id, d.seq_no) not in seen}:
                yield Page(dict.fromkeys(news, feed), list(news.values()))
            position = found[-1].seq_no if len(found) == wanted else shard.checkpoint
            feeds.move(shard, position)


def rechecks(source: Source, feeds: Feeds, started: float, size: Callable[[], int]) -> Iterator[Page]:
    """Each run tries the dead links of earlier ones once."""
    now, age = time.time(), feeds.task.recheck
    waited = _records.checked + RETRY_SECONDS * _records.failures * _records.failures < now
    conditions = [sa.and_(_records.failures > 0, (_records.checked < started) | waited)]
    if age is not None:
        # Not those of this very run, unless it follows.
        before = now - age if feeds.task.follow else min(now - age, started)
        conditions.append(sa.and_(_records.stage == Stage.DONE.value, _records.checked < before))
    for condition in conditions:
        while wanted := size():
            with feeds.catalog.reading() as connection:
                due = documents.where(
                    connection, documents.followed(feeds.task.index), condition, order="checked", limit=wanted
                )
            if not due:
                break
            current = source.current(due)
            # One that its owner has written since comes through its feed instead.
            same = [r for r in due if r.id in current and current[r.id].seq_no == r.seq_no]
            with feeds.catalog.writing() as connection:
                documents.save(connection, [replace(r, checked=time.time()) for r in due if r not in same])
            yield Page({r.id: r.feed for r in same}, [current[r.id] for r in same], recheck=True)
