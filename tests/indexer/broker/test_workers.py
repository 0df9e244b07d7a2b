import csv
import json
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import trustme

from indexer.catalog import upkeep
from indexer.jobs.celery.app import celery_app
from indexer.jobs.celery.notifier import Notifier
from indexer.settings import read_settings
from tests.indexer.search.test_library_text import page
from tests.indexer.tiny import fill, guessed, names, save
from tests.servers.deployment import Deployment


def output(site, *arguments):
    process = site.command(*arguments, "--json", stdout=subprocess.PIPE)
    lines = process.communicate()[0].splitlines()
    assert process.returncode == 0, site.log()
    return list(map(json.loads, lines))


def test_workers_do_all_the_tagging_follow_a_new_model_and_stop_when_told(tiny_encoder, deployment, photos):
    library = deployment.library
    paths = fill(photos, ["dog", "sea"], 8)
    library.add(photos, wait=False)
    upload = library.upload(save(photos.parent / "up.jpg", "dog", 99).read_bytes(), "up.jpg")
    assert library.wait_for([upload.id], timeout=0.1)[0].status == "queued"
    assert library.status().jobs["read"] == 17

    workers = [deployment.start_worker(machine=machine) for machine in ("one", "other")]
    deployment.settle()
    library.correct(paths[:4], add=["Rex"])
    library.correct(paths[8:12], add=["sea"])
    assert library.learn(method="multisc").method == "multisc"
    for shot, worker in enumerate(workers, 50):
        library.add(path := save(photos / f"new{shot}.jpg", "dog", shot))
        assert guessed(library.show(path, evidence=False)) == {"Rex"}
        assert path.name in names(library.search("Rex"))
        worker.terminate()
        assert worker.wait() == 0
    assert tiny_encoder.encoded == 0


def test_workers_rename_words_read_text_and_keep_snapshots(tiny_encoder, deployment, photos):
    library = deployment.library
    for shot in range(3):
        save(photos / f"dog{shot}.jpg", "dog", shot, keywords=["hound"])
    page(photos / "Screenshot 1.jpg", "Invoice 4471")
    library.add(photos, wait=False)
    deployment.start_worker()
    deployment.settle()
    assert names(library.search("invoice")) == ["Screenshot 1.jpg"]

    with library._catalog.writing() as connection:
        connection.execute(upkeep.table.update().values(due=1))
    library.change_word("hound", rename="Rex", wait=False)
    deployment.settle()
    assert library.snapshots()
    assert names(library.search("Rex source:person")) == ["dog0.jpg", "dog1.jpg", "dog2.jpg"]
    assert tiny_encoder.encoded == 0


def test_one_machine_needs_only_a_broker_and_opensearch(tmp_path, photos, broker_url, opensearch_url):
    fill(photos, ["dog", "sea"], 3)
    with Deployment(tmp_path, broker_url=broker_url, opensearch_url=opensearch_url) as site:
        site.start_worker(machine="api")
        assert [picture["status"] for picture in output(site, "add", photos)] == ["done"] * 6
        assert len(output(site, "search", "folder:photos")) == 6
        assert not (site.library.folder / "search").exists()


def test_rings_do_not_pile_up_while_no_worker_listens(broker_url, index_name):
    app = celery_app(read_settings(broker_url=broker_url), index_name)
    with closing(Notifier(app)) as bell, app.connection_for_write() as connection:
        assert all(bell.notify(2) for _ in range(50))
        queue = app.amqp.default_queue(connection.default_channel)
        assert queue.purge() == 2
        queue.delete()


@pytest.mark.parametrize("trusted", [False, True])
def test_brokers_certificate_is_checked(tmp_path, trusted):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def hears_a_command(listener):
        with listener:
            try:
                with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
                    return bool(connection.recv(1))
            except OSError:
                return False

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"rediss://127.0.0.1:{listener.getsockname()[1]}/0" + trusted * f"?ssl_ca_certs={tmp_path}/ca.pem"
    with ThreadPoolExecutor(1) as pool:
        heard = pool.submit(hears_a_command, listener)
        Notifier(celery_app(read_settings(broker_url=url), "queue")).notify()
        assert heard.result() == trusted


def test_worker_without_a_broker_says_what_to_set(tmp_path):
    with Deployment(tmp_path) as site:
        assert site.start_worker().wait() == 1
        assert "THEMETAG_BROKER_URL" in site.log()


def test_reference_pipeline_from_fc7_features_to_words_and_themes_in_opensearch(
    tmp_path, servers, data, opensearch
):
    """The recipe of docs/servers.md, on a few pictures of three subjects."""

    def showing(word, split, count):
        with (data / "corel5k" / f"{split}.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if word in row["keywords"].split(";")]
        return [(data / "corel5k" / row["path"], row["keywords"]) for row in rows[:count]]

    subjects = ["tiger", "jet", "horses"]
    with (labels := tmp_path / "labels.csv").open("w", encoding="utf-8") as file:
        rows = [row for word in subjects for row in showing(word, "train", 8)]
        csv.writer(file).writerows([("path", "keywords"), *rows])
    (tmp_path / "none").mkdir()

    with Deployment(tmp_path, "themetag", **servers) as site:
        site.start_worker()
        train = ["train", labels, "--method", "multisc", "--encoder", "fc7", "--out", tmp_path / "model"]
        output(site, *train)
        output(site, "add", tmp_path / "none", "--model", tmp_path / "model")
        uploads = {
            word: {
                site.library.upload(path.read_bytes(), path.name).id for path, _ in showing(word, "test", 2)
            }
            for word in subjects
        }
        site.settle()
        status = site.library.status()
        assert (status.method, status.encoder, status.done) == ("multisc", "fc7", 6)
        for word, (one, other) in uploads.items():
            assert {hit.id for hit in site.library.search(word, limit=2)} == {one, other}
            assert site.library.related(one)[0].id == other
            document = opensearch.get(index=status.index, id=one)["_source"]
            assert word in document["words"]
            # A picture of which the model is unsure is in no theme.
            assert site.library.picture(one).themes or site.library.picture(other).themes
            assert set(document.get("theme_ids", ())) == {
                theme.id for theme in site.library.picture(one).themes
            }
