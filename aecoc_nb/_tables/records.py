"""What a program has in hand, as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from aecoc_nb._tables.cells import tidy
from aecoc_nb._tables.names import match_columns, quoted


def as_records(X: Any) -> list[Mapping[Any, Any]] | None:
    """A dict of single values, or a list of them. None if X is anything else."""
    if isinstance(X, Mapping) and not sparse.issparse(X):
        holds_columns = all(
            isinstance(cell, list | tuple | np.ndarray | pd.Series) for cell in X.values()
        )
        return None if holds_columns else [X]
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        return list(X)
    return None


def records_as_table(
    records: Sequence[Mapping[Any, Any]], needed: Sequence[str] | None
) -> pd.DataFrame:
    """Each record must have the `needed` keys, or without those, every key that any record has."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    if needed is not None:
        by_name = {str(tidy(key)): key for key in keys}
        spelling = match_columns(needed, list(by_name))
        keys = [by_name[spelling[name]] if name in spelling else name for name in needed]
    for number, record in enumerate(records):
        if lacking := [key for key in keys if key not in record]:
            raise ValueError(
                f"Record {number} lacks {quoted(lacking)}. Give a value that is not known as None."
            )
    return pd.DataFrame({str(key): [record[key] for record in records] for key in keys})


def are_texts(X: Any) -> bool:
    """Whether X is one column of texts, and not a table."""
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
    if not is_flat or not all(map(pd.api.types.is_scalar, X)):
        return False
    return any(isinstance(cell, str) for cell in X) or all(pd.isna(cell) for cell in X)


def as_table(X: Any, needed: Sequence[str] | None = None) -> Any:
    """Records, texts or a dict of columns as a DataFrame, and anything else as it is."""
    if sparse.issparse(X):  # one kind is also a dict
        return X
    if isinstance(X, pd.Series) and needed and set(needed) <= set(X.index):  # a row of a table
        X = X.to_dict()
    if records := as_records(X):
        return records_as_table(records, needed)
    if isinstance(X, Mapping):
        return pd.DataFrame(X)
    if are_texts(X) and len(X):
        name = needed[0] if needed and len(needed) == 1 else getattr(X, "name", None) or "text"
        return pd.DataFrame({str(name): list(X)})
    return X


def as_frame(X: Any) -> pd.DataFrame:
    """Any table or array as pandas' own."""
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
