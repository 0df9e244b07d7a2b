"""Several keywords in one cell of a table: taking them apart, and joining them so that they come back."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from annotator.labels.label_studio import words_in

_SEMICOLON = r"(?<!\\);"
# Not the comma before a person's initials.
_COMMA = r",(?!\s*(?:[^\W\d]\.)+)"
# A list as pandas, NumPy or JSON writes it.
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_NUMBERS = re.compile(r"\[\d[\d,\s]*\]")
_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM.pattern})[,\s]*)*+\]")


def keyword_splitter(cells: Iterable[str]) -> re.Pattern[str]:
    """One separator holds for a whole file, so that "Andersen, H.C." stays whole where others use `;`."""
    text = "".join(cells)
    separator = _SEMICOLON if ";" in text else r"\|" if "|" in text else _COMMA
    return re.compile(rf"{separator}|[\r\n\t]")


def split_keywords(cell: str, splitter: re.Pattern[str]) -> list[str]:
    if cell.startswith(('{"', '[{"')):
        with suppress(ValueError, RecursionError, AttributeError):
            values = json.loads(cell if cell[0] == "[" else f"[{cell}]")
            return [str(word) for value in values for word in words_in(value)]
    if _NUMBERS.fullmatch(cell):
        return re.findall(r"\d+", cell)
    if _LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError):
            return [ast.literal_eval(item) for item in _ITEM.findall(cell)]
    return [word.replace(r"\;", ";") for word in splitter.split(cell)]


def join_keywords(words: Sequence[str]) -> str:
    """A cell that gives these words back, whatever the other rows of its file hold."""
    # The space keeps a word's last backslash from escaping the separator.
    cell = ";".join(word.replace(";", r"\;") + " " * word.endswith("\\") for word in words)
    comes_back = [word.strip() for word in split_keywords(cell, keyword_splitter([cell]))] == [*words]
    return cell if comes_back or not words else f"{cell};"
