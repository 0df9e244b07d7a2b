"""What only the embedded index must do: live in a folder, through crashes and among other processes."""

import sqlite3
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime

import pytest

from annotator.annotation import Tag
from annotator.errors import ThemetagError
from indexer.search.documents import Deletion, Document, Field
from indexer.search.embedded import EmbeddedIndex
from indexer.search.embedded.snapshot import MANY_HITS
from indexer.search.query import EVERYTHING, Has, Not

# Each write moves the same 300 pictures to a new folder, so a whole commit has exactly one.
WRITER = """
import os, sys
from datetime import datetime
from pathlib import Path
from indexer.search.documents import Document
from indexer.search.embedded import EmbeddedIndex

index, syncs, fsync = EmbeddedIndex(Path(sys.argv[1])), iter(range(int(sys.argv[3]))), os.fsync
os.fsync = lambda file: os._exit(9) if next(syncs, None) is None else fsync(file)
start = index.revision() + 1
for revision in range(start, start + int(sys.argv[2])):
    folders = (f"/{revision}",)
    index.write(Document(f"p{n}", revision, datetime(2024, 1, 1), folders=folders) for n in range(300))
    print(revision, flush=True)
"""


@pytest.fixture
def embedded(tmp_path):
    with closing(EmbeddedIndex(tmp_path)) as index:
        yield index


def start_writer(folder, writes, die_after_syncs=10**9):
    command = [sys.executable, "-c", WRITER, str(folder), str(writes), str(die_after_syncs)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def committed_revision(index):
    page = index.search(EVERYTHING, 5, facets=True)
    [folder] = page.facets.folders
    assert page.total == folder.pictures == 300
    return int(folder.value[1:])


def pictures(numbers, revision=1):
    return [Document(f"p{n}", revision, datetime(2024, 1, 1)) for n in numbers]


def segment_files(folder):
    return list(folder.glob("*.segment"))


def test_reader_sees_only_whole_commits_of_another_process(embedded, tmp_path):
    with start_writer(tmp_path, 60) as writer:
        writer.stdout.readline()
        seen = [committed_revision(embedded)]
        while writer.poll() is None:
            seen.append(committed_revision(embedded))
    assert seen == sorted(seen)
    assert (writer.returncode, committed_revision(embedded)) == (0, 60)


def test_killed_writer_loses_no_finished_write(embedded, tmp_path):
    for writes in (1, 4, 7):
        with start_writer(tmp_path, 10**6) as writer:
            finished = [int(writer.stdout.readline()) for _ in range(writes)]
            writer.kill()
        assert committed_revision(embedded) == embedded.revision() >= finished[-1]


def test_death_between_segment_and_commit_undoes_that_write_and_leaves_no_litter(embedded, tmp_path):
    with start_writer(tmp_path, 5, die_after_syncs=3) as writer:
        assert writer.wait() == 9
    assert committed_revision(embedded) == embedded.revision() == 1
    embedded.write([Deletion("unknown", 2)])
    assert len(segment_files(tmp_path)) == 1


def test_threads_with_shared_and_separate_handles_lose_no_write(embedded, tmp_path):
    def work(thread):
        with closing(EmbeddedIndex(tmp_path)) as own:
            for n in range(15):
                (own if thread % 2 else embedded).write(pictures([f"{thread}-{n}"]))
                assert embedded.profiles([f"p{thread}-{n}"])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    assert embedded.search(EVERYTHING, 0).total == 60


def test_many_writes_leave_few_segments_and_retagging_frees_its_space(embedded, tmp_path):
    for start in range(0, 6000, 100):
        embedded.write(pictures(range(start, start + 100)))
    assert len(segment_files(tmp_path)) <= 8
    embedded.write([Deletion("unknown", 1)])
    before = sum(file.stat().st_size for file in segment_files(tmp_path))
    for revision in range(2, 6):
        for start in range(12):
            embedded.write(pictures(range(start, 6000, 12), revision))
    embedded.write([Deletion("unknown", 1)])
    assert sum(file.stat().st_size for file in segment_files(tmp_path)) < 2 * before
    assert embedded.counts(Field.MONTH) == {"2024-01": 6000}


def from_a_newer_version(folder):
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: segment_files(folder)[0].unlink(),
        lambda folder: segment_files(folder)[0].write_bytes(b""),
        lambda folder: (file := segment_files(folder)[0]).write_bytes(file.read_bytes()[:-40]),
        lambda folder: (folder / "ledger.sqlite").write_bytes(b"not a database" * 100),
        from_a_newer_version,
    ],
)
def test_damaged_index_names_the_way_out_and_a_rebuild_mends_it(embedded, tmp_path, damage):
    embedded.write(pictures(range(10)))
    embedded.close()
    damage(tmp_path)
    with pytest.raises(ThemetagError, match="themetag reindex"):
        embedded.search(EVERYTHING, 1)
    embedded.rebuild(pictures(range(3)))
    assert embedded.search(EVERYTHING, 1).total == 3


def test_facets_of_very_many_hits_are_exact(embedded):
    def document(n):
        tags = tuple(Tag(f"by {k}", 0.9) for k in range(2, 8) if n % k == 0)
        return Document(f"p{n}", 1, datetime(2024, 1 + n % 12, 1), tags)

    size = 4 * MANY_HITS
    embedded.write(map(document, range(size)))
    thirds = Has(Field.WORD, "by 3")
    for query, hits in [(thirds, range(0, size, 3)), (Not(thirds), [n for n in range(size) if n % 3])]:
        facets = embedded.search(query, 0, facets=True).facets
        words = Counter(tag.word for n in hits for tag in document(n).tags)
        assert {count.value: count.pictures for count in facets.words} == words
        assert sum(count.pictures for count in facets.dates) == len(hits)
