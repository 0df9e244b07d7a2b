"""Fixtures over the servers of scripts/servers.py. Each gives a test a place of its own, and clears it."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest

from indexer.settings import read_settings
from scripts.servers import PgBouncer
from tests.servers import places
from tests.servers.proxy import Proxy


def named(variable):
    if not os.environ.get(variable):
        pytest.skip(f'{variable} names no server: run `eval "$(python3 scripts/servers.py start)"` first')
    return os.environ[variable]


@pytest.fixture(scope="session")
def opensearch_url():
    return named("TEST_OPENSEARCH_URL")


@pytest.fixture(scope="session")
def opensearch(opensearch_url):
    from indexer.opensearch.connection import connect

    with closing(connect(read_settings(opensearch_url=opensearch_url))) as client:
        yield client


@pytest.fixture
def index_name(opensearch):
    """Every index whose name begins with it is deleted afterwards."""
    name = f"test-{uuid4().hex[:12]}"
    yield name
    opensearch.indices.delete(index=f"{name}*")


@pytest.fixture
def proxy(opensearch_url):
    """OpenSearch at `proxy.url`, with the faults that a test gives it."""
    with Proxy(opensearch_url) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def broker_url():
    """Each library has a queue of its own on it."""
    return named("TEST_BROKER_URL")


@pytest.fixture
def database_url():
    with places.database(named("TEST_DATABASE_URL")) as url:
        yield url


@pytest.fixture
def pooled_database_url(database_url):
    """The same database, through PgBouncer in transaction mode."""
    if not (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        pytest.skip("pgbouncer is not installed")
    # Pytest's own folders are closed to the user that it runs as.
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        pooler = PgBouncer(Path(folder, "pgbouncer"), Path(program), database_url)
        pooler.start()
        try:
            pooler.wait()
            yield pooler.url
        finally:
            pooler.stop()


@pytest.fixture
def store_url(monkeypatch):
    """An empty bucket, as `s3://NAME`. The AWS_* variables lead to its server, and nowhere else."""
    places.point_aws_at(named("TEST_S3_URL"), monkeypatch)
    with places.bucket() as url:
        yield url


@pytest.fixture
def servers(opensearch_url, broker_url, database_url, store_url):
    """The settings of a new library on all four."""
    return {
        "opensearch_url": opensearch_url,
        "broker_url": broker_url,
        "database_url": database_url,
        "store_url": store_url,
    }


@pytest.fixture
def deployment(tmp_path, servers):
    """It has no worker until the test starts one."""
    from tests.servers.deployment import Deployment

    with Deployment(tmp_path, **servers) as deployment:
        yield deployment
