"""How much may be said of one picture, by its files or by a label file."""

from collections.abc import Collection, Iterable

from annotator.errors import ThemetagError

MAX_KEYWORDS = 5_000
MAX_KEYWORD_LENGTH = 1_000
MAX_CAPTION_LENGTH = 100_000


class PastLimit(ThemetagError):
    """The message names the limit, without the path."""


def check_keywords(keywords: Collection[str]) -> None:
    if len(keywords) > MAX_KEYWORDS:
        raise PastLimit(f"past the limit of {MAX_KEYWORDS:,} keywords for a picture")
    if any(len(keyword) > MAX_KEYWORD_LENGTH for keyword in keywords):
        raise PastLimit(f"past the limit of {MAX_KEYWORD_LENGTH:,} characters for a keyword")


def check_captions(captions: Iterable[str]) -> None:
    if sum(map(len, captions)) > MAX_CAPTION_LENGTH:
        raise PastLimit(f"past the limit of {MAX_CAPTION_LENGTH:,} characters for a picture's captions")
