"""Tagging a picture with a library's model, without taking it in."""

from pathlib import Path
from typing import BinaryIO

from annotator.annotation import Annotation
from annotator.errors import ThemetagError
from annotator.pictures.decode import check_picture, read_picture
from indexer.catalog import bases, jobs
from indexer.catalog.bases import Base
from indexer.catalog.jobs import Kind, Priority
from indexer.lookup import named
from indexer.parts import Parts
from indexer.work.worker import Worker

PATIENCE_SECONDS = 120


def tag(parts: Parts, worker: Worker, source: Path | BinaryIO) -> Annotation:
    check_picture(source)
    base = parts.base() or _first_base(parts, worker)
    encoder = parts.encoder(base.encoder)
    (features,) = encoder.encode([read_picture(source, encoder.side).image])
    with worker.live.current(base) as replayed:
        if replayed.base.encoder != base.encoder:
            raise ThemetagError("the library has just changed its encoder: ask again")
        found = replayed.model.annotate(features)
    with parts.catalog.reading() as connection:
        themes = named(found.themes, bases.theme_names(connection))
    return Annotation(found.tags, themes)


def _first_base(parts: Parts, worker: Worker) -> Base:
    with parts.catalog.writing() as connection:
        if not (bases.current(connection) or jobs.of_kind(connection, Kind.LEARN)):
            jobs.enqueue(connection, Kind.LEARN, [0], Priority.FRESH)
    worker.work_until(lambda: parts.base() is not None, timeout=PATIENCE_SECONDS)
    if (base := parts.base()) is None:
        raise TimeoutError("the library's first model is not ready yet: ask again in a minute")
    return base
