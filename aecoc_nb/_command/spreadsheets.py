"""CSV files and workbooks, in which a user's text stays text."""

import re
from collections.abc import Iterable
from io import BytesIO
from math import isfinite
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from aecoc_nb._tables.cells import tidy


def with_copied(copied: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """The user's columns and then ours. One of theirs that has a name of ours is renamed."""
    columns = {}
    for name, column in copied.items():
        while name in ours or name in columns:
            name = f"input {name}"
        columns[name] = column.astype(object)  # so that its numbers are not rounded, as ours are
    return pd.concat([pd.DataFrame(columns, copied.index), ours], axis=1)


def written(cell: object) -> str:
    return cell if isinstance(cell, str) else str(tidy(cell)).removesuffix(" 00:00:00")


NEGATIVE_NUMBER = r" *-\d+([.,]\d+)?([eE][-+]?\d+)? *$"
FORMULA_START = re.compile(rf"(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*[-=+@])(?!{NEGATIVE_NUMBER})")


def as_text(cell: object) -> str:
    return FORMULA_START.sub("'", written(cell))


def csv_bytes(frame: pd.DataFrame, header: bool = True) -> bytes:
    """Every heading, and every column that is not of numbers, is guarded here."""
    columns = [
        column if column.dtype.kind in "biuf" else column.map(as_text)
        for _, column in frame.items()
    ]
    guarded = pd.concat(columns, axis=1).rename(columns=as_text)
    text = guarded.to_csv(index=False, header=header, float_format="%.6g", lineterminator="\r\n")
    return text.encode("utf-8-sig" if header else "utf-8", errors="replace")


SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
EXACT_BELOW = 10**15  # Excel keeps 15 digits of a number
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def sheet_cell(sheet: Any, value: object) -> object:
    if isinstance(value, int | float) and isfinite(value) and abs(value) < EXACT_BELOW:
        return value
    text = NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", written(value))
    if len(text) > CELL_CHARACTERS:
        raise ValueError(
            f"The text that starts {text[:30]!r} is longer than a workbook's cell can hold. "
            """Save the predictions as .csv."""
        )
    if not text:
        return None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # or else =1+1 would be a formula, and #N/A an error
    return cell


def add_sheet(book: Workbook, headings: list[str]) -> Any:
    if len(headings) > SHEET_COLUMNS:
        raise ValueError(f"A workbook cannot hold {len(headings):,} columns. Save them as .csv.")
    number = len(book.worksheets) + 1
    sheet = book.create_sheet("Predictions" if number == 1 else f"Predictions {number}")
    sheet.freeze_panes = "A2"
    sheet.append([sheet_cell(sheet, heading) for heading in headings])
    return sheet


def workbook_bytes(frames: Iterable[pd.DataFrame]) -> bytes:
    """The frames one under another. Rows wait on disk, so only the zipped file is held whole."""
    book, rows_left = Workbook(write_only=True), 0
    try:
        for frame in frames:
            for row in frame.itertuples(index=False, name=None):
                if not rows_left:
                    sheet, rows_left = add_sheet(book, list(frame)), SHEET_ROWS - 1
                sheet.append([sheet_cell(sheet, value) for value in row])
                rows_left -= 1
    finally:
        for sheet in book.worksheets:
            sheet.close()
    book.save(content := BytesIO())
    return content.getvalue()
