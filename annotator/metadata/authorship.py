"""Which keywords in a picture and its sidecars are people's, which the model's, and which were deleted.

Each program edits only some of the fields, so their union would bring back whatever one of them deleted.
Here the fields are compared with a baseline: a word that has left any of them was deleted, and one that
has come into any was added.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path

from annotator.metadata.baseline import ITSELF, PICTURE, Baseline, Digests, Fields, Record, digest, digests
from annotator.metadata.copies import united
from annotator.metadata.keywords import MODEL_ROOT, Keywords
from annotator.metadata.markers import without_markers

FLAT, LIGHTROOM, DIGIKAM = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"

MARKED = digests([MODEL_ROOT])
"""Among a source's guesses, it says that they stood under their root."""

_NONE: Digests = frozenset()


@dataclass(frozen=True, slots=True)
class Source:
    """The keyword fields of the picture itself, or of one sidecar."""

    name: str
    fields: Mapping[str, Keywords]
    has_xmp: bool = True
    is_own: bool = True
    """False for a sidecar that belongs to another picture of the same name."""
    record: Record | None = None
    fits: bool = True
    """Whether the record was written beside a picture of this name."""
    leftovers: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()
    """Words that its flat field holds twice: somebody added one that the model had given."""

    @property
    def keywords(self) -> Keywords:
        return union(self.fields.values())


@dataclass(frozen=True, slots=True)
class Authorship:
    people: Keywords
    """Also those that were deleted, and that a field still holds."""
    baseline: Baseline
    """Of the sources as they are now."""
    sources: tuple[Source, ...] = ()
    added: Digests = _NONE
    """People's words that have come into a field since the baseline."""
    unmarked: tuple[str, ...] = ()
    """The model's tags in the picture itself that only a sidecar shows to be the model's."""
    is_bereft: bool = False
    """A sidecar is gone, or the picture's own keywords were stripped."""

    @property
    def keywords(self) -> Keywords:
        return leaving_out(self.people, self.baseline.deleted)


def attribute(
    sources: Sequence[Source], known: Baseline | None = None, is_retagged: bool = False
) -> Authorship:
    """`known` is a library's own baseline, and `is_retagged` says that the pixels are the same as then."""
    if known is None and not any(source.fields or source.record for source in sources):
        return Authorship(Keywords(), Baseline({source.name: {} for source in sources}), tuple(sources))
    before = _with_records(known or Baseline(), sources)
    sources = _repaired(sources)
    exported = _exported(sources, before)
    people, fields, guesses = Keywords(), {}, {}
    gone: set[str] = set()
    added: set[str] = set()
    unmarked: tuple[str, ...] = ()
    for source in sources:
        there = _unfiled(source.keywords, before.guesses.get(source.name, _NONE))
        theirs = there.of_people(_models_words(source, sources, before, exported))
        theirs |= Keywords(tuple(word for word in source.repeated if word in there.guesses))
        people |= theirs
        fields[source.name] = _digested(source)
        if models := digests(there.words) - digests(theirs.words):
            guesses[source.name] = models | MARKED if there.guesses else models - MARKED
        earlier = before.fields.get(source.name, {})
        gone |= _deleted_from(source, earlier, before, is_retagged)
        if before.fields.keys() & {PICTURE, source.name}:
            new = (words - earlier.get(name, _NONE) for name, words in fields[source.name].items())
            added |= before.guesses.get(source.name, _NONE).union(*new) & digests(theirs.words)
        if source.name == PICTURE:
            unmarked = tuple(w for w in there.flat if digest(w) in models and w not in there.guesses)
    stamps = {source.name: source.record.stamp for source in sources if source.record}
    if before.stamps:
        stamps[PICTURE] = max(before.stamps.values())
    return Authorship(
        without_markers(people),
        Baseline(fields, guesses, (before.deleted | gone) - added, stamps),
        tuple(sources),
        frozenset(added),
        unmarked,
        any(name not in fields or (held and not fields[name]) for name, held in before.fields.items()),
    )


def source_name(sidecar: Path, picture: str) -> str:
    """It stays the same when a picture and its sidecar are renamed together."""
    return sidecar.name.lower().removeprefix(picture.lower().rpartition(".")[0]) or sidecar.name


def fields_of(sources: Sequence[Source]) -> dict[str, Fields]:
    """As a baseline holds them."""
    return {source.name: _digested(source) for source in _repaired(sources)}


def union(fields: Iterable[Keywords]) -> Keywords:
    return reduce(or_, fields, Keywords())


def leaving_out(keywords: Keywords, unwanted: Digests) -> Keywords:
    return keywords.without(word for word in keywords.words if digest(word) in unwanted)


def _digested(source: Source) -> Fields:
    return {name: digests(held.words) for name, held in source.fields.items()}


def _with_records(known: Baseline, sources: Sequence[Source]) -> Baseline:
    """An export that the baseline has not seen, such as another library's, merged all that came before it."""
    fields, guesses, stamps, deleted = (
        dict(known.fields),
        dict(known.guesses),
        dict(known.stamps),
        known.deleted,
    )
    recorded = [(source.record, source) for source in sources if source.record]
    for record, source in sorted(recorded, key=lambda pair: pair[0].stamp):
        if source.name in known.fields and known.stamps.get(source.name) == record.stamp:
            continue
        noted = record.baseline
        is_news = source.is_own and record.stamp > max(known.stamps.values(), default=0)
        for name in noted.fields if is_news and source.fits else noted.fields.keys() & {ITSELF}:
            place = source.name if name == ITSELF else name
            fields[place], guesses[place] = noted.fields[name], noted.guesses.get(name, _NONE)
        if is_news:
            theirs = noted.words_in(ITSELF) - noted.guesses.get(ITSELF, _NONE)
            deleted = (deleted - theirs) | noted.deleted
        stamps[source.name] = max(record.stamp, stamps.get(source.name, 0))
    return Baseline(fields, guesses, deleted, stamps)


def _repaired(sources: Sequence[Source]) -> list[Source]:
    marked = {word for s in sources if s.is_own for word in (*s.keywords.guesses, *s.leftovers)}
    proper = iter(united([held for source in sources for held in source.fields.values()], marked))
    return [replace(source, fields={name: next(proper) for name in source.fields}) for source in sources]


def _unfiled(there: Keywords, guesses: Digests) -> Keywords:
    """A program that finds only flat keywords files each at the top of its hierarchy, which accepts none."""
    if there.guesses or not guesses or guesses >= MARKED:
        return there
    return Keywords(there.words, tuple(b for b in there.branches if b[1:] or digest(b[0]) not in guesses))


def _own_sidecars(sources: Sequence[Source]) -> list[Source]:
    return [source for source in sources if source.is_own and source.name != PICTURE]


def _exported(sources: Sequence[Source], before: Baseline) -> dict[str, Digests]:
    """By own sidecar, the model's tags there. A program may have stripped their marks."""
    return {
        source.name: digests(source.keywords.guesses) | before.guesses.get(source.name, _NONE)
        for source in _own_sidecars(sources)
    }


def _models_words(
    source: Source, sources: Sequence[Source], before: Baseline, exported: Mapping[str, Digests]
) -> list[str]:
    """The words of a source that are the model's unless a person has filed them in a hierarchy."""
    words = source.keywords.words
    models = before.guesses.get(source.name, _NONE)
    had = before.words_in(source.name)
    for sidecar in _own_sidecars(sources):
        if source.name == PICTURE:
            models |= digests(sidecar.leftovers)
        # A copy brings along most of the sidecar's words. One that comes alone was typed.
        offered = digests(sidecar.keywords.words) - had
        is_copy = PICTURE not in before.fields or 2 * len(offered & digests(words)) > len(offered)
        if sidecar is not source and is_copy:
            models |= exported[sidecar.name] - had
    return [word for word in words if digest(word) in models or (models and word == MODEL_ROOT)]


def _deleted_from(source: Source, earlier: Fields, before: Baseline, is_retagged: bool) -> set[str]:
    lost_record = source.name != PICTURE and source.name in before.stamps and not source.record
    guesses = before.guesses.get(source.name, _NONE)
    deleted: set[str] = set()
    for name, words in earlier.items():
        held = source.fields.get(name, Keywords())
        gone = words - digests((*held.words, *held.ancestors))
        # All the model's tags go at once when a program writes a field without having read it.
        is_overwritten = len(words & guesses) > 1 and words & guesses <= gone
        if not is_overwritten and (
            name in source.fields or (not lost_record and _was_emptied(source, name, words, is_retagged))
        ):
            deleted |= gone
    return deleted


def _was_emptied(source: Source, name: str, words: Digests, is_retagged: bool) -> bool:
    """Whether a field is gone because its last word was deleted, and not because a program stripped it."""
    if not source.has_xmp:
        return is_retagged and len(words) == 1 and not source.fields
    if name == FLAT or not source.fields:
        return True
    # Immich edits digiKam's field alone.
    if name == DIGIKAM:
        return LIGHTROOM in source.fields
    return name == LIGHTROOM and DIGIKAM in source.fields and len(words) == 1
