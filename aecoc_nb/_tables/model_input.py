"""Read what a user passes to a model that takes any table: arrays, DataFrames, records or texts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from aecoc_nb._base.inputs import warn_caller
from aecoc_nb._base.rows import LabelledRows
from aecoc_nb._base.types import Array, Matrix
from aecoc_nb._tables.columns import Values
from aecoc_nb._tables.encoding import Encoding, learn_encoding, stated_kinds
from aecoc_nb._tables.headers import column_names
from aecoc_nb._tables.records import as_frame, as_records, as_table
from aecoc_nb._tables.support import Support, row_support


class EncodedRows(NamedTuple):
    """Rows as a matrix of numbers, beside the parsed columns that they were encoded from."""

    X: Matrix  # the encoded table, or the user's own array
    values: Mapping[str, Values]  # of a table's columns


def check_training_table(model: BaseEstimator, X: Any) -> Any:
    """Validate the X of `model.fit`. Return a plain matrix of numbers, or else a DataFrame."""
    X = as_table(X)
    if not hasattr(X, "columns"):
        X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        has_missing = isinstance(X, np.ndarray) and X.dtype.kind == "f" and np.isnan(X.min())
        has_options = bool(model.kinds or len(model.missing))
        is_plain = X.dtype.kind in "biuf" and not (has_missing or has_options)
        if sparse.issparse(X) and has_options:
            warn_caller("kinds and missing are not used for a sparse X. Give a DataFrame.")
        if is_plain or sparse.issparse(X):
            return validate_data(model, X, accept_sparse="csr")
    table = as_frame(X)
    validate_data(model, table, skip_check_array=True)
    return table


def read_training_rows(
    model: BaseEstimator, rows: LabelledRows, weights: Array
) -> tuple[EncodedRows, tuple[Encoding, Support] | None]:
    """Encode the training rows. For a table, also return its encoding and its rows' support."""
    if not isinstance(rows.X, pd.DataFrame):
        return EncodedRows(rows.X, {}), None
    unnamed = [f"x{k}" for k in range(model.n_features_in_)]
    names = column_names(getattr(model, "feature_names_in_", unnamed))
    stated = stated_kinds(model.kinds, rows.X.columns, names)
    support = row_support(rows.X, rows.labels, weights)
    table = rows.X.set_axis(names, axis=1)
    encoding, values = learn_encoding(table, stated, model.missing, support)
    return EncodedRows(encoding.encode(values), values), (encoding, support)


def read_new_rows(
    model: BaseEstimator, X: Any, encoding: Encoding | None, any_order: bool
) -> EncodedRows:
    """Encode rows for a fitted model. With `any_order`, a DataFrame's columns are found by name."""
    if encoding is None:
        finite = True if sparse.issparse(X) else "allow-nan"
        X = validate_data(model, X, reset=False, accept_sparse="csr", ensure_all_finite=finite)
        return EncodedRows(X, {})
    records = as_records(X)
    if records and len(records) == 1 and records[0].keys() >= encoding.by_name.keys():
        return EncodedRows(*encoding.record_reader.read(records[0]))
    table = as_table(X, encoding.used)
    is_made_here = table is not X
    by_name = is_made_here or (hasattr(X, "columns") and hasattr(model, "feature_names_in_"))
    table = as_frame(table)
    if not (is_made_here or (by_name and any_order)):
        validate_data(model, table, reset=False, skip_check_array=True)
    values = encoding.read(table, by_name)
    return EncodedRows(encoding.encode(values), values)
