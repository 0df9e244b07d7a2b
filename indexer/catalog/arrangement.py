"""The model's themes as people have arranged them. Everything that shows a theme or finds one asks here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import sqlalchemy as sa

from annotator.annotation import Theme, ThemeWeight
from indexer.catalog import schema, theme_choices
from indexer.catalog.theme_choices import Choice
from indexer.latest import Latest

_MODEL = sa.select(schema.versions.c.name).order_by(schema.versions.c.number.desc()).limit(1)
_latest: "Latest[Arrangement]" = Latest()


def arrangement(connection: sa.Connection) -> "Arrangement":
    """Two small queries, unless the model or the choices have changed since the last call."""
    model, choices = connection.scalar(_MODEL), theme_choices.load(connection)

    def read() -> Arrangement:
        stored = connection.scalar(sa.select(schema.models.c.themes).where(schema.models.c.name == model))
        return Arrangement([theme_choices.theme_of(theme) for theme in stored or ()], choices)

    # A model's name is unique among all libraries, so that those of one process can share the cache.
    return _latest.get((model, choices), read)


class Arrangement:
    def __init__(self, model_themes: Sequence[Theme], choices: Sequence[Choice]) -> None:
        self.choices = {choice.id: choice for choice in choices}
        chosen = {theme.id: theme for choice in choices for theme in choice.lineage}
        self.themes = chosen | {theme.id: theme for theme in model_themes}
        """With the merged and the hidden."""
        self.awaited = chosen.keys() - {theme.id for theme in model_themes}
        """Kept themes that the model lacks until its next training, as after an undo."""
        self._successors = {old: theme.id for theme in model_themes for old in theme.formerly}

    def find(self, id: str) -> str | None:
        """The theme that an ID stands for today: its successor if it has gone, its host if it is merged."""
        id = id if id in self.themes else self._successors.get(id, id)
        return self.host(id) if id in self.themes else None

    def host(self, id: str) -> str:
        """The theme that one is merged into, or else itself."""
        seen = [id]
        while (choice := self.choices.get(seen[-1])) and choice.merged_into in self.themes:
            # Restoring a backup may add the opposite merge.
            if choice.merged_into in seen:
                return min(seen[seen.index(choice.merged_into) :])
            seen.append(choice.merged_into)
        return seen[-1]

    @cached_property
    def parents(self) -> dict[str, str | None]:
        """Of every theme that is not merged into another."""
        parents: dict[str, str | None] = {}
        for id, theme in self.themes.items():
            if self.host(id) == id:
                above = parent = self.host(theme.parent) if theme.parent in self.themes else None
                while above is not None and above != id:
                    above = parents.get(above)
                parents[id] = None if above == id else parent
        return parents

    def ancestors(self, id: str) -> list[str]:
        """Broadest first."""
        parent = self.parents.get(id)
        return [*self.ancestors(parent), parent] if parent else []

    def lineage(self, id: str) -> tuple[Theme, ...]:
        """As the model has it, merges aside."""
        theme = self.themes[id]
        return (*self.lineage(theme.parent), theme) if theme.parent in self.themes else (theme,)

    def guests(self, id: str) -> list[str]:
        """The themes that are merged into this one."""
        return [other for other in self.choices if other != id and self.host(other) == id]

    def name(self, id: str) -> str:
        return self.choices[id].name if id in self.choices else ""

    def label(self, id: str) -> str:
        """What it is called among its siblings."""
        theme = self.themes[id]
        return self.name(id) or (theme.label if theme.parent == self.parents.get(id) else self.title(id))

    def title(self, id: str) -> str:
        """What it is called by itself. Once "Dogs" are named "Rex", it is "Rex in the snow"."""
        theme = self.themes[id]
        if name := self.name(id):
            return name
        title = theme.title or theme.label
        for above in reversed(self.lineage(id)[:-1]):
            if above.title and title.startswith(f"{above.title} "):
                return self.title(above.id) + title.removeprefix(above.title)
        return title

    def is_hidden(self, id: str) -> bool:
        return any(self.choices[each].hidden for each in (*self.ancestors(id), id) if each in self.choices)

    def merged(self, weights: Iterable[ThemeWeight]) -> tuple[ThemeWeight, ...]:
        """A picture's themes from the model, with merges and names applied. Indexes hold these."""
        if not self.choices:
            return tuple(weights)
        labels: dict[str, str] = {}
        totals: dict[str, float] = defaultdict(float)
        for theme in weights:
            id = self.host(theme.id)
            labels[id] = self.title(id) if id in self.themes else theme.label
            totals[id] += theme.weight
        order = sorted(totals, key=lambda id: -totals[id])
        return tuple(ThemeWeight(id, labels[id], round(totals[id], 4)) for id in order)

    def shown(self, weights: Iterable[ThemeWeight]) -> tuple[ThemeWeight, ...]:
        """As `merged`, without the hidden."""
        merged = self.merged(weights)
        if not self.choices or not any(self.is_hidden(theme.id) for theme in merged):
            return merged
        left = [theme for theme in merged if not self.is_hidden(theme.id)]
        total = sum(theme.weight for theme in left) or 1
        return tuple(ThemeWeight(theme.id, theme.label, round(theme.weight / total, 4)) for theme in left)

    def link(
        self, ours: Iterable[ThemeWeight], theirs: Iterable[ThemeWeight], wanted: str | None = None
    ) -> ThemeWeight | None:
        """The narrowest theme that two pictures share most, or the `wanted`, with its weight in theirs."""
        one, other = self.with_broader(ours), self.with_broader(theirs)
        shared = one.keys() & other.keys()
        narrowest = sorted(shared - {self.parents.get(id) for id in shared})
        id = wanted or max(narrowest, key=lambda id: one[id] * other[id], default=None)
        if id not in other or id not in self.themes:
            return None
        return ThemeWeight(id, self.title(id), round(other[id], 4))

    def with_broader(self, weights: Iterable[ThemeWeight]) -> dict[str, float]:
        totals: dict[str, float] = {}
        for theme in weights:
            for id in (*self.ancestors(theme.id), theme.id):
                totals[id] = totals.get(id, 0) + theme.weight
        return totals

    @cached_property
    def branches(self) -> set[str]:
        """The themes that have narrower ones, or had until those were merged into others."""
        parents = (*self.parents.values(), *(theme.parent for theme in self.themes.values()))
        return {parent for parent in parents if parent}
