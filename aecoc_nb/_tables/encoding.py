"""Every column's kind and features, for both the encoder and the one-call model."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from aecoc_nb._base.inputs import check_option, warn_caller
from aecoc_nb._base.types import Array
from aecoc_nb._persist.records import Record
from aecoc_nb._tables import columns
from aecoc_nb._tables.cells import Cell, tidy
from aecoc_nb._tables.columns import Values
from aecoc_nb._tables.errors import ColumnWarning, Remedy
from aecoc_nb._tables.features import (
    CategoryFeatures,
    ColumnFeatures,
    NumberFeatures,
    learn_features,
)
from aecoc_nb._tables.headers import column_names
from aecoc_nb._tables.kinds import UNUSABLE, examine
from aecoc_nb._tables.names import find_column, listing, require_columns
from aecoc_nb._tables.support import Support


class Encoding(Record, tag="Encoding"):
    names: Sequence[str]  # of all the columns, in the table's order
    used: Sequence[str]  # in the order of their features
    learned: Sequence[ColumnFeatures]  # for each of those
    left_out: dict[str, str]  # the reason for each of the rest
    missing: Sequence[Cell]
    offset: Array | float = 0.0
    scale: Array | float = 1.0

    @cached_property
    def by_name(self) -> dict[str, ColumnFeatures]:
        return dict(zip(self.used, self.learned, strict=True))

    @cached_property
    def feature_columns(self) -> Array:
        """For each feature, its column's position in the table."""
        widths = [len(learned.suffixes()) for learned in self.learned]
        return pd.Index(self.names).get_indexer(self.used).repeat(widths)

    @cached_property
    def record_reader(self) -> RecordReader:
        return RecordReader(self)

    @property
    def categories(self) -> dict[str, Array]:
        learned = self.by_name.items()
        return {name: one.categories for name, one in learned if isinstance(one, CategoryFeatures)}

    def report(self, n_features: Array) -> pd.DataFrame:
        report = {
            "kind": [
                self.by_name[name].kind if name in self.by_name else "" for name in self.names
            ],
            "features": n_features,
            "left_out": [self.left_out.get(name, "") for name in self.names],
        }
        return pd.DataFrame(report, list(self.names))

    def read(self, table: pd.DataFrame, by_name: bool = True) -> dict[str, Values]:
        """The values of each column that is used. Columns are found by name, or else by position."""
        names = column_names(table.columns.tolist()) if by_name else self.names
        spelling = require_columns(self.used, names)
        cells = {name: column for name, (_, column) in zip(names, table.items(), strict=True)}
        return {name: self.read_column(name, cells[spelling[name]]) for name in self.used}

    def read_column(self, name: str, column: pd.Series) -> Values:
        column = column if column.name == name else column.rename(name)
        learned = self.by_name[name]
        values = columns.read_values(columns.blank_missing(column, self.missing), learned.reading)
        if warning := learned.warning(values):
            warn_caller(warning)
        return values

    def encode(self, values: Mapping[str, Values]) -> Array:
        parts = [learned.encode(values[name]).T for name, learned in self.by_name.items()]
        features = np.concatenate(parts, dtype=float).T
        features -= self.offset
        features /= self.scale
        return features


def left_out_warning(values: Values, kind: str) -> ColumnWarning | None:
    """An empty or a constant column loses nothing, and gets none."""
    if kind not in ("ids", "rare"):
        return None
    are_numbers = kind == "ids" and values.text is None
    remedies = [Remedy("to keep it", numeric=values.name)] if are_numbers else []
    cause = f"Left out {values.name!r}: {UNUSABLE[kind]}."
    return ColumnWarning(cause, *remedies, column=values.name)


def stated_kinds(
    kinds: Mapping[Any, str] | None, labels: Sequence[Any], names: list[str]
) -> dict[str, str]:
    """By the names that the columns have here. A frame's own label comes before a position."""
    by_label = dict(zip(labels, names, strict=False))
    stated = {}
    for label, kind in (kinds or {}).items():
        check_option(f"kinds[{label!r}]", kind, columns.KINDS)
        stated[by_label.get(label) or find_column(names, label, "kinds")] = kind
    return stated


def learn_encoding(
    table: pd.DataFrame, stated: Mapping[str, str], missing: Collection[Any], support: Support
) -> tuple[Encoding, dict[str, Values]]:
    """From a table whose columns are named, and whose rows all have support. Also gives its values."""
    markers = [tidy(marker) for marker in missing]
    learned, left_out, values = {}, {}, {}
    for name, column in table.items():
        reading, read = examine(columns.blank_missing(column, markers), support, stated.get(name))
        if reading.kind in UNUSABLE:
            left_out[name] = UNUSABLE[reading.kind]
            warning = left_out_warning(read, reading.kind)
        else:
            learned[name], values[name] = learn_features(read, reading, support), read
            warning = learned[name].warning(read)
        if warning:
            warn_caller(warning)
    used = sorted(learned, key=lambda name: not isinstance(learned[name], NumberFeatures))
    encoding = Encoding(list(table), used, [learned[name] for name in used], left_out, markers)
    if not used or not len(encoding.feature_columns):
        reasons = listing(f"{name!r} ({why})" for name, why in left_out.items())
        raise ValueError(f"No column of X can be used: {reasons or 'no word is common'}.")
    return encoding, values


ONE_ROW = pd.RangeIndex(1)
REMEMBERED_CELLS = 4096  # more than the categories of most tables


class RecordReader:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.remembered = lru_cache(REMEMBERED_CELLS, typed=True)(self.read_cell)

    def read_cell(self, name: str, cell: object) -> tuple[Values, list[float]]:
        learned = self.encoding.by_name[name]
        is_plain_number = isinstance(cell, int | float) and isfinite(cell)
        if is_plain_number and learned.kind == "numbers" and not self.encoding.missing:
            values = Values(name, ONE_ROW, np.array([cell], dtype=float))
        else:
            values = self.encoding.read_column(name, pd.Series([cell], name=name))
        return values, learned.encode(values)[0].tolist()

    def read(self, record: Mapping[str, Any]) -> tuple[Array, dict[str, Values]]:
        """Its features and its values. It has a key for each column that is used."""
        features, values = [], {}
        for name, learned in self.encoding.by_name.items():
            cell = record[name]
            may_repeat = learned.kind in ("categories", "flags") and isinstance(
                cell, str | int | float | None
            )
            values[name], own = (self.remembered if may_repeat else self.read_cell)(name, cell)
            features += own
        return (
            np.array([features], dtype=float) - self.encoding.offset
        ) / self.encoding.scale, values
