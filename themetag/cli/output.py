"""What commands print: results on standard output, messages and progress on standard error."""

import io
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from annotator.progress import Progress

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

LOG_INTERVAL = 10.0
"""Seconds between progress lines when standard error is not a terminal."""

# File names and keywords must not be able to steer the terminal.
_CONTROL_CHARACTERS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if code not in b"\n\t"}


def allow_any_text() -> None:
    """Pipes and files get UTF-8, and not Windows' code page. An old terminal shows what it can.

    Line ends are left as they are written, or a CSV's would be doubled on Windows.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding, errors = (stream.encoding, "replace") if stream.isatty() else ("utf-8", stream.errors)
            stream.reconfigure(encoding=encoding, errors=errors, newline=None if stream.isatty() else "")


def emit(record: dict[str, Any], text: str, as_json: bool) -> None:
    """Print one result."""
    print(json.dumps(record, default=str) if as_json else _printable(text), flush=True)


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr, flush=True)


def _printable(text: str) -> str:
    return text.translate(_CONTROL_CHARACTERS).encode(errors="replace").decode()


def picture_text(picture: dict[str, Any]) -> str:
    """A picture's record for people: its path, then its tags and its main themes, or its error."""
    lines = [str(picture["path"])]
    if picture.get("error"):
        return f"{lines[0]}\n  failed: {picture['error']}"
    tags = [
        f"{tag['word']} (yours)" if tag["source"] == "person" else f"{tag['word']} {tag['score']:.2f}"
        for tag in picture["tags"]
    ]
    lines.append(f"  tags:   {', '.join(tags) or 'none'}")
    if themes := [f"{theme['id']} ({theme['label']})" for theme in picture["themes"][:3]]:
        lines.append(f"  themes: {'; '.join(themes)}")
    return "\n".join(lines)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage on a terminal; elsewhere a line now and then."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return

    from rich import progress as rich
    from rich.console import Console

    columns = (*rich.Progress.get_default_columns(), rich.MofNCompleteColumn())
    stages: dict[str, rich.TaskID] = {}
    with rich.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bars:

        def show(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage, total=total)
            bars.update(stages[stage], completed=done, total=total, visible=done != total)

        yield show


def _progress_lines() -> Progress:
    last = time.monotonic() - LOG_INTERVAL + 2

    def log(stage: str, done: int, total: int | None) -> None:
        nonlocal last
        # "0 of 1" and "1 of 1" mark the ends of a stage, and say nothing of how far it has come.
        if 0 < done != total and time.monotonic() - last >= LOG_INTERVAL:
            last = time.monotonic()
            say(f"{stage}: {done:,}" + (f" of {total:,}" if total else ""))

    return log
