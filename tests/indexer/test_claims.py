"""Writers that share the turn on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import pytest
import sqlalchemy as sa

from indexer.catalog import jobs, pictures, sync_shares, synced
from indexer.catalog.database import Catalog, advance
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import NEWLY_ENCODED, Newcomer
from indexer.descriptions import Corrections
from tests.search_api.serving import eventually


@pytest.fixture
def catalog(tmp_path, database_url):
    with closing(Catalog(tmp_path, database_url)) as catalog:
        with catalog.writing() as connection:
            numbers = pictures.create(
                connection, [Newcomer(str(n), "a.jpg", datetime.now()) for n in range(4)]
            )
            pictures.edit(connection, numbers, lambda entry: replace(entry, upload="key"))
        yield catalog


def done(entry):
    return replace(entry, status="done", encoded=NEWLY_ENCODED, corrections=Corrections(("Rex",)))


def counted(entry):
    return replace(done(entry), width=(entry.width or 0) + 1)


def is_waiting(catalog):
    ours = "datname = current_database()"
    waiting = f"SELECT count(*) FROM pg_stat_activity WHERE {ours} AND wait_event_type = 'Lock'"
    with catalog.reading() as connection:
        return connection.scalar(sa.text(waiting))


def test_pictures_are_numbered_in_the_order_of_the_commits_and_not_of_the_edits(catalog):
    with catalog.writing(claims=[1, 2]) as slow:
        pictures.edit(slow, [1, 2], done)
        with catalog.writing(claims=[3]) as quick:
            pictures.edit(quick, [3], done)
        between = catalog.state()
    with catalog.reading() as connection:
        entries, state = pictures.load(connection, [1, 2, 3]), catalog.state()
        assert [entries[n].revision for n in (3, 1, 2)] == list(range(between.revision, state.revision + 1))
        assert [entries[n].encoded for n in (3, 1, 2)] == [1, 2, 3]
        assert pictures.logged_since(connection, 0, state.log) == [3, 1, 2]
    assert (state.queued, state.done, state.encoded, state.log) == (1, 3, 3, 3)


@pytest.mark.parametrize(
    ("first", "second"), [([1], [1]), ([1], []), ([1], None), (None, [1]), (["x"], ["x"])]
)
def test_a_writer_waits_for_one_whose_claims_overlap_or_who_has_the_whole_turn(catalog, first, second):
    def write():
        with catalog.writing(claims=second) as connection:
            pictures.edit(connection, [1], counted)

    with ThreadPoolExecutor() as pool:
        with catalog.writing(claims=first) as connection:
            if first != ["x"]:
                pictures.edit(connection, [1], counted)
            later = pool.submit(write)
            eventually(lambda: is_waiting(catalog))
        later.result()
    with catalog.reading() as connection:
        assert pictures.load(connection, [1])[1].width == (1 if first == ["x"] else 2)
    assert catalog.state().done == 1


def test_a_writer_that_fails_changes_nothing_and_leaves_nothing_to_the_next(catalog):
    before = catalog.state()
    with pytest.raises(KeyError), catalog.writing(claims=[1]) as connection:
        pictures.edit(connection, [1], done)
        raise KeyError
    assert catalog.state() == before
    with catalog.writing() as connection:
        (entry,) = pictures.edit(connection, [2], done)
    assert catalog.state() == replace(before, revision=entry.revision, encoded=1, log=1, queued=3, done=1)


def test_workers_that_look_at_once_are_given_different_jobs(catalog):
    with catalog.writing() as connection:
        jobs.enqueue(connection, Kind.TAG, range(1000), Priority.BACKFILL)
    with catalog.writing(claims=()) as one, catalog.writing(claims=()) as other:
        ours, theirs = (set(jobs.next_batch(c, Priority.ANY, [Kind.TAG], lock=True)) for c in (one, other))
    assert ours and theirs and not ours & theirs


def test_the_indexs_position_passes_no_share_that_is_unfinished(catalog):
    shares = []
    for _ in range(3):
        with catalog.writing() as connection:
            advance(connection, revision=10)
        shares.append(sync_shares.take(catalog, "index"))
    assert (shares, len(sync_shares.take(catalog, "index"))) == (
        [range(1, 15), range(15, 25), range(25, 35)],
        0,
    )
    assert [sync_shares.finish(catalog, "index", shares[n]) for n in (2, 0, 1)] == [0, 14, 34]
    with catalog.reading() as connection:
        assert set(connection.scalars(sa.select(synced.table.c.place))) == {"index", "index taken"}
