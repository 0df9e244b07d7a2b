import shutil
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from annotator.errors import ThemetagError
from indexer.catalog import jobs, schema
from indexer.catalog.database import FILE_NAME, Catalog
from indexer.catalog.jobs import LONG, Kind, Priority
from indexer.catalog.upgrade import alembic_config
from indexer.library import Library
from tests.indexer.tiny import fill, names, save


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_the_migrations_make_the_tables_that_the_code_uses(tmp_path):
    assert ScriptDirectory.from_config(alembic_config()).get_current_head() == schema.VERSION
    with closing(Catalog(tmp_path)) as catalog, catalog.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: run_sql(path, "UPDATE alembic_version SET version_num = '9999'"), "newer themetag"),
        (lambda path: run_sql(path, "DROP TABLE pictures"), "damaged"),
        (lambda path: run_sql(path, "DROP TABLE alembic_version"), "not a themetag catalog"),
        (lambda path: path.write_bytes(b"not a database, " * 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "damaged"),
        (lambda path: path.write_bytes(b""), "missing or empty"),
    ],
)
def test_a_newer_or_damaged_catalog_is_refused_and_left_as_it_is(library, photos, harm, message):
    library.add(save(photos / "a.jpg", "dog"))
    library.close()
    harm(path := library.folder / FILE_NAME)
    before = path.read_bytes()
    with pytest.raises(ThemetagError, match=message):
        Library(library.folder)
    assert path.read_bytes() == before


def test_a_full_disk_is_reported_and_costs_no_picture_an_attempt(library, photos):
    fill(photos, ["dog", "sea"], 20)
    library.add(photos, wait=False)
    engine = library._backends.catalog._engine

    def fill_up(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    sa.event.listen(engine, "checkout", fill_up)
    for _ in range(12):
        with pytest.raises(ThemetagError, match="full"):
            library.add(photos)
    sa.event.remove(engine, "checkout", fill_up)
    engine.dispose()
    assert (library.add(photos).failures, library.search().total) == ((), 40)


def test_a_deleted_index_is_rebuilt_by_itself(library, photos):
    library.add(save(photos / "a.jpg", "dog", keywords=["Rex"]))
    library.close()
    shutil.rmtree(library.folder / "search")
    with Library(library.folder) as reopened:
        assert names(reopened.search("Rex")) == ["a.jpg"]
        assert (reopened.reindex(), names(reopened.search("Rex"))) == (1, ["a.jpg"])


def test_a_long_rebuild_says_why_search_waits(library, photos, monkeypatch, caplog):
    library.add(save(photos / "a.jpg", "dog"))
    library.close()
    shutil.rmtree(library.folder / "search")
    monkeypatch.setattr("indexer.search.sync.LONG_REBUILD", 1)
    for _ in range(2):
        with Library(library.folder) as reopened:
            assert reopened.search().total == 1
    assert caplog.text.count("the search index is missing or outdated") == 1


def test_search_follows_a_catalog_that_is_put_back_from_a_backup(library, photos, tmp_path):
    library.add(path := save(photos / "a.jpg", "dog"))
    library.close()
    shutil.copy(library.folder / FILE_NAME, tmp_path / "backup")
    with Library(library.folder) as later:
        later.correct(path, add=["Rex"])
    shutil.copy(tmp_path / "backup", library.folder / FILE_NAME)
    with Library(library.folder) as restored:
        assert (restored.search("Rex").total, restored.search().total) == (0, 1)
        restored.correct(path, add=["Fido"])
        assert restored.search("Fido").total == 1


def test_everyday_work_scans_no_large_table(library, photos):
    fill(photos, ["dog", "sea"], 5)
    library.add(photos)
    engine, statements = library._backends.catalog._engine, {}

    def note(connection, cursor, statement, parameters, context, many):
        statements[statement] = parameters[0] if many and isinstance(parameters, list) else parameters

    sa.event.listen(engine, "before_cursor_execute", note)
    library.status(), library.failures(), library.search("dog"), library.show(photos / "dog0.jpg")
    library.correct(photos / "dog0.jpg", add=["Rex"])
    library.add(save(photos / "more" / "a.jpg", "car"))
    library.forget(library.upload(save(photos / "b.jpg", "hill").read_bytes(), "b.jpg", wait=True).id)
    sa.event.remove(engine, "before_cursor_execute", note)
    with engine.connect() as connection:
        plans = [
            row[-1]
            for s, p in statements.items()
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {s}", p)
        ]
    large = ("pictures", "files", "features", "identities", "looks", "log")
    scans = [plan for plan in plans if plan.startswith("SCAN") and plan.split()[1] in large]
    assert len(plans) > 30 and [plan for plan in scans if not plan.endswith("_failed")] == []


def test_a_commit_is_durable_even_after_one_that_need_not_be(tmp_path):
    levels = []
    with closing(Catalog(tmp_path)) as catalog:
        for options in ({"durable": False}, {}):
            with catalog.writing(**options) as connection:
                levels.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())
    normal, full = 1, 2
    assert levels == [normal, full]


@pytest.mark.parametrize("kinds", [LONG, (Kind.TAG, Kind.LEARN), tuple(Kind)])
def test_finding_the_next_job_does_not_walk_through_a_long_backlog(tmp_path, kinds):
    with closing(Catalog(tmp_path)) as catalog, catalog.writing() as connection:
        jobs.enqueue(connection, Kind.READ, range(10_000), Priority.BACKFILL)
        jobs.enqueue(connection, Kind.LEARN, [0], Priority.LEARN)
        steps = []
        connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 1)
        first = jobs.next_batch(connection, Priority.ANY, kinds)[0]
        assert len(steps) < 10_000
    assert first.kind == (Kind.READ if Kind.READ in kinds else Kind.LEARN)
