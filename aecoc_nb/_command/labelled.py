"""Turn a file's cells into the labelled table that `aecoc evaluate` and `aecoc fit` work on."""

# Each feature is typed and parsed here, once, from the whole table. The encoders are still fitted
# inside each fold, on its training rows alone.

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from aecoc_nb._base.cases import RelatedRows
from aecoc_nb._base.duplicates import MAX_FINE_SHARE
from aecoc_nb._base.types import Array
from aecoc_nb._command.joining import check_files_agree, name_files, read_joined
from aecoc_nb._command.labels import (
    choose_positive_class,
    choose_target,
    find_usable_rows,
    natural_sort_key,
    read_groups,
    read_labels,
    read_times,
)
from aecoc_nb._command.table_notes import (
    Notes,
    describe_kinds,
    describe_left_out,
    describe_missing,
    find_feature_warnings,
    leaks_target,
    warn_of_category_spellings,
)
from aecoc_nb._tables.cells import ReadOptions
from aecoc_nb._tables.columns import TypedColumn, apply_declarations, get_marks, to_numbers, to_text
from aecoc_nb._tables.features import fit_column_encoder
from aecoc_nb._tables.ids import ID_NAME, are_nearly_unique
from aecoc_nb._tables.names import find_column, find_columns, format_list, format_names
from aecoc_nb._tables.support import Support
from aecoc_nb._tables.typed import TypedTable, find_unusable_columns, type_training_table
from aecoc_nb.tables import TableEncoder

MAX_ENCODED_SIZE = 50_000_000  # rows × features; 400 MB, of which each fit makes a few copies
MAX_FEATURES = 2_000  # after encoding; a solve's time grows with their cube


@dataclass
class Table:
    """A labelled table as the command has read it: typed features, labels, and notes on both."""

    source: str
    options: ReadOptions  # that it was read with
    columns: list[str]  # all that the file has, in its order
    target: str
    typed: TypedTable  # the features, which the models take as their X
    classes: list[str]
    labels: Array  # (N,) positions in `classes`
    groups: Array | None  # (N,) a number for each subject
    related: RelatedRows  # the duplicates and the cases, which include the groups
    is_scored: Array  # (N,) whether a row counts in the metrics; an oversampler's repeats do not
    ids: pd.DataFrame  # the columns that identify a row or a subject
    notes: list[str]  # what was imputed, encoded or left out
    kind_notes: list[str]  # those of the notes that list the columns of one kind
    warnings: list[str]  # worst first
    leaks: list[str]  # the columns that alone give the label away
    positive: int | None  # the position in `classes` of the class of interest
    times: Array | None  # (N,) larger for a later row

    @property
    def features(self) -> pd.DataFrame:
        """The features' parsed values as a new DataFrame, for comparing or showing rows."""
        return self.typed.to_frame()

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each feature, by its column's name."""
        return {name: column.kind for name, column in self.typed.columns.items()}

    @property
    def positive_label(self) -> str | None:
        """The name of the positive class, which the command calls the class of interest."""
        return None if self.positive is None else self.classes[self.positive]

    def make_encoder(self) -> TableEncoder:
        """Build an unfitted encoder with this table's kinds, which scales features to unit variance.

        scikit-learn's models need that scaling, and this package's do not mind it.
        """
        return TableEncoder("standard", kinds=self.kinds, missing=list(self.options.missing))


def check_size(n_rows: int, n_features: int) -> None:
    """Refuse a table whose encoded features would be too many for the command's time or memory."""
    if n_features > MAX_FEATURES:
        raise ValueError(
            f"The table has {n_features:,} features or more once encoded; this command takes "
            f"{MAX_FEATURES:,}. Leave some out with --drop, or use the library."
        )
    if n_rows * n_features > MAX_ENCODED_SIZE:
        raise ValueError(
            f"The table has {n_rows * n_features:,} numbers once encoded; this command takes "
            f"{MAX_ENCODED_SIZE:,}. Fit a sample of it, or leave some columns out with --drop."
        )


def identifies_rows(column: pd.Series, options: ReadOptions) -> bool:
    """Return whether a dropped column identifies the rows, and so belongs beside the predictions."""
    numbers = to_numbers(column, get_marks(options))
    if np.isnan(numbers).any():
        return bool(to_text(column).is_unique)
    return bool((numbers % 1 == 0).all()) and are_nearly_unique(len(set(numbers)), len(numbers))


def may_be_id(column: TypedColumn) -> bool:
    """Return whether a feature is named as an id, or is a text that differs in every row."""
    is_unique_text = column.kind == "text" and pd.Index(column.text).is_unique
    return is_unique_text or bool(ID_NAME.search(column.name))


def type_features(
    cells: pd.DataFrame, labels: Array, numeric: list[str], options: ReadOptions, notes: Notes
) -> tuple[TypedTable, Support, list[str]]:
    """Type a file's feature columns. Return the usable ones, their rows' support, and any ids."""
    check_files_agree(cells, options)
    stated = dict.fromkeys(numeric, "numbers")
    columns = [cells[name] for name in cells]
    typed, support = type_training_table(columns, labels, np.ones(len(labels)), stated, options)

    counted_rows = np.flatnonzero(support.counts)
    distinct, has_header = typed[counted_rows], options.header is not False
    unusable = find_unusable_columns(distinct, support.take(counted_rows), stated, has_header)
    for name, reason in unusable.items():
        notes.remarks.append(describe_left_out(typed.columns[name], reason))
    usable = {name: column for name, column in typed.columns.items() if name not in unusable}
    if not any(column.to_series().nunique() > 1 for column in usable.values()):
        said = [*notes.remarks, *(f"Warning: {warning}" for warning in notes.warnings)]
        raise ValueError(" ".join(["No feature is left that varies between rows.", *said]))
    ids = [
        name for name in cells if unusable.get(name) == "ids" or may_be_id(distinct.columns[name])
    ]
    return TypedTable(usable, typed.index), support, ids


def find_scored_rows(related: RelatedRows, labels: Array, notes: Notes) -> Array:
    """Return a mask of the rows that the metrics count, and add a note if many rows are related.

    New rows will have duplicates as often as these do, so every row counts. But duplicates that
    change the classes' shares are an oversampler's, and count once.
    """
    n_related = len(labels) - len(np.unique(related.cases))
    if n_related > MAX_FINE_SHARE * len(labels):
        notes.remarks.append(
            f"{n_related:,} rows repeat another, exactly or nearly, and are held out with it."
        )
    is_first = related.is_original
    shifts = np.bincount(labels) / len(labels) - np.bincount(labels, is_first) / is_first.sum()
    if shifts[shifts > 0].sum() <= MAX_FINE_SHARE:
        return np.ones(len(labels), dtype=bool)
    notes.remarks.append("Some classes look oversampled, so each distinct row is scored once.")
    return is_first


def make_table(cells: pd.DataFrame, source: str, options: ReadOptions) -> Table:
    """Build the labelled table from a file's cells and the flags that give its columns their roles."""
    # Give each column its role. Neither the groups nor the times are features: every row that is
    # still to come lies past the last time in the table, where a model has learned nothing.
    names = list(cells.columns)
    dropped = find_columns(names, options.drop, "--drop")
    grouped_by = None if options.groups is None else find_column(names, options.groups, "--groups")
    ordered_by = None if options.time is None else find_column(names, options.time, "--time")
    kept = [name for name in names if name not in (*dropped, grouped_by, ordered_by)]
    target = choose_target(names, kept, options)
    check_size(len(cells), len(kept) - 1)  # before any slow work on each column
    categorical = find_columns(names, options.categorical, "--categorical")
    declared = pd.DataFrame(apply_declarations(cells, options, categorical))

    # Read the labels, the groups and the times.
    notes = Notes()
    labels = read_labels(declared[target], options)
    is_usable = find_usable_rows(labels, notes)
    labels, declared = labels[is_usable], declared[is_usable]
    classes = sorted(labels.unique(), key=natural_sort_key)
    y = pd.Index(classes).get_indexer(labels)
    notes.warnings += cells.attrs.get("notes", [])
    if dropped:
        notes.remarks.append(f"Left out as asked: {format_names(dropped)}.")
    groups = read_groups(declared[grouped_by], labels, notes) if grouped_by else None
    times = read_times(declared[ordered_by], options) if ordered_by else None
    if ordered_by:
        notes.remarks.append(f"Ordered the rows by {ordered_by!r}, which is not a feature.")

    # Type the features.
    numeric = find_columns(names, options.numeric, "--numeric")
    feature_cells = declared[[name for name in kept if name != target]]
    typed, support, ids = type_features(feature_cells, y, numeric, options, notes)
    ids += [name for name in dropped if identifies_rows(declared[name], options)]
    id_names = [name for name in names if name in (*ids, grouped_by, ordered_by)]

    is_scored = find_scored_rows(support.related, y, notes)

    # Describe them, from the rows that count. These encoders only serve to count the features.
    related, counted_rows = support.related.join_groups(groups), np.flatnonzero(support.counts)
    distinct, distinct_y = typed[counted_rows], y[counted_rows]
    support = support.join_groups(groups).take(counted_rows)
    encoders = {name: fit_column_encoder(one, support) for name, one in distinct.columns.items()}
    check_size(len(cells), sum(len(encoder.suffixes()) for encoder in encoders.values()))
    warn_of_category_spellings(distinct, notes)
    kind_notes = list(describe_kinds(distinct, encoders, cells))
    leaks = [name for name, column in distinct.columns.items() if leaks_target(column, distinct_y)]
    warnings = find_feature_warnings(distinct, encoders, distinct_y, leaks, bool(ordered_by))
    return Table(
        source=source,
        options=options,
        columns=names,
        target=target,
        typed=replace(typed, groups=groups),
        classes=classes,
        labels=y,
        groups=groups,
        related=related,
        is_scored=is_scored,
        ids=cells.loc[is_usable, id_names],
        notes=[*kind_notes, *describe_missing(typed), *notes.remarks],
        kind_notes=kind_notes,
        warnings=[*warnings, *notes.warnings],
        leaks=leaks,
        positive=choose_positive_class(classes, y, options.positive),
        times=times,
    )


def read_labelled(paths: Sequence[Path], options: ReadOptions) -> Table:
    """Read one or several files as a labelled table, with notes on what was not taken as it stood."""
    source = format_list(name_files(paths), 3)
    return make_table(read_joined(paths, options), source, options)
