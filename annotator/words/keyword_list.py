"""The keyword list that Lightroom, Bridge, Capture One and darktable export: a tree, indented by tabs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from annotator.words.matching import composed

# Lightroom's export "with tag options" has four flags before the tabs.
_OPTIONS = re.compile(r"^(?:[YN]?,){4}|^Include On Export,.*", re.MULTILINE)
_INDENTED = re.compile(r'^"?\t+[^\s#]', re.MULTILINE)


@dataclass
class Keyword:
    line: int
    word: str
    parent: str | None
    synonyms: list[str] = field(default_factory=list)


def is_keyword_list(text: str) -> bool:
    return bool(_OPTIONS.match(text) or _INDENTED.search(text.replace("\r", "\n")))


def read_keyword_list(text: str) -> list[Keyword]:
    """A `[category]` only groups keywords. A `{synonym}` that would have two meanings is left out."""
    keywords: list[Keyword] = []
    above: list[tuple[int, Keyword | None]] = []
    for number, depth, name in _lines(text):
        while above and above[-1][0] >= depth:
            above.pop()
        if name[0] + name[-1] == "{}":
            if above and (named := above[-1][1]):
                named.synonyms.append(name[1:-1].strip())
        elif name[0] + name[-1] == "[]":
            above.append((depth, None))
        else:
            # The city of Luxembourg lies under the country.
            parent = next((each.word for _, each in reversed(above) if each and each.word != name), None)
            keywords.append(Keyword(number, name, parent))
            above.append((depth, keywords[-1]))
    meanings = {keyword.word: {""} for keyword in keywords}
    for keyword in keywords:
        for synonym in keyword.synonyms:
            meanings.setdefault(synonym, set()).add(keyword.word)
    for keyword in keywords:
        keyword.synonyms = [each for each in keyword.synonyms if each and meanings[each] == {keyword.word}]
    return keywords


def _lines(text: str) -> Iterator[tuple[int, int, str]]:
    for number, line in enumerate(text.splitlines(), start=1):
        line = _OPTIONS.sub("", line)
        if len(line) > 1 and line[0] == line[-1] == '"':
            line = line[1:-1].replace('""', '"')
        if (name := composed(line)) and not line.startswith("# "):
            yield number, len(line) - len(line.lstrip("\t")), name
