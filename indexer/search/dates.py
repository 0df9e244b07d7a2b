"""Dates as people type them: `2024-06..2024-08`, `July 2024`, `summer 2008`, `last year`."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from indexer.search.documents import Field, Flag, month_flag
from indexer.search.query import AllOf, AnyOf, Has, Not, Query, Taken, any_of

LONGEST_DATE = 5
"""In words: `before the 4th of July 2024` has too many."""

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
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
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
    )
]
_SEASON = re.compile(rf"(?P<season>{'|'.join(_SEASONS)}) (?:of )?{_YEAR}")
_DECADE = re.compile(r"(?:(?:the )?(?P<century>18|19|20)|the '?)(?P<decade>\d0)['\u2019]?s")
"""A bare `70s` may be an age."""
_EITHER_WAY = re.compile(rf"(\d\d?)([-/])(\d\d?)\2{_YEAR}")
_RANGE = re.compile(r"(?:from |between )?(.+?)(?:\.\.| to | and |(?<=\d{4}) ?[-–] ?(?=\d{4}))(.+)")
_OPEN = re.compile(r"(before|after|since|until) (.+)")


def dates_in_filter(text: str) -> Query | None:
    """`2024`, `2024-06..2024-08-15`, `..2020`, `2020..`, or dates in words. None if it is no date."""
    first, dots, last = text.lower().partition("..")
    start, end = (_period(side, _STRICT) if side else Taken() for side in (first, last if dots else first))
    if start and end:
        return Taken(start.first, end.last)
    return dates_in_words(text) or month_of_any_year(text)


def dates_in_words(text: str) -> Query | None:
    text = text.lower()
    if period := _period(text):
        return period
    # Some put the day first and some the month, so 3/4/2023 is two days.
    if numbers := _EITHER_WAY.fullmatch(text):
        one, _, other, year = numbers.groups()
        days = [
            day for each in {(one, other), (other, one)} if (day := _period("{}-{}-{}".format(year, *each)))
        ]
        return any_of(sorted(days, key=str)) if days else None
    if season := _SEASON.fullmatch(text):
        return _season(_SEASONS[season["season"]], int(season["year"]))
    # "2008 and 2010" is no range, unless "between" says so.
    if (ends := _RANGE.fullmatch(text)) and (" and " in text) == text.startswith("between"):
        start, end = map(_period, ends.groups())
        return Taken(start.first, end.last) if start and end and start.first <= end.last else None
    if (found := _OPEN.fullmatch(text)) and (period := _period(found[2])):
        second = timedelta(seconds=1)
        return {
            "before": Taken(last=period.first - second),
            "until": Taken(last=period.last),
            "since": Taken(first=period.first),
            "after": Taken(first=period.last + second),
        }[found[1]]
    return None


def month_of_any_year(text: str) -> Query | None:
    """Only by its whole name: `Jan` and `Dec` are people too."""
    name = text.lower()
    return Has(Field.FLAG, month_flag(_MONTHS[name])) if name in _MONTH_NAMES.split() else None


def _period(text: str, *more: re.Pattern[str]) -> Taken | None:
    for pattern in (*more, *_LOOSE):
        if found := pattern.fullmatch(text):
            with suppress(ValueError):
                return _calendar(found.groupdict())
    if decade := _DECADE.fullmatch(text):
        # Without its century, it is the last such decade that has begun.
        this = date.today().year
        first = (
            int(decade["century"] + decade["decade"])
            if decade["century"]
            else this - (this - int(decade["decade"])) % 100
        )
        return _days(date(first, 1, 1), date(first + 9, 12, 31))
    return _recent(text)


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


def _season(first_month: int, year: int) -> Query:
    """The three months of that calendar year, which are half a year apart on the two sides of the equator."""

    def months(first: int) -> Query:
        numbers = ((first + step - 1) % 12 + 1 for step in range(3))
        return any_of([Has(Field.MONTH, f"{year}-{number:02}") for number in numbers])

    south = Has(Field.FLAG, Flag.SOUTH)
    return AnyOf((AllOf((months(first_month), Not(south))), AllOf((months(first_month + 6), south))))
