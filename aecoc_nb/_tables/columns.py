"""From a column of any type to floats or text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from math import isfinite, isnan, nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._tables import times
from aecoc_nb._tables.cells import NO_NUMBER, Cell, ReadOptions, tidy
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.numerals import PLAIN, Marks, Quantity, better_marks, split_quantity
from aecoc_nb._tables.times import DATE_KINDS

NUMBER_KINDS = {
    "numbers": None,  # with the marks that the cells show
    "decimal-point numbers": Marks(".", ",' "),
    "decimal-comma numbers": Marks(",", ".' "),
}
WORD_KINDS = ["categories", "text"]
KINDS = [*NUMBER_KINDS, "flags", "durations", *DATE_KINDS, *WORD_KINDS]


class Reading(NamedTuple):
    """How a column is read. `fit` settles it."""

    kind: str
    zone: str = ""  # of dates
    first_year: int = 0  # of the hundred that a date's two digits may mean


class Values(NamedTuple):
    name: str
    rows: pd.Index
    numbers: Array  # (N,) NaN where there is none. Dates are in days, and durations in seconds
    text: Array | None = None  # (N,) strings, empty where there is none. None if all would be

    def gaps(self) -> Array:
        no_number = np.isnan(self.numbers)
        return no_number if self.text is None else no_number & (self.text == "")

    def texts(self) -> list[str]:
        return [""] * len(self.rows) if self.text is None else self.text.tolist()


FEW_CELLS = 100  # up to here, a dict is quicker than pandas


class Distinct(NamedTuple):
    """A column, as its distinct cells and each row's position among them."""

    column: pd.Series
    cells: list[Cell]
    positions: Array

    def texts(self) -> list[str]:
        return [*map(cell_text, self.cells)]

    def by_row(self, parsed: Sequence[object], dtype: type) -> Array:
        return np.array(parsed, dtype)[self.positions]

    def values(self, numbers: Sequence[float], words: Sequence[str]) -> Values:
        text = self.by_row(words, object) if any(words) else None
        return Values(self.column.name, self.column.index, self.by_row(numbers, float), text)

    def error(self, k: int, fault: str, *remedies: Remedy) -> TableError:
        """About the first row that has the k-th cell."""
        row, name = self.column.index[np.argmax(self.positions == k)], self.column.name
        cause = f"Row {row} of {name!r} holds {self.cells[k]!r}, {fault}."
        return TableError(cause, *remedies, column=name)


def distinct_cells(column: pd.Series) -> Distinct:
    if len(column) > FEW_CELLS and column.dtype != object:
        positions, found = column.factorize(use_na_sentinel=False)
        return Distinct(column, [*map(tidy, found.tolist())], positions)
    # Tidied first, a list has a hash, and True differs from 1.
    cells = [cell if type(cell) is str else tidy(cell) for cell in column.tolist()]
    position = {cell: k for k, cell in enumerate(dict.fromkeys(cells))}
    positions = np.fromiter(map(position.__getitem__, cells), int, len(cells))
    return Distinct(column, [*map(tidy, position)], positions)


def cell_text(cell: Cell) -> str:
    """A tidy cell as text, which is empty where it is missing, and 3 for 3.0."""
    if isinstance(cell, str):
        return "" if cell == "?" else cell
    return str(int(cell) if cell % 1 == 0 else cell)


def to_text(column: pd.Series) -> pd.Series:
    distinct = distinct_cells(column)
    return pd.Series(distinct.by_row(distinct.texts(), object), column.index, object, column.name)


FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "1"], 1),
    **dict.fromkeys(["false", "f", "no", "n", "off", "0"], 0),
}


def stated_marks(options: ReadOptions) -> Marks:
    return Marks(options.decimal or ".", options.thousands or "")


def as_floats(column: pd.Series, marks: Marks | None) -> Array | None:
    """The quick way, for a column that has only plain numbers and gaps. None for any other."""
    dtype = column.dtype
    if dtype.kind in "biuf":
        if isinstance(dtype, np.dtype):
            return np.asarray(column.values, dtype=float)
        return column.to_numpy(float, na_value=np.nan)
    if isinstance(dtype, pd.IntervalDtype) and dtype.subtype.kind in "iuf":
        return np.asarray(column.array.mid, dtype=float)
    if dtype.kind == "O" and (marks or PLAIN).decimal == ".":
        cells = column.tolist()
        with suppress(TypeError, ValueError):  # a cell is no text, or no number
            if "_" not in "".join(cells):  # Python alone reads 1_0 as ten
                return np.array([float(cell or "nan") for cell in cells])
    return None


def quantities_in(distinct: Distinct) -> list[Quantity | None]:
    return [split_quantity(cell) if isinstance(cell, str) else None for cell in distinct.cells]


def settle_marks(
    distinct: Distinct, quantities: Sequence[Quantity | None], stated: Marks | None
) -> Marks:
    """The stated marks, or else those that the cells show. Cells that tell against them are refused."""
    marks = stated or PLAIN
    better = better_marks([one for one in quantities if one], marks)
    if not better:
        return marks
    if stated is None and len(better) == 1:
        return better[0]
    k, example = next(
        (k, one)
        for k, one in enumerate(quantities)
        if one and isnan(one.number(marks)) and not isnan(one.number(better[0]))
    )
    remedies = []
    for other in better:
        options = {name: mark for name, mark in other._asdict().items() if mark}
        remedies.append(Remedy(f"(for {example.number(other):.15g})", **options))
    fault = "which has two readings" if len(better) > 1 else "which has other marks than expected"
    if stated not in NUMBER_KINDS.values():  # they are a file's
        fault += ". All columns must use the same marks"
    raise distinct.error(k, fault, *remedies)


def number_and_word(cell: Cell, quantity: Quantity | None, marks: Marks) -> tuple[float, str]:
    if not isinstance(cell, str):
        return (cell, "") if isfinite(cell) else (nan, str(cell))
    if quantity and isfinite(number := quantity.number(marks)):
        return number, quantity.unit
    return nan, word_or_gap(cell)


def word_or_gap(text: str) -> str:
    if text.lower() in ("infinity", "+infinity", "-infinity", "+inf"):
        return str(float(text))
    return "" if text.lower() in NO_NUMBER else text


def read_numbers(column: pd.Series, marks: Marks | None, are_flags: bool = False) -> Values:
    floats = as_floats(column, marks)
    if floats is not None:
        if not (is_infinite := np.isinf(floats)).any():
            return Values(column.name, column.index, floats)
        words = np.select([floats == np.inf, floats == -np.inf], ["inf", "-inf"], "").astype(object)
        return Values(column.name, column.index, np.where(is_infinite, nan, floats), words)
    distinct = distinct_cells(column)
    if are_flags:
        cells = [FLAGS.get(cell_text(cell).lower(), cell) for cell in distinct.cells]
        distinct = distinct._replace(cells=cells)
    quantities = quantities_in(distinct)
    marks = settle_marks(distinct, quantities, marks)
    parsed = [
        number_and_word(*pair, marks) for pair in zip(distinct.cells, quantities, strict=True)
    ]
    return distinct.values([number for number, _ in parsed], [word for _, word in parsed])


def to_numbers(column: pd.Series, marks: Marks, with_units: bool = False) -> Array:
    """NaN for each cell that is not a number under those marks. Nothing is refused."""
    if (floats := as_floats(column, marks)) is not None:
        return floats
    distinct = distinct_cells(column)
    pairs = zip(distinct.cells, quantities_in(distinct), strict=True)
    parsed = [number_and_word(*pair, marks) for pair in pairs]
    return distinct.by_row(
        [number if with_units or not word else nan for number, word in parsed], float
    )


def settle_order(distinct: Distinct) -> str | None:
    """Whether the day or the month is first, or None if it does not matter."""
    texts = distinct.texts()
    if order := times.shown_order(texts):
        return order
    for k, text in enumerate(texts):
        if times.has_two_readings(text):
            remedies = Remedy(dates="day-first"), Remedy(dates="month-first")
            raise distinct.error(k, "whose day and month could be either way round", *remedies)
    return None


def time_values(distinct: Distinct, numbers: Sequence[float | None], kind: str) -> Values:
    """A cell that was not read, and so is None, is a word."""
    if all(number is None for number in numbers):
        for k, cell in enumerate(distinct.cells):
            if not isinstance(cell, str):
                raise distinct.error(k, f"a number of no known unit. Write the {kind} in ISO 8601")
    pairs = zip(distinct.texts(), numbers, strict=True)
    words = [word_or_gap(text) if number is None else "" for text, number in pairs]
    return distinct.values([nan if number is None else number for number in numbers], words)


def read_durations(column: pd.Series) -> Values:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "m":
        return Values(column.name, column.index, column.values / np.timedelta64(1, "s"))
    distinct = distinct_cells(column)
    return time_values(distinct, [*map(times.parse_duration, distinct.texts())], "durations")


def clock_times(column: pd.Series, zone: str) -> Array | None:
    """The quick way, for a column of one of pandas' own types for dates. None for any other."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return np.asarray(column.array.to_timestamp())
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        moments = column.array.tz_convert(times.zone_named(zone)) if zone else column.array
        return np.asarray(moments.tz_localize(None))
    return (
        column.values if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M" else None
    )


def read_dates(column: pd.Series, reading: Reading) -> Values:
    if (clock := clock_times(column, reading.zone)) is not None:
        since_1970 = clock.astype("datetime64[us]") - np.datetime64(0, "D")
        return Values(column.name, column.index, since_1970 / np.timedelta64(1, "D"))
    distinct = distinct_cells(column)
    order = DATE_KINDS[reading.kind] or settle_order(distinct)
    days = []
    for k, text in enumerate(distinct.texts()):
        moment = times.parse_date(text, order, reading.first_year)
        if moment is None and times.parse_date(text):  # in the other order, as more then may be
            raise distinct.error(k, f"in a column of {order} dates", Remedy(missing=text))
        days.append(times.days_since_1970(moment, reading.zone) if moment else None)
    return time_values(distinct, days, "dates")


def read_values(column: pd.Series, reading: Reading, marks: Marks | None = None) -> Values:
    """`marks` are those of a file. Without them, numbers are read as their kind says."""
    if reading.kind in WORD_KINDS:
        distinct = distinct_cells(column)
        return distinct.values([nan] * len(distinct.cells), distinct.texts())
    if reading.kind in DATE_KINDS:
        return read_dates(column, reading)
    if reading.kind == "durations":
        return read_durations(column)
    return read_numbers(column, marks or NUMBER_KINDS.get(reading.kind), reading.kind == "flags")


def blank_missing(column: pd.Series, markers: Sequence[Cell], marks: Marks = PLAIN) -> pd.Series:
    """Empty the cells that the user calls missing. A number matches in any spelling."""
    if not len(markers):
        return column
    markers = [*map(tidy, markers)]
    codes = set()
    for marker in markers:
        number, word = number_and_word(marker, split_quantity(str(marker)), marks)
        if not word:
            codes.add(number)
    is_missing = np.isin(to_numbers(column, marks), list(codes))
    if column.dtype.kind not in "iuf":
        distinct, words = distinct_cells(column), set(map(cell_text, markers))
        is_missing |= distinct.by_row([text in words for text in distinct.texts()], bool)
    return column.mask(is_missing) if is_missing.any() else column


def declared_columns(
    cells: pd.DataFrame, options: ReadOptions, categorical: Iterable[str]
) -> dict[str, pd.Series]:
    """Each column of a file, with its missing values blank and its categories declared."""
    marks = stated_marks(options)
    columns = {
        name: blank_missing(column, options.missing, marks) for name, column in cells.items()
    }
    return columns | {name: to_text(columns[name]).astype("category") for name in categorical}


def as_column(values: Values, reading: Reading) -> pd.Series:
    if reading.kind in WORD_KINDS:
        return pd.Series(values.texts(), values.rows, object)
    column = pd.Series(values.numbers, values.rows)
    if reading.kind == "durations":
        column = pd.Series((values.numbers * 1e6).round().astype("timedelta64[us]"), values.rows)
    elif reading.kind in DATE_KINDS:
        milliseconds = (values.numbers * 86_400_000).round()
        column = pd.Series(milliseconds.astype("datetime64[ms]"), values.rows)
        if reading.zone:  # where the clock repeats an hour, either will be read back alike
            zone, is_summer = times.zone_named(reading.zone), np.zeros(len(column), bool)
            column = column.dt.tz_localize(zone, ambiguous=is_summer, nonexistent="shift_forward")
    if values.text is None:
        return column
    cells = column.tolist()
    for row in np.flatnonzero(values.text != ""):
        number, word = float(values.numbers[row]), values.text[row]
        cells[row] = word if isnan(number) else f"{number!r} {word}"
    return pd.Series(cells, values.rows, object)


LONGEST_CATEGORY = 200  # characters that count; an array gives every text the room of its longest
PLAIN_NUMBER = re.compile(r"\+?0*(-?\d+)(?:\.0*|(\.\d*[1-9])0*)?")


def without_case(category: str) -> str:
    return category[:LONGEST_CATEGORY].casefold() if len(category) > 1 else category


def category_value(category: str) -> str:
    number = PLAIN_NUMBER.fullmatch(category[:LONGEST_CATEGORY])
    return "".join(number.groups("")) if number else without_case(category)


class CategoryIndex:
    def __init__(self, known: Iterable[str]) -> None:
        self.by_name = {name: k for k, name in enumerate(known)}

    @cached_property
    def by_value(self) -> dict[str, int]:
        counts = Counter(map(category_value, self.by_name))
        values = {category_value(name): k for name, k in self.by_name.items()}
        return {value: k for value, k in values.items() if counts[value] == 1}

    def position(self, text: str) -> int:
        return (
            self.by_name[text]
            if text in self.by_name
            else self.by_value.get(category_value(text), -1)
        )

    def positions(self, texts: Sequence[str]) -> Array:
        """Each text's position among the known categories, or -1."""
        found = {text: self.position(text) for text in set(texts)}
        return np.fromiter(map(found.__getitem__, texts), int, len(texts))
