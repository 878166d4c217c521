"""Read the X of an estimator that takes any table: an array, a DataFrame, dicts or texts."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from aecoc_nb._base.inputs import check_option, count_rows, validate_numbers, warn_caller
from aecoc_nb._base.rows import LabelledRows
from aecoc_nb._base.types import Array, Matrix, MatrixLike
from aecoc_nb._tables.cells import Cell, normalise_cell, repair_cell
from aecoc_nb._tables.columns import KINDS, TypedColumn, blank_missing
from aecoc_nb._tables.encoding import Encoding, RowDict, fit_encoding
from aecoc_nb._tables.features import fit_empty_text_encoder, fit_lsa_encoder
from aecoc_nb._tables.headers import check_distinct, make_column_names
from aecoc_nb._tables.names import format_names, match_columns, suggest_column
from aecoc_nb._tables.support import Support
from aecoc_nb._tables.typed import TypedTable, find_unusable_columns, type_training_table


class EncodedRows(NamedTuple):
    """Rows as a matrix of numbers, beside the typed columns that they were encoded from."""

    X: Matrix  # the encoded table, or the user's own array
    values: Mapping[str, TypedColumn]  # the columns that are used; none for an array

    def take(self, rows: Array | slice) -> "EncodedRows":
        """Select some of the rows, by position."""
        return EncodedRows(
            self.X[rows], {name: one.take(rows) for name, one in self.values.items()}
        )


def as_list(items: object) -> list[Any]:
    """Convert any collection to a list, and wrap a single item, such as a string, in one."""
    if isinstance(items, Iterable) and not isinstance(items, str | bytes):
        return list(items)
    return [items]


def as_records(X: object) -> list[RowDict] | None:
    """Return X as a list of row dicts if it is one such dict or several, and otherwise None."""
    if isinstance(X, Mapping) and not sparse.issparse(X):
        column_classes = list | tuple | np.ndarray | pd.Series
        holds_columns = all(isinstance(cell, column_classes) for cell in X.values())
        return None if holds_columns else [X]
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        return list(X)
    return None


def columns_to_frame(columns: Mapping[Any, object]) -> pd.DataFrame:
    """Build a DataFrame from a dict of columns, whose lists may hold anything that JSON allows."""
    repaired = {
        name: [*map(repair_cell, cells)] if isinstance(cells, list | tuple) else cells
        for name, cells in columns.items()
    }
    return pd.DataFrame(repaired)


def records_to_frame(records: Sequence[RowDict], needed: Sequence[str] | None) -> pd.DataFrame:
    """Build a DataFrame from row dicts. Each must have every needed key, or by default every key."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    if needed is not None:
        by_name = {str(normalise_cell(key)): key for key in keys}
        spelling = match_columns(needed, list(by_name))
        keys = [by_name[spelling[name]] if name in spelling else name for name in needed]
    for number, record in enumerate(records):
        if lacking := [key for key in keys if key not in record]:
            raise ValueError(
                f"Record {number} lacks {format_names(lacking)}. Give a value that is not known as None."
            )
    return columns_to_frame({str(key): [record[key] for record in records] for key in keys})


def is_flat(X: object) -> bool:
    """Return whether X is a list, a tuple, or an array or Series of one dimension."""
    return isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1


def as_texts(X: object) -> list[object]:
    """Return X as a list if it is a one-dimensional sequence of texts, and otherwise an empty list."""
    cells = list(X) if is_flat(X) and isinstance(X, Iterable) else []
    if not all(map(pd.api.types.is_scalar, cells)):
        return []
    are_texts = any(isinstance(cell, str) for cell in cells) or all(map(pd.isna, cells))
    return cells if are_texts else []


def convert_records(X: MatrixLike, needed: Sequence[str] | None = None) -> MatrixLike:
    """Convert row dicts, texts or a dict of columns to a DataFrame. Return any other X unchanged."""
    if sparse.issparse(X):  # one kind is also a dict
        return X
    if isinstance(X, pd.Series) and needed and set(needed) <= set(X.index):  # a row of a table
        X = X.to_dict()
    if records := as_records(X):
        return records_to_frame(records, needed)
    if isinstance(X, Mapping):
        return columns_to_frame(X)
    if texts := as_texts(X):
        name = needed[0] if needed and len(needed) == 1 else getattr(X, "name", None) or "text"
        return columns_to_frame({str(name): texts})
    return X


def as_frame(X: MatrixLike) -> pd.DataFrame:
    """Convert an array, or a pandas or polars table, to a non-empty DataFrame with a unique index."""
    if hasattr(X, "to_dict") and hasattr(X, "schema"):  # polars
        types = {name: dtype.base_type().__name__ for name, dtype in X.schema.items()}
        declared = [name for name in types if types[name] in ("Categorical", "Enum")]
        X = pd.DataFrame(X.to_dict(as_series=False))
        X = X.astype(dict.fromkeys(declared, "category")) if declared else X
    if not isinstance(X, pd.DataFrame):
        X = check_array(X, dtype=None, ensure_all_finite=False)
        # pandas' own type for text cannot hold every string.
        return pd.DataFrame(X, dtype=object if X.dtype.kind in "OU" else None)
    if X.empty:
        raise ValueError(f"X has shape {X.shape}; it needs at least one row and one column.")
    check_distinct(X.columns)
    return X if X.index.is_unique else X.reset_index(drop=True)


def validate_table(model: BaseEstimator, X: MatrixLike) -> pd.DataFrame | TypedTable:
    """Record the number and names of X's columns on a model, and return X as a table."""
    if isinstance(X, TypedTable):
        validate_data(model, pd.DataFrame(columns=list(X.columns)), skip_check_array=True)
        return X
    return validate_data(model, as_frame(X), skip_check_array=True)


def check_training_table(model: BaseEstimator, X: MatrixLike) -> Matrix | pd.DataFrame | TypedTable:
    """Validate the X of `model.fit`. Return a plain matrix of numbers, or else a table."""
    X = convert_records(X)
    if not hasattr(X, "columns"):
        X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        has_missing = isinstance(X, np.ndarray) and X.dtype.kind == "f" and np.isnan(X.min())
        has_options = bool(model.kinds or len(model.missing))
        is_plain = X.dtype.kind in "biuf" and not (has_missing or has_options)
        if sparse.issparse(X) and has_options:
            warn_caller("kinds and missing are not used for a sparse X. Give a DataFrame.")
        if is_plain or sparse.issparse(X):
            return validate_data(model, X, accept_sparse="csr")
    return validate_table(model, X)


def get_column_names(model: BaseEstimator) -> list[str]:
    """Return the normalised names of the columns that a model was given, or x0, x1 and so on."""
    unnamed = [f"x{k}" for k in range(model.n_features_in_)]
    return make_column_names(getattr(model, "feature_names_in_", unnamed))


def resolve_kinds(model: BaseEstimator, labels: Sequence[Hashable]) -> dict[str, str]:
    """Validate a model's `kinds` parameter, and return it with column names as its keys.

    A key is one of the table's own labels, which for an array count from 0, or a column's name.
    """
    names = get_column_names(model)
    by_label = dict(zip(labels, names, strict=False))
    stated = {}
    for label, kind in (model.kinds or {}).items():
        check_option(f"kinds[{label!r}]", kind, KINDS)
        wanted = by_label.get(label) or str(normalise_cell(str(label)))
        if not (found := match_columns([wanted], names)):
            raise ValueError(
                f"kinds: no column is named {label!r}. {suggest_column(wanted, names)}"
            )
        stated[found[wanted]] = kind
    return stated


def list_missing(model: BaseEstimator) -> list[Cell]:
    """List the normalised values that a model's `missing` parameter says are missing values."""
    return [normalise_cell(marker) for marker in as_list(model.missing)]


def type_training_rows(
    model: BaseEstimator,
    table: pd.DataFrame | TypedTable,
    stated: Mapping[str, str],
    labels: Array,
    weights: Array,
    groups: Array | None = None,
) -> tuple[TypedTable, Support]:
    """Type the columns of a model's training table, in which every row has a weight above 0.

    Also return how much each row counts toward the three cases that a stored value needs.
    """
    cells: list[pd.Series] | TypedTable
    if isinstance(table, TypedTable):
        cells, groups = table, table.groups if groups is None else groups
    else:
        named = table.set_axis(get_column_names(model), axis=1)
        cells = [blank_missing(column, list_missing(model)) for _, column in named.items()]
    typed, support = type_training_table(cells, labels, weights, stated)
    return typed, support.join_groups(groups)


def read_training_rows(
    model: BaseEstimator,
    rows: LabelledRows,
    weights: Array,
    groups: Array | None,
    check_table: Callable[[TypedTable], None],
    always_summarises_text: bool,
) -> tuple[EncodedRows, tuple[Encoding, Support] | None]:
    """Encode the training rows, and for a table also return its encoding and each row's count.

    The counts go towards the minimum number of cases that a stored category or word needs.
    `check_table` may refuse the typed table, before anything is learned from it.
    """
    if not isinstance(rows.X, pd.DataFrame | TypedTable):
        return EncodedRows(rows.X, {}), None
    stated = resolve_kinds(model, list(rows.X.columns))
    typed, support = type_training_rows(model, rows.X, stated, rows.labels, weights, groups)
    check_table(typed)
    # The model reads a text's words itself. A summary of them serves beside other columns,
    # or for members that the user has asked for.
    usable = typed.columns.keys() - find_unusable_columns(typed, support, stated).keys()
    is_all_text = all(typed.columns[name].kind == "text" for name in usable)
    fit_text = (
        fit_lsa_encoder if always_summarises_text or not is_all_text else fit_empty_text_encoder
    )
    encoding = fit_encoding(typed, support, stated, list_missing(model), fit_text)
    columns = encoding.read(typed)
    return EncodedRows(encoding.encode(columns), columns), (encoding, support)


def read_columns(
    model: BaseEstimator, X: MatrixLike, encoding: Encoding, any_order: bool
) -> dict[str, TypedColumn]:
    """Check new rows against the columns that a model was fitted on, and return its typed columns."""
    if isinstance(X, TypedTable):
        return encoding.read(X)
    table = as_frame(X)
    by_name = hasattr(X, "columns") and hasattr(model, "feature_names_in_")
    if not (by_name and any_order):
        validate_data(model, table, reset=False, skip_check_array=True)
    return encoding.read(table, by_name)


def read_new_rows(
    model: BaseEstimator, X: MatrixLike, encoding: Encoding | None, any_order: bool
) -> EncodedRows:
    """Encode rows for a fitted model. With `any_order`, a DataFrame's columns are found by name."""
    if encoding is None:
        finite = True if sparse.issparse(X) else "allow-nan"
        X = validate_numbers(model, X, reset=False, accept_sparse="csr", ensure_all_finite=finite)
        return EncodedRows(X, {})
    if isinstance(X, str):
        raise ValueError("X is a single text. Put it in a list.")
    if is_flat(X) and not count_rows(X):
        raise ValueError("X is empty; it needs at least one row.")
    records = as_records(X)
    if records and len(records) == 1 and records[0].keys() >= encoding.by_name.keys():
        return EncodedRows(*encoding.row_encoder.encode(records[0]))
    table = convert_records(X, encoding.used)
    if table is not X:  # it was built here, with the names of the columns that are used
        columns = encoding.read(as_frame(table))
    else:
        columns = read_columns(model, X, encoding, any_order)
    return EncodedRows(encoding.encode(columns), columns)
