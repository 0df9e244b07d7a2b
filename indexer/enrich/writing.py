"""From the library's tags to the documents that wait for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic

import sqlalchemy as sa
from opensearchpy import OpenSearch

from annotator.annotation import Annotation
from indexer.catalog import documents, pictures, synced
from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.documents import Record, Stage
from indexer.catalog.pictures import Entry
from indexer.enrich.companion import Companion
from indexer.enrich.in_place import InPlace
from indexer.enrich.intake import links_of
from indexer.enrich.source import Document, Source
from indexer.enrich.tag_object import TagObject, tag_object
from indexer.enrich.task import Change, Task
from indexer.opensearch.bulk import Item, Outcome, send_bulk
from indexer.records import Failure

_OVERTAKEN = "version_conflict_engine_exception"
_records = documents.table.c


@dataclass
class Tally:
    documents: int = 0
    written: int = 0
    removed: int = 0
    overtaken: int = 0
    """Documents that their owner wrote first, and that their feed will bring again."""
    failures: dict[str, list[Failure]] = field(default_factory=dict)


class Writer:
    def __init__(
        self, catalog: Catalog, client: OpenSearch, task: Task, each: Callable[[Change | Failure], None]
    ) -> None:
        self._catalog, self._client, self._task, self._each = catalog, client, task, each
        self._source = Source(client, task)
        self.target = InPlace(client, task.index) if task.in_place else Companion(client, task)
        self.tally = Tally()

    def write(self, records: Sequence[Record]) -> None:
        with self._catalog.reading() as connection:
            entries = pictures.load(connection, (n for record in records for n in record.pictures))
            arranged = arrangement(connection)
        started = monotonic()
        current = self._source.current(records, whole=bool(self._task.in_place or self._task.copy_fields))
        ready = [r for r in records if r.id in current and self._has_same_links(r, current[r.id])]
        objects = {record.id: _object(record, entries, arranged) for record in ready}
        items = self.target.writes([(current[id], tags) for id, tags in objects.items()])
        outcomes = self._send(items, records[0].index, started)
        self.tally.overtaken += len(records) - len(ready)
        after = []
        for record in records:
            outcome = outcomes.get(record.id, Outcome(0))
            if record.id in items and not outcome.kind:
                self.tally.written += 1
                self._each(Change(record.index, record.own_id, record.routing, objects[record.id]))
                record = self._knowing_our_write(record, current[record.id], outcome)
            after.append(self._ended(record, entries, outcome))
        with self._catalog.writing() as connection:
            documents.save(connection, after)

    def remove(self, records: Sequence[Record]) -> None:
        if items := self.target.removals([record.id for record in records]):
            self.target.check_exists(records[0].index)
            self.tally.removed += sum(outcome.status == 200 for outcome in send_bulk(self._client, items))

    def _has_same_links(self, record: Record, document: Document) -> bool:
        return links_of(document, self._task.image_field) == [photo.link for photo in record.photos]

    def _send(self, items: Mapping[str, Item], index: str, read_at: float) -> dict[str, Outcome]:
        if not items or self._task.dry_run:
            return {}
        self.target.check_exists(index)
        return dict(zip(items, self.target.send(list(items.values()), read_at), strict=True))

    def _knowing_our_write(self, record: Record, document: Document, outcome: Outcome) -> Record:
        """Unless a write of the owner's came before ours, which must still be seen."""
        is_ours = self._task.in_place and outcome.seq_no is not None and document.seq_no == record.seq_no
        return replace(record, seq_no=outcome.seq_no or 0) if is_ours else record

    def _ended(self, record: Record, entries: Mapping[int, Entry], outcome: Outcome) -> Record:
        failures = _failures(record, entries)
        if outcome.kind == _OVERTAKEN:
            self.tally.overtaken += 1
        elif outcome.kind:
            failures.append(Failure(self._task.target, f"the write was refused: {outcome.reason}", record.id))
        told = self.tally.failures.pop(record.id, [])
        for failure in failures:
            self.tally.failures.setdefault(record.id, []).append(failure)
            if failure not in told:
                self._each(failure)
        self.tally.documents += 1
        return replace(
            record,
            stage=Stage.SHOWN if self._task.dry_run else Stage.DONE,
            failures=record.failures + 1 if failures else 0,
            revision=max((entries[number].revision for number in record.pictures), default=0),
        )


def _object(record: Record, entries: Mapping[int, Entry], arranged: Arrangement) -> TagObject | None:
    photos = [entries[number] for number in dict.fromkeys(record.pictures) if entries[number].searchable]
    return (
        tag_object(
            [Annotation(e.tags, arranged.shown(e.annotation.themes)) for e in photos],
            photos[0].rules.threshold,
        )
        if photos
        else None
    )


def _failures(record: Record, entries: Mapping[int, Entry]) -> list[Failure]:
    errors = ((p.link, p.error or (entries[p.picture].error if p.picture else None)) for p in record.photos)
    return [Failure(link, error, record.id) for link, error in errors if error]


def wake_shown(catalog: Catalog, source: str) -> None:
    shown = sa.update(documents.table).where(_records.source == source, _records.stage == Stage.SHOWN.value)
    with catalog.writing() as connection:
        connection.execute(shown.values(stage=Stage.WAITING.value))


def wake_retagged(catalog: Catalog, source: str) -> None:
    """Have the documents wait again whose pictures have changed: by `learn`, `correct` or `forget`."""
    place = f"tags {source}"
    with catalog.reading() as connection:
        position = synced.position(connection, place)
    for page in pictures.pages(catalog, pictures.table.c.ref.is_not(None), order="revision", after=position):
        revisions = {entry.number: entry.revision for entry in page}
        with catalog.writing() as connection:
            records = documents.with_own_ids(
                connection, (str(e.ref) for e in page), documents.followed(source)
            )
            behind = [r for r in records if any(revisions.get(n, 0) > r.revision for n in r.pictures)]
            documents.save(connection, [replace(record, stage=Stage.WAITING) for record in behind])
            synced.move(connection, place, page[-1].revision)
