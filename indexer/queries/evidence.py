"""Holding a picture's evidence to the pictures that its viewer may see."""

from collections.abc import Callable, Collection
from dataclasses import replace

from indexer.lookup import no_picture
from indexer.models.versions import Models
from indexer.records import Picture
from indexer.search.sync import SyncedIndex


def held_to(models: Models, index: SyncedIndex, picture: Picture, filter: str) -> Picture:
    """A picture outside the filter is not found, and neither is a training picture named."""
    if not filter.strip():
        return picture
    search = index.search(version) if (version := models.current()) else None
    if search is None or not search.among([picture.id], filter):
        raise no_picture(picture.id)
    return with_evidence_among(picture, lambda ids: search.among(ids, filter))


def with_evidence_among(picture: Picture, visible: Callable[[list[str]], Collection[str]]) -> Picture:
    """`visible` is given the IDs of the training pictures, and returns those that may be named."""
    if not picture.evidence:
        return picture
    ids = visible(list({training.id for each in picture.evidence for training in each.pictures}))
    evidence = (
        replace(each, pictures=tuple(training for training in each.pictures if training.id in ids))
        for each in picture.evidence
    )
    return replace(picture, evidence=tuple(evidence))
