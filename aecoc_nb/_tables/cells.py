"""The options and size limits for reading a file, and the normalisation of its cells."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._persist.model_file import Layout

Format = Literal["csv", "excel", "parquet", "arff", "libsvm"]
GRID_FORMATS = ("csv", "excel")  # in which a title, units or totals may stand around the table
Cell = str | float
Batches = Iterator[pd.DataFrame]  # consecutive rows, indexed by their numbers in the file, from 1


@dataclass(frozen=True)
class ReadOptions:
    """The user's settings for reading a table from a file, as flags or as parameters."""

    target: str | None = None
    groups: str | None = None
    time: str | None = None
    positive: str | None = None  # the class of interest
    format: Format | None = None  # None: go by the file's extension
    sep: str | None = None
    decimal: str | None = None  # None: a point
    thousands: str | None = None
    dates: str | None = None  # day-first or month-first. None: infer it from each column's dates
    encoding: str = "utf-8-sig"  # UTF-8, with or without a byte-order mark
    header: bool | None = None  # None: expect column names, and check that they are
    header_rows: int = 1
    skip_rows: int = 0
    sheet: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    missing: Sequence[Cell] = ()
    layout: Layout | None = None  # the training table's columns, if this table is to be predicted

    def __post_init__(self) -> None:
        if (self.decimal or ".") == self.thousands:
            raise ValueError("Decimals and thousands must have different marks.")

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Build the options from a mapping of arguments, ignoring other keys and None values."""
        names = [option.name for option in fields(cls)]
        given = {name: arguments[name] for name in names if arguments.get(name) is not None}
        return cls(**given)


MAX_CELLS = 20_000_000  # each is a Python object while the file is read: about 2 GB in all
BATCH_CELLS = 500_000  # tens of megabytes, and enough to hide pandas' cost for each call
PREVIEW_ROWS = 50  # enough to get past a title, and to tell names from data


def check_table_size(n_rows: int, n_columns: int) -> None:
    """Raise ValueError if a table has too many cells to be held in memory at once."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"The table has more than {MAX_CELLS:,} cells, the most that is read at once. Fit a "
            "sample of it. CSV and Parquet of any length can be predicted."
        )


NUMERAL = re.compile(r"[-+−]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?")
# In lower case, the texts that mean a missing value in a numeric column.
NUMERIC_NA_VALUES = {"", "?", "-", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}


def looks_numeric(cell: Cell) -> bool:
    """Return whether a cell is a number, or text that looks like one in any locale."""
    return not isinstance(cell, str) or NUMERAL.fullmatch(cell) is not None


def repair_cell(cell: object) -> object:
    """Replace a value that JSON allows, but NumPy or pandas cannot hold, by the nearest that they can.

    Half of a surrogate pair, as in a text that was cut within an emoji, becomes U+FFFD. An integer
    too large for a float becomes infinite, as the text `1e400` does.
    """
    if isinstance(cell, str) and not cell.isascii():
        return cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(cell, int) and abs(cell) > sys.float_info.max:
        return np.inf if cell > 0 else -np.inf
    return cell


def normalise_cell(cell: object) -> Cell:
    """Normalise a cell of any type to a Python number or a string, with "" for a missing value.

    Runs of whitespace are collapsed and Unicode is composed (NFC), since neither the spaces around
    a value nor the way that an accent is stored carries meaning.
    """
    cell = repair_cell(cell)
    if isinstance(cell, str):
        return " ".join(unicodedata.normalize("NFC", cell).split())
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, np.integer | np.floating):
        return cell.item()
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell
    return normalise_cell(cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell))


def find_empty_rows(cells: Array) -> Array:
    """Return a mask of the rows of a 2-D array in which every cell is blank or missing."""
    return np.array([all(normalise_cell(cell) == "" for cell in row) for row in cells], dtype=bool)


def count_matching_names(row: Iterable[object], names: Iterable[str]) -> int:
    """Count the given column names that occur in a row of cells, ignoring case."""
    return len(
        {str(normalise_cell(cell)).casefold() for cell in row} & set(map(str.casefold, names))
    )
