"""From text to a moment on one clock, in one century."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import cache, partial
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser as dates

from aecoc_nb._tables.numerals import LONGEST_VALUE

DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([-/. ])(\d\d?)\2(?=\d\d)")
DATE_KINDS = {"dates": None, "day-first dates": "day-first", "month-first dates": "month-first"}


class Century(dates.parserinfo):
    """Puts a year of two digits among the hundred from `first_year`."""

    def __init__(self, first_year: int) -> None:
        super().__init__()
        self.first_year = first_year

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if century_specified or year >= 100:
            return year
        return self.first_year + (year - self.first_year) % 100


@cache
def date_parser(first_year: int) -> dates.parser:
    return dates.parser(Century(first_year) if first_year else None)


def parse_date(text: str, order: str | None = None, first_year: int = 0) -> datetime | None:
    """With no `first_year`, a year of two digits is the one nearest to today."""
    with suppress(ValueError):  # the commonest form, and fifty times quicker
        return datetime.fromisoformat(f"{text}-01" if len(text) == len("2024-03") else text)
    if len(text) > LONGEST_VALUE or sum(map(str.isdigit, text)) < 4:  # 1.2.3 is no date
        return None
    pair = DAY_AND_MONTH.search(text)
    day_first = bool(pair) and order == "day-first"
    parse = partial(
        date_parser(first_year).parse,
        re.sub(r"(GMT|UTC)(?=[-+]\d)", "", text),  # or dateutil would turn the offset round
        dayfirst=day_first,
        tzinfos=lambda name, offset: offset,  # a name alone, such as CST, may mean several zones
    )
    try:
        date = parse(default=datetime(2000, 1, 1))
        is_whole = date == parse(default=datetime(2004, 3, 3))
        date.utcoffset()  # it may be out of range
    except (ValueError, ArithmeticError):
        return None
    if pair and order and date.day != int(pair[1 if day_first else 3]):
        return None  # dateutil turned to the other order
    return date if is_whole else None


def shown_order(texts: Iterable[str]) -> str | None:
    pairs = [pair for text in texts if (pair := DAY_AND_MONTH.search(text))]
    if any(int(pair[3]) <= 12 < int(pair[1]) for pair in pairs):
        return "day-first"
    if any(int(pair[1]) <= 12 < int(pair[3]) for pair in pairs):
        return "month-first"
    return None


def has_two_readings(text: str) -> bool:
    if not DAY_AND_MONTH.search(text):
        return False
    return parse_date(text, "day-first") != parse_date(text, "month-first")


def with_month_named(text: str, order: str) -> str:
    """The same date, in a form that has one reading."""
    if not (pair := DAY_AND_MONTH.search(text)) or not (date := parse_date(text, order)):
        return text
    month = dates.parserinfo.MONTHS[date.month - 1][0]
    return f"{text[: pair.start()]}{date.day:02} {month} {text[pair.end() :]}"


def first_year_for(years: Iterable[int], this_year: int) -> int:
    distinct = set(years)

    def reach(centre: int) -> int:
        """How far round the circle the furthest year is."""
        return max((abs((year - centre + 50) % 100 - 50) for year in distinct), default=0)

    next_decade = this_year // 10 * 10 + 10
    centre = min(range(next_decade, next_decade - 100, -10), key=reach)
    return centre - 50 if reach(centre) <= 45 else this_year - 99


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime"})  # that one differs between machines


@cache
def zone_named(name: str) -> tzinfo | None:
    """From a name such as America/Chicago, or an offset such as +0900."""
    return datetime.strptime(name, "%z").tzinfo if name[0] in "+-" else ZoneInfo(name)


def still_has_summer_time(name: str) -> bool:
    year = datetime.now().year
    winter, summer = (datetime(year, month, 1, tzinfo=zone_named(name)) for month in (1, 7))
    return winter.utcoffset() != summer.utcoffset()


def zone_of(moments: Iterable[datetime]) -> str:
    """The name of the moments' zone, which is empty if they have none."""
    # A year such as 1 or 9999 stands for "never", and may overflow in another zone.
    aware = [moment for moment in moments if moment.tzinfo and 1 < moment.year < 9999]
    if not aware:
        return ""
    stated, _ = Counter(str(moment.tzinfo) for moment in aware).most_common(1)[0]
    if stated in zone_names():
        return stated
    offsets = Counter(moment.strftime("%z") for moment in aware)
    if len(offsets) > 1 and (
        fitting := [name for name in zone_names() if has_offsets(name, aware)]
    ):
        return max(fitting, key=still_has_summer_time)
    return offsets.most_common(1)[0][0]


def has_offsets(name: str, moments: Sequence[datetime]) -> bool:
    zone = ZoneInfo(name)
    return all(moment.astimezone(zone).utcoffset() == moment.utcoffset() for moment in moments)


def days_since_1970(moment: datetime, zone: str) -> float:
    """On the clock of that zone. If either has no zone, on the moment's own."""
    if zone and moment.tzinfo:
        with suppress(OverflowError):
            moment = moment.astimezone(zone_named(zone))
    return (moment.replace(tzinfo=None) - datetime(1970, 1, 1)) / timedelta(days=1)


DURATION = re.compile(
    r"(?i)(?=.)(?:(-?\d+) days?,? ?\+?)?"
    r"(?:(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?P<half_day>[ap]m)?)?"
)
ISO_DURATION = re.compile(r"P(?=T?-?\d)(?:(-?\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?)?")


def parse_duration(text: str) -> float | None:
    """In seconds."""
    found = DURATION.fullmatch(text) or ISO_DURATION.fullmatch(text)
    if not found or len(text) > LONGEST_VALUE:
        return None
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[:4])
    if half_day := found.groupdict().get("half_day"):
        hours = hours % 12 + (12 if half_day.lower() == "pm" else 0)
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
