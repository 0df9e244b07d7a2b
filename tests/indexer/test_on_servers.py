"""The catalog on PostgreSQL, the store on S3 and search on OpenSearch, with no broker."""

import secrets
import sys
import traceback
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from annotator.errors import ThemetagError
from indexer.catalog import database, schema
from indexer.catalog.database import Catalog, CatalogUnavailable
from indexer.export.moving import move
from indexer.library import Library
from indexer.lookup import NotFound
from indexer.settings import read_settings
from indexer.vectors import nearest
from scripts.servers import free_port
from tests.indexer.tiny import fill, names, save, yours


@pytest.fixture
def settings(servers, tiny_encoder, index_name):
    return servers | {"broker_url": None, "opensearch_index": index_name}


def view(library):
    """All that a person can see of a library."""
    pictures = list(library.pictures())
    return {
        "pictures": pictures,
        "thumbnails": [library.thumbnail(picture.id) for picture in pictures],
        "related": library.related(pictures[0].id),
        "facets": library.search("Rex", facets=True).facets,
        "themes": library.themes(),
        "report": library.report(),
        "failures": library.failures(),
    }


def test_the_migrations_make_the_same_tables_on_postgresql(tmp_path, database_url):
    with closing(Catalog(tmp_path, database_url)) as catalog, catalog.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_moved_library_looks_the_same_from_another_machine_and_goes_on(library, photos, settings, tmp_path):
    paths = fill(photos, ["dog", "sea"], 8)
    save(photos / "caf\udce9" / "båd.jpg", "hill", keywords=["Skagen"])
    (photos / "broken.jpg").write_bytes(b"no picture")
    library.add(photos)
    upload = library.upload(save(tmp_path / "up.jpg", "dog", 99).read_bytes(), "up.jpg", "A-1", wait=True)
    library.correct(paths[:4], add=["Rex"])
    library.correct(paths[5], remove=["Rex"])
    library.forget(paths[6])
    library.learn()
    library.rename_theme(library.themes()[0].id, "Walks")
    before = view(library)

    with Library(tmp_path / "elsewhere", **settings) as moved:
        assert moved.retry() == 0
        for _ in range(2):
            assert move(read_settings(library=library.folder, **settings)) == 17
        assert view(library) == before
        assert view(moved) == before
        assert moved.preview(upload.id) == library.preview(upload.id)
        save(photos / "new.jpg", "dog", 50)
        moved.add(photos)
        moved.learn()
        found = names(moved.search("Rex"))
        assert "new.jpg" in found and paths[5].name not in found and paths[6].name not in found
        assert yours(moved.show(paths[0])) == {"Rex"}


def test_move_refuses_a_database_that_holds_another_library(library, photos, settings, tmp_path):
    library.add(save(photos / "a.jpg", "dog"))
    with Library(tmp_path / "theirs", **settings) as theirs:
        theirs.add(save(photos / "b.jpg", "sea"))
        with pytest.raises(ThemetagError, match="another library"):
            move(read_settings(library=library.folder, **settings))
        assert names(theirs.search()) == ["b.jpg"]
    with pytest.raises(ThemetagError, match="no embedded library"):
        move(read_settings(library=tmp_path / "theirs", **settings))
    with pytest.raises(ThemetagError, match="nowhere to move"):
        move(read_settings(library=library.folder))


def test_library_that_changes_back_ends_finds_everything_on_each(library, photos, opensearch_url, index_name):
    library.add(save(photos / "a.jpg", "dog"))
    with Library(library.folder, opensearch_url=opensearch_url, opensearch_index=index_name) as same:
        same.add(save(photos / "b.jpg", "dog", 1))
        library.add(save(photos / "c.jpg", "dog", 2))
        same.correct(photos / "a.jpg", add=["Rex"])
        assert names(same.search()) == names(library.search()) == ["a.jpg", "b.jpg", "c.jpg"]


def test_one_machine_writes_the_vector_file_and_another_fetches_it(photos, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(nearest, "FEWEST_NEW_ROWS", 4)
    with Library(tmp_path / "one", **settings) as one, Library(tmp_path / "other", **settings) as other:
        for subject in ["dog", "sea", "car"]:
            one.add(paths := fill(photos, [subject], 5))
            assert other.related(paths[0]) == one.related(paths[0])
            assert other.show(paths[0]).status == "done"
    written, fetched = (sorted((tmp_path / m).glob("fetched/vectors/*/*/*.faiss")) for m in ("one", "other"))
    assert written[-1].read_bytes() == fetched[-1].read_bytes() and len(fetched) <= 2


def test_text_that_postgresql_cannot_hold_is_answered_as_on_sqlite(photos, settings, tmp_path):
    with Library(tmp_path / "library", **settings) as library:
        library.add(save(photos / "a.jpg", "dog"))
        for text in ["a\0b", "caf\udce9"]:
            with pytest.raises(NotFound):
                library.picture(text)
            for query in [text, f"like:{text}", f"ref:{text}", f"folder:{text}", f"theme:{text}"]:
                assert library.search(query).total == 0


@pytest.mark.parametrize("password", ["s3cr3t", "x@s3cr3t", "x/s3cr3t", "1#s3cr3t", "1?s3cr3t"])
@pytest.mark.parametrize(("setting", "scheme"), [("database_url", "postgresql"), ("broker_url", "redis")])
def test_no_password_shows_when_a_server_is_away_or_its_url_is_wrong(
    tiny_encoder, photos, tmp_path, caplog, setting, scheme, password
):
    url, said = f"{scheme}://127.0.0.1:{password}@127.0.0.1:{free_port()}/0", []
    try:
        with Library(tmp_path / "library", **{setting: url}) as library:
            library.add(save(photos / "a.jpg", "dog"), wait=False)
    except ThemetagError as error:
        said = traceback.format_exception(error)
    assert (said or caplog.text) and "s3cr3t" not in "".join(said) + caplog.text


def test_missing_server_libraries_are_named_with_the_way_to_get_them(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ThemetagError, match=r"THEMETAG_DATABASE_URL needs.*\[servers\]"):
        Library(tmp_path / "library", database_url=f"postgresql://127.0.0.1:{free_port()}/themetag")


def test_a_silent_writer_on_postgresql_does_not_keep_the_turn(tmp_path, database_url, monkeypatch):
    with (
        closing(Catalog(tmp_path, database_url)) as catalog,
        closing(Catalog(tmp_path, database_url)) as other,
    ):
        patience = database.SILENCE_SECONDS
        monkeypatch.setattr(database, "SILENCE_SECONDS", 0.2)
        with pytest.raises(CatalogUnavailable), catalog.writing() as silent:
            monkeypatch.setattr(database, "SILENCE_SECONDS", patience)
            database.advance(silent, requests=100)
            with other.writing():
                pass
        assert other.state().requests == 0


def test_a_read_only_postgresql_is_an_outage(tmp_path, database_url):
    Catalog(tmp_path, database_url).close()
    standby = f"{database_url}?options=-c default_transaction_read_only%3Don"
    with (
        closing(Catalog(tmp_path, standby)) as catalog,
        pytest.raises(CatalogUnavailable, match="read-only"),
        catalog.writing(),
    ):
        pass


def test_a_user_who_may_not_create_tables_is_told_so(tmp_path, database_url):
    with pytest.raises(ThemetagError, match=r"permission denied.*owner"):
        Catalog(tmp_path, f"{database_url}?options=-c role%3Dpg_read_all_data")


def test_credentials_in_the_stores_url_are_refused_and_not_repeated(tiny_encoder, tmp_path):
    with pytest.raises(ThemetagError, match="AWS_ACCESS_KEY_ID") as refused:
        Library(tmp_path / "library", store_url="s3://key:hunter2@bucket")
    assert "hunter2" not in str(refused.value)


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a path be this long")
def test_a_path_too_long_for_postgresql_fails_alone(tiny_encoder, photos, tmp_path, database_url):
    deep = save(photos.joinpath(*(secrets.token_hex(100) for _ in range(17)), "deep.jpg"), "dog")
    save(photos / "sea.jpg", "sea")
    with Library(tmp_path / "library", database_url=database_url) as library:
        (failure,) = library.add(photos).failures
        assert (failure.path, names(library.search())) == (str(deep), ["sea.jpg"])
    assert "2,600 bytes" in failure.error
