"""The command that serves a library."""

import logging
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from themetag.cli.library import LibraryOption, open_library
from themetag.cli.output import JsonOption, emit


def serve(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="FOLDER", help="Folders to take in and watch.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the web app and the API, and follow the folders as they change.

    Set THEMETAG_TOKEN to ask for a token of your own, and THEMETAG_READ_TOKEN for one that cannot write.
    """
    from search_api.server import Server

    logging.basicConfig(format="themetag: %(message)s")
    # So that a service manager's stop is as gentle as Ctrl-C, and costs no job an attempt.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_library(library, create=True) as opened, suppress(KeyboardInterrupt):
        server = Server(opened, folders or (), host, port)
        # A token that the user has set is a secret of theirs, which must not reach a log.
        token = server.tokens.full if server.tokens and not opened.settings.token else None
        link = f"{server.url}/?token={token}" if token else server.url
        emit({"url": server.url, "token": token}, f"Open {link} (Ctrl-C stops the server)", as_json)
        server.run()


COMMANDS = (serve,)
