"""The themes that a training must keep, because people have named, merged or hidden them."""

from itertools import chain, islice, zip_longest

import sqlalchemy as sa

from annotator.annotation import Theme
from annotator.themes.succession import Kept
from annotator.themes.training import KEPT_EXAMPLES
from indexer.catalog import theme_choices

MOST_EXAMPLES = 2_000
"""Of all kept themes together."""


def kept_themes(connection: sa.Connection) -> list[Kept]:
    """With the themes above them, which hold their place. Parents come first."""
    choices = theme_choices.load(connection)
    examples = theme_choices.examples_of(connection, "key", (choice.id for choice in choices))
    themes: dict[str, Theme] = {}
    keys = {choice.id: examples[choice.id] for choice in choices}
    for level in zip_longest(*(choice.lineage for choice in choices)):
        for choice, theme in zip(choices, level, strict=True):
            if theme:
                themes.setdefault(theme.id, theme)
            if theme and theme.id != choice.id:
                keys[theme.id] = [*keys.get(theme.id, ()), *examples[choice.id]]
    return [Kept(theme, keys[id]) for id, theme in themes.items()]


def kept_examples(connection: sa.Connection) -> set[int]:
    """The pictures that a training needs for them, however large the library."""
    ids = (choice.id for choice in theme_choices.load(connection))
    examples = theme_choices.examples_of(connection, "number", ids).values()
    ranks = zip_longest(*(numbers[:KEPT_EXAMPLES] for numbers in examples))
    return set(islice(filter(None, chain.from_iterable(ranks)), MOST_EXAMPLES))
