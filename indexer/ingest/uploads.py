"""Taking in pictures that have no file of their own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import BinaryIO

import sqlalchemy as sa

from annotator.errors import ThemetagError
from annotator.metadata.keywords import distinct
from annotator.metadata.limits import check_keywords
from annotator.pictures.decode import check_picture
from indexer.attributes import Attributes, as_text, changed, checked_text
from indexer.catalog import forgotten, identities, jobs, pictures
from indexer.catalog.claims import claim_too
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry, Newcomer
from indexer.descriptions import Description
from indexer.ingest.identity import hash_content
from indexer.store.keys import new_upload_key
from indexer.store.local import Store

Erase = Callable[[sa.Connection, list[Entry]], None]
"""Takes pictures out of the library."""


class Conflict(ThemetagError):
    """The bytes are in the library already, and the upload says something else of them."""


@dataclass(frozen=True, slots=True)
class Upload:
    stream: BinaryIO
    """It must be seekable."""
    name: str
    ref: str | None = None
    attributes: Mapping[str, object] | None = None
    keywords: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class _Checked:
    new: Newcomer
    attributes: Attributes | None
    keywords: tuple[str, ...]
    key: str = field(default_factory=new_upload_key)


def upload(
    catalog: Catalog, store: Store, uploads: Sequence[Upload], erase: Erase | None = None
) -> list[Entry | ThemetagError]:
    """For each, its picture or why it was refused. Bytes, pictures and jobs are durable when this returns.

    With `erase`, the uploads of a ref take the place of its other pictures, unless one of them is refused.
    """
    if erase and not all(each.ref for each in uploads):
        raise ThemetagError("replace needs a ref, whose earlier pictures are to go")
    checked = list(map(_checked, uploads))
    good = {place: each for place, each in enumerate(checked) if isinstance(each, _Checked)}
    whole = {u.ref for u in uploads if u.ref} - {u.ref for n, u in enumerate(uploads) if n not in good}
    try:
        for place, each in good.items():
            uploads[place].stream.seek(0)
            store.write(each.key, uploads[place].stream, durable=True)
        recorded = _record(catalog, store, list(good.values()), whole if erase else set(), erase)
    except ThemetagError:
        _take_back(catalog, store, list(good.values()))
        raise
    return [next(recorded) if isinstance(each, _Checked) else each for each in checked]


def base_name(name: str) -> str:
    """The name is only ever shown, but it must not pass for the path of a file in somebody's folder."""
    last = name.replace("\\", "/").rpartition("/")[2]
    return "".join(letter for letter in last if letter.isprintable())[-255:] or "upload"


def _checked(upload: Upload) -> _Checked | ThemetagError:
    keywords = [upload.keywords] if isinstance(upload.keywords, str) else upload.keywords
    try:
        ref = checked_text(upload.ref, "the ref") if upload.ref else None
        attributes = None if upload.attributes is None else changed({}, upload.attributes)
        check_keywords(keywords)
        content_hash = hash_content(upload.stream)
        check_picture(upload.stream)
    except ThemetagError as error:
        return error
    new = Newcomer(content_hash, base_name(upload.name), datetime.now().replace(microsecond=0), ref)
    return _Checked(new, attributes, distinct(keywords))


def _record(
    catalog: Catalog, store: Store, uploads: list[_Checked], replaced: set[str], erase: Erase | None
) -> Iterator[Entry | ThemetagError]:
    if not uploads:
        return iter(())
    claims = None if replaced else [each.new.content_hash for each in uploads]
    with catalog.writing(claims=claims) as connection:
        earlier = pictures.of_refs(connection, replaced)
        inherited = {entry.reference: entry.attributes for entry in earlier}
        numbers = _numbers(connection, uploads)
        claim_too(connection, numbers)
        before = pictures.load(connection, numbers)
        entries, refusals = dict(before), {}
        for place, (number, each) in enumerate(zip(numbers, uploads, strict=True)):
            try:
                entry = _with_bytes(entries[number], each.key)
                is_replacing = each.new.ref in replaced
                entries[number] = (
                    _replacing(entry, each, inherited.get(each.new.ref, {}))
                    if is_replacing
                    else _adding(entry, each)
                )
            except ThemetagError as error:
                refusals[place] = error
        _queue(connection, before, entries)
        after = {e.number: e for e in pictures.edit(connection, entries, lambda e: entries[e.number])}
        if erase:
            erase(connection, [entry for entry in earlier if entry.number not in entries])
    copies = {each.key for each in uploads} | {entry.upload for entry in before.values() if entry.upload}
    for key in copies - {entry.upload for entry in after.values()}:
        store.remove(key)
    return (refusals.get(place) or after[number] for place, number in enumerate(numbers))


def _numbers(connection: sa.Connection, uploads: Sequence[_Checked]) -> list[int]:
    """The same bytes under the same ref are one picture."""
    newcomers = {(each.new.content_hash, each.new.ref): each.new for each in reversed(uploads)}
    known = identities.owners_by_ref(connection, (content_hash for content_hash, _ in newcomers))
    unknown = [identity for identity in reversed(newcomers) if identity not in known]
    known |= zip(unknown, pictures.create(connection, [newcomers[each] for each in unknown]), strict=True)
    numbers = [known[each.new.content_hash, each.new.ref] for each in uploads]
    forgotten.bring_back(connection, numbers)
    return numbers


def _with_bytes(entry: Entry, key: str) -> Entry:
    if entry.error:
        return replace(entry, upload=key, status="queued", error=None)
    return replace(entry, upload=entry.upload or key)


def _adding(entry: Entry, upload: _Checked) -> Entry:
    for name, value in (upload.attributes or {}).items():
        if as_text(entry.attributes.get(name, value)) != as_text(value):
            raise Conflict(
                f"these bytes are the picture {entry.id} already, with another value of {name!r}: "
                "give this upload a ref of its own, or change that picture's attributes"
            )
    labels = entry.labels | Description(upload.keywords) if upload.keywords else entry.labels
    check_keywords(labels.keywords)
    return replace(entry, attributes=changed(entry.attributes, upload.attributes or {}), labels=labels)


def _replacing(entry: Entry, upload: _Checked, inherited: Attributes) -> Entry:
    """A listing keeps its attributes when only its photo is sent."""
    attributes = entry.attributes or inherited if upload.attributes is None else upload.attributes
    labels = replace(entry.labels, keywords=upload.keywords) if upload.keywords else entry.labels
    return replace(entry, attributes=attributes, labels=labels)


def _queue(connection: sa.Connection, before: Mapping[int, Entry], after: Mapping[int, Entry]) -> None:
    jobs.enqueue(connection, Kind.READ, (n for n in after if after[n].status == "queued"), Priority.FRESH)
    taught = [n for n in after if after[n].status == "done" and after[n].labels != before[n].labels]
    jobs.enqueue(connection, Kind.TAG, taught, Priority.FRESH)
    jobs.enqueue(connection, Kind.SPREAD, taught, Priority.NEIGHBOURS)


def _take_back(catalog: Catalog, store: Store, uploads: Sequence[_Checked]) -> None:
    """A commit whose answer was lost may yet hold. The turn to write comes only once that is settled."""
    with suppress(ThemetagError):
        with catalog.writing() as connection:
            owners = identities.owners_by_ref(connection, (each.new.content_hash for each in uploads))
            used = {entry.upload for entry in pictures.load(connection, owners.values()).values()}
        for key in {each.key for each in uploads} - used:
            store.remove(key)
