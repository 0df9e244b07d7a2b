"""One process that serves a library: HTTP, a watcher for each folder, and a worker if there is no broker."""

import os
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from annotator.errors import ThemetagError
from annotator.pictures.names import absolute
from indexer.library import Library
from search_api.app import create_app
from search_api.connections import SILENCE_SECONDS, Connection, allow_open_files
from search_api.limits import MAX_HEAD_BYTES
from search_api.tokens import tokens_for
from search_api.watching import Watcher

BACKGROUND_NICENESS = 10
GRACE_SECONDS = 3
"""How long requests and jobs get to end. A job that is cut off runs again at the next start."""


class Server:
    """Listens from the moment that it is made, and answers during `run`."""

    def __init__(
        self, library: Library, folders: Iterable[Path] = (), host: str = "127.0.0.1", port: int = 0
    ) -> None:
        self._library = library
        self._folders = [_existing(folder) for folder in folders]
        self._socket = _listen(host, port)
        address, port = self._socket.getsockname()[:2]
        self.tokens = tokens_for(library.settings, address)
        name = socket.gethostname() if address in ("0.0.0.0", "::") else host
        self.url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        self._http: uvicorn.Server = uvicorn.Server(
            uvicorn.Config(
                create_app(library, self.tokens, lambda: self._http.should_exit, self._folders),
                http=Connection,
                h11_max_incomplete_event_size=MAX_HEAD_BYTES,
                ws="none",
                lifespan="off",
                log_config=None,
                # Addresses hold tokens, and what people search for.
                access_log=False,
                server_header=False,
                timeout_keep_alive=SILENCE_SECONDS,
                timeout_graceful_shutdown=GRACE_SECONDS,
            )
        )

    def run(self) -> None:
        """Until Ctrl-C, SIGTERM or `stop`."""
        allow_open_files()
        with self._socket, self._background():
            self._http.run([self._socket])

    def stop(self) -> None:
        self._http.should_exit = True

    def _warm_up(self) -> None:
        # What goes wrong here is told to the first search.
        with suppress(ThemetagError):
            self._library.warm_up()

    @contextmanager
    def _background(self) -> Iterator[None]:
        watchers = [Watcher(self._library, folder).run for folder in self._folders]
        tasks = [*watchers, *self._library.background_tasks()]
        stop = threading.Event()
        threads = [
            threading.Thread(target=_behind_requests, args=[task, stop], daemon=True) for task in tasks
        ]
        # Not behind requests, since the threads of the encoder that it loads will serve them.
        threads.append(threading.Thread(target=self._warm_up, daemon=True))
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join(GRACE_SECONDS)


def _behind_requests(task: Callable[[threading.Event], None], stop: threading.Event) -> None:
    """Let a search have a core at once, though an import keeps them all busy."""
    # Only on Linux is niceness a thread's own. The threads that it starts inherit it.
    if sys.platform == "linux":
        os.nice(BACKGROUND_NICENESS)
    task(stop)


def _existing(folder: Path) -> Path:
    if not (path := absolute(folder)).is_dir():
        raise ThemetagError(f"{path} is not a folder: check the name, or plug in its drive")
    return path


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise ThemetagError(
            f"cannot listen on {host}, port {port}: {error.strerror}; choose another with --host or --port"
        ) from error
    # asyncio sets this only on sockets that it made. Without it, small answers wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
