"""Every fault ends with each accepted picture searchable exactly once, or listed as failed with its cause.

The tests share one library and one worker of two processes, which therefore outlive every fault in turn.
"""

import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from io import BytesIO
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pytest
import sqlalchemy as sa

from indexer.catalog import jobs
from indexer.catalog.database import CatalogUnavailable
from indexer.ingest.identity import hash_content
from indexer.jobs.celery.app import TASK, celery_app
from indexer.servers import Outage
from indexer.store.keys import thumbnail_key
from scripts.servers import PROGRAMS, PostgreSQL, Valkey
from tests.indexer import tiny
from tests.servers import places
from tests.servers.deployment import Deployment
from tests.servers.fixtures import named
from tests.servers.proxy import HANG_UP, Proxy

GATED = 70
"""The width of the pictures at which `holding` stops a worker."""
READING, TAGGING = f"encode-{GATED}", f"tag-{GATED}"
SECRET = "opensearch-password"

shots = count()


class Site(Deployment):
    def upload(self, size=(GATED, 40)):
        file = BytesIO()
        tiny.photo("dog", next(shots)).resize(size).save(file, "PNG")
        return self.library.upload(file.getvalue(), "upload.png").id

    def add(self, pictures, size=(GATED, 40), odd=None, subject="sea"):
        """They are queued in one transaction, and so make one batch."""
        folder = self.folder / f"photos-{next(shots)}"
        folder.mkdir()
        for n in range(pictures):
            tiny.photo(subject, next(shots)).resize(odd if odd and n == 1 else size).save(folder / f"{n}.png")
            tiny.settled(folder / f"{n}.png")
        self.library.add(folder, wait=False)
        return [picture.id for picture in self.library.pictures_under(folder)]

    def leased(self):
        with self.library._backends.catalog.reading() as connection:
            return [job for job in jobs.leased(connection) if job.kind == jobs.Kind.READ]

    def run_leases_out(self):
        with self.library._backends.catalog.writing() as connection:
            connection.execute(sa.update(jobs.table).values(expires=0))

    @contextmanager
    def noticing(self, text):
        """Ends when a worker has logged `text`."""
        start = len(self.log())
        yield
        self.until(lambda: text in self.log()[start:])

    def check(self, ids, failed=()):
        self.settle()
        found = [hit.id for hit in self.library.pictures()]
        assert len(found) == len(set(found)) == self.library.search().total == self.library.status().done
        assert set(ids) - set(found) == set(failed)
        causes = {failure.id: failure.error for failure in self.library.failures()}
        assert causes.keys() & set(ids) == set(failed)
        return causes


@pytest.fixture(scope="module")
def site(tmp_path_factory, opensearch_url):
    """PostgreSQL and Valkey are its own, to restart. OpenSearch and S3 fail behind proxies."""
    s3_url = named("TEST_S3_URL")
    if not PROGRAMS.exists():
        pytest.skip("restarting servers needs the programs that scripts/servers.py installs")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        folder.chmod(0o755)
        postgresql, valkey = PostgreSQL(folder / "postgresql"), Valkey(folder / "valkey")
        for server in (postgresql, valkey):
            stack.callback(server.stop)
            server.start()
            server.wait()
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        tiny.install(patch.setattr)
        places.point_aws_at(s3_url, patch)
        bucket = stack.enter_context(places.bucket())
        search, s3 = (
            stack.enter_context(Proxy(url)) for url in (opensearch_url, os.environ["AWS_ENDPOINT_URL"])
        )
        patch.setenv("AWS_ENDPOINT_URL", s3.url)
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        site = Site(
            tmp_path_factory.mktemp("site"),
            opensearch_url=search.url.replace("//", f"//ann:{SECRET}@"),
            broker_url=valkey.url,
            database_url=postgresql.url,
            store_url=bucket,
        )
        site.postgresql, site.valkey, site.search, site.s3 = postgresql, valkey, search, s3
        site.secrets = [SECRET, postgresql.password, valkey.password, urlsplit(s3_url).password]
        stack.enter_context(site).start_worker(processes=2)
        site.check(site.add(60))
        yield site


@pytest.fixture(autouse=True)
def mended(site):
    """A test that fails halfway must not leave its fault to the next."""
    yield
    for server in (site.postgresql, site.valkey):
        server.start()
        server.wait()
    site.search.fault = site.s3.fault = lambda request: None
    assert [secret for secret in site.secrets if secret in site.log()] == []


def test_fresh_upload_goes_ahead_of_a_backfill(site):
    with site.holding("encode-71"):
        with site.holding(READING) as held:
            first = site.add(1)
            held(1)
            first += site.add(1)
            held(2)
            backfill = site.add(70, size=(71, 40))
            upload = site.upload((64, 64))
        site.until(lambda: site.library.picture(upload).status == "done")
        # A job ends a moment after its picture is done.
        site.until(lambda: site.library.status().jobs["read"] == 70)
        status = site.library.status()
        assert status.queued >= 70 and status.rate > 0
    site.check([*first, *backfill, upload])


def test_child_killed_in_the_middle_of_a_batch_loses_nothing(site):
    with site.holding(READING) as held:
        ids = site.add(5)
        os.kill(held()[0], signal.SIGKILL)
    site.check(ids)


def test_whole_worker_killed_in_the_middle_of_a_batch_is_relieved_from_another_machine(site):
    with site.holding(READING) as held:
        ids = site.add(5)
        held()
        site.kill(site.workers[-1])
    assert len(site.leased()) == 5
    site.start_worker(processes=2, machine="other")
    site.run_leases_out()
    site.check(ids)


def test_broker_restarted_empty_loses_nothing_and_refuses_no_upload(site):
    with site.holding(READING) as held:
        ids = site.add(40)
        held(2)
        ids.append(site.upload())
        site.valkey.stop()
        assert not site.valkey.answers()
        ids.append(site.upload())
        site.valkey.start()
        site.valkey.wait()
    site.check(ids)
    site.check([site.upload()])


def test_opensearch_down_then_busy_then_refusing_one_item_fails_only_that_picture(site):
    with site.noticing("cannot be reached"):
        site.search.fault = lambda request: HANG_UP
        ids = [*site.add(5), site.upload()]
    site.until(lambda: {site.library.picture(id).status for id in ids} == {"done"})
    site.library.correct(ids[0], add=["Skagen"], wait=False)
    assert site.library.status().unsynced >= len(ids)
    with pytest.raises(Outage):
        site.library.search()

    with site.noticing("(429)"):
        site.search.fault = lambda request: (429, {"error": {"type": "rejected_execution_exception"}})

    def spoil(request):
        document = rf'("id":"{ids[1]}","revision":\d+,"deleted":)false'
        request.body = re.sub(document.encode(), rb'\1"perhaps"', request.body)

    site.search.fault = spoil
    assert "OpenSearch refused it" in site.check(ids, failed=[ids[1]])[ids[1]]
    assert ids[0] in [hit.id for hit in site.library.search("Skagen")]

    site.search.fault = lambda request: None
    site.library.retry(wait=False)
    site.check(ids)


def test_postgresql_restarted_in_the_middle_of_a_batch_costs_no_try(site):
    with site.holding(READING) as held:
        ids = site.add(5)
        (holder,) = held()
        site.postgresql.stop()
        with pytest.raises(CatalogUnavailable):
            site.upload()
    site.until(lambda: re.search(rf"process {holder}: .*postgresql.*cannot be used now", site.log()))
    with site.holding(READING) as held:
        site.postgresql.start()
        site.postgresql.wait()
        held()
        assert [job.attempts for job in site.leased()] == [1] * 5
    site.check(ids)


def test_store_that_is_down_costs_no_try(site):
    with site.noticing("THEMETAG_STORE_URL"):
        site.s3.fault = lambda request: HANG_UP
        ids = site.add(2)
        with pytest.raises(Outage):
            site.upload()
    with site.holding(READING) as held:
        # No try gets as far as the gate until its thumbnail can be written.
        site.s3.fault = lambda request: None
        held()
        assert [job.attempts for job in site.leased()] == [1] * 2
    site.check(ids)


def test_job_delivered_twice_and_run_twice_at_once_is_indexed_once(site):
    with site.holding(READING) as held, celery_app(site.library.settings, site.library.status().index) as app:
        ids = site.add(3)
        held(1)
        for _ in range(5):
            app.send_task(TASK)
        # Without the lock file, the other process takes the first for one that died on another machine.
        for lock in site.folder.glob("*/leases/*"):
            lock.unlink(missing_ok=True)
        site.until(lambda: site.run_leases_out() or len(held()) == 2)
    site.check(ids)


def test_picture_that_kills_its_worker_is_set_aside_and_its_batch_mates_succeed(site):
    ids = site.add(5, odd=tiny.DEADLY_SIZE)
    deadly = next(id for id in ids if site.library.picture(id).path.endswith("1.png"))
    assert "stopped its worker 4 times" in site.check(ids, failed=[deadly])[deadly]
    status = site.command("status", "--json", stdout=subprocess.PIPE).communicate()[0]
    assert deadly in [failure["id"] for failure in json.loads(status)["failures"]]
    site.library.forget(deadly)


@pytest.mark.parametrize("gate", [READING, TAGGING])
def test_delete_and_correction_win_over_a_job_that_is_running(site, gate):
    site.library.correct(site.add(8, size=(64, 64), subject="tiger"), add=["tiger"])
    with site.holding(gate) as held:
        corrected, other, *deleted = site.add(10, subject="tiger")
        held()
        paths = [Path(picture.path) for picture in site.library.forget(deleted, wait=False)]
        site.library.correct(corrected, add=["Rex"], remove=["tiger"], wait=False)
    site.check([corrected, other])
    assert corrected in [hit.id for hit in site.library.pictures("Rex")]
    assert {corrected, other, *deleted} & {hit.id for hit in site.library.pictures("tiger")} == {other}
    assert not any(site.library._backends.store.exists(thumbnail_key(hash_content(path))) for path in paths)


def test_index_that_opensearch_has_lost_is_filled_again(site, opensearch):
    opensearch.indices.delete(index=f"{site.library.status().index}-*")
    site.check([site.upload()])


def test_folder_that_the_workers_lack_is_reported(site):
    with site.holding(READING) as held:
        site.add(40)
        held(2)
        (id,) = site.add(1)
        folder = Path(site.library.picture(id).path).parent
        folder.rename(site.folder / "unmounted")
    assert "mount it" in site.check([id], failed=[id])[id]
    (site.folder / "unmounted").rename(folder)
    site.library.retry(wait=False)
    site.check([id])
