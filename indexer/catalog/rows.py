"""Reading and writing many rows in few statements.

SQLAlchemy takes longer to build a statement than SQLite to run it, so the catalog builds frequent ones once.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any, TypeVar

import sqlalchemy as sa

ROWS_A_QUERY = 1000
"""Well under both databases' limits on a statement's parameters."""

T = TypeVar("T")


def batched(items: Iterable[T], size: int = ROWS_A_QUERY) -> Iterator[list[T]]:
    """As `itertools.batched`, which Python 3.11 lacks."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def select_in(
    connection: sa.Connection, query: sa.Select[Any], column: sa.ColumnElement[Any], values: Iterable[Any]
) -> Iterator[sa.Row[Any]]:
    for batch in batched(dict.fromkeys(values)):
        yield from connection.execute(_narrowed(query, column), {"among": batch}).all()


@lru_cache
def _narrowed(query: sa.Select[Any], column: sa.ColumnElement[Any]) -> sa.Select[Any]:
    return query.where(column.in_(sa.bindparam("among")))


def update_each(connection: sa.Connection, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
    """Write each of `rows` over the row that has its number."""
    if rows:
        values = [{"row" if name == "number" else name: value for name, value in row.items()} for row in rows]
        connection.execute(_update_by_number(table), values)


@cache
def _update_by_number(table: sa.Table) -> sa.Update:
    return sa.update(table).where(table.c.number == sa.bindparam("row"))


def delete_in(
    connection: sa.Connection, column: sa.Column[Any], values: Iterable[Any], *conditions: Any
) -> None:
    for batch in batched(values):
        connection.execute(sa.delete(column.table).where(column.in_(batch), *conditions))
