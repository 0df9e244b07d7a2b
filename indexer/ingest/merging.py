"""Merging what a picture's files say now with what they said before and with what the library has.

The READ job and an export both go through here, so that neither brings back what another program deleted.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2s

import sqlalchemy as sa

from annotator.metadata.authorship import Authorship, Source, attribute, leaving_out, union
from annotator.metadata.baseline import ITSELF, PICTURE, Baseline, Digests, Record, digest, digests
from annotator.metadata.keywords import Keywords
from indexer.catalog import agreements, asides, files, history, identities
from indexer.catalog.agreements import NO_AGREEMENT, Agreement
from indexer.catalog.asides import Aside, Reason
from indexer.catalog.pictures import Entry
from indexer.descriptions import NO_CORRECTIONS, NO_FACTS, Corrections, Description, Facts, once_each, without
from indexer.ingest.copies import Copies
from indexer.ingest.metadata import facts_in


@dataclass(frozen=True, slots=True)
class Merged:
    entry: Entry
    agreement: Agreement
    by_path: Mapping[str, Authorship] = field(default_factory=dict)
    strays: Digests = frozenset()
    """Words in its sidecars that were written for another picture."""
    asides: Sequence[Aside] = ()


def owner_mark(entry: Entry, path: str) -> str:
    """What a sidecar notes of the picture for which it was written."""
    return f"{entry.content_hash} {_place(path)}"


def merge(connection: sa.Connection, entry: Entry, before: Agreement, copies: Copies) -> Merged:
    """Changes nothing: `save` does."""
    found, strays = attribute_copies(connection, entry, before, copies)
    deleted = deleted_in(found.values(), before.deleted)
    overruled = _overruled(connection, entry, before, deleted)
    entry = replace(
        entry,
        corrections=entry.corrections.then(NO_CORRECTIONS, overruled.added + overruled.removed),
        labels=replace(entry.labels, keywords=without(entry.labels.keywords, overruled.added)),
    )
    # A file that moves or is saved by an editor leaves things behind. A sidecar that goes by itself does not.
    has_moved = bool(before.files.keys() - copies.by_path.keys())
    keeps = has_moved or copies.is_retouched or bool(strays) or not copies.is_whole
    after, lost = _with_keywords(entry, before, found.values(), deleted, keeps)
    after = _with_texts(entry, after, copies, keeps and _is_bereft(before, found, copies))
    after = replace(after, files=baselines_of(found, before, copies.is_whole))
    if before == NO_AGREEMENT:
        after = _as_if_exported(connection, entry, after)
    put_aside = {Reason.SIDECAR: Corrections(lost), Reason.OVERRULED: overruled}
    return Merged(
        _described(entry, after, copies),
        after,
        {path: replace(one, baseline=replace(one.baseline, deleted=deleted)) for path, one in found.items()},
        strays,
        [Aside(entry.number, why, words) for why, words in put_aside.items() if words != NO_CORRECTIONS],
    )


def save(connection: sa.Connection, merged: Sequence[Merged], before: Mapping[int, Agreement]) -> None:
    """All but the entries, which the caller edits."""
    changed = [each for each in merged if each.agreement != before.get(each.entry.number, NO_AGREEMENT)]
    agreements.save(connection, {each.entry.number: each.agreement for each in changed})
    asides.settle(
        connection, Reason.SIDECAR, {each.entry.number: each.agreement.own.words for each in changed}
    )
    asides.note(connection, [aside for each in merged for aside in each.asides])


def hold(entry: Entry, before: Agreement, keywords: Keywords, text: Description, facts: Facts) -> Merged:
    """Give a picture keywords and texts that its files may lack, but for those that were deleted there."""
    held = before.held | absent(leaving_out(keywords, before.deleted), before.own)
    text = Description(
        ancestors=without(text.ancestors, keywords.ancestors + entry.keywords.ancestors),
        captions=() if entry.keywords.captions else text.captions,
    )
    facts = _wanting(facts, entry.facts)
    after = replace(
        before, own=before.own | held, held=held, text=before.text | text, facts=before.facts | facts
    )
    described = (entry.keywords | Description(held.words, held.ancestors) | text).with_caption_words()
    return Merged(replace(entry, keywords=described, facts=entry.facts | facts), after)


def attribute_copies(
    connection: sa.Connection, entry: Entry, before: Agreement, copies: Copies
) -> tuple[dict[str, Authorship], Digests]:
    """Each file against its own baseline, or against that of the file whose place it has taken."""
    departed = [baseline for path, baseline in before.files.items() if path not in copies.by_path]
    newest = max((stamp for each in before.files.values() for stamp in each.stamps.values()), default=0)
    unseen = Baseline(stamps={PICTURE: newest} if newest else {})
    found, strays = {}, frozenset[str]()
    for path, metadata in copies.by_path.items():
        known = before.files.get(path) or (departed.pop(0) if departed else unseen)
        sources = list(metadata.authorship.sources)
        for place, source in enumerate(sources):
            if not (source.record and (other := _other_picture(connection, entry, source.record))):
                continue
            sources[place] = replace(source, fits=False)
            # The picture for which it was written has left this name, and the sidecar, to this one.
            if source.record.owner.endswith(_place(path)) and files.of_pictures(connection, [other]):
                words = source.record.baseline.words_in(ITSELF)
                fields = {name: leaving_out(held, words) for name, held in source.fields.items()}
                sources[place], strays = Source(source.name, fields), strays | words
                known = replace(known, fields={n: f for n, f in known.fields.items() if n != source.name})
        is_first = before == NO_AGREEMENT and tuple(sources) == metadata.authorship.sources
        is_retagged = copies.is_retagged and copies.is_whole
        known = replace(known, deleted=before.deleted)
        found[path] = metadata.authorship if is_first else attribute(sources, known, is_retagged)
    return found, strays


def deleted_in(copies: Iterable[Authorship], before: Digests) -> Digests:
    """A word that was deleted from one copy is deleted from all, until it is added to any."""
    copies = list(copies)
    added = (each.added | (before - each.baseline.deleted) for each in copies)
    return before.union(*(each.baseline.deleted for each in copies)).difference(*added)


def baselines_of(found: Mapping[str, Authorship], before: Agreement, is_whole: bool) -> dict[str, Baseline]:
    baselines = {path: replace(each.baseline, deleted=frozenset()) for path, each in found.items()}
    if not is_whole:
        # A sidecar that is damaged now is compared with its old self once it is repaired.
        for path in baselines.keys() & before.files.keys():
            old, new = before.files[path], baselines[path]
            fields = {**old.fields, **{name: held for name, held in new.fields.items() if held}}
            baselines[path] = Baseline(
                fields, {**old.guesses, **new.guesses}, stamps={**old.stamps, **new.stamps}
            )
    has_any = any(len(each.fields) > 1 or any(each.fields.values()) for each in baselines.values())
    return baselines if has_any or before != NO_AGREEMENT else {}


def absent(keywords: Keywords, there: Keywords) -> Keywords:
    """The words, and the places in a hierarchy, that are not there."""
    branches = tuple(b for b in keywords.branches if len(b) > 1 and b not in there.branches)
    return Keywords(_except(keywords.words, digests(there.words)), branches)


def _among(keywords: Keywords, there: Keywords) -> Keywords:
    known = digests(there.words)
    flat = tuple(word for word in keywords.flat if digest(word) in known)
    return Keywords(flat, tuple(branch for branch in keywords.branches if branch in there.branches))


def _without(keywords: Keywords, ours: Keywords) -> Keywords:
    """A word keeps its own place in the files if only its place in a hierarchy is `ours`."""
    branches = tuple(b for b in keywords.branches if len(b) > 1 and b not in ours.branches)
    return leaving_out(Keywords(keywords.words, branches), digests(ours.flat))


def _except(words: Iterable[str], unwanted: Digests) -> tuple[str, ...]:
    return tuple(word for word in words if digest(word) not in unwanted)


def _place(path: str) -> str:
    return blake2s(os.fsencode(path), digest_size=4).hexdigest()


def _other_picture(connection: sa.Connection, entry: Entry, record: Record) -> int | None:
    """The picture of this library for which a sidecar was written, unless it is this one."""
    content_hash = record.owner.partition(" ")[0]
    if content_hash == entry.content_hash or not content_hash.isalnum():
        return None
    owner = identities.owners(connection, [content_hash]).get(content_hash)
    return None if owner == entry.number else owner


def _overruled(connection: sa.Connection, entry: Entry, before: Agreement, deleted: Digests) -> Corrections:
    """The library's decisions that reached the files, and that somebody has since reversed there."""
    identity = entry.rules.identity
    taken_off = [word for word in before.exported.added if digest(word) in deleted - before.deleted]
    put_back = [word for word in before.exported.removed if digest(word) in before.deleted - deleted]
    if not (taken_off or put_back):
        return NO_CORRECTIONS
    steps = history.steps_on(connection, [entry.number]).get(entry.number, ())
    later = [w for s in steps if s.correction > before.correction for w in s.after.added + s.after.removed]

    def meant(words: Sequence[str], reversed_ones: Sequence[str]) -> tuple[str, ...]:
        return without(words, identity.other_than(words, identity.other_than(reversed_ones, later)))

    given = once_each(entry.corrections.added + entry.labels.keywords)
    return Corrections(meant(given, taken_off), meant(entry.corrections.removed, put_back))


def _with_keywords(
    entry: Entry, before: Agreement, found: Collection[Authorship], deleted: Digests, keeps: bool
) -> tuple[Agreement, tuple[str, ...]]:
    """Also returns the keywords that have vanished though nobody deleted them, unless it `keeps` those."""
    identity, removed = entry.rules.identity, entry.corrections.removed
    said = leaving_out(union(each.people for each in found), deleted)
    # Somebody who adds an exported word to another field has said it too.
    added = frozenset().union(*(each.added for each in found))
    written = _among(Keywords(_except(before.written.flat, added), before.written.branches), said)
    theirs = _without(said, written)

    dropped = deleted - before.deleted
    gone = [w for w in before.own.words if not dropped.isdisjoint(digests((w, identity.respelled(w))))]
    # A word that a correction took off waits here, for the correction to be withdrawn.
    earlier = before.own.without(identity.other_than(gone, removed))
    vanished = leaving_out(earlier, digests(theirs.words + before.held.words))
    lost = () if keeps else identity.other_than(vanished.words, removed)
    held = absent(_among(before.held, earlier) | vanished.without(lost), theirs)
    refused = before.refused & deleted
    after = replace(before, deleted=deleted, own=theirs | held, held=held, written=written, refused=refused)
    return after, without(lost, entry.corrections.added + entry.labels.keywords)


def _is_bereft(before: Agreement, found: Mapping[str, Authorship], copies: Copies) -> bool:
    """Whether a copy, a sidecar or the picture's own XMP is no longer there."""
    is_stripped = any(not s.has_xmp for each in found.values() for s in each.sources if s.name == PICTURE)
    has_fewer = len(found) < len(before.files) or any(each.is_bereft for each in found.values())
    return has_fewer or (copies.is_retouched and is_stripped)


def _with_texts(entry: Entry, before: Agreement, copies: Copies, is_bereft: bool) -> Agreement:
    captions = before.text.captions or (entry.keywords.captions if is_bereft else ())
    has_caption = any(each.captions for each in copies.by_path.values())
    facts = before.facts | entry.facts if is_bereft else before.facts
    return replace(
        before,
        text=Description(ancestors=before.text.ancestors, captions=() if has_caption else captions),
        facts=_wanting(facts, facts_in(copies.by_path.values())) if facts != NO_FACTS else facts,
    )


def _as_if_exported(connection: sa.Connection, entry: Entry, first: Agreement) -> Agreement:
    """Release 0.1.0 kept no note of its exports, but a correction that the files have has reached them."""
    if reached := without(entry.corrections.added, without(entry.corrections.added, first.own.words)):
        return replace(first, exported=Corrections(reached), correction=history.last_number(connection))
    return first


def _described(entry: Entry, agreement: Agreement, copies: Copies) -> Entry:
    captions = tuple(caption for each in copies.by_path.values() for caption in each.captions)
    said = Description(agreement.own.words, agreement.own.ancestors, captions) | agreement.text
    keywords, facts = said.with_caption_words(), facts_in(copies.by_path.values()) | agreement.facts
    if not copies.is_whole:  # What cannot be read now has not been deleted.
        keywords |= replace(entry.keywords, keywords=_except(entry.keywords.keywords, agreement.deleted))
        facts |= entry.facts
    return replace(entry, keywords=keywords, facts=facts)


def _wanting(facts: Facts, there: Facts) -> Facts:
    """What people wrote, of the kinds of which there is none."""
    kinds = ("titles", "people", "places")
    return replace(NO_FACTS, **{kind: getattr(facts, kind) for kind in kinds if not getattr(there, kind)})
