"""Write the notes and warnings on whatever in a labelled table was not taken as it stood."""

import shlex
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from aecoc_nb._base.rows import check_labelled_rows
from aecoc_nb._base.scaling import clip_outliers
from aecoc_nb._base.types import Array
from aecoc_nb._tables.columns import KINDS, TypedColumn, to_text
from aecoc_nb._tables.encoding import find_remedies
from aecoc_nb._tables.errors import format_as_flag
from aecoc_nb._tables.features import CategoryColumnEncoder, ColumnEncoder
from aecoc_nb._tables.ids import ID_NAME
from aecoc_nb._tables.names import format_counts, format_list, format_names, pluralise
from aecoc_nb._tables.support import MIN_SUPPORT
from aecoc_nb._tables.typed import UNUSABLE, TypedTable


@dataclass
class Notes:
    """The plain remarks and the warnings that are gathered while a table is read."""

    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def warn_of_spellings(column: pd.Series, notes: Notes) -> None:
    """Add a warning if two values of a column differ only in case, width or a final full stop."""
    first_seen: dict[str, str] = {}
    for value in column.unique():
        key = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        if (other := first_seen.setdefault(key, value)) != value:
            notes.warnings.append(
                f"{column.name!r} has both {other!r} and {value!r}, which count as "
                "different. If they are one value, spell them alike."
            )
            return


def warn_of_category_spellings(table: TypedTable, notes: Notes) -> None:
    """Add a warning for each categorical feature in which two categories seem to be one."""
    for name, column in table.columns.items():
        if column.kind == "categories":
            # Case is ignored already, except in single letters, whose case means something.
            distinct = {text.casefold(): text for text in dict.fromkeys(column.texts()) if text}
            warn_of_spellings(pd.Series([*distinct.values()], name=name, dtype=object), notes)


def describe_left_out(column: TypedColumn, reason: str) -> str:
    """Say why a column is left out of the features, and how to keep it if there is a way."""
    sentences = [f"Left out {column.name!r}: {UNUSABLE[reason]}."]
    for remedy in find_remedies(column, reason):
        flags = (format_as_flag(*option, column.name) for option in remedy.options.items())
        sentences.append(f"To keep it, use {' '.join(flags)}.")
    return " ".join(sentences)


def describe_size(column: TypedColumn, encoder: ColumnEncoder) -> str:
    """Say how many features a column becomes, or how many values it has if models differ in that."""
    is_pooled = isinstance(encoder, CategoryColumnEncoder) and encoder.pools_others
    if is_pooled or column.kind == "text":
        return pluralise(len(set(column.texts()) - {""}), "value")
    return pluralise(len(encoder.suffixes()), "feature")


def describe_kinds(
    table: TypedTable, encoders: Mapping[str, ColumnEncoder], cells: pd.DataFrame
) -> Iterator[str]:
    """Yield one sentence per column type, such as dates, naming the columns read as that type.

    Columns of plain numbers, or of only 0 and 1, are not listed.
    """
    for kind in KINDS:
        columns = [column for column in table.columns.values() if column.kind == kind]
        if kind == "flags":
            columns = [one for one in columns if set(to_text(cells[one.name])) - {"0", "1", ""}]
        if kind == "numbers":
            columns = [one for one in columns if one.text is not None]
            kind = "numbers with words"
        sizes = (f"{one.name!r} ({describe_size(one, encoders[one.name])})" for one in columns)
        if listed := format_list(sizes):
            yield f"Read as {kind}: {listed}."


def describe_missing(table: TypedTable) -> Iterator[str]:
    """Yield a sentence that counts each column's missing values, if the table has any."""
    n_missing = {name: int(column.is_missing().sum()) for name, column in table.columns.items()}
    if counts := format_counts(n_missing):
        yield f"Missing values: {counts}."


def leaks_target(column: TypedColumn, labels: Array) -> bool:
    """Return whether one column alone determines the label, by a rule too simple to be chance."""
    cells = column.text if np.isnan(column.numbers).all() else column.numbers
    ranks, distinct = pd.factorize(cells, sort=True, use_na_sentinel=False)
    label_of = np.empty(len(distinct), dtype=int)
    label_of[ranks] = labels
    if (label_of[ranks] != labels).any():
        return False
    has_one_range_per_class = np.count_nonzero(np.diff(label_of)) == labels.max()
    return has_one_range_per_class or MIN_SUPPORT * len(distinct) <= len(labels)


def describe_outliers(table: TypedTable, labels: Array) -> Iterator[str]:
    """Yield the row, the column and the value of each outlier that training will clip."""
    columns = [one for one in table.columns.values() if one.kind in ("numbers", "flags")]
    if not columns:
        return
    numbers = pd.DataFrame({column.name: column.numbers for column in columns})
    X = numbers.fillna(numbers.median()).fillna(0).to_numpy()
    clipped = clip_outliers(check_labelled_rows(X, labels)).X
    for i, j in np.argwhere(clipped != X):
        yield f"row {table.index[i]} of {columns[j].name!r} ({X[i, j]:g})"


def find_feature_warnings(
    table: TypedTable,
    encoders: Mapping[str, ColumnEncoder],
    labels: Array,
    leaks: list[str],
    by_time: bool,
) -> Iterator[str]:
    """Yield the warnings about features, worst first: leaks, subject ids, outliers, stray words."""
    if leaks:
        each, them = ("", "it") if len(leaks) == 1 else ("each of ", "them")
        fix = f"If new rows will not have {them}, use --drop {shlex.join(leaks[:8])}."
        yield f"{each}{format_names(leaks)} alone gives the label away. {fix}"
    if ids := [name for name in table.columns if ID_NAME.search(name)]:
        flag = "--drop" if by_time else "--groups"  # later rows may well be of known subjects
        if len(ids) == 1:
            yield f"if {ids[0]!r} is a subject's id, use {flag} {shlex.quote(ids[0])}."
        else:
            yield f"if one of {format_names(ids)} is a subject's id, name it with {flag}."
    if outliers := format_list(describe_outliers(table, labels)):
        yield f"outliers, which are clipped for training: {outliers}."
    for name, column in table.columns.items():
        if warning := encoders[name].find_warning(column):
            yield str(warning.use_formatter(format_as_flag))
