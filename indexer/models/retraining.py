"""The LEARN job, which alone makes a new version."""

import logging
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from uuid import uuid4

import sqlalchemy as sa

from annotator import training
from annotator.annotation import SHOWN
from annotator.encoders import Encoder
from annotator.errors import ThemetagError
from annotator.evaluation.held_out import held_out_quality
from annotator.examples import Example
from annotator.model.model import Model
from annotator.progress import Progress
from annotator.report import Quality
from annotator.words.vocabulary import Vocabulary
from indexer.catalog import pictures, versions
from indexer.catalog.database import Catalog, read_state
from indexer.catalog.versions import ModelVersion, Summary
from indexer.models.kept_themes import kept_themes
from indexer.models.live import load_model
from indexer.models.retagging import queue_retagging
from indexer.models.training_data import TrainingData, gather
from indexer.models.versions import Models
from indexer.servers import Outage
from indexer.store.keys import model_key
from indexer.store.local import Store, writing_to

logger = logging.getLogger(__name__)

_OUR_NAME = re.compile("[0-9a-f]{32}")
"""People may keep models of their own in the same folder."""


@dataclass(frozen=True, slots=True)
class Request:
    """What a person has asked to change. Whatever is None stays as it is."""

    method: str | None = None
    encoder: str | None = None
    vocabulary: str | None = None
    """The text of a closed vocabulary, or "" to open it."""
    source: str | None = None
    """The hash of a model from `add --model`, which is in the store under that name."""
    threshold: float | None = None
    own_words: bool | None = None

    def completed(self, version: ModelVersion | None) -> "Request":
        """With the library's choices for shown tags, where it leaves them open."""
        if version is None:
            return self
        own_words = version.own_words if self.own_words is None else self.own_words
        return replace(self, threshold=self.threshold or version.threshold, own_words=own_words)


def learn(
    catalog: Catalog, store: Store, models: Models, number: int, request: Request, progress: Progress
) -> None:
    with catalog.reading() as connection:
        if number and versions.answering(connection, number):
            return
        version = versions.current(connection)
        log, read = read_state(connection).log, pictures.count(connection, pictures.IS_READ)
    encoder, request = chosen_encoder(models, request, progress), request.completed(version)
    if version or number:
        data = gather(catalog, store, encoder, progress)
    else:
        # Pictures are being read meanwhile. With none of them, a first model is the same every time.
        data, log, read = TrainingData([], []), 0, 0
        encoder.prepare()  # This job opened it, so the download is reported as this job's progress.
    model = _train(catalog, store, models, version, request, data, progress)
    source = request.source or (version.source if version else None)
    name = _stored(catalog, store, model)
    new = ModelVersion(name, model.method, encoder.name, source, number, log, log, read, len(data.examples))
    new = replace(new, threshold=request.threshold, own_words=request.own_words)
    if number and not request.source:
        before = _quality_before(store, models, version, model, data.examples) if version else None
        after = model.report.quality
        new = replace(new, before=asdict(before) if before else None, after=asdict(after) if after else None)
    with catalog.writing() as connection:
        # An undo has come in between, and this training holds what it took back.
        if versions.current(connection) != version and not number:
            return
        versions.add_summary(connection, _summary(name, model))
        versions.install(connection, new)
        queue_retagging(connection)
        _prune(connection)
    _remove_unused(catalog, store)
    if request.source:
        store.remove(source_key(request.source))


def _train(
    catalog: Catalog,
    store: Store,
    models: Models,
    version: ModelVersion | None,
    request: Request,
    data: TrainingData,
    progress: Progress,
) -> Model:
    with catalog.reading() as connection:
        newest, kept = versions.last_trained(connection), kept_themes(connection)
    last = _loaded(store, version) if version else None
    given = Model.load(store.local_copy(source_key(request.source))) if request.source else None
    like = given or (last if version and last and last.method == (request.method or version.method) else None)
    vocabulary = models.vocabulary(version) if version else None
    if request.vocabulary is not None:
        vocabulary = Vocabulary.parse(request.vocabulary, "the vocabulary") if request.vocabulary else None
    return training.train(
        data.examples,
        chosen_encoder(models, request, progress),
        method=request.method or (version.method if version else "fused"),
        vocabulary=vocabulary,
        word_list=models.identity().word_list,
        for_library=True,
        own_words=bool(request.own_words),
        threshold=request.threshold or SHOWN,
        untagged=data.untagged,
        previous=last if last and (last.themes or not given) else given,
        # Those of a model that was undone, or is damaged, are not used again either.
        themes_issued=max((int(id[1:]) for id in models.themes(newest)), default=0) if newest else 0,
        kept_themes=kept,
        coding=like.snapshot.dictionary.coding if like else None,
        progress=progress,
    )


def source_key(source: str) -> str:
    return f"sources/{source}"


def chosen_encoder(models: Models, request: Request, progress: Progress) -> Encoder:
    return models.encoder(request.encoder, progress) if request.encoder else models.encoder_in_use(progress)


def _loaded(store: Store, version: ModelVersion) -> Model | None:
    """A damaged model must not prevent the training that replaces it."""
    try:
        return load_model(store, version)
    except Outage:
        raise
    except ThemetagError as error:
        logger.warning("training without the earlier model: %s", error)
        return None


def _quality_before(
    store: Store, models: Models, version: ModelVersion, model: Model, examples: list[Example]
) -> Quality | None:
    if version.encoder != model.encoder:
        return models.report(version).quality
    if model.report.quality is None or (earlier := _loaded(store, version)) is None:
        return None
    regions = {example.key: example.regions for example in examples if example.regions is not None}
    measured = held_out_quality(earlier.snapshot, model.snapshot, regions)
    return measured[0] if measured else None


def _stored(catalog: Catalog, store: Store, model: Model) -> str:
    _remove_unused(catalog, store)  # An earlier try may have stored its model, and failed to record it.
    name = uuid4().hex
    with writing_to(gettempdir()), TemporaryDirectory() as scratch:
        model.save(Path(scratch, name))
        store.write_folder(model_key(name), Path(scratch, name))
    return name


def _summary(name: str, model: Model) -> Summary:
    text = model.vocabulary.to_text() if model.vocabulary else None
    return Summary(name, text, model.words_on_offer, list(model.themes), asdict(model.report))


def _prune(connection: sa.Connection) -> None:
    """Keep the new version, the one that others may still be loading, and the one that undo restores."""
    newest = [versions.current(connection), versions.last_requested(connection)]
    earlier = [versions.preceding(connection, version) for version in newest if version]
    versions.keep_summaries(connection, {version.name for version in newest + earlier if version})


def _remove_unused(catalog: Catalog, store: Store) -> None:
    stored = set(filter(_OUR_NAME.fullmatch, store.names("models")))
    with catalog.reading() as connection:
        used = versions.summarised(connection)
    for name in stored - used:
        store.remove(model_key(name))
