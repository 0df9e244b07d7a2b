"""Writers that run side by side on PostgreSQL, each having claimed all that it will change.

They share the turn to write, so a writer without claims still has the catalog to itself. What must be in
order, the revisions and the other counters, is settled by one statement that is sent with the commit.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b

import sqlalchemy as sa

Claims = Collection[int | str]
"""The numbers of pictures, with their files and jobs, and names for all else, such as content hashes."""

MOST_NAMES = 600
"""PostgreSQL's table of locks holds some 6,000 for all sessions. A writer with more takes the whole turn."""
TURN = int.from_bytes(b"the turn")

_COUNTERS = ("revision", "encoded", "log", "queued", "done", "failed")
_KEY = "themetag.unnumbered"


@dataclass
class Unnumbered:
    """What a transaction's edits still need from the catalog's counters."""

    steps: Counter[str] = field(default_factory=Counter)
    revised: dict[int, bool] = field(default_factory=dict)
    """The pictures that need a revision, each with whether it needs a new place among the encoded too."""
    logged: list[int] = field(default_factory=list)
    claimed: set[int] = field(default_factory=set)

    def add(self, steps: Mapping[str, int], revised: Mapping[int, bool], logged: Iterable[int]) -> None:
        self.steps.update(steps)
        self.revised |= {
            number: is_new or self.revised.get(number, False) for number, is_new in revised.items()
        }
        self.logged += logged


def can_share(engine: sa.Engine, claims: Claims) -> bool:
    return engine.dialect.name == "postgresql" and sum(isinstance(each, str) for each in claims) <= MOST_NAMES


def take_whole_turn(connection: sa.Connection, settings: str) -> None:
    connection.exec_driver_sql(f"{settings}; SELECT pg_advisory_xact_lock({TURN})")


@contextmanager
def sharing_turn(connection: sa.Connection, settings: str, claims: Claims) -> Iterator[None]:
    """Every writer takes its locks in one order, so none waits for another that waits for it."""
    names = sorted({_lock_key(each) for each in claims if isinstance(each, str)})
    numbers = {each for each in claims if not isinstance(each, str)}
    connection.exec_driver_sql(
        f"{settings}; SELECT pg_advisory_xact_lock_shared({TURN}); "
        f"SELECT count(pg_advisory_xact_lock(name)) FROM unnest({_array(names)}) AS name; {_locking(numbers)}"
    )
    # It lasts as long as the pooled connection, and cannot be had once that has failed.
    info = connection.info
    info[_KEY] = pending = Unnumbered(claimed=numbers)
    try:
        yield
    finally:
        info.pop(_KEY, None)
    if pending.steps:
        _number_and_commit(connection, pending)


def unnumbered(connection: sa.Connection) -> Unnumbered | None:
    """None unless the transaction shares the turn."""
    return connection.info.get(_KEY)


def claim_too(connection: sa.Connection, numbers: Iterable[int]) -> None:
    """For pictures that a writer comes upon. If two then wait for each other, PostgreSQL fails one."""
    if (pending := unnumbered(connection)) and (more := set(numbers) - pending.claimed):
        connection.exec_driver_sql(_locking(more))
        pending.claimed |= more


def _number_and_commit(connection: sa.Connection, pending: Unnumbered) -> None:
    """The counters' row is locked from this statement to the commit, with no trip to the client between."""
    revised, logged = list(pending.revised), pending.logged
    encoded = [number for number, is_new in pending.revised.items() if is_new]
    counters = ", ".join(f"{name} = {name} + {pending.steps[name]}" for name in _COUNTERS)
    connection.exec_driver_sql(f"""
        WITH counted AS (UPDATE state SET {counters} RETURNING revision, encoded, log),
        logged AS (
            INSERT INTO log (position, picture)
            SELECT counted.log - {len(logged)} + place, picture
            FROM counted, unnest({_array(logged)}) WITH ORDINALITY AS entries (picture, place))
        UPDATE pictures
        SET revision = counted.revision - {len(revised)} + array_position({_array(revised)}, number),
            encoded = coalesce(
                counted.encoded - {len(encoded)} + array_position({_array(encoded)}, number),
                pictures.encoded)
        FROM counted WHERE number = ANY({_array(revised)});
        COMMIT""")


def _locking(numbers: Collection[int]) -> str:
    these = f"SELECT FROM pictures WHERE number = ANY({_array(numbers)}) ORDER BY number FOR NO KEY UPDATE"
    return these if numbers else ""


def _lock_key(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=7).digest())


def _array(numbers: Iterable[int]) -> str:
    """Written out, since a text of several statements can have no parameters."""
    return "'{" + ",".join(str(int(number)) for number in numbers) + "}'::bigint[]"
