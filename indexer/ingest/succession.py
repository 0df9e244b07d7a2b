"""Telling whether new bytes show a photo that the library knows, and handing its work on if they do."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from PIL import Image

from annotator.arrays import Floats
from annotator.metadata.keywords import Keywords
from indexer.catalog import (
    agreements,
    asides,
    features,
    files,
    fingerprints,
    forgotten,
    identities,
    jobs,
    origins,
    pictures,
)
from indexer.catalog.agreements import NO_AGREEMENT
from indexer.catalog.asides import OF_PICTURE, Aside, Reason
from indexer.catalog.database import Catalog
from indexer.catalog.files import File
from indexer.catalog.fingerprints import Fingerprint
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.origins import Origin
from indexer.catalog.pictures import Entry
from indexer.descriptions import NO_CORRECTIONS, NO_DESCRIPTION
from indexer.ingest import merging
from indexer.store.keys import thumbnail_key
from indexer.store.local import Store

_SAME_FEATURES = 0.95
_AKIN_FEATURES = 0.6
"""Enough beside the same shot or document ID, which a stopped clock or a template gives to other photos."""
_SAME_GREYS = 3
_MOST_ALIGNED = 3
"""Candidates for one new picture whose pixels are compared."""


@dataclass(frozen=True, slots=True)
class Version:
    """One state of a photo."""

    content_hash: str
    fingerprint: Fingerprint
    features: Floats | None
    origin: Origin


def same_photo(store: Store, old: Version, new: Version) -> bool:
    """For bytes that have taken the place of others: at their path, or at their link."""
    if _has_same_pixels(old, new):
        return True
    if _are_other_shots(old.origin, new.origin):
        return False
    alike = _likeness(old, new)
    is_named = _share(old.origin, new.origin, "document") or _share(old.origin, new.origin, "shot")
    return alike >= (_AKIN_FEATURES if is_named else _SAME_FEATURES) or _looks_the_same(store, old, new)


def predecessors(
    catalog: Catalog, store: Store, encoder: str, newcomers: Mapping[int, Version]
) -> dict[int, int]:
    """For pictures that are read for the first time, the picture that each is a later version of."""
    with catalog.reading() as connection:
        replaced = {a.successor: a.picture for a in asides.having(connection, "successor", newcomers)}
        related = origins.sharing(connection, (new.origin for new in newcomers.values()))
        present = files.of_pictures(connection, related)
        gone = {n for n in related.keys() - newcomers.keys() if all(f.is_gone() for f in present.get(n, ()))}
        entries = pictures.load(connection, [*gone, *replaced.values()])
        versions = _versions(connection, encoder, entries.values())
    found = {
        number: old
        for number, old in replaced.items()
        if number
        and old in versions
        and entries[old].ref
        and same_photo(store, versions[old], newcomers[number])
    }
    # An upload is no file that could have moved.
    orphans = {n: versions[n] for n in gone & versions.keys() if not (entries[n].upload or entries[n].ref)}
    shots = Counter(origin.shot for origin in related.values())
    for is_exact in (True, False):
        for number, new in newcomers.items():
            if number not in found and new.origin.name and orphans:
                fitting = _exact(orphans, new) if is_exact else _edited(store, orphans, new, shots)
                if old := next(iter(fitting), None):
                    found[number] = old
                    del orphans[old]
    return found


def succeed(connection: sa.Connection, earlier: Mapping[int, int], priority: int) -> list[int]:
    """Act on what `predecessors` has found. Returns the newcomers whose files a listed picture now has."""
    entries = pictures.load(connection, earlier)
    present = files.of_pictures(connection, earlier.values())
    taken_over = []
    for new, old in earlier.items():
        if entries[new].upload:
            hand_on(connection, old, new)
            asides.drop(connection, [old], OF_PICTURE)
        elif entries[new].listed and all(file.is_gone() for file in present.get(old, ())):
            taken_over += [new] if _take_over(connection, old, new, priority).listed else []
    return taken_over


def _take_over(connection: sa.Connection, old: int, new: int, priority: int) -> Entry:
    """The older picture, with its ID and its work, gets the newer one's files. That one is left empty."""
    moved = [replace(file, picture=old) for file in files.having(connection, "picture", [new])]
    files.update(connection, moved)
    identities.pass_contents(connection, new, old)
    asides.drop(connection, [old], OF_PICTURE)
    lift_tombstones(connection, moved)
    hand_on(connection, new, old, with_keywords=False)
    pictures.edit(connection, [new], forgotten.tombstone)
    agreements.save(connection, {new: NO_AGREEMENT})
    origins.drop(connection, new)
    jobs.enqueue(connection, Kind.READ, [old], priority)
    return pictures.edit(connection, [old])[0]


def hand_on(connection: sa.Connection, giver: int, heir: int, with_keywords: bool = True) -> None:
    """Copy people's work from one picture to another, whose own decisions stand."""
    entries, known = pictures.load(connection, [giver, heir]), agreements.load(connection, [giver, heir])
    old, new = entries[giver], entries[heir]
    if new.forgotten:
        return
    described = new
    if with_keywords:
        own = known[giver].own if giver in known else Keywords(old.keywords.keywords)
        merged = merging.hold(new, known.get(heir, NO_AGREEMENT), own, old.keywords, old.facts)
        merging.save(connection, [merged], known)
        described = merged.entry
    changed = replace(
        described,
        attributes={**old.attributes, **new.attributes},
        labels=new.labels if new.ref else old.labels | new.labels,
        corrections=old.corrections.then(new.corrections),
    )
    pictures.edit(connection, [heir], lambda _: changed)
    if changed.people_labels != new.people_labels and new.status == "done":
        jobs.enqueue(connection, Kind.TAG, [heir], Priority.FRESH)
        jobs.enqueue(connection, Kind.SPREAD, [heir], Priority.NEIGHBOURS)


def keep_aside(connection: sa.Connection, entries: Iterable[Entry], successor: int | None = None) -> None:
    """Make the work of pictures that have left search visible, as far as it lives in the library alone."""
    left = [entry for entry in entries if not (entry.listed or entry.forgotten)]
    known = agreements.load(connection, (entry.number for entry in left))
    reason = Reason.REPLACED if successor else Reason.GONE
    with_work = [
        entry.number
        for entry in left
        if entry.corrections != NO_CORRECTIONS
        or (successor and (entry.labels != NO_DESCRIPTION or known.get(entry.number, NO_AGREEMENT).own.words))
    ]
    asides.drop(connection, with_work, OF_PICTURE)
    asides.note(connection, [Aside(number, reason, successor=successor) for number in with_work])


def lift_tombstones(connection: sa.Connection, found: Collection[File], known: Collection[int] = ()) -> None:
    """Forgetting a folder does not reach a picture that had moved, nor its copy on a drive that was away.

    `known` holds the numbers of the files that were their pictures' before this scan.
    """
    stashes = forgotten.load(connection, (file.picture or 0 for file in found))
    returned = [
        stash.picture
        for file in found
        if (stash := stashes.get(file.picture or 0)) and stash.folder
        if not Path(file.path).is_relative_to(stash.folder) and (stash.was_gone or file.number in known)
    ]
    forgotten.bring_back(connection, returned)


def _versions(connection: sa.Connection, encoder: str, entries: Iterable[Entry]) -> dict[int, Version]:
    hashes = {entry.number: entry.content_hash for entry in entries}
    seen, known = fingerprints.load(connection, hashes.values()), origins.load(connection, hashes)
    vectors = features.load(connection, encoder, hashes.values())
    return {
        number: Version(
            content_hash, seen[content_hash], vectors.get(content_hash), known.get(number, Origin())
        )
        for number, content_hash in hashes.items()
        if content_hash in seen
    }


def _exact(orphans: Mapping[int, Version], new: Version) -> list[int]:
    """A namesake first."""
    same = [number for number, old in orphans.items() if old.fingerprint == new.fingerprint]
    return sorted(same, key=lambda number: not _share(orphans[number].origin, new.origin, "name"))


def _edited(store: Store, orphans: Mapping[int, Version], new: Version, shots: Counter) -> Iterable[int]:
    """Away from its path, one clue is not enough: one camera numbers its files as the next does."""

    def clues(old: Version) -> int:
        # The frames of a burst share their second.
        shot = _share(old.origin, new.origin, "shot") and shots[old.origin.shot] == 1
        return shot + _share(old.origin, new.origin, "document") + _share(old.origin, new.origin, "name")

    candidates = [
        (clues(old), _likeness(old, new), number)
        for number, old in orphans.items()
        if clues(old) and not _are_other_shots(old.origin, new.origin)
    ]
    for count, _, number in sorted(candidates, reverse=True)[:_MOST_ALIGNED]:
        # A picture from a backup has no features and no thumbnail to compare.
        if (count > 1 and orphans[number].features is None) or _looks_the_same(store, orphans[number], new):
            yield number


def _likeness(old: Version, new: Version) -> float:
    """A forgotten picture has no features, nor has one from before a change of encoder."""
    return -1.0 if old.features is None or new.features is None else float(old.features @ new.features)


def _share(one: Origin, other: Origin, clue: str) -> bool:
    return getattr(one, clue) is not None and getattr(one, clue) == getattr(other, clue)


def _are_other_shots(one: Origin, other: Origin) -> bool:
    return (
        None not in (one.shot, other.shot) and one.shot != other.shot and not _share(one, other, "document")
    )


def _has_same_pixels(old: Version, new: Version) -> bool:
    """But for the noise of saving it again."""
    greys = [np.frombuffer(each.fingerprint.sketch, np.uint8).astype(int) for each in (old, new)]
    return bool(np.abs(greys[0] - greys[1]).max() <= _SAME_GREYS)


def _looks_the_same(store: Store, old: Version, new: Version) -> bool:
    from annotator.pictures.alignment import is_crop

    if old.fingerprint.matches(new.fingerprint):
        return True
    try:
        with (
            store.open(thumbnail_key(old.content_hash)) as one,
            store.open(thumbnail_key(new.content_hash)) as other,
        ):
            return is_crop(Image.open(one), Image.open(other))
    except (FileNotFoundError, Image.UnidentifiedImageError):
        return False
