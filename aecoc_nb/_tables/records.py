"""Convert dicts, lists of texts, arrays and polars tables to pandas DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from aecoc_nb._base.types import MatrixLike
from aecoc_nb._tables.cells import normalise_cell
from aecoc_nb._tables.names import format_names, match_columns

RowDict: TypeAlias = Mapping[Any, object]  # one row, by column label, as a web service gets it


def as_records(X: object) -> list[RowDict] | None:
    """Return X as a list of row dicts if it is one such dict or several, and otherwise None."""
    if isinstance(X, Mapping) and not sparse.issparse(X):
        column_classes = list | tuple | np.ndarray | pd.Series
        holds_columns = all(isinstance(cell, column_classes) for cell in X.values())
        return None if holds_columns else [X]
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        return list(X)
    return None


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
    return pd.DataFrame({str(key): [record[key] for record in records] for key in keys})


def as_texts(X: object) -> list[object]:
    """Return X as a list if it is a one-dimensional sequence of texts, and otherwise an empty list."""
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
    cells = list(X) if is_flat and isinstance(X, Iterable) else []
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
        return pd.DataFrame(X)
    if texts := as_texts(X):
        name = needed[0] if needed and len(needed) == 1 else getattr(X, "name", None) or "text"
        return pd.DataFrame({str(name): texts})
    return X


def as_frame(X: MatrixLike) -> pd.DataFrame:
    """Convert an array, or a pandas or polars table, to a non-empty DataFrame with a unique index."""
    if hasattr(X, "to_dict") and hasattr(X, "schema"):  # polars
        types = {name: dtype.base_type().__name__ for name, dtype in X.schema.items()}
        declared = [name for name in types if types[name] in ("Categorical", "Enum")]
        X = pd.DataFrame(X.to_dict(as_series=False))
        X = X.astype(dict.fromkeys(declared, "category")) if declared else X
    if not isinstance(X, pd.DataFrame):
        return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))
    if X.empty:
        raise ValueError(f"X has shape {X.shape}; it needs at least one row and one column.")
    return X if X.index.is_unique else X.reset_index(drop=True)
