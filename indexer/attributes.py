"""A site's own facts about a picture, such as its seller and its price."""

import math
from collections.abc import Mapping

from annotator.errors import ThemetagError

MAX_ATTRIBUTES = 50
MAX_TEXT = 500
"""Characters in a ref, or in an attribute's name or value."""

Attribute = bool | int | float | str
Attributes = Mapping[str, Attribute]


def as_text(value: Attribute) -> str:
    """As a query writes it. JSON does not tell 42.0 from 42."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def changed(attributes: Attributes, changes: Mapping[str, object]) -> dict[str, Attribute]:
    """None takes an attribute away. Raises ThemetagError for a value or a count that no picture can have."""
    merged = {name: value for name, value in {**attributes, **changes}.items() if value is not None}
    if len(merged) > MAX_ATTRIBUTES:
        raise ThemetagError(f"a picture can have {MAX_ATTRIBUTES} attributes at most, not {len(merged)}")
    return {checked_text(name, "an attribute's name"): _value(name, value) for name, value in merged.items()}


def checked_text(text: str, what: str) -> str:
    if len(text) > MAX_TEXT or not " ".join(text.split()).isprintable():
        raise ThemetagError(f"{what} must be printable text of {MAX_TEXT} characters at most")
    return text


def _value(name: str, value: object) -> Attribute:
    if not isinstance(value, Attribute) or (isinstance(value, float) and not math.isfinite(value)):
        raise ThemetagError(f"the attribute {name!r} must be text, a number, true or false")
    checked_text(as_text(value), f"the attribute {name!r}")
    return value
