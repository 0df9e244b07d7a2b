"""A list of words with their synonyms and broader words, and the text file that holds one.

    # A comment
    seagull = gull; sea gull < bird
    bird < animal

A backslash takes the special meaning from the character after it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from operator import itemgetter
from pathlib import Path
from textwrap import shorten
from typing import BinaryIO

from annotator.errors import ThemetagError
from annotator.words.keyword_list import is_keyword_list, read_keyword_list
from annotator.words.matching import Matcher, composed
from annotator.words.workbook import is_workbook, sheets_of

MAX_FILE_BYTES = 10_000_000
MAX_WORDS = 100_000
"""Also the most lines in a file."""
MAX_WORD_LENGTH = 200
MAX_BROADER_WORDS = 100

_NAME = r"(?:\\.|[^\\=<;])++"
_NAMES = r"(?:\\.|[^\\=<])++"
_LINE = re.compile(rf"({_NAME})(?:=({_NAMES}))?(?:<({_NAMES}))?;*")
_ANY_NAME = re.compile(_NAME)
_ESCAPE = re.compile(r"\\(.)")
_SPECIAL = re.compile(r"[\\=<;]|^[#\"]")
_QUOTED = re.compile(r'"(?:[^"]|"")++"')


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of a vocabulary."""

    word: str
    synonyms: tuple[str, ...] = ()
    broader: tuple[str, ...] = ()
    """The words directly above: a picture of this word shows them too."""


class Vocabulary:
    def __init__(self, entries: Iterable[Entry], name: str = "the vocabulary") -> None:
        """Repeated words are joined, and a broader word with no entry of its own is given one."""
        self._entries = _joined(entries)
        self._word_named = _word_of_each_name(self._entries.values(), name)
        for entry in list(self._entries.values()):
            broader = tuple(self._word_named.setdefault(word, word) for word in entry.broader)
            self._entries[entry.word] = Entry(entry.word, entry.synonyms, broader)
            for word in broader:
                if word not in self._entries:
                    self._entries[word] = Entry(word)
        self._ancestors = _ancestors(self._entries, name)
        self.words = tuple(self._entries)

    @classmethod
    def of(cls, words: Iterable[str]) -> "Vocabulary":
        """Plain words, with no synonyms or broader words."""
        return cls(map(Entry, words))

    @classmethod
    def parse(cls, text: str, name: str) -> "Vocabulary":
        """Read the file format. `name` stands for the text in errors."""
        entries = list((_read_tree if is_keyword_list(text) else _read_entries)(text, name))
        if len({word for entry in entries for word in (entry.word, *entry.broader)}) > MAX_WORDS:
            raise ThemetagError(f"{name} has over {MAX_WORDS:,} words: keep those that you need")
        return cls(entries, name)

    def to_text(self) -> str:
        return "".join(f"{_write_entry(entry)}\n" for entry in self.entries)

    @property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(self._entries.values())

    def synonyms(self, word: str) -> tuple[str, ...]:
        return self._entries[word].synonyms if word in self._entries else ()

    def broader(self, word: str) -> tuple[str, ...]:
        """Every word above this one, its direct broader words first."""
        return self._ancestors.get(word, ())

    def find(self, typed: str) -> str | None:
        """The word that typed text means, by its own spelling or a synonym's."""
        names = self._matcher.match(typed)
        return self._word_named[names[0]] if names else None

    def names_of(self, typed: str) -> tuple[str, ...]:
        """The word that typed text means, and its synonyms."""
        word = self.find(typed)
        return () if word is None else (word, *self.synonyms(word))

    def spelt_like(self, typed: str) -> tuple[str, ...]:
        """The words, and not the synonyms, whose spelling is nearest."""
        return self._word_matcher.match(typed)

    @cached_property
    def _word_matcher(self) -> Matcher:
        return Matcher(self.words)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._word_named)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.entries == other.entries

    def __hash__(self) -> int:
        return hash(self.entries)


def list_text(source: Path | BinaryIO, name: str) -> str:
    """The text of a word list. `name` stands for it in errors."""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ThemetagError(f"{name} is over {MAX_FILE_BYTES // 10**6} MB: is it really a list of words?")
        if is_workbook(data):
            rows = next(iter(sheets_of(data).values()), [])
            data = "\n".join("\t".join(row).rstrip() for row in rows).encode()
        # By the byte-order mark: Notepad's "Unicode" and PowerShell's `>` are UTF-16.
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise ThemetagError(f"{name} cannot be read as a list of words: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ThemetagError(f"{name} is not UTF-8 text: save it as UTF-8, one word a line") from error
    except ValueError as error:
        raise ThemetagError(f"{name}: {error}") from error
    if len(text.splitlines()) > MAX_WORDS:
        raise ThemetagError(f"{name} has over {MAX_WORDS:,} lines: keep the words that you need")
    return text


def read_vocabulary(path: Path) -> Vocabulary:
    vocabulary = Vocabulary.parse(list_text(path, str(path)), str(path))
    if not vocabulary.words:
        raise ThemetagError(f"{path} has no words: write one word a line")
    return vocabulary


@cache
def built_in_vocabulary() -> Vocabulary:
    return read_vocabulary(Path(__file__).with_name("built_in.txt"))


def _read_entries(text: str, name: str) -> Iterator[Entry]:
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.replace(";", "").strip() or line.lstrip().startswith("#"):
            continue
        try:
            yield _read_entry(line)
        except ValueError as error:
            raise ThemetagError(f"{name}, line {number}: {error}") from error


def _read_tree(text: str, name: str) -> Iterator[Entry]:
    for each in read_keyword_list(text):
        if max(map(len, (each.word, *each.synonyms))) > MAX_WORD_LENGTH:
            raise ThemetagError(f"{name}, line {each.line}: a word has over {MAX_WORD_LENGTH} characters")
        yield Entry(each.word, tuple(each.synonyms), (each.parent,) if each.parent else ())


def _read_entry(line: str) -> Entry:
    if "\0" in line:
        raise ValueError("this is not UTF-8 text: save it as UTF-8, one word a line")
    if "\t" in line.rstrip():
        raise ValueError("tabs between words are not read: write one word a line, as in 'dog < animal'")
    line = composed(line)
    # A spreadsheet puts quotes around a cell that has a comma.
    parts = _LINE.fullmatch(line[1:-1].replace('""', '"') if _QUOTED.fullmatch(line) else line)
    if parts is None:
        raise ValueError(
            f"{line[:60]!r} is not of the form 'word = synonym; synonym < broader word' "
            "(write one word a line, and a backslash before any =, < or ; that is part of a word)"
        )
    word, synonyms, broader = (_read_names(part) if part else () for part in parts.groups())
    if not word:
        raise ValueError("the line starts with no word: write one, or delete the line")
    return Entry(word[0], synonyms, broader)


def _read_names(text: str) -> tuple[str, ...]:
    names = [composed(_ESCAPE.sub(itemgetter(1), name)) for name in _ANY_NAME.findall(text)]
    if any(len(name) > MAX_WORD_LENGTH for name in names):
        raise ValueError(f"a word has over {MAX_WORD_LENGTH} characters: write one word a line")
    return tuple(filter(None, names))


def _write_entry(entry: Entry) -> str:
    parts = {"": (entry.word,), " = ": entry.synonyms, " < ": entry.broader}
    return "".join(
        sign + "; ".join(_SPECIAL.sub(r"\\\g<0>", name) for name in names)
        for sign, names in parts.items()
        if names
    )


def _joined(entries: Iterable[Entry]) -> dict[str, Entry]:
    synonyms, broader = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for entry in entries:
        synonyms[entry.word] += entry.synonyms
        broader[entry.word] += entry.broader
    return {
        word: Entry(word, tuple(dict.fromkeys(synonyms[word])), tuple(dict.fromkeys(broader[word])))
        for word in synonyms
    }


def _word_of_each_name(entries: Iterable[Entry], name: str) -> dict[str, str]:
    entries = list(entries)
    word_named = {entry.word: entry.word for entry in entries}
    for entry in entries:
        for synonym in entry.synonyms:
            if (other := word_named.setdefault(synonym, entry.word)) != entry.word:
                role = "a word of its own" if other == synonym else f"a synonym of {other!r}"
                raise ThemetagError(
                    f"{name}: {synonym!r} is both a synonym of {entry.word!r} and {role}; keep one of the two"
                )
    return word_named


def _ancestors(entries: dict[str, Entry], name: str) -> dict[str, tuple[str, ...]]:
    parents = {word: entry.broader for word, entry in entries.items() if entry.broader}
    ancestors: dict[str, tuple[str, ...]] = {}
    try:
        for word in TopologicalSorter(parents).static_order():
            direct = parents.get(word, ())
            above = (ancestor for parent in direct for ancestor in ancestors[parent])
            ancestors[word] = tuple(dict.fromkeys((*direct, *above)))
            if len(ancestors[word]) > MAX_BROADER_WORDS:
                raise ThemetagError(
                    f"{name}: {word!r} has over {MAX_BROADER_WORDS} words above it; use fewer"
                )
    except CycleError as error:
        circle = shorten(" < ".join(reversed(error.args[1])), 200)
        raise ThemetagError(f"{name}: the broader words go in a circle ({circle}); remove one") from error
    return ancestors
