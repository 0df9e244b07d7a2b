"""The rows of a label file become people's tags.

A labelled picture that is not in the library is kept out of search, but teaches the model all the same,
and has its tags if it is added later.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from operator import ne
from pathlib import PureWindowsPath

import sqlalchemy as sa

from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.labels import LabelledPicture, Labels
from annotator.pictures.names import absolute
from annotator.words.matching import composed
from indexer.catalog import asides, files, pictures, schema
from indexer.catalog.asides import Aside, Reason
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry, Newcomer
from indexer.catalog.rows import batched
from indexer.descriptions import Corrections, Description, once_each, without
from indexer.ingest import label_sources
from indexer.ingest.identity import hash_content
from indexer.ingest.label_sources import Sources
from indexer.records import Failure

_replaced = schema.replaced_labels

Outcome = tuple[LabelledPicture, int | str]
"""A row, with its picture's number or the reason why it has none."""


@dataclass(frozen=True, slots=True)
class Matched:
    descriptions: dict[int, Description]
    """By the number of the picture."""
    skipped: list[Failure]
    notes: tuple[str, ...] = ()


def match(catalog: Catalog, labels: Labels) -> Matched:
    """By path; or by the bytes at the path; or, where there is no such file, by a unique file name."""
    rows = [*labels.rows, *labels.missing]
    paths = [str(absolute(row.path)) for row in rows]
    with catalog.reading() as connection:
        known = {
            f.path: f.picture for f in files.having(connection, "path", paths) if f.picture and not f.missing
        }
    elsewhere = [row for row, path in zip(labels.rows, paths, strict=False) if path not in known]
    lost = [
        row for row, path in zip(labels.missing, paths[len(labels.rows) :], strict=True) if path not in known
    ]
    outcomes = [(row, known[path]) for row, path in zip(rows, paths, strict=True) if path in known]
    sure = [*outcomes, *_by_content(catalog, elsewhere)]
    of_picture, skipped = defaultdict(list), []
    for row, outcome in (*sure, *_uncontested(_by_name(catalog, lost), sure)):
        if isinstance(outcome, str):
            skipped.append(Failure(row.named, f"row {row.row}: {outcome}"))
        else:
            of_picture[outcome].append(_description(row))
    return Matched({number: _united(said) for number, said in of_picture.items()}, skipped, labels.notes)


def _description(row: LabelledPicture) -> Description:
    context = Description(captions=(row.context,) if row.context else ()).with_caption_words().caption_words
    return Description(
        tuple(row.keywords), (), tuple(row.captions), (), context, row.ref
    ).with_caption_words()


def _united(said: Sequence[Description]) -> Description:
    """By halves: thousands of rows may name copies of one placeholder."""
    if len(said) == 1:
        return Description() | said[0]
    return _united(said[: len(said) // 2]) | _united(said[len(said) // 2 :])


def _by_content(catalog: Catalog, rows: Sequence[LabelledPicture]) -> list[Outcome]:
    def hashed(row: LabelledPicture) -> Newcomer | str:
        try:
            return Newcomer(hash_content(row.path), str(absolute(row.path)), datetime.now())
        except UnreadablePicture as error:
            return str(error)

    outcomes = list(in_parallel(hashed, rows))
    with catalog.writing() as connection:
        owners = pictures.find_or_create(connection, [new for new in outcomes if isinstance(new, Newcomer)])
    return [
        (row, o if isinstance(o, str) else owners[o.content_hash])
        for row, o in zip(rows, outcomes, strict=True)
    ]


def _by_name(catalog: Catalog, rows: Sequence[LabelledPicture]) -> list[Outcome]:
    ends = _by_end_of_path(catalog, {_names(row.named)[-1] for row in rows}) if rows else {}

    def outcome(row: LabelledPicture) -> int | str:
        names = _names(row.named)
        # The folders in the row tell apart pictures of one name, as 2019/IMG_1.jpg and 2021/IMG_1.jpg.
        for length in range(1, len(names) + 1):
            if len(fitting := ends.get(names[-length:], ())) == 1:
                return min(fitting)
        if namesakes := ends.get(names[-1:]):
            return f"{len(namesakes)} pictures in the library have this name; give more of its path"
        return "there is no such file (paths are relative to the label file), nor such a name in the library"

    return [(row, outcome(row)) for row in rows]


def _uncontested(by_name: Sequence[Outcome], sure: Sequence[Outcome]) -> Iterator[Outcome]:
    """A row for 2019/IMG_1.jpg, which is gone, must not land on the picture of the row 2021/IMG_1.jpg."""
    claims = defaultdict(list)
    for row, picture in (*sure, *by_name) if by_name else ():
        claims[picture].append(row)
    for row, picture in by_name:
        names = _names(row.named)[::-1]
        rivals = () if isinstance(picture, str) else claims[picture]
        # One path may well be the end of another.
        rival = next((r for r in rivals if any(map(ne, names, _names(r.named)[::-1]))), None)
        yield (
            row,
            f"there is no such file, and the picture of this name fits row {rival.row} too"
            if rival
            else picture,
        )


def _by_end_of_path(catalog: Catalog, wanted: set[str]) -> dict[tuple[str, ...], set[int]]:
    """The pictures whose file has one of the wanted names, under every end of its path."""
    file, picture = schema.files.c, schema.pictures.c
    queries = (
        sa.select(file.path, file.picture).where(~file.missing, file.picture.is_not(None)),
        sa.select(picture.path, picture.number).where(picture.upload.is_not(None)),
    )
    ends = defaultdict(set)
    with catalog.reading() as connection:
        for query in queries:
            for path, number in connection.execute(query.execution_options(yield_per=10_000)):
                if composed(path.rpartition(os.sep)[2]).casefold() in wanted:
                    names = _names(path)
                    for start in range(len(names)):
                        ends[names[start:]].add(number)
    return ends


def _names(path: str) -> tuple[str, ...]:
    """A label file may come from another system, with other slashes, case and accents."""
    return tuple(composed(name).casefold() for name in PureWindowsPath(path).parts) or ("",)


def apply(
    connection: sa.Connection, request: int, descriptions: Mapping[int, Description], source: str
) -> None:
    """Add to what other label files said of these pictures, in the place of this file's earlier versions.

    `take_back` undoes it.
    """
    replaced = label_sources.earlier_versions(source, _earlier_and_new(connection, descriptions))
    for batch in batched(descriptions):
        before = [entry for entry in pictures.load(connection, batch).values() if not entry.forgotten]
        had = label_sources.of(connection, before)
        if rows := [
            {"request": request, "picture": e.number, "labels": e.labels.to_json()}
            | {"sources": label_sources.to_json(had[e.number])}
            for e in before
        ]:
            connection.execute(sa.insert(_replaced), rows)
        sources = {
            number: {name: said for name, said in each.items() if name not in replaced}
            | {source: descriptions[number]}
            for number, each in had.items()
        }
        after = _set(
            connection, {number: _united([*each.values()]) for number, each in sources.items()}, sources
        )
        for entry in after:
            doubtful = (said for name, said in had[entry.number].items() if replaced.get(name) is False)
            if words := without((word for said in doubtful for word in said.keywords), entry.labels.keywords):
                asides.note(connection, [Aside(entry.number, Reason.LABELS, Corrections(once_each(words)))])


def take_back(connection: sa.Connection, request: int) -> None:
    for rows in batched(connection.execute(sa.select(_replaced).where(_replaced.c.request == request)).all()):
        earlier = {row.picture: Description.from_json(row.labels) for row in rows}
        _set(connection, earlier, {row.picture: label_sources.from_json(row.sources) for row in rows})
    connection.execute(sa.delete(_replaced).where(_replaced.c.request == request))


def _earlier_and_new(
    connection: sa.Connection, descriptions: Mapping[int, Description]
) -> Iterator[tuple[Sources, Description]]:
    for batch in batched(descriptions):
        had = label_sources.of(connection, pictures.load(connection, batch).values())
        yield from ((sources, descriptions[number]) for number, sources in had.items())


def _set(
    connection: sa.Connection, labels: Mapping[int, Description], sources: Mapping[int, Sources]
) -> list[Entry]:
    label_sources.save(connection, sources)
    asides.settle(connection, Reason.LABELS, {number: said.keywords for number, said in labels.items()})
    return pictures.edit(
        connection, labels, lambda e: e if e.forgotten else replace(e, labels=labels[e.number])
    )
