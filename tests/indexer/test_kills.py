import itertools

import pytest
from PIL import Image

from indexer.catalog import jobs
from indexer.catalog.jobs import Kind, Priority
from indexer.jobs import batch
from indexer.jobs.local import LocalRunner
from indexer.library import Library
from indexer.models.live import Replayed
from tests.indexer.processes import start, survives
from tests.indexer.tiny import DEADLY_SIZE, fill, names, save, settled


def contents(library):
    status = library.status()
    assert (status.queued, status.jobs) == (0, {})
    return (
        sorted((hit.path, hit.tags, len(hit.themes)) for hit in library.pictures()),
        status.done,
        status.failed,
    )


def leases(backends):
    with backends.catalog.reading() as connection:
        return {each.lease for each in jobs.leased(connection)}


@pytest.fixture
def album(photos):
    for shot in range(100, 104):
        for subject in ("dog", "sea"):
            save(photos / f"{subject}{shot}.jpg", subject, shot, keywords=[subject])
    fill(photos, ["dog", "sea"], 2)
    return photos


def test_killed_at_any_stage_add_resumes_at_once_with_nothing_lost_or_doubled(
    library, album, tmp_path, monkeypatch
):
    library.add(album)
    dead, wait = set(), LocalRunner._wait

    def wait_for_the_living(worker, *arguments):
        assert not dead & leases(worker._backends)
        wait(worker, *arguments)

    monkeypatch.setattr(LocalRunner, "_wait", wait_for_the_living)
    # Even moments are before a commit, and odd ones after.
    for moment in itertools.count(0, 3):
        if survives(tmp_path / str(moment), "add", album, dies_at=moment):
            break
        with Library(tmp_path / str(moment)) as resumed:
            dead |= leases(resumed._backends)
            assert resumed.add(album).failures == ()
            assert contents(resumed) == contents(library), moment
    assert moment > 20 and dead


def test_killed_over_and_over_add_still_ends(library, album):
    kills = next(n for n in itertools.count() if survives(library.folder, "add", album, dies_at=3 * n))
    assert kills > 3 and contents(library)[1:] == (12, 0)


@pytest.mark.parametrize("moment", range(0, 16, 5))
def test_killed_while_learning_the_library_is_searchable_and_the_next_add_finishes(
    library, album, tmp_path, moment
):
    library.add(album)
    (tmp_path / "tags.csv").write_text("path,keywords\ndog0.jpg,Rex\n")
    assert not survives(library.folder, "learn", tmp_path / "tags.csv", "multisc", dies_at=moment)
    assert library.search().total == 12
    library.add(album)
    assert contents(library)[1:] == (12, 0)
    assert (library.status().method == "multisc") == (library.search("Rex").total > 0)


def test_a_picture_that_kills_its_worker_is_set_aside_and_its_batch_mates_succeed(library, album):
    Image.new("RGB", DEADLY_SIZE).save(album / "deadly.png")
    settled(album / "deadly.png")
    deaths = next(n for n in range(9) if survives(library.folder, "add", album))
    (failure,) = library.failures()
    assert (deaths, names([failure])) == (
        batch.PICTURE_TRIES,
        ["deadly.png"],
    ) and "stopped its worker" in failure.error
    assert contents(library)[1:] == (12, 1)
    assert survives(library.folder, "learn")


def test_a_picture_that_meets_a_bug_is_set_aside_and_retry_tries_it_again(library, album, monkeypatch):
    annotate = Replayed.annotate

    def with_a_bug(replayed, entries, *stored):
        return 1 / 0 if any("dog0" in e.path for e in entries) else annotate(replayed, entries, *stored)

    with monkeypatch.context() as patch:
        patch.setattr(Replayed, "annotate", with_a_bug)
        assert names(library.add(album).failures) == ["dog0.jpg"]
    assert (library.retry(), contents(library)[1:]) == (1, (12, 0))


def test_several_processes_on_one_new_library_end_well(tiny_encoder, album, tmp_path):
    fill(album, ["car", "hill"], 60)
    processes = [start(tmp_path / "shared", "add", album) for _ in range(3)]
    assert [process.join() or process.exitcode for process in processes] == [0, 0, 0]
    with Library(tmp_path / "shared") as library:
        hits, done, failed = contents(library)
    assert (len({path for path, *_ in hits}), len(hits), done, failed) == (132, 132, 132, 0)


def test_a_lease_from_another_machine_holds_until_it_runs_out(library, album, monkeypatch):
    library.add(album)
    backends = library._backends
    with backends.catalog.writing() as connection:
        jobs.enqueue(connection, Kind.TAG, [1], Priority.FRESH)
        jobs.lease(connection, jobs.next_batch(connection, Priority.ANY, list(Kind)), "elsewhere")
    assert batch.run_batch(backends) == []
    monkeypatch.setattr(jobs, "LEASE_SECONDS", -1)
    with backends.catalog.writing() as connection:
        jobs.renew(connection, "elsewhere")
    assert [(each.subject, each.attempts) for each in batch.run_batch(backends)] == [(1, 1)]
