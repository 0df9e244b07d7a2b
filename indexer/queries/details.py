"""One picture in full: its copies, the words that nearly made it, and the evidence for its tags."""

from collections.abc import Sequence
from dataclasses import replace

from annotator.annotation import Evidence
from indexer.catalog import features, files, pictures, printed
from indexer.catalog.arrangement import arrangement
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.lookup import as_pictures
from indexer.models.versions import Models
from indexer.records import Explanation, Picture, TrainingPicture


def show(catalog: Catalog, models: Models, entry: Entry, evidence: bool) -> Picture:
    (picture,) = as_pictures(catalog, [entry])
    with catalog.reading() as connection:
        present = files.of_pictures(connection, [entry.number]).get(entry.number, [])
        lines = printed.load(connection, [entry]).get(entry.number)
    guessed = [tag.word for tag in picture.tags if tag.source == "model"]
    return replace(
        picture,
        text=lines or None,
        copies=tuple(file.path for file in present if file.path != entry.path),
        suggestions=tuple(tag for tag in entry.tags if tag.score < entry.rules.threshold),
        evidence=_explanations(catalog, _evidence(catalog, models, entry, guessed)) if evidence else None,
    )


def _evidence(catalog: Catalog, models: Models, entry: Entry, words: Sequence[str]) -> list[Evidence]:
    if not words or (version := models.current()) is None:
        return []
    with models.live.current(version) as replayed, catalog.reading() as connection:
        stored = features.load(connection, replayed.version.encoder, [entry.content_hash])
        # Until the retagging reaches it, a picture may have words that a new model does not.
        known = set(replayed.model.words)
        words = [word for word in words if word in known]
        regions = models.regions(replayed.version, stored).get(entry.content_hash)
        return replayed.model.explain(stored[entry.content_hash], words, entry.key, regions) if stored else []


def _explanations(catalog: Catalog, evidence: list[Evidence]) -> tuple[Explanation, ...]:
    with catalog.reading() as connection:
        keys = (witness.key for each in evidence for witness in each.pictures)
        known = {
            entry.key: entry for entry in pictures.having(connection, "key", keys) if not entry.forgotten
        }
        arranged = arrangement(connection)

    def explanation(each: Evidence) -> Explanation:
        witnesses = ((known[w.key], float(w.weight)) for w in each.pictures if w.key in known)
        training = tuple(TrainingPicture(entry.id, entry.path, weight) for entry, weight in witnesses)
        return Explanation(each.word, training, arranged.shown(each.themes))

    return tuple(map(explanation, evidence))
