"""Finding the header in a grid of cells, and naming the columns."""

# Delimited text and workbooks do not say where their table starts, or whether it has column names.
# A grid is a DataFrame of raw cells, indexed by row number from 1 and by column position from 0.

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import chain, count

import numpy as np
import pandas as pd
from openpyxl.utils import get_column_letter

from aecoc_nb._persist.model_file import Layout
from aecoc_nb._tables.cells import (
    NUMERIC_NA_VALUES,
    PREVIEW_ROWS,
    Batches,
    ReadOptions,
    count_matching_names,
    find_empty_rows,
    looks_numeric,
    normalise_cell,
)
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.names import format_list

MAX_PREVIEW_COLUMNS = 200  # more would add time and no evidence


def count_header_evidence(top: pd.DataFrame, row: int) -> tuple[int, int]:
    """Count the cells of a row that look like column names, and those that look like data.

    A word above a column of numbers suggests a name. A number, or a word that occurs again further
    down, suggests data. `row` is the row's number in the file.
    """
    rows = top.loc[row:].to_numpy()[:, :MAX_PREVIEW_COLUMNS]
    others = rows[(rows != rows[0]).any(axis=1)]  # the header may be repeated further down
    n_names = n_data = 0
    for cell, below in zip(rows[0], others.T, strict=True):
        if str(cell).lower() in NUMERIC_NA_VALUES:
            continue
        below = [value for value in below if str(value).lower() not in NUMERIC_NA_VALUES]
        if 2 * sum(map(looks_numeric, below)) > len(below) and not looks_numeric(cell):
            n_names += 1
        elif looks_numeric(cell) or cell in below:
            n_data += 1
    return n_names, n_data


def check_first_row(top: pd.DataFrame) -> None:
    """Raise TableError if a table's first row looks like a title or data instead of a header."""
    first = top.index[0]
    n_names, n_data = count_header_evidence(top, first)
    n_filled = (top != "").sum(axis=1)
    is_full = 2 * n_filled > n_filled.max()
    fuller_rows = top.index[n_filled > n_filled[first]][:20]
    fuller = {row: count_header_evidence(top, row) for row in fuller_rows}
    fuller_headers = [row for row, (n_names, n_data) in fuller.items() if n_names > n_data]
    if fuller_headers or not (is_full[first] or n_data):
        start = fuller_headers[0] if fuller_headers else is_full.idxmax()
        raise TableError(
            f"Row {first} looks like a title, and the table seems to start on row {start}.",
            Remedy(skip_rows=int(start) - 1),
        )
    if n_data and n_data >= n_names:
        cells = ", ".join(map(str, top.iloc[0, :4]))
        raise TableError(
            f"Row {first} looks like data, not column names: {cells}...",
            Remedy(header=False),
            Remedy("if these are the names", header=True),
        )


def is_placeholder(cell: object) -> bool:
    """Return whether a cell is blank or only a rule, such as the dash of a column with no unit."""
    return re.fullmatch(r"[\[(]?[-–—=_` ]*[])]?", str(normalise_cell(cell))) is not None


def check_second_row(top: pd.DataFrame) -> None:
    """Raise TableError if a table's second row looks like more header, such as units or types."""
    evidence = (count_header_evidence(top, row) for row in top.index[1:])
    n_names, n_data = next(evidence, (0, 0))
    # One word among numbers may be a stray, unless the row has nothing else.
    second = top.to_numpy()[1:2].ravel()
    is_lone_unit = n_names == 1 == sum(not is_placeholder(cell) for cell in second) < len(second)
    if n_names > max(1, n_data) or is_lone_unit:
        data_rows = (k for k, (n_names, n_data) in enumerate(evidence, 2) if n_data > n_names)
        raise TableError(
            f"Rows {top.index[0]} and {top.index[1]} both look like column names, units or types.",
            Remedy("if the first has the names", header_rows=next(data_rows, 2)),
            Remedy("if the second has", skip_rows=int(top.index[1]) - 1),
        )


def check_format(top: pd.DataFrame) -> None:
    """Raise TableError if a file read as delimited text looks like ARFF or LIBSVM."""
    if any(str(cell).lower().startswith("@relation") for cell in top.iloc[:, 0]):
        raise TableError(
            "The file looks like ARFF, as Weka and KEEL write it.", Remedy(format="arff")
        )
    lines = [" ".join(map(str, row)) for row in top.to_numpy()[:5, :MAX_PREVIEW_COLUMNS]]
    if all(re.match(r"\S+\s+\d+:[-+.\deE]+(\s|$)", line) for line in lines):
        raise TableError("The file looks like LIBSVM's index:value pairs.", Remedy(format="libsvm"))


def name_column(heading: object, position: int) -> str:
    """Turn a header cell into a column name, which for a blank is "column" and its position."""
    return str(normalise_cell(heading)) or f"column {position}"


def check_distinct(labels: Iterable[Hashable]) -> None:
    """Refuse a DataFrame's column labels if one is repeated, as scikit-learn does."""
    for label, n_columns in Counter(labels).most_common(1):
        if n_columns > 1:
            raise ValueError(f"{n_columns} columns are named {label!r}. Give each its own name.")


def make_column_names(labels: Iterable[object]) -> list[str]:
    """Turn a DataFrame's column labels into names, and raise on duplicates."""
    names = [name_column(label, k) for k, label in enumerate(labels, 1)]
    check_distinct(names)
    return names


def add_note(table: pd.DataFrame, note: str) -> None:
    """Add to a table's notes, which list what the reader ignored or changed."""
    table.attrs["notes"] = [*table.attrs.get("notes", []), note]


def name_columns(batch: pd.DataFrame) -> pd.DataFrame:
    """Give a file's columns distinct names, with a note of any heading that is repeated.

    A second `x` becomes `x.1`, as in pandas, so a model takes the file from either reader.
    """
    headings = [name_column(cell, k) for k, cell in enumerate(batch, 1)]
    taken, seen = set(headings), set()
    names, renamed = [], []
    for k, heading in enumerate(headings, 1):
        name = heading
        if heading in seen:
            name = next(new for n in count(1) if (new := f"{heading}.{n}") not in taken)
            taken.add(name)
            renamed.append(f"column {k} is {name!r}")
        seen.add(heading)
        names.append(name)
    batch = batch.set_axis(names, axis=1)
    if renamed:
        add_note(batch, f"Repeated headings are numbered: {format_list(renamed)}.")
    return batch


def make_long_row_error(row: int, limit: str) -> ValueError:
    """Return the error for a row that has more values than the table has columns."""
    return ValueError(
        f"Row {row} has more values than {limit}. Name every column, and put quotes around any "
        "value that holds the separator."
    )


def drop_empty(grid: pd.DataFrame) -> pd.DataFrame:
    """Return a grid of cells without its empty rows and empty columns."""
    cells = grid.to_numpy()
    return grid.loc[~find_empty_rows(cells), ~find_empty_rows(cells.T)]


def find_header(grid: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Return the header rows of a grid, up to the last named column.

    When training, the header must come first. When predicting, there may be too few rows to tell
    names from data, so the header is the row that contains the most of the model's feature names,
    and anything above it is a title.
    """
    if options.layout:
        rows = grid.head(PREVIEW_ROWS).to_numpy()
        n_features = [count_matching_names(row, options.layout.features) for row in rows]
        grid = drop_empty(grid.iloc[np.argmax(n_features) :])
    top = np.frompyfunc(normalise_cell, 1, 1)(grid.head(PREVIEW_ROWS))  # `map` would infer dtypes
    if options.header is None and not options.layout:
        check_first_row(top)
    if options.header is None and options.header_rows == 1:
        check_second_row(top)
    # A value beyond the last name is refused later: every name may sit one column too far left.
    last_name = np.flatnonzero(top.iloc[0] != "")[-1]
    n_rows = options.header_rows
    while last_name and n_rows < len(top) - 1 and all(map(is_placeholder, top.iloc[n_rows])):
        n_rows += 1  # units that are all dashes, or a rule under the names
    return grid.iloc[:n_rows, : last_name + 1]


def name_columns_by_position(grid: pd.DataFrame, layout: Layout | None) -> pd.Series:
    """Return a name for each column of a table with no header, indexed by column position.

    The names are "column 1" and so on when training, and the model's own when predicting.
    """
    used = drop_empty(grid)
    if layout is None:
        long_rows = drop_empty(used.iloc[:, -1:]).index
        if 10 * len(long_rows) < len(used):  # under a tenth of the rows reach the last column
            raise make_long_row_error(long_rows[0], "most")
        return pd.Series(make_column_names([""] * used.shape[1]), used.columns)
    positions = used.columns if grid.shape[1] > len(layout.columns) else grid.columns
    unlabelled = [name for name in layout.columns if name != layout.target]
    for names in (layout.columns, unlabelled):
        if len(positions) == len(names):
            return pd.Series(names, positions)
    raise ValueError(
        f"With no header, the table must have the model's {len(layout.columns)} columns in their "
        f"order, or those without the labels. It has {len(positions)}."
    )


# An unnamed column that fills no more than this fraction of the rows is not part of the table.
MAX_STRAY_FRACTION = 0.1


def drop_header_rows(grids: Iterable[pd.DataFrame], header: pd.DataFrame) -> Batches:
    """Yield each grid without the header, the rows above it, and any later repeats of it."""
    names = header.to_numpy()[0]
    could_be_data = all(looks_numeric(normalise_cell(name)) for name in names)
    for grid in grids:
        cells = grid.reindex(columns=header.columns, fill_value="").to_numpy()
        is_repeat = (cells == names).all(axis=1) & (not could_be_data)
        yield grid[(grid.index > header.index[-1]) & ~is_repeat]


def drop_stray_cells(grid: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Return a sheet without the few cells to the right of its table, with a note of them."""
    used = drop_empty(grid)
    if used.empty:
        return grid
    is_filled = used.map(normalise_cell) != ""
    is_in_table = is_filled.sum() > max(1, MAX_STRAY_FRACTION * len(used))
    if options.header is not False:  # a column with a name may well have few values
        is_full = 2 * is_filled.sum(axis=1) > is_in_table.sum()  # as a title is not
        is_in_table |= is_filled.loc[is_full.idxmax()]
    if not is_in_table.any():
        return grid
    last_column = is_in_table[is_in_table].index[-1]
    beside = is_filled.loc[:, is_filled.columns > last_column].stack()
    strays = [f"{get_column_letter(column + 1)}{row}" for row, column in beside[beside].index]
    table = grid.loc[:, :last_column]
    if strays:
        add_note(table, f"Cells beside the table are not used: {format_list(strays)}.")
    return table


def apply_header(grids: Batches, options: ReadOptions) -> Batches:
    """Turn grids of raw cells into batches of data rows with named columns.

    Repeated headers and empty rows are skipped. A row with a value beyond the last column raises
    ValueError.
    """
    first = next(grids)
    if (used := drop_empty(first)).empty:
        return
    check_format(used.head(PREVIEW_ROWS))
    layout = options.layout
    grids = chain([first], grids)
    had_no_header = layout is not None and not layout.has_header
    if options.header is False or (options.header is None and had_no_header):
        names = name_columns_by_position(first, layout)
    else:
        header = find_header(used, options)
        names = header.iloc[0]
        if dashes := format_list(map(str, header.index[options.header_rows :])):
            add_note(first, f"Left out the dashes under the header, in row {dashes}.")
        grids = drop_header_rows(grids, header)
    # If the table has only features, an empty row is a row of missing values. To skip it would put
    # every later prediction beside the wrong row.
    keeps_empty_rows = layout is not None and len(names) == len(layout.features)
    empty_rows = pd.Index([], dtype=int)  # held back until a row with values follows them
    for grid in grids:
        beyond = grid.drop(columns=names.index, errors="ignore")
        if beyond.size and len(too_long := drop_empty(beyond).index):
            raise make_long_row_error(too_long[0], "there are column names")
        rows = grid.index[~find_empty_rows(grid.to_numpy())]
        if keeps_empty_rows:
            pending = empty_rows.union(grid.index)
            is_inside = pending <= max(rows, default=0)
            rows, empty_rows = pending[is_inside], pending[~is_inside]
        yield grid.reindex(index=rows, columns=names.index, fill_value="").set_axis(
            [*names], axis=1
        )
