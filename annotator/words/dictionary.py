"""An English dictionary: which words are ordinary ones, and the plurals of nouns.

It is LemmInflect's. That library parses a whole table before its first answer, which takes a seventh of a
second for each, so its tables are searched here.
"""

import gzip
from bisect import bisect_left
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def is_english(word: str) -> bool:
    """Whether the dictionary has it in lower case, unlike names, codes and mistakes."""
    return bool(_forms("lemma", word))


def is_adjective(word: str) -> bool:
    return "ADJ" in _forms("lemma", word)


def singulars(noun: str) -> list[str]:
    """In lower case. Empty for a word that is not known as a noun."""
    return _forms("lemma", noun).get("NOUN", [])


def plurals(noun: str) -> list[str]:
    """In lower case, the usual one first. Those of an unknown noun are guessed."""
    forms = _forms("infl", noun)
    if known := forms.get("NNS") or forms.get("NOUN"):
        return known
    from lemminflect import getAllInflectionsOOV

    return list(getAllInflectionsOOV(noun.lower(), "NOUN")["NNS"])


def _forms(table: str, word: str) -> dict[str, list[str]]:
    """By part of speech. A line is `word,part,form/form`, and the overrides have the last say."""
    start, forms = f"{word.lower()},", {}
    for lines in _lines(table):
        # A hyphen is the character after a comma.
        for line in lines[bisect_left(lines, start) : bisect_left(lines, f"{start[:-1]}-")]:
            _, part, spellings, *_ = line.lower().split(",")
            forms[part.upper()] = spellings.split("/") if spellings else []
    return {} if "," in word else forms


@cache
def _lines(table: str) -> list[list[str]]:
    spec = find_spec("lemminflect")
    assert spec and spec.origin
    folder = Path(spec.origin).with_name("resources")
    listed = gzip.decompress((folder / f"{table}_lu.csv.gz").read_bytes())
    overrides = (folder / f"{table}_overrides.csv").read_bytes()
    return [
        sorted(line for line in text.decode().splitlines() if not line.startswith("#"))
        for text in (listed, overrides)
    ]
