"""A file's name or a path as people paste it, with spaces and no quotes: `Day 1/photo (2).jpg`."""

import re
from collections.abc import Callable, Sequence

from indexer.search.clauses import Clause
from indexer.search.query import EVERYTHING, Query, all_of, holding, in_folder
from indexer.search.syntax import Token
from indexer.search.terms import Source

MOST_PATHS = 2
"""Words with a slash or an extension. Each takes many look-ups, so of more only the whole run is tried."""

_EXTENSION = re.compile(r"\S\.[a-z]\w{1,3}$", re.IGNORECASE)


def has_few_paths(tokens: Sequence[Token]) -> bool:
    loose = (token.typed for token in tokens if token.name is None and not token.quoted)
    return 0 < sum("/" in typed or bool(_EXTENSION.search(typed)) for typed in loose) <= MOST_PATHS


def path_clause(text: str, tokens: Sequence[Token], exists: Callable[[Query], bool]) -> Clause | None:
    """None unless the library has such a file or folder."""
    text = text.strip("'")
    folder, slash, name = text.replace("\\", "/").rpartition("/")
    if slash and text.strip("/\\") and exists(in_folder(text)):
        return Clause("folder", text, tokens, in_folder(text))
    file = all_of([holding(name, Source.FILE), in_folder(folder) if folder else EVERYTHING])
    # One word without a folder is found as any other, which also looks in refs and captions.
    if (folder or (" " in name and _EXTENSION.search(name))) and exists(file):
        return Clause("name", text, tokens, file)
    return None
