import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from PIL import Image

from annotator.errors import ThemetagError, UnreadablePicture
from indexer.ingest.pixels import Encodings
from indexer.jobs.batch import run_batch
from indexer.library import Library
from indexer.models import retraining
from indexer.models.live import Replayed
from tests.indexer.tiny import fill, names, photo, yours


def jpeg(subject, shot=0, **options):
    photo(subject, shot).save(stream := BytesIO(), "JPEG", **options)
    return stream.getvalue()


def stored_files(library):
    return [
        path
        for kind in ("uploads", "thumbnails")
        for path in (library.folder / kind).rglob("*")
        if path.is_file()
    ]


@pytest.fixture
def serving(library):
    stop = threading.Event()
    thread = threading.Thread(target=library.work, args=(stop,))
    thread.start()
    yield library
    stop.set()
    thread.join()


def test_an_upload_outlives_the_process_that_took_it(library):
    queued = library.upload(jpeg("dog"), "C:\\fakepath\\dog.jpg", ref="A-1", attributes={"seller": 42})
    assert (queued.status, queued.path) == ("queued", "dog.jpg")
    with Library(library.folder) as later:
        assert later.wait_for([queued.id])[0].status == "done"
        assert [hit.id for hit in later.search("seller:42 ref:A-1")] == [queued.id]


def test_the_same_bytes_are_one_picture_unless_their_ref_differs(library, tiny_encoder):
    ids = [library.upload(jpeg("dog"), "a.jpg", ref, wait=True).id for ref in (None, None, "A", "A", "B")]
    assert (ids[0], ids[2], len(set(ids)), tiny_encoder.encoded) == (ids[1], ids[3], 3, 1)
    library.forget(ids[:3])
    assert Image.open(BytesIO(library.thumbnail(ids[4]))).size == (32, 32)
    assert [hit.id for hit in library.search(example=BytesIO(jpeg("dog")))] == [ids[4]]
    library.forget(ids[4])
    assert stored_files(library) == []
    assert library.upload(jpeg("dog"), "a.jpg", wait=True).id == library.search()[0].id == ids[0]


@pytest.mark.parametrize("content", [b"", b"some words"])
def test_what_is_no_picture_is_refused_and_not_stored(library, content):
    with pytest.raises(UnreadablePicture):
        library.upload(content, "a.jpg")
    assert (library.status().pictures, stored_files(library)) == (0, [])


@pytest.mark.parametrize(
    "extra", [{"ref": "\0"}, {"ref": "\ud800"}, {"attributes": {"a": []}}, {"attributes": {"a": "x" * 501}}]
)
def test_a_senseless_ref_or_attribute_is_refused(library, extra):
    with pytest.raises(ThemetagError):
        library.upload(jpeg("dog"), "a.jpg", **extra)


def test_thumbnails_and_previews_carry_no_metadata_even_before_the_job_has_run(library):
    exif = Image.Exif()
    exif[271] = "Secret camera"
    picture = library.upload(jpeg("dog", exif=exif), "a.jpg")
    for made in (library.thumbnail(picture.id), library.preview(picture.id, side=48)):
        assert Image.open(BytesIO(made)).format == "JPEG" and b"Secret" not in made


def test_an_upload_goes_ahead_of_a_backfill(library, photos):
    fill(photos, ["dog"], 5)
    library.add(photos, wait=False)
    assert library.upload(jpeg("sea"), "fresh.jpg", wait=True).status == "done"
    assert (names(library.search()), library.status().queued) == (["fresh.jpg"], 5)


def test_a_remote_store_holds_the_uploads_thumbnails_and_models(tiny_encoder, tmp_path):
    url = f"memory://{tmp_path.name}"
    with Library(tmp_path / "library", store_url=url) as library:
        picture = library.upload(jpeg("dog"), "a.jpg", wait=True)
        library.learn()
        assert library.preview(picture.id).startswith(b"\xff\xd8") and library.search().total == 1
        assert not {"uploads", "thumbnails", "models"} & {path.name for path in library.folder.iterdir()}


def test_many_threads_upload_correct_and_search_beside_a_worker(serving):
    def client(number):
        picture = serving.upload(jpeg("dog", number), f"{number}.jpg", wait=True)
        serving.correct(picture.id, add=[f"word{number}"], wait=False)
        serving.related(picture.id), serving.show(picture.id), serving.themes()
        return serving.search(f"word{number}")[0].id == picture.id

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(client, range(32)))
    serving.retry()
    assert (serving.search().total, serving.status().done, serving.status().jobs) == (32, 32, {})


def test_uploads_and_search_go_on_while_the_library_trains(serving, monkeypatch):
    training, finish, learn = threading.Event(), threading.Event(), retraining.learn

    def slow(catalog, *arguments):
        if serving.status().method:
            training.set()
            finish.wait(60)
        learn(catalog, *arguments)

    monkeypatch.setattr(retraining, "learn", slow)
    serving.upload(jpeg("dog"), "first.jpg", wait=True)
    assert training.wait(60)
    serving.upload(jpeg("sea"), "second.jpg", wait=True)
    assert (names(serving.search()), serving.status().jobs.get("learn")) == (["first.jpg", "second.jpg"], 1)
    finish.set()


@pytest.mark.parametrize("step", ["read", "tag"])
def test_a_delete_or_a_correction_that_races_a_job_wins(library, monkeypatch, step):
    kept, deleted = (library.upload(jpeg(subject), "a.jpg") for subject in ("dog", "sea"))
    module, name = (Encodings, "start") if step == "read" else (Replayed, "annotate")
    original, once = getattr(module, name), threading.Lock()

    def raced(*arguments):
        if once.acquire(blocking=False):
            library.forget(deleted.id, wait=False)
            library.correct(kept.id, add=["Rex"], wait=False)
        return original(*arguments)

    monkeypatch.setattr(module, name, raced)
    library.retry()
    assert [(hit.id, yours(hit)) for hit in library.search()] == [(kept.id, {"Rex"})]
    assert (library.status().pictures, len(stored_files(library))) == (1, 2)


def test_an_upload_that_the_store_has_lost_fails_alone_and_can_be_sent_again(library):
    lost = library.upload(jpeg("dog"), "lost.jpg")
    stored_files(library)[0].unlink()
    assert library.upload(jpeg("sea"), "other.jpg", wait=True).status == "done"
    assert [failure.id for failure in library.failures()] == [lost.id]
    assert library.upload(jpeg("dog"), "lost.jpg", wait=True).status == "done"


def test_one_job_makes_an_upload_searchable(library):
    library.upload(jpeg("sea"), "first.jpg", wait=True)
    id = library.upload(jpeg("dog"), "dog.jpg").id
    assert [job.kind for job in run_batch(library._backends)] == ["read"]
    assert id in [hit.id for hit in library.search().hits]


def test_attributes_cannot_pass_their_limit_over_several_uploads(library):
    content = jpeg("dog")
    first = library.upload(content, "a.jpg", attributes={f"a{n}": n for n in range(50)})
    with pytest.raises(ThemetagError, match="50 attributes"):
        library.upload(content, "a.jpg", attributes={"one more": 1})
    assert library.picture(first.id).attributes == first.attributes
    assert len(list(library.folder.glob("uploads/*/*"))) == 1


def test_a_lack_of_file_descriptors_fails_no_picture(library, monkeypatch):
    def exhausted(*arguments, **options):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    library.upload(jpeg("sea"), "first.jpg", wait=True)
    queued = library.upload(jpeg("dog"), "a.jpg")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="Too many open files"):
        patch.setattr(Image, "open", exhausted)
        library.wait_for([queued.id])
    assert library.wait_for([queued.id])[0].status == "done"
