"""Writing CSV files and workbooks in which a user's text never runs as a formula."""

import re
from collections.abc import Iterable
from io import BytesIO
from math import isfinite

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.worksheet.worksheet import Worksheet

from aecoc_nb._tables.cells import normalise_cell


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
    columns = [
        column if column.dtype.kind in "biuf" else column.map(escape_formula)
        for _, column in frame.items()
    ]
    escaped = pd.concat(columns, axis=1).rename(columns=escape_formula)
    text = escaped.to_csv(index=False, header=header, float_format="%.6g", lineterminator="\r\n")
    return text.encode("utf-8-sig" if header else "utf-8", errors="replace")


MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
EXCEL_PRECISION_LIMIT = 10**15  # Excel keeps 15 digits of a number
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def make_sheet_cell(sheet: Worksheet, value: object) -> object:
    """Convert a value to a workbook cell: a number if Excel holds it exactly, and otherwise text.

    A cell has a type, so text needs no apostrophe. A character that XML cannot hold is written in
    Excel's own escape, such as `_x001B_`, and so is the underscore of text that looks like such an
    escape. Text that is too long is refused, never truncated.
    """
    if isinstance(value, int | float) and isfinite(value) and abs(value) < EXCEL_PRECISION_LIMIT:
        return value
    text = NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", format_cell(value))
    if len(text) > MAX_CELL_CHARACTERS:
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
