"""Holding a picture's evidence to the pictures that its viewer may see."""

from collections.abc import Callable, Collection
from dataclasses import replace

from indexer.records import Picture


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
