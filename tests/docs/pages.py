"""The manual's pages. A fenced block of `sh` or `python` is an example that runs; an indented one is not."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, languages):
    """Pairs of language and text."""
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in fenced if language in languages]
