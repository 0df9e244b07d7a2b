"""A document's links become pictures of the library, each with the document's ID as its ref."""

import hashlib
import time
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from tempfile import TemporaryFile, gettempdir

import sqlalchemy as sa

from annotator.errors import UnreadablePicture
from annotator.labels.cells import keyword_splitter, split_keywords
from annotator.metadata.keywords import distinct
from annotator.pictures.decode import check_picture
from annotator.words.vocabulary import MAX_WORD_LENGTH
from indexer.catalog import documents, identities, jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.documents import Photo, Record
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry, Newcomer
from indexer.descriptions import Description
from indexer.enrich.paths import values_at
from indexer.enrich.roots import AT_ONCE, Roots
from indexer.enrich.source import Document
from indexer.enrich.task import Task
from indexer.ingest.identity import hash_content
from indexer.ingest.succession import keep_aside
from indexer.ingest.uploads import base_name
from indexer.store.keys import borrowed_key, is_borrowed
from indexer.store.local import Store, writing_to

MAX_LINKS = 200
MAX_LINK_LENGTH = 8192


@dataclass(frozen=True, slots=True)
class Page:
    feeds: Mapping[str, str]
    """By document ID."""
    documents: Sequence[Document]
    recheck: bool = False
    """Ask for their pictures again, though the documents have not changed."""


@dataclass(frozen=True, slots=True)
class _Fetched:
    photo: Photo
    content_hash: str | None = None
    """The hash of its bytes, if they were fetched now and lie in the store."""


def links_of(document: Document, field: str) -> list[str]:
    """Cut to just past the limits, so that what exceeds them is still reported."""
    links = (str(value).strip()[: MAX_LINK_LENGTH + 1] for value in values_at(document.fields, field))
    return list(dict.fromkeys(filter(None, links)))[: MAX_LINKS + 1]


class Intake:
    def __init__(self, catalog: Catalog, store: Store, task: Task, roots: Roots) -> None:
        self._catalog, self._store, self._task, self._roots = catalog, store, task, roots

    def take(self, page: Page) -> None:
        """Fetch what is new, queue it for the library's own jobs, and leave the documents waiting."""
        with self._catalog.reading() as connection:
            ours = documents.table.c.source == self._task.index
            known = {record.id: record for record in documents.with_ids(connection, page.feeds, ours)}
        fetched = self._fetch_all(page, known)
        with self._catalog.writing() as connection:
            photos = {
                d.id: tuple(_entered(connection, d.own_id, one) for one in fetched[d.id])
                for d in page.documents
            }
            records = [
                self._record(d, page.feeds[d.id], photos[d.id], known.get(d.id)) for d in page.documents
            ]
            documents.save(connection, records)
            spare = _queue(connection, records, fetched) + release(connection, known.values())
            _note_successors(connection, known, records)
            if field := self._task.keyword_field:
                _label(connection, records, {d.id: _keywords(d, field) for d in page.documents})
        for key in spare:
            self._store.remove(key)

    def _fetch_all(self, page: Page, known: Mapping[str, Record]) -> dict[str, list[_Fetched]]:
        with ThreadPoolExecutor(AT_ONCE, "themetag-fetch") as pool:
            try:
                pending = {
                    document.id: [
                        pool.submit(self._fetch, document.id, *wanted)
                        for wanted in self._wanted(document, known.get(document.id), page.recheck)
                    ]
                    for document in page.documents
                }
                return {id: [future.result() for future in futures] for id, futures in pending.items()}
            finally:
                pool.shutdown(cancel_futures=True)

    def _wanted(self, document: Document, record: Record | None, recheck: bool) -> list[tuple[Photo, bool]]:
        """Its photos, each with whether to ask for it. A rewrite may mean a new picture at an old link."""
        had = {photo.link: photo for photo in record.photos} if record else {}
        doubted = recheck or not record or (record.index, record.seq_no) != (document.index, document.seq_no)
        photos = [had.get(link, Photo(link)) for link in links_of(document, self._task.image_field)]
        wanted = [(photo, doubted or not photo.picture or bool(photo.error)) for photo in photos]
        surplus = f"it and the links after it are past the limit of {MAX_LINKS} pictures a document"
        return wanted[:MAX_LINKS] + [
            (Photo(photo.link, error=surplus), False) for photo in photos[MAX_LINKS:]
        ]

    def _fetch(self, id: str, photo: Photo, ask: bool) -> _Fetched:
        if not ask:
            return _Fetched(photo)
        if len(photo.link) > MAX_LINK_LENGTH:
            return _Fetched(replace(photo, error=f"a link can have {MAX_LINK_LENGTH:,} characters at most"))
        with writing_to(gettempdir()), TemporaryFile() as file:
            try:
                if (stamp := self._roots.fetch(photo.link, dict(photo.stamp), file)) is None:
                    return _Fetched(replace(photo, error=None))
                content_hash = hash_content(file)
                check_picture(file)
            except UnreadablePicture as error:
                return _Fetched(replace(photo, error=str(error)))
            file.seek(0)
            self._store.write(_key(id, content_hash), file, durable=True)
        return _Fetched(Photo(photo.link, stamp=stamp), content_hash)

    def _record(self, document: Document, feed: str, photos: tuple[Photo, ...], old: Record | None) -> Record:
        place = (self._task.index, document.index, document.routing, feed, document.seq_no)
        failures = old.failures if old else 0
        return Record(document.id, *place, photos, time.time(), failures, shared_id=document.shared_id)


def release(connection: sa.Connection, former: Collection[Record]) -> list[str]:
    """Take out of the library's search the pictures that these records had and that no document has now.

    Features and corrections stay, for an index that is being rebuilt. Returns store keys to remove.
    """
    now = documents.with_own_ids(connection, (record.own_id for record in former))
    unused = {n for record in former for n in record.pictures} - {
        n for record in now for n in record.pictures
    }
    borrowed = [entry for entry in pictures.load(connection, unused).values() if is_borrowed(entry.upload)]
    numbers = [entry.number for entry in borrowed]
    pictures.edit(connection, numbers, lambda entry: replace(entry, upload=None, labels=Description()))
    return [str(entry.upload) for entry in borrowed]


def _note_successors(
    connection: sa.Connection, former: Mapping[str, Record], records: Sequence[Record]
) -> None:
    """New bytes at a link may be the same photo saved again. The READ job hands its corrections on if so."""
    for record in records:
        had = {photo.link: photo.picture for photo in former[record.id].photos} if record.id in former else {}
        for photo in record.photos:
            if (earlier := had.get(photo.link)) and photo.picture not in (None, earlier):
                keep_aside(connection, pictures.load(connection, [earlier]).values(), photo.picture)


def _key(id: str, content_hash: str) -> str:
    """The same each time, so that a run that was killed leaves nothing behind once it is resumed."""
    return borrowed_key(hashlib.sha256(f"{content_hash}{id}".encode()).hexdigest())


def _entered(connection: sa.Connection, id: str, fetched: _Fetched) -> Photo:
    if fetched.content_hash is None:
        return fetched.photo
    name = base_name(fetched.photo.link.partition("?")[0])
    ref = id.replace("\0", "")  # PostgreSQL's text cannot hold one.
    new = Newcomer(fetched.content_hash, name, datetime.now().replace(microsecond=0), ref)
    owners = identities.owners(connection, [new.content_hash], ref)
    return replace(
        fetched.photo, picture=owners.get(new.content_hash) or pictures.create(connection, [new])[0]
    )


def _queue(
    connection: sa.Connection, records: Sequence[Record], fetched: Mapping[str, Sequence[_Fetched]]
) -> list[str]:
    """Returns the keys of bytes that are not needed: of a picture that was forgotten, or is an upload too."""
    keys = {
        photo.picture: _key(record.id, one.content_hash)
        for record in records
        for photo, one in zip(record.photos, fetched[record.id], strict=True)
        if photo.picture and one.content_hash
    }

    def stored(entry: Entry) -> Entry:
        return entry if entry.forgotten else replace(entry, upload=entry.upload or keys[entry.number])

    entries = pictures.edit(connection, keys, stored)
    jobs.enqueue(
        connection, Kind.READ, (e.number for e in entries if e.listed and not e.error), Priority.BACKFILL
    )
    return [keys[entry.number] for entry in entries if entry.upload != keys[entry.number]]


def _keywords(document: Document, field: str) -> Description:
    texts = [str(value) for value in values_at(document.fields, field) if isinstance(value, str | int)]
    words = split_keywords(texts[0], keyword_splitter(texts)) if len(texts) == 1 else texts
    return Description(distinct(word for word in words if len(word.strip()) <= MAX_WORD_LENGTH))


def _label(connection: sa.Connection, records: Sequence[Record], said: Mapping[str, Description]) -> None:
    labels = {number: said[record.id] for record in records for number in record.pictures}
    entries = pictures.load(connection, labels).values()
    changed = [
        entry.number for entry in entries if entry.labels != labels[entry.number] and not entry.forgotten
    ]
    edited = pictures.edit(connection, changed, lambda entry: replace(entry, labels=labels[entry.number]))
    tagged = [entry.number for entry in edited if entry.status == "done"]
    jobs.enqueue(connection, Kind.TAG, tagged, Priority.BACKFILL)
    jobs.enqueue(connection, Kind.SPREAD, tagged, Priority.RETAG)
