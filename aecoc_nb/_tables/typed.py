"""The typed table, in which each column has been given its kind and parsed, once."""

# A file's cells and a user's DataFrame both become one, through `type_training_table`. Encoders learn from
# it and encode it. The estimators also accept it as X, and parse nothing again, which is how the
# command shares one table among its folds and models.

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._tables import columns, ids, kinds
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb._tables.columns import WORD_KINDS, ColumnType, TypedColumn
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.support import Support, compute_support
from aecoc_nb._tables.times import DATE_KINDS


@dataclass(frozen=True)
class TypedTable:
    """Typed columns that have the same rows. Indexing selects rows by position, as in an array."""

    columns: dict[str, TypedColumn]
    index: pd.Index  # the rows' labels, which messages quote
    groups: Array | None = None  # from --groups, for the encoders, whose `fit` does not take them

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.index), len(self.columns)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: Array | slice) -> "TypedTable":
        index, selected = self.index[rows], {}
        for name, column in self.columns.items():
            text = None if column.text is None else column.text[rows]
            selected[name] = column._replace(rows=index, numbers=column.numbers[rows], text=text)
        return TypedTable(selected, index, None if self.groups is None else self.groups[rows])

    def append(self, other: "TypedTable") -> "TypedTable":
        """Return a table of these rows, followed by those of another that has the same columns."""
        index, joined = self.index.append(other.index), {}
        for name, first in self.columns.items():
            second = other.columns[name]
            numbers = np.concatenate([first.numbers, second.numbers])
            has_text = first.text is not None or second.text is not None
            text = np.array(first.texts() + second.texts(), object) if has_text else None
            joined[name] = first._replace(rows=index, numbers=numbers, text=text)
        return TypedTable(joined, index)

    def to_frame(self) -> pd.DataFrame:
        """Convert the parsed values to a DataFrame, in which rows can be compared or shown."""
        return pd.DataFrame({name: column.to_series() for name, column in self.columns.items()})


def type_column(
    column: pd.Series,
    weights: Array | None = None,
    stated: str | None = None,
    file: ReadOptions | None = None,
) -> TypedColumn:
    """Infer a column's type, unless its kind is stated, and parse the column as that type.

    `file` has the options of the file that it came from, which say how numbers and dates are written.
    """
    marks = columns.get_marks(file) if file else None
    kind = stated or kinds.infer_kind(column, marks, weights)
    try:
        if kind == "dates" and file and file.dates:
            kind = f"{file.dates} dates"
        if kind == "numbers" and not file:
            kind = kinds.infer_number_kind(column)
        is_dates = kind in DATE_KINDS
        column_type = kinds.infer_date_type(column, kind) if is_dates else ColumnType(kind)
        if kind == "numbers" and marks:
            column_type = column_type._replace(marks=marks)
        typed = columns.parse_column(column, column_type, marks)
    except TableError as error:
        error.remedies += (Remedy("if these are codes", categorical=column.name),)
        raise
    may_be_flags = kind == "numbers" and not stated and typed.text is None
    if may_be_flags and np.isin(typed.numbers[~typed.is_missing()], [0, 1]).all():
        return typed._replace(type=ColumnType("flags"))
    return typed


UNUSABLE = {
    "empty": "it has no values",
    "placeholders": "its only values are words that may mean missing, such as NA, None or -",
    "rare": "under three rows have a value",  # its median would disclose one of them
    "ids": "it looks like a row id",
    "constant": "it is the same in every row",
}


def find_unusable_columns(
    table: TypedTable, support: Support, stated: Collection[str], has_header: bool = True
) -> dict[str, str]:
    """Map each column that is of no use for training on these rows to its key in `UNUSABLE`.

    A column whose kind was stated is never taken for a row id.
    """
    unusable = {}
    for name, column in table.columns.items():
        is_known = ~np.isnan(column.numbers)
        is_evidence = is_known if column.kind == "flags" else is_known & support.is_distinct
        is_rare = not (
            is_known.all() or column.kind in WORD_KINDS or support.is_enough(is_evidence)
        )
        counted = column.numbers[support.counts > 0]
        is_plain = column.kind in ("numbers", "flags") and column.text is None
        if column.kind in UNUSABLE:
            unusable[name] = column.kind
        elif is_plain and name not in stated and ids.is_row_id(name, counted, has_header):
            unusable[name] = "ids"
        elif is_rare:
            unusable[name] = "rare"
    return unusable


def type_training_table(
    cells: Sequence[pd.Series] | TypedTable,
    labels: Array,
    weights: Array,
    stated: Mapping[str, str],
    file: ReadOptions | None = None,
) -> tuple[TypedTable, Support]:
    """Type a table's named columns unless that is done, and find which of its rows are one case.

    Each depends on the other. A fresh id hides duplicates, and duplicates make free text look like
    categories. So the columns are typed, the cases are found without the ids, and the strings are
    then typed again from one row of each case.
    """
    if isinstance(cells, TypedTable):
        table, cells = cells, []
    else:
        typed = [type_column(column, None, stated.get(column.name), file) for column in cells]
        table = TypedTable({column.name: column for column in typed}, typed[0].rows)
    has_header = not file or file.header is not False
    unusable = find_unusable_columns(
        table, Support.of_unrelated_rows(len(table)), stated, has_header
    )
    compared = [column for name, column in table.columns.items() if unusable.get(name) != "ids"]
    support = compute_support(compared, labels, weights)

    case_counts = support.counts * ~pd.Index(support.related.cases).duplicated()
    marks = columns.get_marks(file) if file else None
    for column in cells if (case_counts != 1).any() else []:
        first_kind = table.columns[column.name].kind
        may_change = first_kind in (*WORD_KINDS, "ids") and column.name not in stated
        if may_change and kinds.infer_kind(column, marks, case_counts) != first_kind:
            table.columns[column.name] = type_column(column, case_counts, file=file)
    return table, support
