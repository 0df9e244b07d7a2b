"""A library as release 0.1.0 left it: catalog 0001, embedded index 1, OpenSearch index 1 and backup 1."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command

from indexer.catalog.upgrade import alembic_config
from tests.indexer import tiny
from tests.released import views
from tests.released.views import differences
from themetag import Library

THEME_NAME = "Sommer på Skagen"


@pytest.fixture
def library(stored):
    with Library(stored / "library") as library:
        yield library


def assert_keeps_peoples_work(library, pictures):
    """Pictures are told by their file's name, since another library gives them other IDs."""
    now = {Path(p.path).name.replace(" copy", ""): views.of_picture(p) for p in library.pictures()}
    for picture in pictures:
        name = Path(picture["path"]).name.replace(" copy", "")
        assert now[name] == {field: picture[field] for field in now[name]}, name


def test_pictures_keep_their_ids_tags_themes_and_thumbnails(library, seen):
    assert not differences(views.of_pictures(library), seen["pictures"])
    assert views.of_themes(library) == seen["themes"]
    assert library.theme(seen["named theme"]).label == THEME_NAME
    assert views.of_thumbnails(library) == seen["thumbnails"]
    assert [failure.path for failure in library.failures()] == ["/photos/2024/broken.jpg"]


def test_searches_have_the_same_hits_also_after_reindexing(library, seen):
    assert views.of_searches(library, seen["searches"]) == seen["searches"]
    library.reindex()
    assert views.of_searches(library, seen["searches"]) == seen["searches"]


def test_stored_features_answer_a_phrase_and_an_example(library, stored):
    horses = ["horse0.jpg", "horse1.jpg", "horse2.jpg"]
    assert tiny.names(library.search('"sleepy horse"', limit=3)) == horses
    assert tiny.names(library.search(example=stored / "new" / "horse.png", limit=3)) == horses


def test_the_model_and_the_corrections_since_its_training_tag_new_pictures_the_same(library, stored, seen):
    now, then = views.of_new_pictures(library, stored / "new"), seen["new pictures"]
    added, removed = {"Rex": "dog.png", "Blakken": "horse.png"}, {"sand": "beach.png", "grass": "dog.png"}
    assert not differences(*(views.uncorrected(each, (*added, *removed)) for each in (now, then)))
    for word, name in added.items():
        assert word in now[name] and now[name][word] >= then[name][word] - views.TOLERANCE

    for path in ("Beach/beach2.jpg", "Dog/dog9.jpg"):
        (picture,) = (each for each in library.pictures() if each.path.endswith(path))
        library.correct(picture.id, withdraw=picture.removed)
    plain = views.of_new_pictures(library, stored / "new")
    lost = [plain[name][word] - now[name].get(word, 0) for word, name in removed.items()]
    assert min(lost) >= 0 and max(lost) > 0.1


def test_an_upload_that_was_still_queued_is_tagged(library, seen):
    (picture,) = library.wait_for([seen["queued"]])
    assert (picture.status, picture.ref) == ("done", "B-1")
    assert "horse" in tiny.guessed(picture)


def test_the_same_upload_is_still_one_picture(library, stored, seen):
    again = library.upload((stored / "uploads" / "pizza.jpg").read_bytes(), "pizza.jpg", "A-17")
    assert again.id == seen["upload"]


def test_peoples_work_follows_moved_files_and_outlasts_training(library, stored, seen):
    library.add(stored / "photos")
    library.learn()
    assert_keeps_peoples_work(library, seen["pictures"].values())
    found = {picture.id: Path(picture.path).name for picture in library.pictures()}
    assert seen["pictures"].keys() <= found.keys()
    assert seen["forgotten"] not in found and "dog2.jpg" not in found.values()
    # This file was deleted before the upgrade.
    assert tiny.yours(library.show(stored / "photos/Horse/horse3.jpg")) == {"Blakken"}
    named = library.theme(seen["named theme"])
    assert (named.id, named.label) == (seen["named theme"], THEME_NAME)
    assert "beach3.jpg" in tiny.names(library.pictures(f"theme:{named.id}"))
    assert all(library.theme(id).size for id in seen["themes"])


def test_the_last_training_can_be_undone(library):
    (labelled,) = (picture for picture in library.pictures() if "dinner" in tiny.yours(picture))
    library.learn(undo=True)
    assert not tiny.yours(library.picture(labelled.id))
    assert tiny.names(p for p in library.pictures() if "Rex" in tiny.yours(p)) == ["dog8.jpg", "dog9.jpg"]


def test_the_backup_puts_peoples_work_into_a_new_library(stored, seen, tmp_path):
    with Library(tmp_path / "new", encoder="frozen-text") as library:
        library.add(stored / "photos")
        library.learn(stored / "backup.jsonl")
        library.upload((stored / "uploads" / "pizza.jpg").read_bytes(), "pizza.jpg", "A-17", wait=True)
        assert_keeps_peoples_work(library, seen["pictures"].values())
        assert tiny.yours(library.show(stored / "photos/Horse/horse3.jpg")) == {"Blakken"}
        assert THEME_NAME in [theme.label for theme in library.themes()]


def test_the_opensearch_index_gives_the_same_hits_and_takes_changes(
    stored, seen, opensearch, opensearch_url, index_name
):
    index = json.loads((stored / "opensearch.json").read_bytes())
    body = {"settings": index["settings"], "mappings": index["mappings"], "aliases": {index_name: {}}}
    opensearch.indices.create(index=index["name"].replace(index["alias"], index_name), body=body)
    lines = []
    for document in index["documents"]:
        head = {"_id": document["_id"], "version": document["_version"], "version_type": "external"}
        lines += [{"index": head}, document["_source"]]
    assert not opensearch.bulk(index=index_name, body=lines, refresh=True)["errors"]
    # Each test has an alias of its own, and catalog 0001 notes by alias how far an index has followed it.
    with closing(sqlite3.connect(stored / "library" / "catalog.sqlite")) as catalog, catalog:
        renamed = catalog.execute("UPDATE synced SET place = ? WHERE place = ?", (index_name, index["alias"]))
        assert renamed.rowcount == 1

    with Library(stored / "library", opensearch_url=opensearch_url, opensearch_index=index_name) as library:
        assert views.of_searches(library, seen["searches"]) == seen["searches"]
        library.correct(seen["upload"], add=["Napoli"])
        assert library.search("Napoli")[0].id == seen["upload"]


def test_the_catalog_opens_whole_on_postgresql_too(stored, seen, database_url, opensearch_url, index_name):
    """The release's tables are made there, and filled with the rows of its SQLite file."""
    file = stored / "library" / "catalog.sqlite"
    urls = f"sqlite:///{file}", database_url.replace("://", "+psycopg://", 1)
    embedded, postgresql = (sa.create_engine(url, poolclass=sa.NullPool) for url in urls)
    with embedded.begin() as source, postgresql.begin() as server:
        config = alembic_config()
        config.attributes["connection"] = server
        command.upgrade(config, "0001")
        old, new = sa.MetaData(), sa.MetaData()
        old.reflect(source)
        new.reflect(server)
        for table in new.sorted_tables:
            server.execute(table.delete())
            for row in source.execute(old.tables[table.name].select()).mappings():
                server.execute(table.insert().values({k: v for k, v in row.items() if v is not None}))
            if (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                server.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    file.unlink()

    servers = {"database_url": database_url, "opensearch_url": opensearch_url, "opensearch_index": index_name}
    with Library(stored / "library", **servers) as library:
        assert not differences(views.of_pictures(library), seen["pictures"])
        assert views.of_searches(library, seen["searches"]) == seen["searches"]
        assert library.theme(seen["named theme"]).label == THEME_NAME
        library.add(stored / "photos")
        library.learn()
        assert_keeps_peoples_work(library, seen["pictures"].values())
