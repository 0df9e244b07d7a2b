"""Servers that somebody else runs: a limited role, a pooler, a limit on requests, and other libraries."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from annotator.errors import ThemetagError
from indexer.catalog.database import Catalog
from indexer.library import Library
from tests.indexer.tiny import fill, names, save
from tests.servers import places


def test_a_role_that_is_limited_to_the_librarys_indexes_is_enough(
    tiny_encoder, photos, tmp_path, proxy, index_name
):
    """As in the security plug-in, a request that names no index is one for all of them."""

    def within_role(request):
        named = [urlsplit(request.path).path.split("/")[1]]
        if named == ["_aliases"]:
            named = re.findall(r'"(?:index|alias)":"(.*?)"', request.body.decode())
        if not all(name.startswith(index_name) for name in named):
            return 403, {
                "error": {"type": "security_exception", "reason": f"no permissions for {request.path}"}
            }
        return None

    proxy.fault = within_role
    with Library(tmp_path / "library", opensearch_url=proxy.url, opensearch_index=index_name) as library:
        library.add(paths := fill(photos, ["dog"], 3))
        library.correct(paths[0], add=["Rex"])
        library.forget(paths[1])
        assert library.reindex() == library.search(facets=True).total == 2
        assert library.words("R") and library.related(paths[0])
    with (
        Library(tmp_path / "library", opensearch_url=proxy.url, opensearch_index="other") as outside,
        pytest.raises(ThemetagError, match=r"no permissions.*role") as refused,
    ):
        outside.search()
    assert "password" not in str(refused.value)


def test_a_document_past_the_request_limit_fails_alone(tiny_encoder, photos, tmp_path, proxy, index_name):
    proxy.fault = lambda request: (
        (413, {}) if "_bulk" in request.path and len(request.body) > 30_000 else None
    )
    fill(photos, ["dog"], 4)
    save(photos / "dog2b.jpg", "dog", 9, [f"{number} {'long ' * 18}word" for number in range(200)])
    with Library(tmp_path / "library", opensearch_url=proxy.url, opensearch_index=index_name) as library:
        library.add(photos)
        assert [(failure.path, "size" in failure.error) for failure in library.failures()] == [
            (str(photos / "dog2b.jpg"), True)
        ]
        assert (library.search().total, library.status().unsynced) == (4, 0)


def test_a_library_works_behind_pgbouncer_in_transaction_mode(
    tiny_encoder, photos, tmp_path, pooled_database_url
):
    paths = fill(photos, ["dog", "sea"], 6)
    with Library(tmp_path / "library", database_url=pooled_database_url) as library:

        def take_in(path):
            id = library.upload(path.read_bytes(), path.name, wait=True).id
            library.correct(id, add=[path.stem])
            return library.picture(id).status

        with ThreadPoolExecutor(3) as pool:
            assert set(pool.map(take_in, paths)) == {"done"}
        assert library.search().total == len(library.changes().changes) == len(paths)


@pytest.fixture
def on_opensearch(tiny_encoder, opensearch, opensearch_url):
    """Opens a library under the index name that it chooses itself."""
    indexes = set()

    def opened(folder, **settings):
        library = Library(folder, opensearch_url=opensearch_url, **settings)
        indexes.add(library.status().index)
        return library

    yield opened
    for index in indexes:
        opensearch.indices.delete(index=f"{index}-*")


def test_a_copy_gets_an_index_of_its_own_and_a_renamed_library_keeps_its_own(on_opensearch, photos, tmp_path):
    with on_opensearch(tmp_path / "original") as original:
        original.add(paths := fill(photos, ["dog"], 3))
        index = original.status().index
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    with on_opensearch(tmp_path / "copy") as copy:
        copy.forget(paths[0])
        assert copy.reindex() == copy.search().total == 2
        own = copy.status().index
    (tmp_path / "original").rename(tmp_path / "renamed")
    with on_opensearch(tmp_path / "renamed") as renamed, on_opensearch(tmp_path / "copy") as copy:
        assert (renamed.status().index, copy.status().index) == (index, own)
        assert (renamed.search().total, copy.search().total) == (3, 2)


def test_a_copy_leaves_alone_the_index_that_its_settings_name(on_opensearch, photos, tmp_path, index_name):
    with on_opensearch(tmp_path / "original", opensearch_index=index_name) as original:
        original.add(paths := fill(photos, ["dog"], 2))
        shutil.copytree(tmp_path / "original", tmp_path / "copy")
        with on_opensearch(tmp_path / "copy", opensearch_index=index_name) as copy:
            for action in (lambda: copy.forget(paths[0]), copy.reindex):
                with pytest.raises(ThemetagError, match="not this library's"):
                    action()
        assert names(original.search()) == ["dog0.jpg", "dog1.jpg"]


def test_a_copy_that_was_made_before_the_move_to_servers_has_another_name(library, tmp_path):
    shutil.copytree(library.folder, tmp_path / "copy")
    with closing(Catalog(library.folder)) as original, closing(Catalog(tmp_path / "copy")) as copy:
        assert copy.server_name != original.server_name == f"themetag-{original.state().id}"


def test_a_copy_of_a_postgresql_database_has_another_name(tmp_path, database_url):
    def server_name(url):
        with closing(Catalog(tmp_path, url)) as catalog:
            return catalog.server_name

    name, server = server_name(database_url), urlsplit(database_url)
    with places.database(server._replace(path="/postgres").geturl(), template=server.path[1:]) as copy:
        assert name == server_name(database_url) != server_name(copy) == server_name(copy)
