"""The command for an OpenSearch index that already exists: enrich."""

import sys
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted, open_library
from themetag.cli.output import JsonOption, emit, progress_bars, say

if TYPE_CHECKING:
    from indexer.enrich.task import Change, Enriched, Task
    from indexer.records import Failure


def enrich(
    index: Annotated[str, typer.Option(metavar="NAME", help="Your index or alias.")],
    image_field: Annotated[
        str, typer.Option(metavar="FIELD", help="Holds a link or a list of links. May be a dotted path.")
    ],
    root: Annotated[
        list[str],
        typer.Option(metavar="PLACE", help="A folder, https://HOST or s3://BUCKET to read from. Repeatable."),
    ],
    in_place: Annotated[bool, typer.Option("--in-place", help="Write into your own documents.")] = False,
    companion: Annotated[
        str | None, typer.Option(metavar="NAME", help="The index to write. [default: themetag-INDEX]")
    ] = None,
    copy_fields: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Your fields to copy into the companion.")
    ] = None,
    keyword_field: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Learn your vocabulary from this field.")
    ] = None,
    query: Annotated[
        str | None, typer.Option(metavar="Q", help="Only these documents: a query string, or query JSON.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after N documents.")] = None,
    rate: Annotated[
        float | None, typer.Option(min=0.001, metavar="N", help="At most N documents a second.")
    ] = None,
    recheck: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="Ask again for pictures fetched longer ago than this."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the objects, and write none.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Keep up with changes until Ctrl-C.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Tag the documents of an index of yours, on the server of THEMETAG_OPENSEARCH_URL.

    Without --in-place it only reads your index, and writes a companion. Dead links are printed.
    Run it again to go on after an interruption, or to write the new tags after `learn`.

    \b
    themetag enrich --index shop --image-field photos.url --root https://cdn.example.com --dry-run --limit 20
    """
    from indexer.enrich.task import Task

    if in_place and (companion or copy_fields):
        raise typer.BadParameter("--companion and --copy-fields do not go with --in-place")
    copied = [field.strip() for fields in copy_fields or () for field in fields.split(",") if field.strip()]
    fields = (index, image_field, root, in_place, companion, copied, keyword_field)
    task = Task(*fields, query=query, limit=limit, rate=rate, recheck=recheck, dry_run=dry_run, follow=follow)
    sys.setswitchinterval(0.0002)  # As in `add`.
    with open_library(library, create=True) as opened, progress_bars() as progress:
        enriched = opened.enrich(**asdict(task), each=partial(_show, dry_run, as_json), progress=progress)
    say(_summary(task, enriched))
    if enriched.failures:
        raise typer.Exit(1)


def _show(dry_run: bool, as_json: bool, news: "Change | Failure") -> None:
    from indexer.records import Failure

    if isinstance(news, Failure):
        emit({"status": "failed"} | asdict(news), f"{news.id}\t{news.path}\t{news.error}", as_json)
    elif dry_run or as_json:
        words = ", ".join(news.themetag["words"]) if news.themetag else ""
        emit({"status": "done"} | asdict(news), f"{news.id}\t{words or 'no words'}", as_json)


def _summary(task: "Task", enriched: "Enriched") -> str:
    counts = [
        f"{'Would make' if task.dry_run else 'Made'} {counted(enriched.written, 'write')} to {task.target}"
    ]
    counts += [counted(enriched.removed, "removal")] if enriched.removed else []
    counts += [counted(len(enriched.failures), "failure")] if enriched.failures else []
    return f"{'; '.join(counts)}."


COMMANDS = (enrich,)
