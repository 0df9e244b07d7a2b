"""Themes as search knows them: what a picture's document holds, and what `theme:` finds."""

from collections.abc import Iterable

from annotator.annotation import ThemeWeight
from indexer.catalog import theme_choices
from indexer.catalog.arrangement import Arrangement, arrangement
from indexer.catalog.database import Catalog
from indexer.search.documents import branch_weights
from indexer.search.query import AnyOf, Not, Pictures, Query, in_theme

NO_THEME = "none"


def indexed_themes(
    arranged: Arrangement, weights: Iterable[ThemeWeight]
) -> tuple[dict[str, float], dict[str, float]]:
    """A document's themes and branches. A branch counts its own pictures too, so that its count is whole."""
    themes = {theme.id: theme.weight for theme in arranged.merged(weights)}
    branches = branch_weights(themes, arranged.parents)
    for id in themes.keys() & arranged.branches:
        branches[id] = branches.get(id, 0) + themes[id]
    return themes, branches


def theme_query(catalog: Catalog, id: str) -> Query:
    """An ID that has gone finds its successor's pictures."""
    with catalog.reading() as connection:
        arranged = arrangement(connection)
        if id == NO_THEME:
            return Not(AnyOf(tuple(in_theme(top) for top, parent in arranged.parents.items() if not parent)))
        id = arranged.find(id) or id
        if id not in arranged.awaited:
            return in_theme(id)
        chosen = [each for each in arranged.choices if id in (arranged.host(each), *arranged.ancestors(each))]
        examples = theme_choices.examples_of(connection, "id", chosen).values()
    return AnyOf((in_theme(id), *(Pictures(dict.fromkeys(ids, 100)) for ids in examples)))
