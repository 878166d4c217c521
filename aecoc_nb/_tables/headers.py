"""From a grid of cells to named columns."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd
from openpyxl.utils import get_column_letter

from aecoc_nb._persist.model_file import Layout
from aecoc_nb._tables.cells import (
    NO_NUMBER,
    TOP_ROWS,
    Batches,
    ReadOptions,
    count_names,
    is_empty,
    is_numeral,
    tidy,
)
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.names import listing

HINT_COLUMNS = 200  # more would add time and no evidence


def header_hints(top: pd.DataFrame, row: int) -> tuple[int, int]:
    """How many cells of a row, given by its number, look like column names, and how many like data."""
    rows = top.loc[row:].to_numpy()[:, :HINT_COLUMNS]
    others = rows[(rows != rows[0]).any(axis=1)]  # a header may come again
    names = data = 0
    for cell, below in zip(rows[0], others.T, strict=True):
        if str(cell).lower() in NO_NUMBER:
            continue
        below = [value for value in below if str(value).lower() not in NO_NUMBER]
        if 2 * sum(map(is_numeral, below)) > len(below) and not is_numeral(cell):
            names += 1
        elif is_numeral(cell) or cell in below:
            data += 1
    return names, data


def check_first_row(top: pd.DataFrame) -> None:
    """Stop if the first row is a title, or data."""
    first = top.index[0]
    names, data = header_hints(top, first)
    filled = (top != "").sum(axis=1)
    is_full = 2 * filled > filled.max()
    fuller = {row: header_hints(top, row) for row in top.index[filled > filled[first]][:20]}
    fuller_headers = [row for row, (names, data) in fuller.items() if names > data]
    if fuller_headers or not (is_full[first] or data):
        start = fuller_headers[0] if fuller_headers else is_full.idxmax()
        raise TableError(
            f"Row {first} looks like a title, and the table seems to start on row {start}.",
            Remedy(skip_rows=int(start) - 1),
        )
    if data and data >= names:
        cells = ", ".join(map(str, top.iloc[0, :4]))
        raise TableError(
            f"Row {first} looks like data, not column names: {cells}...",
            Remedy(header=False),
            Remedy("if these are the names", header=True),
        )


def check_second_row(top: pd.DataFrame) -> None:
    """Stop if the second row is part of the header too, as a row of units or of types is."""
    hints = (header_hints(top, row) for row in top.index[1:])
    names, data = next(hints, (0, 0))
    if names > max(1, data):
        header_rows = next((k for k, (names, data) in enumerate(hints, 2) if data > names), 2)
        raise TableError(
            f"Rows {top.index[0]} and {top.index[1]} both look like column names, units or types.",
            Remedy("if the first has the names", header_rows=header_rows),
            Remedy("if the second has", skip_rows=int(top.index[1]) - 1),
        )


def check_format(top: pd.DataFrame) -> None:
    """Stop if delimited text is really in another format."""
    if any(str(cell).lower().startswith("@relation") for cell in top.iloc[:, 0]):
        raise TableError(
            "The file looks like ARFF, as Weka and KEEL write it.", Remedy(format="arff")
        )
    pairs = [re.fullmatch(r"\d+:[-+.\deE]+", str(cell)) for cell in top.to_numpy()[:5, 1:2].flat]
    if pairs and all(pairs):
        raise TableError("The file looks like LIBSVM's index:value pairs.", Remedy(format="libsvm"))


def column_names(cells: Iterable[object]) -> list[str]:
    names = [str(tidy(name)) or f"column {k}" for k, name in enumerate(cells, 1)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"{count} columns are named {name!r}. Give each its own name.")
    return names


def too_many_values(row: int, limit: str) -> ValueError:
    return ValueError(
        f"Row {row} has more values than {limit}. Name every column, and put quotes around any "
        "value that holds the separator."
    )


def used_part(grid: pd.DataFrame) -> pd.DataFrame:
    """Without the empty rows and columns."""
    cells = grid.to_numpy()
    return grid.loc[~is_empty(cells), ~is_empty(cells.T)]


def tidy_top(grid: pd.DataFrame) -> pd.DataFrame:
    return np.frompyfunc(tidy, 1, 1)(grid.head(TOP_ROWS))


def header_row(grid: pd.DataFrame, options: ReadOptions) -> int:
    """The number of the row that should have the names."""
    if options.layout is None:
        return grid.index[0]
    rows = grid.head(TOP_ROWS).to_numpy()
    n_features = [count_names(row, options.layout.features) for row in rows]
    return grid.index[np.argmax(n_features)]


def find_header(grid: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """The header's rows, as far as the last name."""
    if options.layout:
        grid = used_part(grid.loc[header_row(grid, options) :])
    top = tidy_top(grid)
    if options.header is None and not options.layout:
        check_first_row(top)
    if options.header is None and options.header_rows == 1:
        check_second_row(top)
    # A value beyond the last name is refused later: every name may sit one column too far left.
    last_name = np.flatnonzero(top.iloc[0] != "")[-1]
    return grid.iloc[: options.header_rows, : last_name + 1]


def name_by_position(grid: pd.DataFrame, layout: Layout | None) -> pd.Series:
    """The name for each column of a table that has no header."""
    used = used_part(grid)
    if layout is None:
        longest = used_part(used.iloc[:, -1:]).index
        if 10 * len(longest) < len(used):  # under a tenth of the rows reach the last column
            raise too_many_values(longest[0], "most")
        return pd.Series(column_names([""] * used.shape[1]), used.columns)
    positions = used.columns if grid.shape[1] > len(layout.columns) else grid.columns
    unlabelled = [name for name in layout.columns if name != layout.target]
    for names in (layout.columns, unlabelled):
        if len(positions) == len(names):
            return pd.Series(names, positions)
    raise ValueError(
        f"With no header, the table must have the model's {len(layout.columns)} columns in their "
        f"order, or those without the labels. It has {len(positions)}."
    )


STRAY_SHARE = 0.1  # of the rows; an unnamed column that fills no more is not part of the table


def below_header(grids: Iterable[pd.DataFrame], header: pd.DataFrame) -> Batches:
    names = header.to_numpy()[0]
    could_be_data = all(is_numeral(tidy(name)) for name in names)
    for grid in grids:
        cells = grid.reindex(columns=header.columns, fill_value="").to_numpy()
        is_repeat = (cells == names).all(axis=1) & (not could_be_data)
        yield grid[(grid.index > header.index[-1]) & ~is_repeat]


def without_stray_cells(grid: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """A sheet without the few cells that stand to the right of its table, and with a note on them."""
    used = used_part(grid)
    if used.empty:
        return grid
    is_filled = used.map(tidy) != ""
    is_common = is_filled.sum() > max(1, STRAY_SHARE * len(used))
    if options.header is not False:  # a column with a name may well have few values
        is_full = 2 * is_filled.sum(axis=1) > is_common.sum()  # as a title is not
        is_common |= is_filled.loc[is_full.idxmax()]
    if not is_common.any():
        return grid
    last_column = is_common[is_common].index[-1]
    beside = is_filled.loc[:, is_filled.columns > last_column].stack()
    strays = [f"{get_column_letter(column + 1)}{row}" for row, column in beside[beside].index]
    table = grid.loc[:, :last_column]
    if strays:
        note = f"Cells beside the table are not used: {listing(strays)}."
        table.attrs["notes"] = [*grid.attrs.get("notes", []), note]
    return table


def name_grids(grids: Batches, options: ReadOptions) -> Batches:
    first = next(grids)
    if (used := used_part(first)).empty:
        return
    check_format(used.head(TOP_ROWS))
    layout = options.layout
    grids = chain([first], grids)
    had_no_header = layout is not None and not layout.has_header
    if options.header is False or (options.header is None and had_no_header):
        names = name_by_position(first, layout)
    else:
        header = find_header(used, options)
        names = pd.Series(column_names(header.iloc[0]), header.columns)
        grids = below_header(grids, header)
    keeps_empty_rows = layout is not None and len(names) == len(layout.features)
    empty_rows = pd.Index([], dtype=int)  # kept back until a row with values follows them
    for grid in grids:
        beyond = grid.drop(columns=names.index, errors="ignore")
        if beyond.size and len(too_long := used_part(beyond).index):
            raise too_many_values(too_long[0], "there are column names")
        rows = grid.index[~is_empty(grid.to_numpy())]
        if keeps_empty_rows:
            waiting = empty_rows.union(grid.index)
            is_inside = waiting <= max(rows, default=0)
            rows, empty_rows = waiting[is_inside], waiting[~is_inside]
        yield grid.reindex(index=rows, columns=names.index, fill_value="").set_axis(names, axis=1)
