"""The commands that need no library: train, tag and eval."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from annotator.methods import MethodName
from annotator.report import Skipped
from annotator.sparse.coding import Coding
from themetag.cli.output import JsonOption, emit, picture_text, progress_bars, say
from themetag.cli.quality import by_word_text, quality_text, report_text

Labels = Annotated[
    Path,
    typer.Argument(
        metavar="LABELS",
        help="A CSV, TSV or JSON file with `path` and `keywords` or `caption`, or a keyworded folder.",
    ),
]
ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="MODEL", help="A folder that `train` wrote.")
]
WordsOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The only words to use, one a line.")]
ThresholdOption = Annotated[
    float | None,
    typer.Option(metavar="SCORE", help="Show tags from this score up: 0.15 to 0.99. At first 0.5."),
]
ENCODER_HELP = "clip, siglip2, fc7, alexnet, classic, a Hugging Face name or a folder."


def train(
    labels: Labels,
    out: Annotated[
        Path, typer.Option(metavar="MODEL", help="The model's folder. A model there is replaced.")
    ],
    method: Annotated[
        MethodName, typer.Option(help="multisc is the first paper's, hierarchy the second's.")
    ] = "fused",
    encoder: Annotated[str, typer.Option(metavar="NAME", help=ENCODER_HELP)] = "clip",
    words: WordsOption = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="As in the paper: no prefetch, signed codes.")
    ] = False,
    single_layer: Annotated[
        bool, typer.Option("--single-layer", help="Skip layer 1. Gives no themes.")
    ] = False,
    theme_cut: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="X", help="The cosine distance at which themes stop merging."),
    ] = None,
    alpha: Annotated[
        float, typer.Option(min=0, max=1, metavar="X", help="For hierarchy: the weight of diversity.")
    ] = Coding.alpha,
    as_json: JsonOption = False,
) -> None:
    """Build a model from labelled pictures.

    \b
    themetag train keywords.csv --out my-model
    """
    from annotator.annotator import Annotator

    coding = Coding(exact=exact, single_layer=single_layer, theme_cut=theme_cut, alpha=alpha)
    with progress_bars() as progress:
        annotator = Annotator.train(
            labels, out, method=method, encoder=encoder, words=words, coding=coding, progress=progress
        )
    assert annotator.model
    report = annotator.model.report
    record = {"model": out, "method": method, "encoder": annotator.encoder.name, **asdict(report)}
    record["skipped"] = [asdict(each) for each in annotator.skipped]
    emit(record, f"{report_text(report)}\nSaved in {out}", as_json)
    _remark(labels, annotator.notes + report.advice, annotator.skipped)


def tag(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Pictures and folders.")],
    model: ModelOption = None,
    words: WordsOption = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Without a model: {ENCODER_HELP}")
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The N best words, however unsure.")
    ] = None,
    given: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="A word known to be true. May be repeated.")
    ] = None,
    given_theme: Annotated[str | None, typer.Option(metavar="ID", help="A theme known to be true.")] = None,
    diverse: Annotated[bool, typer.Option("--diverse", help="Different aspects, not near-synonyms.")] = False,
    threshold: ThresholdOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print tags, and store nothing. Without a model, the built-in vocabulary is used.

    \b
    themetag tag holiday/ --model my-model
    """
    from annotator.annotator import Annotator

    errors = []
    with progress_bars() as progress:
        annotator = Annotator(model, words=words, encoder=encoder, threshold=threshold, progress=progress)
        for tagged in annotator.tag(
            paths, top=top, given=given or (), given_theme=given_theme, diverse=diverse
        ):
            record = {name: value for name, value in asdict(tagged).items() if value is not None}
            emit(record, picture_text(record), as_json)
            errors.append(tagged.error)
    if not errors:
        say(f"themetag: there is no picture in {', '.join(map(str, paths))}")
    if not errors or any(errors):
        raise typer.Exit(1)


def eval(
    labels: Labels,
    model: ModelOption = None,
    words: WordsOption = None,
    by_word: Annotated[bool, typer.Option("--by-word", help="List every word. JSON always does.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw precision against frequency: PNG, SVG or PDF.")
    ] = None,
    threshold: ThresholdOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge a model on labelled pictures: precision, recall, F1, N+ and mAP, overall and by word.

    \b
    themetag eval test.csv --model my-model --by-word
    """
    from annotator.annotator import Annotator
    from annotator.extras import require

    if plot:
        require("plots", "--plot")
    with progress_bars() as progress:
        evaluation = Annotator(model, words=words, threshold=threshold, progress=progress).eval(labels)
    record = asdict(evaluation)
    lines = [by_word_text(evaluation.by_word)] if by_word else []
    emit(record.pop("quality") | record, "\n\n".join([*lines, quality_text(evaluation.quality)]), as_json)
    if evaluation.unknown_words:
        say(f"Not judged: {len(evaluation.unknown_words)} words that the model does not know.")
    if plot:
        from annotator.evaluation.plot import plot_precision_by_frequency

        plot_precision_by_frequency(evaluation.by_word, plot)
    _remark(labels, evaluation.notes, evaluation.skipped)


def _remark(labels: Path, notes: Sequence[str], skipped: Sequence[Skipped]) -> None:
    """Say what there is to say of the labels. Rows that were left out make the command fail in part."""
    for note in notes:
        say(note)
    for each in skipped:
        say(f"{labels}, row {each.row}: {each.path} was left out: {each.error}")
    if skipped:
        raise typer.Exit(1)


COMMANDS = (train, tag, eval)
