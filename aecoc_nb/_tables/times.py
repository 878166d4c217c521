"""Parsing dates and durations written as text."""

# dateutil parses each date. A single date leaves three things open, which are inferred from its
# whole column: the order of day and month, the century, and the time zone.

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import cache, partial
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser as dateutil_parser

from aecoc_nb._tables.numerals import MAX_VALUE_LENGTH

# The start of a date such as 03/04/2024. Groups 1 and 3 are the day and month, in either order.
DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([-/. ])(\d\d?)\2(?=\d\d)")
DATE_KINDS = {"dates": None, "day-first dates": "day-first", "month-first dates": "month-first"}


class CenturyParserInfo(dateutil_parser.parserinfo):
    """dateutil settings that place a two-digit year in the century starting at `first_year`."""

    def __init__(self, first_year: int) -> None:
        super().__init__()
        self.first_year = first_year

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Expand a two-digit year to four digits, and leave any other year unchanged."""
        if century_specified or year >= 100:
            return year
        return self.first_year + (year - self.first_year) % 100


@cache
def make_date_parser(first_year: int) -> dateutil_parser.parser:
    """Return a cached date parser for the century from `first_year`, or dateutil's default for 0."""
    return dateutil_parser.parser(CenturyParserInfo(first_year) if first_year else None)


def parse_date(text: str, order: str | None = None, first_year: int = 0) -> datetime | None:
    """Parse text that states a day, a month and a year, or return None if it does not.

    `2024-03` is that month's first day. `order` is "day-first" or "month-first", and a date that is
    valid only in the other order gives None. A two-digit year falls in the century from
    `first_year`, or else is the one nearest to today.
    """
    with suppress(ValueError):  # the commonest form, and fifty times quicker
        return datetime.fromisoformat(f"{text}-01" if len(text) == len("2024-03") else text)
    if len(text) > MAX_VALUE_LENGTH or sum(map(str.isdigit, text)) < 4:  # 1.2.3 is no date
        return None
    pair = DAY_AND_MONTH.search(text)
    day_first = bool(pair) and order == "day-first"
    parse = partial(
        make_date_parser(first_year).parse,
        re.sub(r"(GMT|UTC)(?=[-+]\d)", "", text),  # or dateutil would flip the offset's sign
        dayfirst=day_first,
        tzinfos=lambda name, offset: offset,  # a name alone, such as CST, may mean several zones
    )
    try:
        # If the text states a day, a month and a year, the defaults have no effect.
        date = parse(default=datetime(2000, 1, 1))
        is_complete = date == parse(default=datetime(2004, 3, 3))
        date.utcoffset()  # it may be out of range
    except (ValueError, ArithmeticError):
        return None
    if pair and order and date.day != int(pair[1 if day_first else 3]):
        return None  # dateutil fell back to the other order
    return date if is_complete else None


YEAR = r"(?P<year>(?:19|20)\d\d)"
PERIOD_FORMS = [
    re.compile(rf"(?P<period>\d\d?)[-/., ]?{YEAR}"),
    re.compile(rf"{YEAR}[-/]?(?P<period>\d\d?)"),
]
DECIMAL_PERIOD = re.compile(rf"{YEAR}[.,](?P<period>0|[1-9]\d?|[12]\d\d|3[0-6]\d)")


def number_periods(texts: Sequence[str], form: re.Pattern[str]) -> list[int]:
    """Convert a year's months, weeks or quarters, such as `01.2023`, to numbers that grow with time.

    The list is empty unless every text has the given form.
    """
    found = [form.fullmatch(text) for text in texts]
    numbers = [1000 * int(one["year"]) + int(one["period"]) for one in found if one]
    return numbers if all(found) else []


def infer_date_order(texts: Iterable[str]) -> str | None:
    """Infer "day-first" or "month-first" from a column's dates, or return None if none shows it.

    `03/04/2024` is ambiguous, but `19/03/2024` in the same column settles the order.
    """
    pairs = [pair for text in texts if (pair := DAY_AND_MONTH.search(text))]
    if any(int(pair[3]) <= 12 < int(pair[1]) for pair in pairs):
        return "day-first"
    if any(int(pair[1]) <= 12 < int(pair[3]) for pair in pairs):
        return "month-first"
    return None


def is_ambiguous_date(text: str) -> bool:
    """Return whether a date is ambiguous between day-first and month-first order."""
    if not DAY_AND_MONTH.search(text):
        return False
    return parse_date(text, "day-first") != parse_date(text, "month-first")


def choose_century_start(years: Iterable[int], this_year: int) -> int:
    """Choose the first year of the 100-year window in which to place a column's two-digit years.

    Two-digit years lie on a circle. The window is the one best centred on them, by whole decades,
    with its centre at most ten years ahead. Years that go nearly all the way round the circle are
    taken to be in the past.
    """
    distinct = set(years)

    def max_distance(centre: int) -> int:
        """Return the distance, modulo 100, from `centre` to the furthest year."""
        return max((abs((year - centre + 50) % 100 - 50) for year in distinct), default=0)

    next_decade = this_year // 10 * 10 + 10
    centre = min(range(next_decade, next_decade - 100, -10), key=max_distance)
    return centre - 50 if max_distance(centre) <= 45 else this_year - 99


@cache
def list_zone_names() -> list[str]:
    """Return the sorted names of the IANA time zones that this machine knows."""
    return sorted(available_timezones() - {"localtime"})  # that one differs between machines


@cache
def get_time_zone(name: str) -> tzinfo | None:
    """Return the time zone for a name such as America/Chicago, or an offset such as +0900."""
    return datetime.strptime(name, "%z").tzinfo if name[0] in "+-" else ZoneInfo(name)


def observes_daylight_saving(name: str) -> bool:
    """Return whether a time zone has different offsets in January and July of this year."""
    year = datetime.now().year
    winter, summer = (datetime(year, month, 1, tzinfo=get_time_zone(name)) for month in (1, 7))
    return winter.utcoffset() != summer.utcoffset()


def infer_time_zone(timestamps: Iterable[datetime]) -> str:
    """Infer the time zone of timestamps, and return its name, or "" if they are all naive.

    Text gives only offsets from UTC. If they differ, as in summer and winter, a zone is sought that
    has them all. Failing that, the most frequent offset is the name.
    """
    # A year such as 1 or 9999 stands for "never", and may overflow in another zone.
    aware = [stamp for stamp in timestamps if stamp.tzinfo and 1 < stamp.year < 9999]
    if not aware:
        return ""
    stated, _ = Counter(str(stamp.tzinfo) for stamp in aware).most_common(1)[0]
    if stated in list_zone_names():
        return stated
    offsets = Counter(stamp.strftime("%z") for stamp in aware)
    if len(offsets) > 1:
        matching = [name for name in list_zone_names() if matches_offsets(name, aware)]
        if matching:
            return max(matching, key=observes_daylight_saving)
    return offsets.most_common(1)[0][0]


def matches_offsets(name: str, timestamps: Sequence[datetime]) -> bool:
    """Return whether a time zone has each timestamp's UTC offset at that timestamp."""
    zone = ZoneInfo(name)
    return all(stamp.astimezone(zone).utcoffset() == stamp.utcoffset() for stamp in timestamps)


def days_since_1970(timestamp: datetime, zone: str) -> float:
    """Convert a timestamp to fractional days since 1970, in the local time of a given zone.

    Patterns such as office hours follow local time, so every row is converted to the training rows'
    zone. If `zone` is empty or the timestamp is naive, it is not converted.
    """
    if zone and timestamp.tzinfo:
        with suppress(OverflowError):
            timestamp = timestamp.astimezone(get_time_zone(zone))
    return (timestamp.replace(tzinfo=None) - datetime(1970, 1, 1)) / timedelta(days=1)


DURATION = re.compile(
    r"(?i)(?=.)(?:(-?\d+) days?,? ?\+?)?"
    r"(?:(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?P<half_day>[ap]m)?)?"
)
ISO_DURATION = re.compile(r"P(?=T?-?\d)(?:(-?\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?)?")


def parse_duration(text: str) -> float | None:
    """Parse a duration into seconds, or return None if the text is not one.

    It may be written as Python, pandas, a spreadsheet or ISO 8601 writes it. A time of day is the
    duration since midnight.
    """
    found = DURATION.fullmatch(text) or ISO_DURATION.fullmatch(text)
    if not found or len(text) > MAX_VALUE_LENGTH:
        return None
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[:4])
    if half_day := found.groupdict().get("half_day"):
        hours = hours % 12 + (12 if half_day.lower() == "pm" else 0)
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
