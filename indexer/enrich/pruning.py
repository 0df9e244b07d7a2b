"""Noticing deleted documents, which no search returns, without reading those that are still there."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from indexer.catalog import documents, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.documents import Record
from indexer.corrections import erasing
from indexer.enrich import twins
from indexer.enrich.feeds import Feeds
from indexer.enrich.intake import release
from indexer.enrich.source import Shard, Source
from indexer.store.local import Store

FEW = 100

_records = documents.table.c


@dataclass(frozen=True, slots=True)
class Departures:
    deleted: list[Record]
    rewritten: list[Record]
    """So that they no longer match the query."""
    outdated: list[Record]
    """They are unchanged, but the query has moved on from them, as `now-1d` does."""
    heirs: list[Record]
    """Twins of the deleted, which leave their own keys for theirs."""


def suspects(source: Source, feeds: Feeds, shard: Shard, after: int, last: int) -> Iterator[list[Record]]:
    """Halve a span of sequence numbers for as long as the shard has fewer documents in it than we have."""
    span = (_records.feed == feeds.name(shard), _records.seq_no > after, _records.seq_no <= last)
    with feeds.catalog.reading() as connection:
        ours = documents.count(connection, *span)
    if not ours or source.count(shard, after, last) >= ours:
        return
    if ours <= FEW or last - after == 1:
        with feeds.catalog.reading() as connection:
            few = documents.where(connection, *span, order="seq_no", limit=FEW)
        yield few
    else:
        yield from suspects(source, feeds, shard, after, (after + last) // 2)
        yield from suspects(source, feeds, shard, (after + last) // 2, last)


def unfollowed(catalog: Catalog, source: str) -> Iterator[list[Record]]:
    after = ""
    while True:
        with catalog.reading() as connection:
            these = (_records.source == source, _records.feed == "", _records.id > after)
            page = documents.where(connection, *these, order="id", limit=FEW)
        if not page:
            return
        yield page
        after = page[-1].id


def departures(
    catalog: Catalog, source: Source, indexes: Collection[str], records: list[Record]
) -> Departures:
    current = source.current(record for record in records if record.index in indexes)
    followed = [record for record in records if record.feed and record.id in current]
    matching = source.matching(followed) if followed else set()
    left = [record for record in followed if record.id not in matching]
    deleted = [record for record in records if record.id not in current]
    with catalog.reading() as connection:
        heirs = [twin for twin in twins.heirs(connection, deleted) if twin not in left]
    return Departures(
        deleted,
        [record for record in left if record.seq_no != current[record.id].seq_no],
        [record for record in left if record.seq_no == current[record.id].seq_no],
        heirs,
    )


def let_go(catalog: Catalog, store: Store, gone: Departures) -> None:
    with catalog.writing() as connection:
        documents.save(connection, [replace(record, feed="") for record in gone.rewritten + gone.outdated])
        documents.remove(connection, gone.deleted)
        twins.promote(connection, gone.heirs)
        former = pictures.load(connection, (number for record in gone.deleted for number in record.pictures))
        spare = release(connection, gone.deleted)
        unneeded = erasing.let_go(connection, former.values())
    unneeded.remove_from(store)
    for key in spare:
        store.remove(key)
