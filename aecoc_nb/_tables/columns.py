"""Parse a column of any dtype into a typed column, which holds only floats and text."""

# Nothing here guesses a column's kind; `kinds` does that. Each distinct cell is parsed once. The
# work is on lists and arrays, since each call of pandas costs a single row tens of microseconds.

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
from aecoc_nb._tables.cells import NUMERIC_NA_VALUES, Cell, ReadOptions, normalise_cell
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.numerals import (
    PLAIN_MARKS,
    Marks,
    Quantity,
    find_better_marks,
    split_quantity,
)
from aecoc_nb._tables.times import DATE_KINDS

NUMBER_KINDS = {
    "numbers": None,  # with the marks that the cells show
    "decimal-point numbers": Marks(".", ",' "),
    "decimal-comma numbers": Marks(",", ".' "),
}
WORD_KINDS = ["categories", "text"]
KINDS = [*NUMBER_KINDS, "flags", "durations", *DATE_KINDS, *WORD_KINDS]


class ColumnType(NamedTuple):
    """A column's kind, and what else it takes to parse its dates or numbers. `fit` settles it."""

    kind: str
    zone: str = ""  # the time zone on whose clock the dates are read
    first_year: int = 0  # of the hundred that a two-digit year may mean
    marks: Marks = PLAIN_MARKS  # with which the training file wrote its numbers


class TypedColumn(NamedTuple):
    """A parsed column. Each cell is a number, a text, both (`5 kg`) or neither (a missing value)."""

    name: str
    rows: pd.Index
    numbers: Array  # (N,) NaN where there is none. Dates are in days, and durations in seconds
    text: Array | None = None  # (N,) strings, empty where there is none. None if all would be
    type: ColumnType = ColumnType("numbers")
    max_percentage: float = 0.0  # the size of the largest number written with %, as a fraction

    @property
    def kind(self) -> str:
        """The kind of the column, such as "numbers" or "categories"."""
        return self.type.kind

    def is_missing(self) -> Array:
        """Return a mask of the rows that have neither a number nor a text."""
        has_no_number = np.isnan(self.numbers)
        return has_no_number if self.text is None else has_no_number & (self.text == "")

    def texts(self) -> list[str]:
        """List each row's text, which is empty where the row has none."""
        return [""] * len(self.rows) if self.text is None else self.text.tolist()

    def take(self, rows: Array | slice) -> "TypedColumn":
        """Select some of the column's rows, by position."""
        text = None if self.text is None else self.text[rows]
        return self._replace(rows=self.rows[rows], numbers=self.numbers[rows], text=text)

    def to_series(self) -> pd.Series:
        """Convert the parsed values to a pandas Series of floats, dates, durations or text."""
        if self.kind in WORD_KINDS:
            return pd.Series(self.texts(), self.rows, object)
        series = pd.Series(self.numbers, self.rows)
        if self.kind == "durations":
            series = pd.Series((self.numbers * 1e6).round().astype("timedelta64[us]"), self.rows)
        elif self.kind in DATE_KINDS:
            milliseconds = (self.numbers * 86_400_000).round()
            series = pd.Series(milliseconds.astype("datetime64[ms]"), self.rows)
            if self.type.zone:  # where the clock repeats an hour, either shows the same time
                zone, is_summer = times.get_time_zone(self.type.zone), np.zeros(len(series), bool)
                series = series.dt.tz_localize(zone, is_summer, nonexistent="shift_forward")
        if self.text is None:
            return series
        cells = series.tolist()
        for row in np.flatnonzero(self.text != ""):
            number, word = float(self.numbers[row]), self.text[row]
            numeral = re.sub(r"\.\d{3}$", r"\g<0>0", repr(number))  # 1.234 has two readings
            cells[row] = word if isnan(number) else f"{numeral} {word}"
        return pd.Series(cells, self.rows, object)


MAX_ROWS_FOR_DICT = 100  # up to here, a dict finds the distinct cells more quickly than pandas


class DistinctCells:
    """A column factorised into its distinct, normalised cells and each row's position among them."""

    def __init__(self, column: pd.Series) -> None:
        self.column = column
        if len(column) > MAX_ROWS_FOR_DICT and column.dtype != object:
            self.positions, uniques = column.factorize(use_na_sentinel=False)
            self.cells: list[Cell] = [*map(normalise_cell, uniques.tolist())]
            return
        # Once it is normalised, a list has a hash, and True differs from 1.
        cells = [cell if type(cell) is str else normalise_cell(cell) for cell in column.tolist()]
        position = {cell: k for k, cell in enumerate(dict.fromkeys(cells))}
        self.positions = np.fromiter(map(position.__getitem__, cells), int, len(cells))
        self.cells = [*map(normalise_cell, position)]

    @cached_property
    def quantities(self) -> list[Quantity | None]:
        """Each distinct cell split into a numeral and a unit, or None if it is no such text."""
        return [split_quantity(cell) if isinstance(cell, str) else None for cell in self.cells]

    def texts(self) -> list[str]:
        """List the distinct cells as text."""
        return [*map(cell_to_text, self.cells)]

    def expand(self, results: Sequence[object], dtype: type) -> Array:
        """Expand one result for each distinct cell into an array with one for each row."""
        return np.array(results, dtype)[self.positions]

    def make_column(self, numbers: Sequence[float], words: Sequence[str]) -> TypedColumn:
        """Build the typed column from the number and the text of each distinct cell."""
        text = self.expand(words, object) if any(words) else None
        return TypedColumn(self.column.name, self.column.index, self.expand(numbers, float), text)

    def make_error(self, k: int, fault: str, *remedies: Remedy) -> TableError:
        """Build an error that names the k-th distinct cell and the first row that holds it."""
        row, name = self.column.index[np.argmax(self.positions == k)], self.column.name
        cause = f"Row {row} of {name!r} holds {self.cells[k]!r}, {fault}."
        return TableError(cause, *remedies, column=name)


def cell_to_text(cell: Cell) -> str:
    """Convert a normalised cell to text, which is empty for a missing value, and "3" for 3.0.

    Only an empty cell or `?` is missing here, since `NA` and `None` may well be categories.
    """
    if isinstance(cell, str):
        return "" if cell == "?" else cell
    return str(int(cell) if cell % 1 == 0 else cell)


def to_text(column: pd.Series) -> pd.Series:
    """Convert every cell of a column to normalised text, which is empty for a missing value."""
    distinct = DistinctCells(column)
    return pd.Series(distinct.expand(distinct.texts(), object), column.index, object, column.name)


FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "1"], 1),
    **dict.fromkeys(["false", "f", "no", "n", "off", "0"], 0),
}


def get_marks(options: ReadOptions) -> Marks:
    """Return the decimal and thousands marks that the options give for a file's numbers."""
    return Marks(options.decimal or ".", options.thousands or "")


def try_floats(column: pd.Series, marks: Marks | None) -> Array | None:
    """Convert a column of plain numbers and missing values to floats, or return None for any other.

    This is the fast path, which needs no regular expression.
    """
    dtype = column.dtype
    if dtype.kind in "biuf":
        if isinstance(dtype, np.dtype):
            return np.asarray(column.values, dtype=float)
        return column.to_numpy(float, na_value=np.nan)
    if isinstance(dtype, pd.IntervalDtype) and dtype.subtype.kind in "iuf":
        return np.asarray(column.array.mid, dtype=float)
    if dtype.kind == "O" and (marks or PLAIN_MARKS).decimal == ".":
        cells = column.tolist()
        with suppress(TypeError, ValueError):  # a cell is no text, or no number
            if "_" not in "".join(cells):  # Python alone reads 1_0 as ten
                return np.array([float(cell or "nan") for cell in cells])
    return None


def resolve_marks(
    distinct: DistinctCells, stated: Marks | None, usual: Marks = PLAIN_MARKS
) -> Marks:
    """Return the stated decimal and thousands marks, or else infer them from the cells.

    Among marks that parse equally many cells, the usual ones come first, and then the plain ones.
    Raise a TableError if the cells contradict the stated marks, or could be read in two ways.
    """
    marks = stated or usual
    better = find_better_marks([one for one in distinct.quantities if one], marks)
    if not better:
        return marks
    if stated is None and PLAIN_MARKS in better:
        return PLAIN_MARKS
    if stated is None and len(better) == 1:
        return better[0]
    k, example = next(
        (k, one)
        for k, one in enumerate(distinct.quantities)
        if one and isnan(one.to_float(marks)) and not isnan(one.to_float(better[0]))
    )
    remedies = []
    for other in better:
        options = {name: mark for name, mark in other._asdict().items() if mark}
        remedies.append(Remedy(f"(for {example.to_float(other):.15g})", **options))
    fault = "which has two readings" if len(better) > 1 else "which has other marks than expected"
    if stated not in NUMBER_KINDS.values():  # they are a file's
        fault += ". All columns must use the same marks"
    raise distinct.make_error(k, fault, *remedies)


def parse_cells(distinct: DistinctCells, marks: Marks) -> tuple[list[float], list[str]]:
    """Parse each distinct cell of a numeric column into a number or NaN, and a unit or other word.

    Infinity counts as a word, since no scale has a place for it.
    """
    numbers, words = [], []
    for cell, quantity in zip(distinct.cells, distinct.quantities, strict=True):
        if not isinstance(cell, str):
            number, word = (cell, "") if isfinite(cell) else (nan, str(cell))
        elif quantity and isfinite(number := quantity.to_float(marks)):
            word = quantity.unit
        else:
            number, word = nan, normalise_word(cell)
        numbers.append(number)
        words.append(word)
    return numbers, words


def normalise_word(text: str) -> str:
    """Normalise a word found among numbers: `NA` and its like become empty, and infinity `inf`."""
    if text.lower() in ("infinity", "+infinity", "-infinity", "+inf"):
        return str(float(text))
    return "" if text.lower() in NUMERIC_NA_VALUES else text


def parse_numbers(
    column: pd.Series, marks: Marks | None, are_flags: bool = False, usual: Marks = PLAIN_MARKS
) -> TypedColumn:
    """Parse a column of numbers, which may have units or stray words, or of yes/no flags.

    A flag becomes 1 or 0, so a model that was fitted on one spelling takes any other. So does a
    boolean among numbers. `usual` are the marks that are tried first, if none are stated.
    """
    floats = try_floats(column, marks or usual)
    if floats is not None:
        if not (is_infinite := np.isinf(floats)).any():
            return TypedColumn(column.name, column.index, floats)
        text = np.select([floats == np.inf, floats == -np.inf], ["inf", "-inf"], "").astype(object)
        return TypedColumn(column.name, column.index, np.where(is_infinite, nan, floats), text)
    distinct = DistinctCells(column)
    if are_flags:
        distinct.cells = [FLAGS.get(cell_to_text(cell).lower(), cell) for cell in distinct.cells]
    elif "True" in distinct.cells or "False" in distinct.cells:
        cells = [int(cell) if pd.api.types.is_bool(cell) else cell for cell in column.tolist()]
        distinct = DistinctCells(pd.Series(cells, column.index, object, column.name))
    numbers, words = parse_cells(distinct, resolve_marks(distinct, marks, usual))
    is_percentage = [bool(one and abs(one.divisor) == 100) for one in distinct.quantities]
    max_percentage = np.nanmax(np.abs(numbers), initial=0, where=is_percentage)
    return distinct.make_column(numbers, words)._replace(max_percentage=max_percentage)


def to_numbers(column: pd.Series, marks: Marks, with_units: bool = False) -> Array:
    """Convert a column to floats, with NaN and no error for a cell that is not a number."""
    if (floats := try_floats(column, marks)) is not None:
        return floats
    distinct = DistinctCells(column)
    numbers, words = parse_cells(distinct, marks)
    if not with_units:
        numbers = [nan if word else number for number, word in zip(numbers, words, strict=True)]
    return distinct.expand(numbers, float)


def resolve_date_order(distinct: DistinctCells) -> str | None:
    """Infer whether dates are "day-first" or "month-first", or return None if it does not matter.

    Raise a TableError if it matters and no date shows it.
    """
    texts = distinct.texts()
    if order := times.infer_date_order(texts):
        return order
    for k, text in enumerate(texts):
        if times.is_ambiguous_date(text):
            remedies = Remedy(dates="day-first"), Remedy(dates="month-first")
            fault = "whose day and month could be either way round"
            raise distinct.make_error(k, fault, *remedies)
    return None


def make_time_column(
    distinct: DistinctCells, numbers: Sequence[float | None], kind: str
) -> TypedColumn:
    """Build a typed column of dates or durations, keeping the text of cells that did not parse."""
    if all(number is None for number in numbers):
        for k, cell in enumerate(distinct.cells):
            if not isinstance(cell, str):
                fault = f"a number of no known unit. Write the {kind} in ISO 8601"
                raise distinct.make_error(k, fault)
    pairs = zip(distinct.texts(), numbers, strict=True)
    words = [normalise_word(text) if number is None else "" for text, number in pairs]
    return distinct.make_column([nan if number is None else number for number in numbers], words)


def parse_durations(column: pd.Series) -> TypedColumn:
    """Parse a column of durations into seconds."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "m":
        return TypedColumn(column.name, column.index, column.values / np.timedelta64(1, "s"))
    distinct = DistinctCells(column)
    return make_time_column(distinct, [*map(times.parse_duration, distinct.texts())], "durations")


def try_local_times(column: pd.Series, zone: str) -> Array | None:
    """Convert a datetime or period column to local times in a zone, or return None for any other."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return np.asarray(column.array.to_timestamp())
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        moments = column.array.tz_convert(times.get_time_zone(zone)) if zone else column.array
        return np.asarray(moments.tz_localize(None))
    is_datetime = isinstance(column.dtype, np.dtype) and column.dtype.kind == "M"
    return column.values if is_datetime else None


def parse_dates(column: pd.Series, column_type: ColumnType) -> TypedColumn:
    """Parse a column of dates into days since 1970, on the clock of the column's time zone."""
    if (local_times := try_local_times(column, column_type.zone)) is not None:
        since_1970 = local_times.astype("datetime64[us]") - np.datetime64(0, "D")
        return TypedColumn(column.name, column.index, since_1970 / np.timedelta64(1, "D"))
    distinct = DistinctCells(column)
    order = DATE_KINDS[column_type.kind] or resolve_date_order(distinct)
    days = []
    for k, text in enumerate(distinct.texts()):
        moment = times.parse_date(text, order, column_type.first_year)
        if moment is None and times.parse_date(text):  # in the other order, as more then may be
            raise distinct.make_error(k, f"in a column of {order} dates", Remedy(missing=text))
        days.append(times.days_since_1970(moment, column_type.zone) if moment else None)
    return make_time_column(distinct, days, "dates")


def parse_column(
    column: pd.Series, column_type: ColumnType, marks: Marks | None = None
) -> TypedColumn:
    """Parse a column's cells as the given type, and return the typed column.

    `marks` are the decimal and thousands marks of a file. Without them, the type gives the marks.
    """
    kind = column_type.kind
    if kind in NUMBER_KINDS or kind == "flags":
        stated = marks or NUMBER_KINDS.get(kind)
        parsed = parse_numbers(column, stated, kind == "flags", column_type.marks)
    elif kind in DATE_KINDS:
        parsed = parse_dates(column, column_type)
    elif kind == "durations":
        parsed = parse_durations(column)
    else:
        distinct = DistinctCells(column)
        parsed = distinct.make_column([nan] * len(distinct.cells), distinct.texts())
    return parsed._replace(type=column_type)


def find_missing_codes(markers: Sequence[Cell], marks: Marks) -> list[float]:
    """List the numbers, such as -999, among the markers that stand for a missing value."""
    codes = []
    for marker in map(normalise_cell, markers):
        if not isinstance(marker, str):
            codes.append(marker if isfinite(marker) else nan)
        elif (quantity := split_quantity(marker)) and not quantity.unit:
            codes.append(quantity.to_float(marks))
    return codes


def blank_missing(
    column: pd.Series, markers: Sequence[Cell], marks: Marks = PLAIN_MARKS
) -> pd.Series:
    """Empty the cells that match a marker for missing values. A number matches in any spelling."""
    if not len(markers):
        return column
    is_missing = np.isin(to_numbers(column, marks), find_missing_codes(markers, marks))
    if column.dtype.kind not in "iuf":
        distinct = DistinctCells(column)
        words = {cell_to_text(normalise_cell(marker)) for marker in markers}
        is_missing |= distinct.expand([text in words for text in distinct.texts()], bool)
    return column.mask(is_missing) if is_missing.any() else column


def blank_missing_codes(column: TypedColumn, markers: Sequence[Cell]) -> TypedColumn:
    """Empty the parsed numbers that are markers for a missing value.

    A marker such as -999,5 is written with the training file's marks, and a new cell may not be.
    """
    codes = find_missing_codes(markers, column.type.marks)
    if column.kind not in NUMBER_KINDS or not codes:
        return column
    is_code = np.isin(column.numbers, codes) & (np.array(column.texts(), object) == "")
    return column._replace(numbers=np.where(is_code, nan, column.numbers))


def apply_declarations(
    cells: pd.DataFrame, options: ReadOptions, categorical: Iterable[str]
) -> dict[str, pd.Series]:
    """Return a file's columns, with declared missing values blank and declared categories as such."""
    marks = get_marks(options)
    columns = {
        name: blank_missing(column, options.missing, marks) for name, column in cells.items()
    }
    return columns | {name: to_text(columns[name]).astype("category") for name in categorical}


MAX_CATEGORY_LENGTH = 200  # characters that count; an array gives each text the room of its longest
PLAIN_NUMBER = re.compile(r"\+?0*(-?\d+)(?:\.0*|(\.\d*[1-9])0*)?")


def fold_case(category: str) -> str:
    """Cut a category to `MAX_CATEGORY_LENGTH` characters, and fold its letter case.

    A single letter keeps its case, so that `m` and `M` stay apart.
    """
    return category[:MAX_CATEGORY_LENGTH].casefold() if len(category) > 1 else category


def normalise_category(category: str) -> str:
    """Reduce a category to a key that ignores letter case and how a number is spelled."""
    number = PLAIN_NUMBER.fullmatch(category[:MAX_CATEGORY_LENGTH])
    return "".join(number.groups("")) if number else fold_case(category)


class CategoryIndex:
    """A look-up from a text to its position among the known categories.

    File formats spell one value differently, as `3` and `3.0`, or `True` and `TRUE`. So a text with
    no exact match is matched by its normalised form, if just one known category has that form.
    """

    def __init__(self, known: Iterable[str]) -> None:
        self.by_name = {name: k for k, name in enumerate(known)}

    @cached_property
    def by_normal_form(self) -> dict[str, int]:
        """The position of each category, under its normalised form if no other category shares it."""
        counts = Counter(map(normalise_category, self.by_name))
        positions = {normalise_category(name): k for name, k in self.by_name.items()}
        return {form: k for form, k in positions.items() if counts[form] == 1}

    def position(self, text: str) -> int:
        """Return one text's position among the known categories, or -1 if it is unknown."""
        if text in self.by_name:
            return self.by_name[text]
        return self.by_normal_form.get(normalise_category(text), -1)

    def positions(self, texts: Sequence[str]) -> Array:
        """Return each text's position among the known categories, or -1 if it is unknown."""
        found = {text: self.position(text) for text in set(texts)}
        return np.fromiter(map(found.__getitem__, texts), int, len(texts))
