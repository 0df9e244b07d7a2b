"""The `themetag` command."""

import sys

import typer

from annotator.errors import ThemetagError
from themetag.cli import enriching, finding, models, servers, serving, teaching, upkeep
from themetag.cli.output import say

app = typer.Typer(
    help="Tag pictures in your own vocabulary, search them, and link them through shared themes.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's help pages and tracebacks would triple the start-up time.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *serving.COMMANDS,
    *teaching.COMMANDS,
    *finding.COMMANDS,
    *upkeep.COMMANDS,
    *servers.COMMANDS,
    *enriching.COMMANDS,
    *models.COMMANDS,
):
    app.command(context_settings={"ignore_unknown_options": command is finding.search})(command)


def main() -> None:
    try:
        app()
    except (ThemetagError, OSError) as error:
        say(f"themetag: {error}")
        sys.exit(1)
