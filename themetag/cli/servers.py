"""The commands for a library on servers: worker and move."""

from pathlib import Path
from typing import Annotated

import typer

from annotator.errors import ThemetagError
from themetag.cli.library import LibraryOption, counted
from themetag.cli.output import JsonOption, emit, progress_bars


def worker(
    processes: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Each holds the model in memory. [default: one a core]"),
    ] = None,
    heartbeat: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For a health check: touched while the broker answers."),
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a Celery worker on the broker of THEMETAG_BROKER_URL. Start as many as you like.

    Ctrl-C or SIGTERM stops it after the batches in hand. Killing it loses nothing either.
    """
    from indexer.servers import needing_extra
    from indexer.settings import read_settings

    settings = read_settings(library=library)
    if not settings.broker_url:
        raise ThemetagError("a worker needs a broker: set THEMETAG_BROKER_URL, as redis://host:6379/0")
    if heartbeat:
        heartbeat.touch()
    with needing_extra("THEMETAG_BROKER_URL"):
        from indexer.jobs.celery.main import run_worker

    emit({"status": "starting"}, "The worker is starting (Ctrl-C stops it).", as_json)
    raise typer.Exit(run_worker(settings, processes, heartbeat))


def move(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Copy an embedded library, with its corrections and its model, to the servers that are set.

    Those are THEMETAG_DATABASE_URL, THEMETAG_STORE_URL and THEMETAG_OPENSEARCH_URL. Stop `serve` first.
    """
    from indexer.export import moving
    from indexer.settings import read_settings

    with progress_bars() as progress:
        count = moving.move(read_settings(library=library), progress)
    emit({"moved": count}, f"Moved {counted(count, 'picture')}. Keep these settings to use them.", as_json)


COMMANDS = (worker, move)
