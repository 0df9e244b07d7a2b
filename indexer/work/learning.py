"""The LEARN job, which alone makes a new base, and when one is due."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import sqlalchemy as sa

from annotator.encoders import DEFAULT_ENCODER, Encoder
from annotator.errors import ThemetagError
from annotator.examples import Example
from annotator.progress import Progress
from annotator.words.vocabulary import Vocabulary
from indexer.catalog import bases, pictures
from indexer.catalog.bases import Base, Summary
from indexer.catalog.database import State, read_state
from indexer.catalog.jobs import Priority
from indexer.live_model import load_model
from indexer.parts import Parts
from indexer.store import model_key
from indexer.work.lessons import gather
from indexer.work.tagging import queue_retagging

if TYPE_CHECKING:
    from annotator.model import Model

logger = logging.getLogger(__name__)

_JUDGED = 2000
"""Pictures on which the model that is being replaced is measured."""


@dataclass(frozen=True, slots=True)
class Request:
    """What a person has asked to change. Whatever is None stays as it is."""

    method: str | None = None
    encoder: str | None = None
    vocabulary: str | None = None
    """The text of a closed vocabulary, or "" to open it."""
    source: str | None = None
    """The hash of a model from `add --model`, which is in the store under that name."""


def due(base: Base, state: State) -> Priority | None:
    """Thresholds grow with the library, so that all its trainings together cost a few times the last."""
    changes, growth = state.log - base.log_seen, state.done - base.done_seen
    size = max(base.done_seen, base.examples)
    if changes >= max(2000, base.examples) or growth >= max(5000, 8 * size):
        return Priority.OVERDUE
    if changes >= max(25, base.examples // 5, size // 500) or growth >= max(1, size // 2):
        return Priority.LEARN
    return None


def learn(parts: Parts, number: int, request: Request, progress: Progress) -> None:
    from annotator.training import train

    with parts.catalog.reading() as connection:
        base = bases.current(connection)
        if number and bases.answering(connection, number):
            return
        newest = bases.last_trained(connection)
        log, read = read_state(connection).log, pictures.count(connection, pictures.IS_READ)
    method, encoder, vocabulary = _choices(parts, base, request)
    lessons = gather(parts, encoder, progress)
    model = train(
        lessons.examples,
        encoder,
        method=method,
        vocabulary=vocabulary,
        built_in=vocabulary is None,
        untagged=lessons.untagged,
        previous=_previous(parts, newest, request),
        progress=progress,
    )
    before = _quality_before(parts, base, encoder, lessons.examples) if number and base else None
    name = _stored(parts, model)
    source = request.source or (base.source if base else None)
    new = Base(name, method, encoder.name, source, number, log, log, read, len(lessons.examples), before)
    with parts.catalog.writing() as connection:
        # An undo has come in between, and this training holds what it took back.
        if bases.current(connection) != base and not number:
            return
        bases.add_summary(connection, _summary(name, model, vocabulary))
        bases.install(connection, new)
        queue_retagging(connection)
        kept = _prune(connection)
    for name in set(parts.store.names("models")) - kept:
        parts.store.remove(model_key(name))
    if request.source:
        parts.store.remove(source_key(request.source))


def source_key(source: str) -> str:
    return f"sources/{source}"


def chosen_encoder(parts: Parts, request: Request) -> Encoder:
    kept = base.encoder if (base := parts.base()) else parts.settings.encoder
    return parts.encoder(request.encoder or kept or DEFAULT_ENCODER)


def _choices(parts: Parts, base: Base | None, request: Request) -> tuple[str, Encoder, Vocabulary | None]:
    method = request.method or (base.method if base else "fused")
    vocabulary = parts.vocabulary(base) if base else None
    if request.vocabulary is not None:
        vocabulary = Vocabulary.parse(request.vocabulary, "the vocabulary") if request.vocabulary else None
    return method, chosen_encoder(parts, request), vocabulary


def _previous(parts: Parts, newest: Base | None, request: Request) -> "Model | None":
    """Theme IDs carry on from the newest model even if it was undone, so that none is ever used again."""
    from annotator.model import Model

    if request.source and not (newest and parts.themes(newest)):
        return Model.load(parts.store.local_folder(source_key(request.source)))
    return _loaded(parts, newest) if newest else None


def _loaded(parts: Parts, base: Base) -> "Model | None":
    """A damaged model must not prevent the training that replaces it."""
    try:
        return load_model(parts, base)
    except ThemetagError as error:
        logger.warning("training without the earlier model, so theme IDs start anew: %s", error)
        return None


def _quality_before(
    parts: Parts, base: Base, encoder: Encoder, examples: list[Example]
) -> dict[str, Any] | None:
    if base.encoder != encoder.name:
        return parts.report(base)["quality"]
    model = _loaded(parts, base) if examples else None
    quality = model.held_out(examples[:_JUDGED]) if model else None
    return asdict(quality) if quality else None


def _stored(parts: Parts, model: "Model") -> str:
    name = uuid4().hex
    with TemporaryDirectory() as scratch:
        model.save(Path(scratch, name))
        parts.store.write_folder(model_key(name), Path(scratch, name))
    return name


def _summary(name: str, model: "Model", vocabulary: Vocabulary | None) -> Summary:
    text = vocabulary.to_text() if vocabulary else None
    return Summary(name, text, list(model.words), list(model.themes), asdict(model.report))


def _prune(connection: sa.Connection) -> set[str]:
    """Keep the new base, the one that others may still be loading, and the one that undo restores."""
    newest = [bases.current(connection), bases.last_requested(connection)]
    earlier = [bases.preceding(connection, base) for base in newest if base]
    kept = {base.name for base in newest + earlier if base}
    bases.keep_summaries(connection, kept)
    return kept
