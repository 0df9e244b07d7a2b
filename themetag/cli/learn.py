"""The `learn` command."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotator.methods import MethodName
from themetag.cli.library import (
    LibraryOption,
    counted,
    open_library,
)
from themetag.cli.models import ThresholdOption
from themetag.cli.output import JsonOption, emit, progress_bars, say
from themetag.cli.quality import quality_text, report_text

if TYPE_CHECKING:
    from indexer.records import Retrained


_ENOUGH_TO_MEASURE = 30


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
    own_words: Annotated[
        bool | None,
        typer.Option("--own-words/--built-in-words", help="Tag only in words that people have used, or not."),
    ] = None,
    threshold: ThresholdOption = None,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to before the last `learn`.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Retrain on people's tags and on LABELS, report the quality before and after, and retag.

    The library keeps its method, encoder, vocabulary and threshold unless you name others.
    """
    is_choice = any((labels, method, encoder, words, threshold, own_words is not None))
    if (undo and (is_choice or open_words)) or (words and open_words):
        raise typer.BadParameter("--undo goes alone, and --words does not go with --open-words")
    with open_library(library, create=is_choice) as opened, progress_bars() as progress:
        learned = opened.learn(
            labels,
            method,
            encoder,
            words,
            undo,
            open_words,
            progress,
            own_words=own_words,
            threshold=threshold,
        )
    for note in (*learned.notes, *learned.report.advice):
        say(note)
    for row in learned.skipped:
        say(f"Left out {row.path}: {row.error}")
    emit(asdict(learned), _learned_text(learned), as_json)
    if learned.skipped:
        raise typer.Exit(1)


def _learned_text(learned: "Retrained") -> str:
    # The report's figures are those of `after`.
    lines = [f"{learned.method} on {learned.encoder}: {report_text(replace(learned.report, quality=None))}"]
    if learned.labelled:
        lines.insert(0, f"Took in the tags of {counted(learned.labelled, 'picture')}.")
    for when, quality in (("Before", learned.before), ("After", learned.after)):
        if quality:
            lines.append(f"{when}, held out: {quality_text(quality)}")
    if not learned.after or learned.after.pictures < _ENOUGH_TO_MEASURE:
        lines.append("Too few different pictures have keywords to measure its quality well.")
    return "\n".join(lines)


COMMANDS = (learn,)
