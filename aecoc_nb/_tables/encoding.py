"""The fitted encoding of a whole table, which `TableEncoder` and `AutoAECOCClassifier` share."""

# A table is read in two steps: from cells to typed columns, and from those to features.
# `TableEncoder` scales the features. `AutoAECOCClassifier` also uses the typed columns themselves.

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from math import isfinite
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from aecoc_nb._base.inputs import warn_caller
from aecoc_nb._base.types import Array, Sparse
from aecoc_nb._persist.records import Record, stored_as
from aecoc_nb._tables.cells import Cell, repair_cell
from aecoc_nb._tables.columns import TypedColumn, blank_missing, blank_missing_codes, parse_column
from aecoc_nb._tables.errors import ColumnWarning, Remedy
from aecoc_nb._tables.features import (
    MAX_DEVIATIONS,
    CategoryColumnEncoder,
    ColumnEncoder,
    NumberColumnEncoder,
    TextFitter,
    TfidfColumnEncoder,
    fit_column_encoder,
    fit_empty_text_encoder,
    fit_lsa_encoder,
)
from aecoc_nb._tables.headers import make_column_names
from aecoc_nb._tables.kinds import sample_evenly
from aecoc_nb._tables.names import format_list, require_columns
from aecoc_nb._tables.support import Support
from aecoc_nb._tables.typed import UNUSABLE, TypedTable, find_unusable_columns


class Encoding(Record, tag="Encoding"):
    """A fitted encoder for each column of a table that is used, and the scaling of their features."""

    names: Sequence[str]  # of all the columns, in the table's order
    used: Sequence[str]  # in the order of their features
    encoders: Sequence[ColumnEncoder] = stored_as("learned")  # for each of those
    left_out: dict[str, str]  # the reason for each of the rest
    missing: Sequence[Cell]  # the markers that stand for a missing value
    offset: Array | float = 0.0
    scale: Array | float = 1.0

    @cached_property
    def by_name(self) -> dict[str, ColumnEncoder]:
        """The encoder of each column that is used, by the column's name."""
        return dict(zip(self.used, self.encoders, strict=True))

    @cached_property
    def feature_columns(self) -> Array:
        """The position in the table of the column that each feature comes from."""
        widths = [len(encoder.suffixes()) for encoder in self.encoders]
        return pd.Index(self.names).get_indexer(self.used).repeat(widths)

    @property
    def number_features(self) -> Array:
        """The position of the feature that holds the value of each column of numbers or dates."""
        names = [name for name, one in self.by_name.items() if isinstance(one, NumberColumnEncoder)]
        columns = self.feature_columns.tolist()
        return np.array([columns.index(self.names.index(name)) for name in names], dtype=int)

    @property
    def is_tfidf(self) -> Array:
        """A mask of the features that come from a column encoded as TF-IDF."""
        names = [name for name, one in self.by_name.items() if isinstance(one, TfidfColumnEncoder)]
        return np.isin(self.feature_columns, pd.Index(self.names).get_indexer(names))

    @property
    def is_sparse(self) -> bool:
        """Whether a column's encoder asks for the features as a sparse matrix."""
        return any(isinstance(one, TfidfColumnEncoder) and one.is_sparse for one in self.encoders)

    @cached_property
    def row_encoder(self) -> RowEncoder:
        """The fast encoder for a single row that is given as a dict."""
        return RowEncoder(self)

    @property
    def category_encoders(self) -> dict[str, CategoryColumnEncoder]:
        """The encoder of each categorical column, by the column's name."""
        named = self.by_name.items()
        return {name: one for name, one in named if isinstance(one, CategoryColumnEncoder)}

    @property
    def categories(self) -> dict[str, Array]:
        """The known categories of each categorical column."""
        return {name: encoder.categories for name, encoder in self.category_encoders.items()}

    def describe_columns(self, n_features: Array) -> pd.DataFrame:
        """Tabulate each column's kind, its number of features, and any reason that it is left out."""
        kinds = [self.by_name[name].kind if name in self.by_name else "" for name in self.names]
        reasons = [self.left_out.get(name, "") for name in self.names]
        report = {"kind": kinds, "features": n_features, "left_out": reasons}
        return pd.DataFrame(report, list(self.names))

    def read(
        self, table: pd.DataFrame | TypedTable, by_name: bool = True
    ) -> dict[str, TypedColumn]:
        """Return the typed columns that are used: a typed table's own, or parsed from a DataFrame.

        A DataFrame's columns are found by name, or else by position.
        """
        if isinstance(table, TypedTable):
            return {name: table.columns[name] for name in self.used}
        names = make_column_names(table.columns.tolist()) if by_name else self.names
        spelling = require_columns(self.used, names)
        cells = {name: column for name, (_, column) in zip(names, table.items(), strict=True)}
        return {name: self.read_column(name, cells[spelling[name]]) for name in self.used}

    def read_column(self, name: str, cells: pd.Series) -> TypedColumn:
        """Parse new cells as the type that their column had in `fit`, and warn of unusable ones."""
        cells = cells if cells.name == name else cells.rename(name)
        encoder = self.by_name[name]
        cells = blank_missing(cells, self.missing, encoder.column_type.marks)
        column = blank_missing_codes(parse_column(cells, encoder.column_type), self.missing)
        if warning := encoder.find_warning(column):
            warn_caller(warning)
        warn_of_outliers(column, encoder)
        return column

    def encode(self, columns: Mapping[str, TypedColumn]) -> Array:
        """Encode typed columns as one scaled matrix of rows × features."""
        parts = [encoder.encode(columns[name]).T for name, encoder in self.by_name.items()]
        features = np.concatenate(parts, dtype=float).T
        features -= self.offset
        features /= self.scale
        return features

    def encode_sparse(self, columns: Mapping[str, TypedColumn]) -> Sparse:
        """Encode typed columns as one scaled sparse matrix, in which TF-IDF is never made dense."""
        offset, scale, _ = np.broadcast_arrays(self.offset, self.scale, self.feature_columns)
        parts, start = [], 0
        for name, encoder in self.by_name.items():
            if isinstance(encoder, TfidfColumnEncoder):  # its features are not scaled
                part = encoder.encode_sparse(columns[name])
            else:
                unscaled = encoder.encode(columns[name])
                own = slice(start, start + unscaled.shape[1])
                part = sparse.csr_array((unscaled - offset[own]) / scale[own])
            parts.append(part)
            start += part.shape[1]
        return sparse.hstack(parts, format="csr")


def warn_of_outliers(column: TypedColumn, encoder: ColumnEncoder) -> None:
    """Warn if more of a column's new numbers are outliers than a long tail would explain.

    By Chebyshev's inequality, at most one row in k² lies k standard deviations out. The warning
    takes one in k.
    """
    numbers = column.numbers[sample_evenly(len(column.numbers))]
    n_outliers = np.count_nonzero(encoder.is_outlier(numbers))
    if n_outliers and MAX_DEVIATIONS * n_outliers > np.count_nonzero(~np.isnan(numbers)):
        cause = (
            f"{column.name!r} has values far outside the training rows' range. Look for other "
            "units, such as 74 for 74%, or a code for missing."
        )
        warn_caller(ColumnWarning(cause, column=column.name))


def find_remedies(column: TypedColumn, reason: str) -> list[Remedy]:
    """List the options that would keep a column which is left out for a reason in `UNUSABLE`."""
    if reason == "ids" and column.text is None:
        return [Remedy("to keep it", numeric=column.name)]
    if reason == "placeholders":
        return [Remedy("to keep it", categorical=column.name)]
    return []


def warn_left_out(column: TypedColumn, reason: str) -> None:
    """Warn that a column is left out of the features, unless it is empty or constant."""
    if reason not in ("empty", "constant"):
        cause = f"Left out {column.name!r}: {UNUSABLE[reason]}."
        warn_caller(ColumnWarning(cause, *find_remedies(column, reason), column=column.name))


def fit_encoding(
    table: TypedTable,
    support: Support,
    stated: Collection[str],
    missing: Sequence[Cell],
    fit_text: TextFitter = fit_lsa_encoder,
) -> Encoding:
    """Fit an encoder to each usable column of a typed table, and warn of what is not used."""
    unusable = find_unusable_columns(table, support, stated)
    encoders = {}
    for name, column in table.columns.items():
        if name in unusable:
            warn_left_out(column, unusable[name])
            continue
        encoders[name] = fit_column_encoder(column, support, fit_text)
        if warning := encoders[name].find_warning(column):
            warn_caller(warning)
    left_out = {name: UNUSABLE[reason] for name, reason in unusable.items()}
    leaves_text_to_model = fit_text is fit_empty_text_encoder
    if not (encoders and leaves_text_to_model) and not any(e.suffixes() for e in encoders.values()):
        reasons = format_list(f"{name!r} ({why})" for name, why in left_out.items())
        raise ValueError(f"No column of X can be used: {reasons or 'no word is common'}.")
    used = sorted(encoders, key=lambda name: not isinstance(encoders[name], NumberColumnEncoder))
    return Encoding(list(table.columns), used, [encoders[name] for name in used], left_out, missing)


RowDict: TypeAlias = Mapping[Any, object]  # one row, by column label, as a web service gets it
ONE_ROW = pd.RangeIndex(1)
MAX_CACHED_CELLS = 4096  # more than the categories of most tables


class RowEncoder:
    """A fast path that encodes one row, given as a dict, without building a DataFrame.

    pandas takes tens of microseconds for each column, however few the rows. Here a plain number
    needs no parsing, and the features of each category or flag are cached.
    """

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.encode_cached_cell = lru_cache(MAX_CACHED_CELLS, typed=True)(self.encode_cell)

    def encode_cell(self, name: str, cell: object) -> tuple[TypedColumn, list[float]]:
        """Parse and encode one cell. Return it as a typed column of one row, and its features."""
        encoder = self.encoding.by_name[name]
        is_plain_number = isinstance(cell, int | float) and isfinite(cell)
        if is_plain_number and encoder.kind == "numbers" and not self.encoding.missing:
            column = TypedColumn(name, ONE_ROW, np.array([cell], dtype=float))
            if encoder.is_outlier(column.numbers.item()):
                warn_of_outliers(column, encoder)
        else:
            column = self.encoding.read_column(name, pd.Series([cell], name=name))
        return column, encoder.encode(column)[0].tolist()

    def encode(self, row: RowDict) -> tuple[Array, dict[str, TypedColumn]]:
        """Return the scaled features and the typed columns of a row that has every used column."""
        features, columns = [], {}
        for name, encoder in self.encoding.by_name.items():
            cell = repair_cell(row[name])
            may_repeat = encoder.kind in ("categories", "flags")
            is_cached = may_repeat and isinstance(cell, str | int | float | None)
            encode_cell = self.encode_cached_cell if is_cached else self.encode_cell
            columns[name], cell_features = encode_cell(name, cell)
            features += cell_features
        unscaled = np.array([features], dtype=float)
        return (unscaled - self.encoding.offset) / self.encoding.scale, columns
