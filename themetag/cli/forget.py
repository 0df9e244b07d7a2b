"""The `forget` command."""

from typing import Annotated

import typer

from themetag.cli.library import LibraryOption, open_library
from themetag.cli.output import JsonOption, emit, say


def forget(
    pictures: Annotated[list[str], typer.Argument(metavar="PICTURE", help="Paths, IDs or folders.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take pictures out of the library, with their corrections. Their files are not touched.

    Adding their folder again leaves them out; adding the file itself brings a picture back.
    Of a folder's pictures, those with a copy elsewhere stay.
    """
    with open_library(library) as opened:
        forgotten = opened.forget(pictures)
    if not forgotten:
        say("Nothing was forgotten: the pictures there are forgotten already, or have copies elsewhere.")
    for picture in forgotten:
        emit({"id": picture.id, "path": picture.path, "forgotten": True}, f"Forgot {picture.path}", as_json)


COMMANDS = (forget,)
