"""When a picture was taken, by the most trusted of the dates that its files and its name give."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate
from enum import IntEnum, auto

Moment = tuple[int, ...]
"""Year, month, day, hour, minute and second, as far as they are known."""


class Trust(IntEnum):
    """The most trusted first."""

    CORRECTED = auto()
    """The date of the shot in a sidecar, which is where photo programs put a correction."""
    SHOT = auto()
    DIGITISED = auto()
    TAKEOUT = auto()
    NAME = auto()
    SAVED = auto()
    """When the file was last saved, or its sidecar made. A copy keeps this, unlike the file's time."""


# EXIF's 2024:06:01 12:30:00, IPTC's 20240601 123000, and XMP's ISO 8601, which may stop after any part.
_FIELD = re.compile(
    r"(\d{4})(?:[-:/.]?(\d\d?)(?:[-:/.]?(\d\d?)(?:[T :]+(\d\d)[:.]?(\d\d)(?:[:.]?(\d\d))?)?)?)?(?!\d)"
)
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_. ]?|年)(\d\d)(?:\2|月)(\d\d)日?")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d)([-_.])(\d\d)\2((?:19|20)\d\d)(?!\d)")
# After the day: "_123005", " at 12.30.05", " um 12.30.05", " at 1.30.05 PM", " 12h30m05", "123005123".
_TIME_IN_NAME = re.compile(
    r"(?:[-_T., ]{1,3}(?:[^\W\d]{1,3}\.? ){0,2})?"
    r"(?:(\d\d?)[-_.:h](\d\d)[-_.:m](\d\d)|(\d\d)(\d\d)(\d\d)(?:\d{3})?)(?!\d)(?:[\s_]?([AP])\.?M\b)?",
    re.IGNORECASE,
)
# Facebook, WeChat and some cameras name a picture by the milliseconds since 1970.
_MILLISECONDS = re.compile(
    r"(?:fb_img_|img_|mmexport|wx_camera_|screenshot_)?(1[2-9]\d{8})\d{3}(?![^\W_])", re.IGNORECASE
)
_RANDOM_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{10,}", re.IGNORECASE)
_FIRST_PHOTOGRAPH = 1826


def best_date(dates: Iterable[tuple[Trust, Moment]]) -> datetime | None:
    """The first of the most trusted. One without a time takes it from the next that agrees with it."""
    best: Moment = ()
    for _, moment in sorted(dates, key=lambda date: date[0]):
        if moment[: len(best)] == best:
            best = moment
    return _as_datetime(best) if best else None


def date_in_field(text: str) -> Moment:
    """Empty for none. A time zone is dropped, which leaves the clock of the place."""
    if match := _FIELD.match(text.strip()):
        return _sound([int(part) for part in match.groups() if part])
    with suppress(ValueError, IndexError):
        return _sound(list((parsedate(text[:100]) or ())[:6]))  # As PNG recommends.
    return ()


def date_at(seconds: float) -> Moment:
    """By this machine's clock, like the time of a file."""
    # Windows' fromtimestamp knows nothing before 1970.
    moment = datetime.fromtimestamp(max(seconds, 86_400)) + timedelta(seconds=min(seconds - 86_400, 0))
    return tuple(moment.timetuple()[:6])


def date_in_name(name: str) -> Moment:
    """As phones, messengers and screenshot tools write it. 01-02-2019 is unclear, and so gives none."""
    name = _RANDOM_ID.sub("#", name)
    days = [(match, (match[1], match[3], match[4])) for match in _DAY_IN_NAME.finditer(name)]
    for match in _YEAR_LAST.finditer(name):
        month, day = sorted((match[1], match[3]))
        if day > "12" or day == month:
            days.append((match, (match[4], month, day)))
    moments = [_with_time(list(map(int, day)), name[match.end() :]) for match, day in days]
    if counted := _MILLISECONDS.match(name):
        moments.append(date_at(int(counted[1])))
    tomorrow = datetime.now() + timedelta(days=1)
    return next((moment for moment in moments if len(moment) >= 3 and _as_datetime(moment) < tomorrow), ())


def _with_time(day: list[int], rest: str) -> Moment:
    if time := _TIME_IN_NAME.match(rest):
        hour, minute, second = (int(part) for part in time.groups()[:6] if part)
        if time[7]:
            hour = hour % 12 + 12 * (time[7].upper() == "P")
        if len(moment := _sound([*day, hour, minute, second])) == 6:
            return moment
    # A day that runs on into other digits is a serial number.
    return () if rest[:1].isdigit() else _sound(day)


def _sound(parts: list[int]) -> Moment:
    """As much as is a date: IPTC writes 19530700 for July 1953, and a camera with no clock only zeros."""
    for length in (6, 5, 3, 2, 1):
        with suppress(ValueError, OverflowError):
            if parts and _as_datetime(moment := tuple(parts[:length])).year >= _FIRST_PHOTOGRAPH:
                return moment if length >= 3 or not any(parts[length:3]) else ()
    return ()


def _as_datetime(moment: Moment) -> datetime:
    return datetime(*moment, *(1, 1)[len(moment) - 1 :])  # type: ignore[arg-type]
