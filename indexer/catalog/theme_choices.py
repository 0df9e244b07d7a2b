"""What people have decided of themes: names, merges and hiding, with what a training needs to keep them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from annotator.annotation import Theme
from indexer.catalog import schema

table, examples = schema.theme_choices, schema.theme_examples

MOST_EXAMPLES = 1_000

_ALL = sa.select(table).order_by(table.c.theme)


@dataclass(frozen=True, slots=True)
class Choice:
    lineage: tuple[Theme, ...]
    """The theme as it was when it was chosen, after those above it."""
    name: str = ""
    hidden: bool = False
    merged_into: str | None = None

    @property
    def id(self) -> str:
        return self.lineage[-1].id


def theme_of(stored: Mapping[str, Any]) -> Theme:
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
    return Theme(**values)


def load(connection: sa.Connection) -> tuple[Choice, ...]:
    return tuple(
        Choice(tuple(map(theme_of, row.lineage)), row.name, row.hidden, row.merged_into)
        for row in connection.execute(_ALL)
    )


def save(connection: sa.Connection, choice: Choice, pictures: Collection[int]) -> None:
    """`pictures` become the theme's examples, unless there are none."""
    lineage = [
        {"id": t.id, "label": t.label, "size": 0, "parent": t.parent, "title": t.title, "words": t.words}
        for t in choice.lineage
    ]
    row = {"name": choice.name, "hidden": choice.hidden, "merged_into": choice.merged_into}
    connection.execute(sa.delete(table).where(table.c.theme == choice.id))
    connection.execute(sa.insert(table).values(theme=choice.id, lineage=lineage, **row))
    if pictures:
        connection.execute(sa.delete(examples).where(examples.c.theme == choice.id))
        rows = [{"theme": choice.id, "picture": number} for number in sorted(set(pictures))]
        connection.execute(sa.insert(examples), rows)


def drop_idle(connection: sa.Connection) -> None:
    """A theme of which nothing is decided any more, and into which none is merged, is the model's again."""
    targets = sa.select(table.c.merged_into).where(table.c.merged_into.is_not(None))
    idle = table.c.name == "", ~table.c.hidden, table.c.merged_into.is_(None), table.c.theme.not_in(targets)
    connection.execute(sa.delete(table).where(*idle))
    connection.execute(sa.delete(examples).where(examples.c.theme.not_in(sa.select(table.c.theme))))


def examples_of(connection: sa.Connection, column: str, themes: Iterable[str]) -> dict[str, list[Any]]:
    """One column of each theme's example pictures, in an order that is the same in every library."""
    pictures = schema.pictures.c
    query = (
        sa.select(examples.c.theme, pictures[column])
        .join_from(examples, schema.pictures)
        .where(examples.c.theme.in_(list(themes)), ~pictures.forgotten)
        .order_by(pictures.content_hash)
    )
    found = defaultdict(list)
    for theme, value in connection.execute(query):
        found[theme].append(value)
    return found


def name_pictures(connection: sa.Connection, named: Mapping[str, Collection[int]]) -> None:
    """Make a theme of each name's pictures, as backups of format 1 hold them, unless the name is in use."""
    from annotator.themes.succession import new_id

    choices = load(connection)
    for name, pictures in named.items():
        if all(choice.name != name for choice in choices):
            theme = Theme(new_id(["", name], (choice.id for choice in choices)), name, 0)
            save(connection, Choice((theme,), name), list(pictures)[:MOST_EXAMPLES])
