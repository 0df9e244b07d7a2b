"""The LEARN job, which alone makes a new base."""

import logging
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from uuid import uuid4

import sqlalchemy as sa

from annotator import training
from annotator.encoders import Encoder
from annotator.errors import ThemetagError
from annotator.evaluation.held_out import held_out_quality
from annotator.examples import Example
from annotator.model.model import Model
from annotator.progress import Progress
from annotator.report import Quality
from annotator.words.vocabulary import Vocabulary
from indexer.catalog import bases, pictures
from indexer.catalog.bases import Base, Summary
from indexer.catalog.database import read_state
from indexer.parts import Parts
from indexer.servers import Outage
from indexer.store.keys import model_key
from indexer.store.local import writing_to
from indexer.work.gathering import Gathered, gather
from indexer.work.live_model import load_model
from indexer.work.tagging import queue_retagging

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


def learn(parts: Parts, number: int, request: Request, progress: Progress) -> None:
    with parts.catalog.reading() as connection:
        if number and bases.answering(connection, number):
            return
        base = bases.current(connection)
        log, read = read_state(connection).log, pictures.count(connection, pictures.IS_READ)
    encoder = chosen_encoder(parts, request, progress)
    if base or number:
        gathered = gather(parts, encoder, progress)
    else:
        # Pictures are being read meanwhile. With none of them, a first model is the same every time.
        gathered, log, read = Gathered([], []), 0, 0
    model = _train(parts, base, request, gathered, progress)
    source = request.source or (base.source if base else None)
    name = _stored(parts, model)
    new = Base(name, model.method, encoder.name, source, number, log, log, read, len(gathered.examples))
    if number and not request.source:
        before = _quality_before(parts, base, model, gathered.examples) if base else None
        after = held_out_quality(model, gathered.examples)
        new = replace(new, before=asdict(before) if before else None, after=asdict(after) if after else None)
    with parts.catalog.writing() as connection:
        # An undo has come in between, and this training holds what it took back.
        if bases.current(connection) != base and not number:
            return
        bases.add_summary(connection, _summary(name, model))
        bases.install(connection, new)
        queue_retagging(connection)
        _prune(connection)
    _remove_unused(parts)
    if request.source:
        parts.store.remove(source_key(request.source))


def _train(
    parts: Parts, base: Base | None, request: Request, gathered: Gathered, progress: Progress
) -> Model:
    with parts.catalog.reading() as connection:
        newest = bases.last_trained(connection)
    last = _loaded(parts, base) if base else None
    given = Model.load(parts.store.local_copy(source_key(request.source))) if request.source else None
    like = given or (last if base and last and last.method == (request.method or base.method) else None)
    vocabulary = parts.vocabulary(base) if base else None
    if request.vocabulary is not None:
        vocabulary = Vocabulary.parse(request.vocabulary, "the vocabulary") if request.vocabulary else None
    return training.train(
        gathered.examples,
        chosen_encoder(parts, request, progress),
        method=request.method or (base.method if base else "fused"),
        vocabulary=vocabulary,
        for_library=True,
        untagged=gathered.untagged,
        previous=last if last and (last.themes or not given) else given,
        # Those of a model that was undone, or is damaged, are not used again either.
        themes_issued=max((int(id[1:]) for id in parts.themes(newest)), default=0) if newest else 0,
        coding=like.snapshot.dictionary.coding if like else None,
        progress=progress,
    )


def source_key(source: str) -> str:
    return f"sources/{source}"


def chosen_encoder(parts: Parts, request: Request, progress: Progress) -> Encoder:
    return parts.encoder(request.encoder, progress) if request.encoder else parts.encoder_in_use(progress)


def _loaded(parts: Parts, base: Base) -> Model | None:
    """A damaged model must not prevent the training that replaces it."""
    try:
        return load_model(parts, base)
    except Outage:
        raise
    except ThemetagError as error:
        logger.warning("training without the earlier model, so themes get new IDs: %s", error)
        return None


def _quality_before(parts: Parts, base: Base, model: Model, examples: list[Example]) -> Quality | None:
    if base.encoder != model.encoder:
        return parts.report(base).quality
    earlier = _loaded(parts, base) if examples else None
    return held_out_quality(earlier, examples) if earlier else None


def _stored(parts: Parts, model: Model) -> str:
    _remove_unused(parts)  # An earlier try may have stored its model, and failed to record it.
    name = uuid4().hex
    with writing_to(gettempdir()), TemporaryDirectory() as scratch:
        model.save(Path(scratch, name))
        parts.store.write_folder(model_key(name), Path(scratch, name))
    return name


def _summary(name: str, model: Model) -> Summary:
    text = model.vocabulary.to_text() if model.vocabulary else None
    return Summary(name, text, list(model.words), list(model.themes), asdict(model.report))


def _prune(connection: sa.Connection) -> None:
    """Keep the new base, the one that others may still be loading, and the one that undo restores."""
    newest = [bases.current(connection), bases.last_requested(connection)]
    earlier = [bases.preceding(connection, base) for base in newest if base]
    bases.keep_summaries(connection, {base.name for base in newest + earlier if base})


def _remove_unused(parts: Parts) -> None:
    stored = set(filter(_OUR_NAME.fullmatch, parts.store.names("models")))
    with parts.catalog.reading() as connection:
        used = bases.summarised(connection)
    for name in stored - used:
        parts.store.remove(model_key(name))
