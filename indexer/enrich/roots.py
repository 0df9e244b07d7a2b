"""The only places that pictures are read from. A link is data that a stranger may have written."""

import os
import re
import stat
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, unquote, urljoin

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError, MaxRetryError
from urllib3.util import Url, parse_url

from annotator.errors import ThemetagError, UnreadablePicture
from annotator.pictures.opening import check_size

AT_ONCE = 8
TIMEOUT_SECONDS = 15.0
"""For a connection, and for each read."""
DEADLINE_SECONDS = 120.0
"""For a whole picture."""
RETRIES = 3
BACK_OFF_SECONDS = 0.5
MAX_REDIRECTS = 5

_PORTS = {"http": 80, "https": 443}
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)

Stamp = dict[str, str]
"""What tells a picture's next version from this one. Empty if its server gives nothing of the kind."""


class Outside(UnreadablePicture):
    def __init__(self, what: str = "it is") -> None:
        super().__init__(f"{what} outside every --root, and was not read")


class Roots:
    def __init__(self, places: Sequence[str]) -> None:
        self._places = [_checked(place) for place in places]
        self._folders = [Path(place) for place in self._places if not _SCHEME.match(place)]
        self._sites = [parse_url(place) for place in self._places if place.startswith("http")]
        self._buckets = [place for place in self._places if place.startswith("s3://")]
        self._s3 = _s3_client() if self._buckets else None
        retries = urllib3.Retry(
            RETRIES,
            backoff_factor=BACK_OFF_SECONDS,
            status_forcelist=(408, 429, 500, 502, 503, 504),
            raise_on_status=False,
            retry_after_max=30,
        )
        self._http = urllib3.PoolManager(maxsize=AT_ONCE, retries=retries, timeout=TIMEOUT_SECONDS)

    def fetch(self, link: str, known: Stamp, into: BinaryIO) -> Stamp | None:
        """None if the picture is still the `known` one. Raises UnreadablePicture. Thread-safe."""
        errors = []
        for place in [link] if _SCHEME.match(link) else [_joined(root, link) for root in self._places]:
            into.seek(0)
            into.truncate()
            try:
                return self._reader(place)(place, known, into)
            except UnreadablePicture as error:
                errors.append(error)
        raise min(errors, key=lambda error: isinstance(error, Outside))

    def close(self) -> None:
        self._http.clear()

    def _reader(self, place: str) -> Callable[[str, Stamp, BinaryIO], Stamp | None]:
        if place.startswith("s3://"):
            return self._from_bucket
        return self._from_site if _SCHEME.match(_file_path(place)) else self._from_folder

    def _from_folder(self, place: str, known: Stamp, into: BinaryIO) -> Stamp | None:
        try:
            path = Path(os.path.realpath(_file_path(place)))
            if not any(map(path.is_relative_to, self._folders)):
                raise Outside()
            if not stat.S_ISREG((status := path.stat()).st_mode):
                raise UnreadablePicture("it is not a file")
            check_size(status.st_size)
            if (stamp := {"file": f"{status.st_size}:{status.st_mtime_ns}"}) == known:
                return None
            file = path.open("rb")
        except (OSError, ValueError) as error:
            raise UnreadablePicture(getattr(error, "strerror", None) or str(error)) from error
        with file:
            _copy(file.read, into)
        return stamp

    def _from_bucket(self, place: str, known: Stamp, into: BinaryIO) -> Stamp | None:
        if self._s3 is None or _climbs(place) or not place.startswith(tuple(self._buckets)):
            raise Outside()
        from botocore.exceptions import BotoCoreError, ClientError

        bucket, _, key = place.removeprefix("s3://").partition("/")
        condition = {"IfNoneMatch": known["ETag"]} if "ETag" in known else {}
        try:
            answer = self._s3.get_object(Bucket=bucket, Key=key, **condition)
            with closing(answer["Body"]) as body:
                check_size(answer["ContentLength"])
                _copy(body.read, into)
        except (BotoCoreError, ClientError) as error:
            if isinstance(error, ClientError) and error.response["Error"]["Code"] == "304":
                return None
            raise UnreadablePicture(str(error)) from error
        return {"ETag": answer["ETag"]}

    def _from_site(self, url: str, known: Stamp, into: BinaryIO) -> Stamp | None:
        headers = {asked: known[given] for given, asked in _VALIDATORS.items() if given in known}
        get = partial(self._http.request, "GET", redirect=False, preload_content=False)
        try:
            for redirects in range(MAX_REDIRECTS + 1):
                if not self._is_on_a_site(url):
                    raise Outside(f"it redirects to {url}, which is" if redirects else "it is")
                with get(url, headers={"User-Agent": "themetag", **headers}) as answer:
                    if answer.status == 304 and headers:
                        answer.drain_conn()  # Or the connection would be closed, not used again.
                        return None
                    if not (location := answer.get_redirect_location()):
                        return _saved(answer, into)
                url = urljoin(url, location)
        except (HTTPError, ValueError) as error:
            cause = error.reason if isinstance(error, MaxRetryError) else error
            raise UnreadablePicture(f"it cannot be fetched: {cause}") from error
        raise UnreadablePicture(f"it redirects more than {MAX_REDIRECTS} times")

    def _is_on_a_site(self, link: str) -> bool:
        """Judged with the parser that the request itself goes through."""
        url = parse_url(link)
        path = url.path or "/"
        return not _climbs(path) and any(
            _origin(url) == _origin(site) and path.startswith(site.path or "/") for site in self._sites
        )


def _checked(place: str) -> str:
    """A root ends with a slash, so that `photos` does not let `photos-private` in."""
    if not _SCHEME.match(path := _file_path(place)):
        if not path or not (folder := Path(path).expanduser().resolve()).is_dir():
            raise ThemetagError(
                f"--root {place} is not a folder: check it, or write a host as https://HOST and a bucket "
                "as s3://BUCKET"
            )
        return str(folder)
    with suppress(LocationParseError):
        url = parse_url(place)
        if url.scheme in (*_PORTS, "s3") and url.host and not (url.auth or url.query or url.fragment):
            return (place if url.scheme == "s3" else url.url).rstrip("/") + "/"
    raise ThemetagError(
        "a --root must be a folder, https://HOST/PATH, http://HOST/PATH or s3://BUCKET/PREFIX, "
        "with no password and no query"
    )


def _file_path(place: str) -> str:
    return unquote(place.removeprefix("file://")) if place.startswith("file://") else place


def _joined(root: str, link: str) -> str:
    if root.startswith("s3://"):
        return root + link.lstrip("/")
    if _SCHEME.match(root):
        # Quoting keeps a colon or a bracket in a file's name from passing for a scheme or a host.
        return urljoin(root, quote(link, safe="/%?&=+,;@", errors="replace"))
    return str(Path(root, link))


def _origin(url: Url) -> tuple[object, ...]:
    return url.scheme, url.host, url.port or _PORTS.get(url.scheme or "")


def _climbs(path: str) -> bool:
    """Whether any server might read `..` in it: some decode twice, or end a name at `\\` or `;`."""
    return ".." in re.split(r"[/\\;]", unquote(unquote(path)))


def _saved(answer: urllib3.BaseHTTPResponse, into: BinaryIO) -> Stamp:
    if answer.status != 200:
        raise UnreadablePicture(f"its server answers {answer.status} {answer.reason}")
    if answer.length_remaining:
        check_size(answer.length_remaining)
    _copy(partial(answer.read1, decode_content=True), into)
    return {name: answer.headers[name] for name in _VALIDATORS if name in answer.headers}


def _copy(read: Callable[[int], bytes], into: BinaryIO) -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while chunk := read(1 << 16):
        into.write(chunk)
        check_size(into.tell())
        if time.monotonic() > deadline:
            raise UnreadablePicture(f"it did not arrive within {DEADLINE_SECONDS:.0f} s")


def _s3_client() -> Any:
    from botocore.config import Config
    from botocore.session import Session

    config = Config(
        connect_timeout=TIMEOUT_SECONDS,
        read_timeout=TIMEOUT_SECONDS,
        retries={"mode": "standard", "max_attempts": RETRIES},
    )
    return Session().create_client("s3", config=config)
