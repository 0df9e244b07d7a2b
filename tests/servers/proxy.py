"""An HTTP server on loopback that stands before a real one, and fails when it is told to."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import urllib3

HANG_UP = "hang up"


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


class Proxy(ThreadingHTTPServer):
    """`fault(request)` may wait or change the request. It returns None, HANG_UP, or (status, JSON)."""

    def __init__(self, url, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.fault = lambda request: None
        self.requests = []
        self._real = urlsplit(url)
        self._pool = urllib3.connection_from_url(url, maxsize=8, retries=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients are killed in the middle of requests."""

    def passed_on(self, request):
        headers = dict(request.headers)
        if self._real.username:
            headers |= urllib3.make_headers(basic_auth=unquote(self._real.netloc.rpartition("@")[0]))
        if request.body:
            headers["content-length"] = str(len(request.body))
        return self._pool.urlopen(request.method, request.path, request.body or None, headers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(request)
        fault = self.server.fault(request)
        if fault == HANG_UP:
            self.close_connection = True
            return
        if fault:
            status, data = fault[0], json.dumps(fault[1]).encode()
            headers = {"content-type": "application/json", "content-length": len(data)}
        else:
            real = self.server.passed_on(request)
            status, data, headers = real.status, real.data, real.headers
            if headers.pop("transfer-encoding", None):
                headers["content-length"] = str(len(data))
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer
