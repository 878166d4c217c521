"""The options for reading a file, and what every reader makes of a cell."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._persist.model_file import Layout

Format = Literal["csv", "excel", "parquet", "arff", "libsvm"]
Cell = str | float
Batches = Iterator[pd.DataFrame]


@dataclass(frozen=True)
class ReadOptions:
    target: str | None = None
    groups: str | None = None
    format: Format | None = None  # None: go by the file's extension
    sep: str | None = None
    decimal: str | None = None  # None: a point
    thousands: str | None = None
    dates: str | None = None  # day-first or month-first. None: as the column's own dates show
    encoding: str = "utf-8-sig"  # UTF-8, with or without a byte-order mark
    header: bool | None = None  # None: expect column names, and check that they are
    header_rows: int = 1
    skip_rows: int = 0
    sheet: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    missing: Sequence[Cell] = ()
    layout: Layout | None = None  # of the model that will predict the table

    def __post_init__(self) -> None:
        if (self.decimal or ".") == self.thousands:
            raise ValueError("Decimals and thousands must have different marks.")

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """The options among a command's or a function's arguments."""
        names = [option.name for option in fields(cls)]
        return cls(**{name: arguments[name] for name in names if arguments.get(name) is not None})


MAX_CELLS = 20_000_000  # each is a Python object while the file is read: about 2 GB in all
BATCH_CELLS = 500_000  # tens of megabytes, and enough to hide pandas' cost for each call
TOP_ROWS = 50  # enough to get past a title, and to tell names from data


def check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"The table has more than {MAX_CELLS:,} cells, the most that is read at once. Fit a "
            "sample of it. CSV and Parquet of any length can be predicted."
        )


NUMERAL = re.compile(r"[-+−]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?")
NO_NUMBER = {"", "?", "-", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}


def is_numeral(cell: Cell) -> bool:
    return not isinstance(cell, str) or NUMERAL.fullmatch(cell) is not None


def tidy(cell: object) -> Cell:
    if isinstance(cell, str):
        return " ".join(unicodedata.normalize("NFC", cell).split())
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, np.integer | np.floating):
        return cell.item()
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell
    return tidy(cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell))


def is_empty(lines: Array) -> Array:
    """For each row of an array of cells, whether it holds nothing."""
    return np.array([all(tidy(cell) == "" for cell in line) for line in lines], dtype=bool)


def count_names(row: Iterable[object], names: Iterable[str]) -> int:
    """How many of the names stand in a row, in any letter case."""
    return len({str(tidy(cell)).casefold() for cell in row} & set(map(str.casefold, names)))
