"""Taking in a picture that has no file of its own."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import BinaryIO

from annotator.errors import ThemetagError
from annotator.pictures.decode import check_picture
from indexer.catalog import jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry, Newcomer
from indexer.ingest.identity import hash_content
from indexer.store.keys import new_upload_key
from indexer.store.local import Store

MAX_ATTRIBUTES = 50
MAX_TEXT = 500
"""Characters in a ref, or in an attribute's name or value."""


def upload(
    catalog: Catalog,
    store: Store,
    stream: BinaryIO,
    name: str,
    ref: str | None,
    attributes: Mapping[str, object],
) -> Entry:
    """The bytes are in the store, and the picture and its job in the catalog, before this returns."""
    ref = _text(ref, "the ref") if ref else None
    checked = _attributes(attributes)
    content_hash = hash_content(stream)
    check_picture(stream)
    key = new_upload_key()
    stream.seek(0)
    store.write(key, stream, durable=True)
    new = Newcomer(content_hash, base_name(name), datetime.now().replace(microsecond=0), ref)
    try:
        return _record(catalog, store, new, key, checked)
    except ThemetagError:
        _take_back(catalog, store, new, key)
        raise


def _record(catalog: Catalog, store: Store, new: Newcomer, key: str, attributes: Mapping[str, str]) -> Entry:
    copies = {key}

    def uploaded(entry: Entry) -> Entry:
        copies.add(entry.upload or key)
        if entry.forgotten or entry.error:
            entry = replace(entry, upload=key, forgotten=False, status="queued", error=None)
        merged = _attributes({**entry.attributes, **attributes})
        return replace(entry, upload=entry.upload or key, attributes=merged)

    with catalog.writing() as connection:
        known = pictures.owners(connection, [new.content_hash], new.ref)
        numbers = list(known.values()) or pictures.create(connection, [new])
        (entry,) = pictures.edit(connection, numbers, uploaded)
        if entry.status == "queued":
            jobs.enqueue(connection, Kind.READ, numbers, Priority.FRESH)
    for spare in copies - {entry.upload}:
        store.remove(spare)
    return entry


def _take_back(catalog: Catalog, store: Store, new: Newcomer, key: str) -> None:
    """A commit whose answer was lost may yet hold. The turn to write comes only once that is settled."""
    with suppress(ThemetagError):
        with catalog.writing() as connection:
            entries = pictures.load(
                connection, pictures.owners(connection, [new.content_hash], new.ref).values()
            )
        if all(entry.upload != key for entry in entries.values()):
            store.remove(key)


def base_name(name: str) -> str:
    """The name is only ever shown, but it must not pass for the path of a file in somebody's folder."""
    last = name.replace("\\", "/").rpartition("/")[2]
    return "".join(letter for letter in last if letter.isprintable())[-255:] or "upload"


def _attributes(attributes: Mapping[str, object]) -> dict[str, str]:
    if len(attributes) > MAX_ATTRIBUTES:
        raise ThemetagError(f"a picture can have {MAX_ATTRIBUTES} attributes at most, not {len(attributes)}")
    return {_text(name, "an attribute's name"): _value(name, value) for name, value in attributes.items()}


def _value(name: str, value: object) -> str:
    if not isinstance(value, str | int | float):
        raise ThemetagError(f"the attribute {name!r} must be text, a number, true or false")
    return _text(str(value).lower() if isinstance(value, bool) else str(value), f"the attribute {name!r}")


def _text(text: str, what: str) -> str:
    if len(text) > MAX_TEXT or not " ".join(text.split()).isprintable():
        raise ThemetagError(f"{what} must be printable text of {MAX_TEXT} characters at most")
    return text
