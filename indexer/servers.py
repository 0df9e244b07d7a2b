"""What all the server parts share: their optional libraries, and how an outage shows."""

from collections.abc import Iterator
from contextlib import contextmanager

from annotator.errors import ThemetagError


class Outage(ThemetagError, ConnectionError):
    """A server cannot be used now. The same work may succeed later, and no picture is to blame."""


@contextmanager
def needing_extra(setting: str) -> Iterator[None]:
    """Goes around the import of a library that an embedded installation lacks."""
    try:
        yield
    except ImportError as error:
        raise ThemetagError(
            f"{setting} is set, but the server libraries are not installed ({error}): "
            'run `pip install ".[servers]"` in themetag\'s folder'
        ) from error
