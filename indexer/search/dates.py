"""Dates as people type them: `2024-06..2024-08`, `July 2024`, `summer 2008`, `last year`."""

import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from indexer.search.documents import Field, Flag, day_flag, month_flag
from indexer.search.query import AllOf, AnyOf, Has, Not, Query, Taken, any_of

Months = list[tuple[int, int]]
"""Each with its year first."""

LONGEST_DATE = 8
"""In words: `from 19 July 2008 to 21 July 2008`."""

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES, start=1)
    for spelling in (name, name[:3], name[:4] if number == 9 else name)
}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
"""The month in which each begins, north of the equator."""

_YEAR = r"(?P<year>18[3-9]\d|19\d\d|20\d\d)"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_TIME = r"(?:t(?P<hour>\d\d):(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
_MONTH_AND_DAY = rf"(?:[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?){_TIME})?)?"
_STRICT = re.compile(rf"(?P<year>\d{{4}}){_MONTH_AND_DAY}")
_LOOSE = [
    re.compile(pattern)
    for pattern in (
        _YEAR + _MONTH_AND_DAY,
        rf"(?:{_DAY} (?:of )?)?{_MONTH},? (?:of )?{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_YEAR} {_MONTH}",
        rf"(?:(?P<day>\d\d?)\.)?(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<month>\d\d?)/{_YEAR}",
        rf"{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)",
    )
]
_ANY_YEAR = [re.compile(pattern) for pattern in (rf"{_DAY} (?:of )?{_MONTH}", rf"{_MONTH} {_DAY}")]
_ENDING = re.compile(rf"(?:\d\S*|(?:{'|'.join((*_MONTHS, *_SEASONS))}|day|week|month|year)\.?)$")
_LEAP_YEAR = "2000"
_SHORT_YEAR = re.compile(r"(?:(?<=[a-z] )['\u2019]|^(\d\d?([-/.])\d\d?\2))(\d\d)$")
"""As in `July '08` and `14/07/24`."""
_SEASON = re.compile(rf"(?P<season>{'|'.join(_SEASONS)}) (?:of )?{_YEAR}")
_DECADE = re.compile(r"(?:(?:the )?(?P<century>18|19|20)|the '?)(?P<decade>\d0)['\u2019]?s")
"""A bare `70s` may be an age."""
_EITHER_WAY = re.compile(rf"(\d\d?)([-/])(\d\d?)\2{_YEAR}")
_RANGE_START = re.compile(r"^(?:from|between) ")
_TO = re.compile(r"\.\.| to | until | ?[-–] ?")
_AND = re.compile(r",? and |, |(?<=\d{4}) (?=\d{4})")
_TWO_MONTHS = re.compile(
    rf"(?:(?P<start>from|between) )?(?P<first>{'|'.join(_MONTH_NAMES)})"
    rf"(?:(?P<and> and )|{_TO.pattern})(?P<last>{'|'.join(_MONTH_NAMES)})"
)
_OPEN = re.compile(r"(before|after|since|until) (.+)")


def dates_in_filter(text: str) -> Query | None:
    """`2024`, `2024-06..2024-08-15`, `..2020`, `2020..`, or dates in words. None if it is no date."""
    first, dots, last = text.lower().partition("..")
    start, end = (_period(side, _STRICT) if side else Taken() for side in (first, last if dots else first))
    if start and end:
        return Taken(start.first, end.last)
    return dates_in_words(text) or month_of_any_year(text)


def dates_in_words(text: str) -> Query | None:
    # The parser tries every run of a query's words.
    if not _ENDING.search(text := text.lower()):
        return None
    text = _SHORT_YEAR.sub(lambda found: f"{found[1] or ''}{_latest_year(found[3])}", text)
    readers = (_one_date, _range, _open_range, _several, _months_of_any_year, _days_of_any_year)
    return next(filter(None, (read(text) for read in readers)), None)


def is_impossible(text: str) -> bool:
    """Whether it is written as a day that the calendar lacks: `31 February 2024`."""
    if text.isdigit() or not _ENDING.search(text := text.lower()):
        return False
    matches = (pattern.fullmatch(text) for pattern in (*_LOOSE, *_ANY_YEAR))
    return any(found and found.groupdict().get("day") for found in matches) and not dates_in_words(text)


def years_of(text: str) -> list[str]:
    """The year or the years of the decade that it is, if any."""
    if decade := _decade(text.lower()):
        return [str(year) for year in range(decade.first.year, decade.last.year + 1)]
    return [text] if re.fullmatch(_YEAR, text) else []


def month_of_any_year(text: str) -> Query | None:
    """Only by its whole name: `Jan` and `Dec` are people too."""
    name = text.lower()
    return Has(Field.FLAG, month_flag(_MONTHS[name])) if name in _MONTH_NAMES else None


def _one_date(text: str) -> Query | None:
    if period := _period(text):
        return period
    # Some put the day first and some the month, so 3/4/2023 is two days.
    if numbers := _EITHER_WAY.fullmatch(text):
        one, _, other, year = numbers.groups()
        days = [
            day for each in {(one, other), (other, one)} if (day := _period("{}-{}-{}".format(year, *each)))
        ]
        return any_of(sorted(days, key=str)) if days else None
    if any(pattern.fullmatch(text) for pattern in _ANY_YEAR) and (day := _period(f"{text} {_LEAP_YEAR}")):
        return Has(Field.FLAG, day_flag(day.first.month, day.first.day))
    if season := _SEASON.fullmatch(text):
        year = int(season["year"])
        return _season(season["season"], lambda first: [(year, (first + n - 1) % 12 + 1) for n in range(3)])
    which, _, name = text.partition(" ")
    if which in ("this", "last") and name in _SEASONS:
        return _season(name, lambda first: _recent_months(which, first, 3))
    if which in ("this", "last") and name in _MONTH_NAMES:
        return _in_months(_recent_months(which, _MONTHS[name], 1))
    return None


def _range(text: str) -> Taken | None:
    """The first end may lean on the second: `June to August 2024`, `14-21 July 2024`."""
    ends = _RANGE_START.sub("", text)
    for joint in (_AND if text.startswith("between") else _TO).finditer(ends):
        first, last = ends[: joint.start()], ends[joint.end() :]
        # July 14 to 15, 2024.
        if end := _span(last) or _period(f"{first.partition(' ')[0]} {last}" if first[:1].isalpha() else ""):
            # November to February begins in the year before.
            earlier = last.replace(str(end.first.year), str(end.first.year - 1))
            starts = (_span(each) for other in (last, earlier) for each in _completed(first, other))
            if start := next((start for start in starts if start and start.first <= end.last), None):
                return Taken(start.first, end.last)
    return None


def _open_range(text: str) -> Taken | None:
    if not ((found := _OPEN.fullmatch(text)) and (period := _span(found[2]))):
        return None
    second = timedelta(seconds=1)
    return {
        "before": Taken(last=period.first - second),
        "until": Taken(last=period.last),
        "since": Taken(first=period.first),
        "after": Taken(first=period.last + second),
    }[found[1]]


def _several(text: str) -> Query | None:
    """No picture has two dates, so `July and August 2024` is either."""
    *others, last = _AND.split(text)
    if not others or not (end := _one_date(last)):
        return None
    dates = [next(filter(None, map(_one_date, _completed(other, last))), None) for other in others]
    return None if None in dates else any_of([*filter(None, dates), end])


def _days_of_any_year(text: str) -> Query | None:
    """Within one month: `14-21 July`."""
    days = _range(f"{text} {_LEAP_YEAR}")
    if not days or (days.first.year, days.first.month) != (days.last.year, days.last.month):
        return None
    numbers = range(days.first.day, days.last.day + 1)
    return any_of([Has(Field.FLAG, day_flag(days.first.month, day)) for day in numbers])


def _months_of_any_year(text: str) -> Query | None:
    """`June to August`, `July and August`."""
    if not (found := _TWO_MONTHS.fullmatch(text)):
        return None
    first, last = _MONTHS[found["first"]], _MONTHS[found["last"]]
    between = [(first + step - 1) % 12 + 1 for step in range((last - first) % 12 + 1)]
    months = (first, last) if found["and"] and found["start"] != "between" else between
    return any_of([Has(Field.FLAG, month_flag(month)) for month in months])


def _completed(text: str, other: str) -> list[str]:
    """The text with ever fewer of another date's last words, and then by itself."""
    words = other.split()
    return [" ".join([text, *words[start:]]) for start in range(1, len(words) + 1)]


def _period(text: str, *more: re.Pattern[str]) -> Taken | None:
    for pattern in (*more, *_LOOSE):
        if found := pattern.fullmatch(text):
            with suppress(ValueError):
                return _calendar(found.groupdict())
    return _decade(text) or _recent(text)


def _span(text: str) -> Taken | None:
    """As the end of a range, a season is the northern one."""
    if not (season := _SEASON.fullmatch(text)):
        return _period(text)
    first = date(int(season["year"]), _SEASONS[season["season"]], 1)
    return _days(first, (first + timedelta(100)).replace(day=1) - timedelta(1))


def _decade(text: str) -> Taken | None:
    if not (found := _DECADE.fullmatch(text)):
        return None
    first = int(found["century"] + found["decade"]) if found["century"] else _latest_year(found["decade"])
    return _days(date(first, 1, 1), date(first + 9, 12, 31))


def _latest_year(two_digits: str) -> int:
    """The last year with these digits that has begun."""
    this = date.today().year
    return this - (this - int(two_digits)) % 100


def _calendar(parts: dict[str, str]) -> Taken:
    given = {name: _MONTHS.get(text) or int(text) for name, text in parts.items() if text}
    year, month = given["year"], given.get("month", 12)
    first = {"month": 1, "day": 1} | given
    last = {"month": month, "day": monthrange(year, month)[1], "hour": 23, "minute": 59, "second": 59} | given
    return Taken(datetime(**first), datetime(**last))  # type: ignore[arg-type]


def _recent(text: str) -> Taken | None:
    today = date.today()
    if text in ("today", "yesterday"):
        day = today - timedelta(text == "yesterday")
        return _days(day, day)
    which, _, unit = text.partition(" ")
    if which not in ("this", "last") or unit not in ("week", "month", "year"):
        return None

    def start(day: date) -> date:
        days_in = {"week": day.isoweekday(), "month": day.day, "year": day.timetuple().tm_yday}[unit]
        return day - timedelta(days_in - 1)

    last = today if which == "this" else start(today) - timedelta(1)
    return _days(start(last), last)


def _days(first: date, last: date) -> Taken:
    return Taken(datetime.combine(first, time.min), datetime.combine(last, time(23, 59, 59)))


def _recent_months(which: str, first: int, count: int) -> Months:
    """`last` is the latest such run of months that has ended, and `this` the latest that has begun."""
    today = date.today()
    latest = today.year * 12 + today.month - 1 - (count if which == "last" else 0)
    start = latest - (latest - (first - 1)) % 12
    return [(month // 12, month % 12 + 1) for month in range(start, start + count)]


def _season(name: str, months_from: Callable[[int], Months]) -> Query:
    """Its months are half a year apart on the two sides of the equator."""
    north, south = (_in_months(months_from(_SEASONS[name] + shift)) for shift in (0, 6))
    is_south = Has(Field.FLAG, Flag.SOUTH)
    return AnyOf((AllOf((north, Not(is_south))), AllOf((south, is_south))))


def _in_months(months: Months) -> Query:
    return any_of([Has(Field.MONTH, f"{year}-{month:02}") for year, month in months])
