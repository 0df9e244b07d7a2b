"""What all the server parts share: their URLs, their optional libraries, and how an outage shows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import SplitResult, urlsplit

from annotator.errors import ThemetagError
from annotator.extras import how_to_install


class Outage(ThemetagError, ConnectionError):
    """A server or a disk cannot be used now. The same work may succeed later, and no picture is to blame."""


class Refusal(ThemetagError):
    """A server turns requests down until somebody changes a setting, there or here."""


def checked_url(url: str | None, setting: str, schemes: Sequence[str]) -> SplitResult:
    """The error does not quote the URL: where it is malformed, any part of it may be the password."""
    with suppress(ValueError):
        parts = urlsplit(url or "")
        has_login_in_place = "@" not in parts.path + parts.query + parts.fragment
        if parts.scheme in schemes and parts.port != 0 and has_login_in_place and "://" in str(url):
            return parts
    raise ThemetagError(
        f"{setting} is missing or malformed: write it as {schemes[0]}://user:password@host:port, "
        "and percent-encode the password"
    )


@contextmanager
def needing_extra(what: str) -> Iterator[None]:
    """Goes around the import of a library that an embedded installation lacks."""
    try:
        yield
    except ImportError as error:
        raise ThemetagError(
            f"{what} needs the server libraries, which are not installed ({error}): "
            + how_to_install("servers")
        ) from error
