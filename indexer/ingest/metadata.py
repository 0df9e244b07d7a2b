"""What all the copies of a picture say of it together, as the catalog holds it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from operator import or_

from annotator.metadata.dates import best_date
from annotator.metadata.places import place_at
from annotator.metadata.reader import Metadata
from indexer.descriptions import NO_FACTS, Facts


def facts_in(copies: Iterable[Metadata]) -> Facts:
    facts = reduce(or_, map(own_facts, copies), NO_FACTS)
    place = place_at(facts.position) if facts.position else None
    return replace(facts, located=place.names) if place else facts


def turn_in(copies: Sequence[Metadata], before: Facts) -> int | None:
    """A sidecar that cannot be read now has not been deleted."""
    return facts_in(copies).turn or (before.turn if any(copy.problems for copy in copies) else None)


def date_in(copies: Iterable[Metadata]) -> datetime | None:
    return best_date(date for copy in copies for date in copy.dates)


def own_facts(copy: Metadata) -> Facts:
    shot = copy.shot.isoformat() if copy.shot else ""
    return Facts(
        copy.titles,
        copy.people,
        copy.places,
        copy.position,
        copy.camera,
        copy.document_id,
        shot,
        bool(copy.taken),
        copy.turn,
    )
