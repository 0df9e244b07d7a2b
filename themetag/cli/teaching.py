"""The commands that give a library pictures and words: add, correct and learn."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotator.methods import MethodName
from themetag.cli.library import (
    LibraryOption,
    PicturesArgument,
    counted,
    emit_failures,
    emit_pictures,
    open_library,
)
from themetag.cli.output import JsonOption, emit, progress_bars, say
from themetag.cli.quality import quality_text, report_text

if TYPE_CHECKING:
    from indexer.records import Added, Retrained

_ENOUGH_TO_MEASURE = 30


def add(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Pictures and folders.", readable=False)
    ],
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="Start from a model that `train` made.")
    ] = None,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Only queue the work, for a worker.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take in pictures and folders, and return when they are searchable.

    Run it again to follow what has changed, or to go on after an interruption. Originals are only read.
    """
    # An encoding thread needs the interpreter for a moment many times a picture, and by default would
    # wait 5 ms for it each time while this one tags.
    sys.setswitchinterval(0.0002)
    with open_library(library) as opened:
        with progress_bars() as progress:
            added = opened.add(paths, model, wait=not no_wait, progress=progress)
        if as_json:
            emit_pictures((picture for picture in opened.pictures_under(paths) if not picture.error), as_json)
    emit_failures(added.failures, as_json)
    if opened.folder.resolve() in (path.resolve() for path in paths):
        say(
            f"{opened.folder} is the library itself, and was passed over: give --library a folder of its own."
        )
    for folder in added.unplugged:
        say(
            f"{folder} is empty, like an unplugged drive, so its pictures stay. `forget` it if they are gone."
        )
    say(_summary(added))
    if added.failures:
        raise typer.Exit(1)


def _summary(added: "Added") -> str:
    counts = {
        "new or changed": added.changed,
        "brought back": added.restored,
        "gone": added.vanished,
        "failed": len(added.failures),
        "passed over (not pictures)": added.passed_over,
    }
    news = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"Found {counted(added.found, 'picture')}: {news or 'nothing has changed'}."


def correct(
    pictures: PicturesArgument,
    add: Annotated[list[str] | None, typer.Option(metavar="WORD", help="They show this. Repeatable.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="WORD", help="They do not. Repeatable.")] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Take back an earlier decision on this word.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record your decision on words. It holds for good, and similar pictures follow it.

    \b
    themetag correct a.jpg b.jpg --add Rex --remove wolf
    """
    if not (add or remove or withdraw):
        raise typer.BadParameter("give --add WORD or --remove WORD")
    with open_library(library) as opened:
        emit_pictures(opened.correct(pictures, add or (), remove or (), withdraw or ()), as_json)


def learn(
    labels: Annotated[
        Path | None,
        typer.Argument(metavar="LABELS", help="A label file, a keyworded folder, or a jsonl export."),
    ] = None,
    method: Annotated[MethodName | None, typer.Option(help="As for `train`.")] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="Encode every picture again with this.")
    ] = None,
    words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Close the vocabulary to this list.")
    ] = None,
    open_words: Annotated[bool, typer.Option("--open-words", help="Open a closed vocabulary again.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to before the last `learn`.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Retrain on people's tags and on LABELS, report the quality before and after, and retag.

    The library keeps its method, encoder and vocabulary unless you name others.
    """
    if (undo and any((labels, method, encoder, words, open_words))) or (words and open_words):
        raise typer.BadParameter("--undo goes alone, and --words does not go with --open-words")
    with open_library(library) as opened, progress_bars() as progress:
        learned = opened.learn(labels, method, encoder, words, undo, open_words, progress)
    for note in (*learned.notes, *learned.report.advice):
        say(note)
    for row in learned.skipped:
        say(f"Left out {row.path}: {row.error}")
    emit(asdict(learned), _learned_text(learned), as_json)
    if learned.skipped:
        raise typer.Exit(1)


def _learned_text(learned: "Retrained") -> str:
    # The report's own figures would stand beside `after`, which is measured in the same way as `before`.
    lines = [f"{learned.method} on {learned.encoder}: {report_text(replace(learned.report, quality=None))}"]
    if learned.labelled:
        lines.insert(0, f"Took in the tags of {counted(learned.labelled, 'picture')}.")
    for when, quality in (("Before", learned.before), ("After", learned.after)):
        if quality:
            lines.append(f"{when}, held out: {quality_text(quality)}")
    if not learned.after or learned.after.pictures < _ENOUGH_TO_MEASURE:
        lines.append("Too few pictures have keywords to measure its quality well.")
    return "\n".join(lines)


COMMANDS = (add, correct, learn)
