"""The themes that people browse, from evidence to titles, covers and IDs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotator.annotation import Theme
from annotator.arrays import Floats, Ints, unit
from annotator.themes import covers
from annotator.themes.discovery import Discovery, Found, Path
from annotator.themes.evidence import Evidence, Neighbours
from annotator.themes.membership import GRAPHIC, TRUE, Membership
from annotator.themes.succession import History, Kept, forerunners, lasting_ids, overlaps
from annotator.themes.wording import Term, label_and_title

SAME_WORD = 0.7
"""A kept theme whose word is gone goes on under a word whose pictures overlap so much with its own."""


@dataclass(frozen=True)
class Sample:
    """The dictionary pictures among which themes are found."""

    rows: Ints
    keys: Sequence[str]
    features: Floats
    atoms: Floats
    said: csr_array
    guessed: csr_array
    """(pictures, words): people's words and the text encoder's, without those that may make no theme."""
    beauty: Floats


def browsing_themes(
    sample: Sample, terms: Sequence[Term], pictures: int, before: History
) -> tuple[tuple[Theme, ...], Membership]:
    """`terms` are the model's words, empty where one may make no theme. `pictures` counts its dictionary."""
    known = sample.said.maximum(sample.guessed)
    number_of = {term.word.casefold(): word for word, term in reversed([*enumerate(terms)]) if term.word}
    number_of |= {term.word: word for word, term in enumerate(terms) if term.word}

    def number(word: str) -> int | None:
        return number_of.get(word, number_of.get(word.casefold()))

    shared, then = before.shared(sample.keys)
    as_before = [number(kept.theme.words[-1]) if kept.theme.words else None for kept in before.kept]
    kept_words, examples = _kept_words(before, sample, shared, then, known, as_before)
    neighbours = Neighbours.among(sample.atoms, sample.features)
    wanted = [word for word in kept_words if word is not None]
    evidence = Evidence.gather(sample.said, sample.guessed, terms, wanted, examples, neighbours)

    column_of = {word: column for column, word in enumerate(evidence.words.tolist())}
    wordless = iter(np.flatnonzero(evidence.words < 0).tolist())
    paths: dict[str | None, Path] = {}
    for kept, word in zip(before.kept, kept_words, strict=True):
        column = next(wordless) if word is None else column_of[word]
        paths[kept.theme.id] = (*paths.get(kept.theme.parent, ()), column)
    kept_at = {paths[kept.theme.id]: kept.theme for kept in before.kept}
    earlier = {
        tuple(column_of.get(number(word), -1) for word in theme.words)
        for theme in before.themes
        if theme.words
    }
    found = Discovery(evidence, sample.features, neighbours.shares, kept_at.keys(), earlier).themes()

    members = _members(found, len(sample.rows))
    overlap = overlaps(then, csr_array(members[shared] > 0, dtype=np.float32))
    # A theme that has no word goes by its ID.
    names = {path[-1]: theme.id for path, theme in kept_at.items()}
    words = [tuple(evidence.terms[column].word or names[column] for column in each.path) for each in found]
    fixed = {at: kept_at[theme.path].id for at, theme in enumerate(found) if theme.path in kept_at}
    ids = lasting_ids(words, fixed, before.themes, overlap)

    themes: list[Theme] = []
    titles: dict[Path, str] = {}
    parts = zip(
        found,
        ids,
        words,
        _covers(found, sample, evidence),
        forerunners(ids, before.themes, overlap),
        strict=True,
    )
    for theme, id, own_words, cover, formerly in parts:
        parent = ids[theme.parent] if theme.parent >= 0 else None
        if evidence.words[theme.path[-1]] >= 0:
            path = [evidence.terms[column] for column in theme.path]
            label, title = label_and_title(
                path, [titles[theme.path[:depth]] for depth in range(1, len(path))]
            )
        else:
            label, title = kept_at[theme.path].label, kept_at[theme.path].title or kept_at[theme.path].label
        titles[theme.path] = title
        themes.append(Theme(id, label, len(theme.rows), parent, title, own_words, cover, formerly))
    return tuple(themes), _membership(found, evidence, members, sample, pictures)


def _kept_words(
    before: History, sample: Sample, shared: Ints, then: csr_array, known: csr_array, words: list[int | None]
) -> tuple[list[int | None], Floats]:
    """Each kept theme's word; and for those that have none, (pictures, themes) as `Evidence.gather` takes."""
    has, examples = csr_array(known >= TRUE, dtype=np.float32), []
    places: set[tuple[str | None, int | None]] = set()
    for at, kept in enumerate(before.kept):
        if words[at] is None or (kept.theme.parent, words[at]) in places:
            member = _membership_of(kept, before, sample.keys, shared, then)
            rows = np.flatnonzero(~np.isnan(member))
            [overlap] = overlaps(csr_array(member[rows, None]), has[rows])
            best = int(overlap.argmax()) if overlap.max(initial=0) >= SAME_WORD else None
            words[at] = None if (kept.theme.parent, best) in places else best
            examples += [member] if words[at] is None else []
        places.add((kept.theme.parent, words[at]))
    return words, np.reshape(examples, (len(examples), len(sample.rows))).T


def _membership_of(kept: Kept, before: History, keys: Sequence[str], shared: Ints, then: csr_array) -> Floats:
    """Pictures that are new since the earlier model are left to their neighbours' vote."""
    member = np.zeros(len(keys), np.float32)
    for column, theme in enumerate(before.themes):
        if theme.id == kept.theme.id and len(shared):
            member[:] = np.nan
            member[shared] = then[:, [column]].toarray()[:, 0]
    examples = set(kept.examples)
    member[[key in examples for key in keys]] = 1
    return member


def _members(found: Sequence[Found], pictures: int) -> csr_array:
    starts = np.cumsum([0, *(len(theme.rows) for theme in found)])
    shares = np.concatenate([np.empty(0), *(theme.shares for theme in found)])
    rows = np.concatenate([starts[:0], *(theme.rows for theme in found)])
    return csr_array(csr_array((shares, rows, starts), (len(found), pictures), np.float32).T)


def _covers(found: Sequence[Found], sample: Sample, evidence: Evidence) -> list[tuple[str, ...]]:
    used: set[int] = set()
    chosen = []
    for theme in found:
        part = np.ix_(theme.rows, np.array(theme.path))
        truth = (evidence.truth[part] + evidence.votes[part]).min(axis=1)
        merit = truth + theme.shares / 2 + covers.BEAUTY * sample.beauty[theme.rows]
        rows = covers.cover(theme.rows, unit(sample.features[theme.rows] - theme.centre), merit, used)
        used.update(rows[: covers.SHOWN])
        chosen.append(tuple(sample.keys[row] for row in rows))
    return chosen


def _membership(
    found: Sequence[Found], evidence: Evidence, members: csr_array, sample: Sample, pictures: int
) -> Membership:
    own = np.array([theme.path[-1] for theme in found], np.int64)
    used = np.union1d(own, np.flatnonzero(evidence.kinds == GRAPHIC))
    slots = np.full(pictures, -1, np.int32)
    slots[sample.rows] = np.arange(len(sample.rows))
    shape = len(found), sample.features.shape[1]
    in_dictionary = members.tocoo()
    return Membership(
        evidence.words[used],
        evidence.kinds[used],
        evidence.trust[used],
        evidence.bars[used],
        slots,
        np.ascontiguousarray(evidence.votes[:, used], np.float16),
        np.searchsorted(used, own),
        np.array([theme.parent for theme in found], np.int64),
        np.array([theme.centre for theme in found], np.float32).reshape(shape),
        np.array([theme.direction for theme in found], np.float32).reshape(shape),
        np.array([theme.weight for theme in found], np.float32),
        np.array([theme.is_subject for theme in found], bool),
        csr_array(
            (in_dictionary.data, (sample.rows[in_dictionary.row], in_dictionary.col)), (pictures, len(found))
        ),
    )
