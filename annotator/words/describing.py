"""Tells words that describe one thing together (`stone bench`) from a list of things (`dog beach`).

It goes by the words alone, so that no tag on one picture changes how a query is read for the others.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from annotator.words.matching import fold


def is_description(words: Sequence[str]) -> bool:
    typed, kinds = [word.lower() for word in words], _kinds()
    return len(typed) > 1 and bool(
        any(word.endswith("ing") and word.isalpha() and word not in kinds["thing"] for word in typed)
        or kinds["adjective"].intersection(typed)
        or kinds["material"].intersection(typed[:-1])
        or kinds["narrowed"].intersection(map(fold, typed[1:]))
    )


@cache
def _kinds() -> dict[str, set[str]]:
    kinds = defaultdict(set)
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            kind, words = line.split(": ")
            kinds[kind].update(words.split(", "))
    return kinds | {"narrowed": set(map(fold, kinds["narrowed"]))}
