"""A real server in a thread, and what its tests ask of it."""

import threading
import time
from contextlib import contextmanager
from io import BytesIO

import httpx2

from search_api.server import Server
from tests.indexer import tiny

SUBJECTS = ("beach", "forest", "city", "snow")
SHOTS = 12
KEYWORDED = 8
"""Of each subject's shots, the first so many carry it as their keyword."""
PATIENCE_SECONDS = 120


@contextmanager
def serving(library, folders=()):
    """Gives a client of the server."""
    server = Server(library, folders)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        with client_of(server.url) as client:
            yield client
    finally:
        server.stop()
        thread.join()


def client_of(url):
    return httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False)


def jpeg(subject, shot, **options):
    file = BytesIO()
    tiny.photo(subject, shot).save(file, "JPEG", quality=95, **options)
    return file.getvalue()


def upload(client, *contents, wait=True, **fields):
    files = [("file", (f"new{number}.jpg", content)) for number, content in enumerate(contents)]
    return client.post("/api/images", files=files, data=fields, params={"wait": wait})


def hits(client, query=""):
    return client.get("/api/search", params={"q": query, "limit": 1000}).raise_for_status().json()["hits"]


def named(client, name):
    return next(hit for hit in hits(client) if hit["path"].endswith(f"/{name}.jpg"))


def ids(pictures):
    return [picture["id"] for picture in pictures]


def words(picture, source):
    return {tag["word"] for tag in picture["tags"] if tag["source"] == source}


def eventually(holds):
    """For what the server's own threads bring about, which send no word of it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)


def idle(client):
    eventually(lambda: not (status := client.get("/api/status").json())["jobs"] and not status["unsynced"])
