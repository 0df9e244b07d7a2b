"""A web server on loopback that serves pictures, and misbehaves when it is told to."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

from tests.indexer import tiny


def jpeg(subject, shot=0, keywords=()):
    file = BytesIO()
    tiny.photo(subject, shot).save(file, "JPEG", quality=95, xmp=tiny.xmp(keywords) if keywords else b"")
    return file.getvalue()


class Site(ThreadingHTTPServer):
    """A value of `pages` is bytes, or a function of the request that answers it, or returns bytes."""

    request_queue_size = 32

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.asked, self.sent = {}, [], []
        self.ending = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.ending.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients give up in the middle of an answer."""

    def photo(self, subject, shot=0):
        self.pages[f"/{subject}{shot}.jpg"] = jpeg(subject, shot)
        return f"{self.url}/{subject}{shot}.jpg"


def answering(status, **headers):
    return lambda request: request.answer(status, headers=headers)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, answering(404))
        if (data := page(self) if callable(page) else page) is None:
            return
        etag = f'"{hashlib.sha256(data).hexdigest()}"'
        if self.headers["If-None-Match"] == etag:
            self.answer(304)
        else:
            self.server.sent.append(self.path)
            self.answer(200, data, {"ETag": etag})

    def answer(self, status, data=b"", headers=None):
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(data)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
