"""Tagging a picture with a library's model, without taking it in."""

from pathlib import Path
from typing import BinaryIO

from annotator.annotation import Annotation
from annotator.errors import ThemetagError
from annotator.pictures.decode import check_picture, read_picture
from indexer.catalog import jobs, versions
from indexer.catalog.arrangement import arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.versions import ModelVersion
from indexer.jobs.runner import Runner
from indexer.models.versions import Models

PATIENCE_SECONDS = 120


def tag(
    catalog: Catalog, models: Models, runner: Runner, source: Path | BinaryIO, least: float
) -> Annotation:
    check_picture(source)
    version = models.current() or _first_version(catalog, models, runner)
    encoder = models.encoder(version.encoder)
    features, regions = encoder.encode_with_regions(read_picture(source, encoder.side).image)
    with models.live.current(version) as replayed:
        if replayed.version.encoder != version.encoder:
            raise ThemetagError("the library has just changed its encoder: ask again")
        found = replayed.model.score(features, regions=regions)
    with catalog.reading() as connection:
        themes = arrangement(connection).shown(found.themes)
    return Annotation(models.identity().as_listed(found.at_least(least)), themes)


def _first_version(catalog: Catalog, models: Models, runner: Runner) -> ModelVersion:
    with catalog.writing() as connection:
        if not (versions.current(connection) or jobs.of_kind(connection, Kind.LEARN)):
            jobs.enqueue(connection, Kind.LEARN, [jobs.AUTOMATIC], Priority.FRESH)
    runner.work_until(lambda: models.current() is not None, timeout=PATIENCE_SECONDS)
    if (version := models.current()) is None:
        raise TimeoutError("the library's first model is not ready yet: ask again in a minute")
    return version
