"""One picture in full: its copies, the words that nearly made it, and the evidence for its tags."""

from collections.abc import Sequence
from dataclasses import replace

from annotator.annotation import SHOWN, Evidence
from indexer.catalog import bases, features, files, pictures
from indexer.catalog.pictures import Entry
from indexer.lookup import as_pictures, named
from indexer.parts import Parts
from indexer.records import Explanation, Picture, TrainingPicture
from indexer.work.live_model import LiveModel


def show(parts: Parts, live: LiveModel, entry: Entry, evidence: bool) -> Picture:
    (picture,) = as_pictures(parts, [entry])
    with parts.catalog.reading() as connection:
        present = files.of_pictures(connection, [entry.number]).get(entry.number, [])
    guessed = [tag.word for tag in picture.tags if tag.source == "model"]
    return replace(
        picture,
        copies=tuple(file.path for file in present if file.path != entry.path),
        suggestions=tuple(tag for tag in entry.tags if tag.score < SHOWN),
        evidence=_explanations(parts, _evidence(parts, live, entry, guessed)) if evidence else None,
    )


def _evidence(parts: Parts, live: LiveModel, entry: Entry, words: Sequence[str]) -> list[Evidence]:
    if not words or (base := parts.base()) is None:
        return []
    with live.current(base) as replayed, parts.catalog.reading() as connection:
        stored = features.load(connection, replayed.base.encoder, [entry.content])
        # Until the retagging reaches it, a picture may have words that a new model does not.
        known = set(replayed.model.words)
        words = [word for word in words if word in known]
        return replayed.model.explain(stored[entry.content], words, key=entry.key) if stored else []


def _explanations(parts: Parts, evidence: list[Evidence]) -> tuple[Explanation, ...]:
    with parts.catalog.reading() as connection:
        keys = (witness.key for each in evidence for witness in each.pictures)
        known = {
            entry.key: entry for entry in pictures.having(connection, "key", keys) if not entry.forgotten
        }
        names = bases.theme_names(connection)

    def explanation(each: Evidence) -> Explanation:
        witnesses = ((known[w.key], float(w.weight)) for w in each.pictures if w.key in known)
        training = tuple(TrainingPicture(entry.id, entry.path, weight) for entry, weight in witnesses)
        return Explanation(each.word, training, named(each.themes, names))

    return tuple(map(explanation, evidence))
