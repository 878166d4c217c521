"""Writing CSV files and workbooks in which a user's text never runs as a formula."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.worksheet.worksheet import Worksheet

from aecoc_nb._tables.cells import looks_numeric, normalise_cell
from aecoc_nb._tables.columns import NUMBER_KINDS, TypedColumn
from aecoc_nb._tables.times import DATE_KINDS


def prepend_input_columns(inputs: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Join columns copied from the user's table with the result columns, in that order.

    A copied column whose name is taken gets the prefix "input".
    """
    columns = {}
    for name, column in inputs.items():
        while name in results or name in columns:
            name = f"input {name}"
        columns[name] = column.astype(object)  # or its numbers would be rounded like the results
    return pd.concat([pd.DataFrame(columns, inputs.index), results], axis=1)


def format_cell(cell: object) -> str:
    """Format a cell as text for output, leaving off a time of exactly midnight."""
    return cell if isinstance(cell, str) else str(normalise_cell(cell)).removesuffix(" 00:00:00")


NEGATIVE_NUMBER = r" *-\d+([.,]\d+)?([eE][-+]?\d+)? *$"
FORMULA_START = re.compile(rf"(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*[-=+@])(?!{NEGATIVE_NUMBER})")


def escape_formula(cell: object) -> str:
    """Format a cell for CSV, with an apostrophe wherever a spreadsheet would start a formula.

    A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@`, even inside quotes. Under some
    regional settings a semicolon, a tab or a line break also starts a cell. Negative numbers are
    left as they are.
    """
    return FORMULA_START.sub("'", format_cell(cell))


def encode_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """Encode a DataFrame as CSV, escaping formulas in its headings and non-numeric columns."""
    escaped = frame.copy(deep=False)
    for k, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            escaped.isetitem(k, frame.iloc[:, k].map(escape_formula))
    headings = [escape_formula(name) for name in frame] if header else False
    text = escaped.to_csv(index=False, header=headings, float_format="%.6g", lineterminator="\r\n")
    return text.encode("utf-8-sig" if header else "utf-8", errors="replace")


MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
EXCEL_PRECISION_LIMIT = 10**15  # Excel keeps 15 digits of a number
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
FIRST_EXCEL_YEAR = 1900
# A leading zero or plus, or more digits than Excel keeps, shows a code such as a phone number.
NUMERIC_CODE = re.compile(r"0\d+|\+\d+|-?\d{16,}")


def convert_cells(cells: pd.Series, column: TypedColumn) -> pd.Series:
    """Replace the texts that were parsed as plain numbers or dates by their values.

    Words, numbers with units, columns of codes and dates with a time zone stay as they were written.
    """
    values = cells.to_numpy(object, copy=True)
    is_text = np.array([isinstance(cell, str) for cell in values], bool)
    is_parsed = is_text & ~np.isnan(column.numbers) & (np.array(column.texts(), object) == "")
    texts = [text.strip() for text in values[is_parsed]]
    are_digits = column.kind == "flags" and all(map(looks_numeric, texts))  # not `yes` or `no`
    are_codes = any(map(NUMERIC_CODE.fullmatch, texts))
    if column.kind in DATE_KINDS and not column.type.zone:
        values[is_parsed] = column._replace(text=None).to_series()[is_parsed].tolist()
    elif (column.kind in NUMBER_KINDS or are_digits) and not are_codes:
        values[is_parsed] = column.numbers[is_parsed].tolist()
    return pd.Series(values, cells.index, object)


def fits_in_cell(value: object) -> bool:
    """Return whether a workbook can hold a value exactly as a number, a date or a time."""
    if pd.isna(value) is True or getattr(value, "tzinfo", None):
        return False
    if isinstance(value, date):
        return value.year >= FIRST_EXCEL_YEAR
    if isinstance(value, int | float | Decimal):
        return -EXCEL_PRECISION_LIMIT < value < EXCEL_PRECISION_LIMIT
    return isinstance(value, time | timedelta)


def make_sheet_cell(sheet: Worksheet, value: object) -> object:
    """Convert a value to a workbook cell: a number or a date if Excel holds it, and otherwise text.

    A cell has a type, so text needs no apostrophe. A character that XML cannot hold is written in
    Excel's own escape, such as `_x001B_`, and so is the underscore of text that looks like such an
    escape. Text that is too long is refused, never truncated.
    """
    if not isinstance(value, str) and fits_in_cell(value):
        if isinstance(value, datetime) and value.time() == time():
            return value.date()  # or the cell would show midnight
        return value
    text = NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", format_cell(value))
    if len(text.encode("utf-16-le")) // 2 > MAX_CELL_CHARACTERS:  # Excel counts an emoji as two
        raise ValueError(
            f"The text that starts {text[:30]!r} is longer than a workbook's cell can hold. "
            "Save the predictions as .csv."
        )
    if not text:
        return None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # or else =1+1 would be a formula, and #N/A an error
    return cell


def add_sheet(book: Workbook, headings: list[str]) -> Worksheet:
    """Append a sheet for predictions to a workbook, with a frozen header row, and return it."""
    if len(headings) > MAX_SHEET_COLUMNS:
        raise ValueError(f"A workbook cannot hold {len(headings):,} columns. Save them as .csv.")
    number = len(book.worksheets) + 1
    sheet = book.create_sheet("Predictions" if number == 1 else f"Predictions {number}")
    sheet.freeze_panes = "A2"
    sheet.sheet_format.defaultColWidth = len("2024-03-19 10:00:00")  # a cut date shows as ####
    sheet.append([make_sheet_cell(sheet, heading) for heading in headings])
    return sheet


def encode_workbook(frames: Iterable[pd.DataFrame]) -> bytes:
    """Encode DataFrames, one under another, as an .xlsx file.

    Rows past a sheet's limit continue on another sheet. Rows are buffered on disk, so only the
    zipped file is held in memory.
    """
    book, rows_left = Workbook(write_only=True), 0
    try:
        for frame in frames:
            for row in frame.itertuples(index=False, name=None):
                if not rows_left:
                    sheet, rows_left = add_sheet(book, list(frame)), MAX_SHEET_ROWS - 1
                sheet.append([make_sheet_cell(sheet, value) for value in row])
                rows_left -= 1
    finally:
        for sheet in book.worksheets:
            sheet.close()
    content = BytesIO()
    book.save(content)
    return content.getvalue()
