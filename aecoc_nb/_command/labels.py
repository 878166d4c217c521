"""Read the columns of a labelled table that are not features: its labels, groups and times."""

import re
import shlex
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from aecoc_nb._base.types import Array
from aecoc_nb._command.joining import check_files_agree, unify_labels
from aecoc_nb._command.model_specs import MAX_CLASSES
from aecoc_nb._command.probabilities import MIN_ROUTED_CLASSES
from aecoc_nb._command.table_notes import Notes, warn_of_spellings
from aecoc_nb._tables.cells import NUMERIC_NA_VALUES, ReadOptions, looks_numeric, normalise_cell
from aecoc_nb._tables.columns import CategoryIndex, get_marks, to_numbers, to_text
from aecoc_nb._tables.names import find_column, format_list, format_names, pluralise
from aecoc_nb._tables.times import DECIMAL_PERIOD, PERIOD_FORMS, number_periods
from aecoc_nb._tables.typed import type_column

MAX_SMOOTH_CLASSES = 1_000  # of whole numbers whose counts follow a curve; more are a measurement


def choose_target(names: list[str], kept: list[str], options: ReadOptions) -> str:
    """Choose the column of labels: the one that --target names, one with a usual name, or the last."""
    if len(kept) < 2:
        raise ValueError(
            "--drop, --groups and --time must leave a target and at least one feature."
        )
    if options.target is not None:
        target = find_column(names, options.target, "--target")
        if target not in kept:
            raise ValueError(
                f"{target!r} is named by both --target and --drop, --groups or --time."
            )
        return target
    usual = [name for name in kept if name.casefold() in ("class", "target", "label")]
    if len(usual) > 1:
        raise ValueError(f"The labels could be in {format_names(usual)}. Use --target.")
    return usual[0] if usual else kept[-1]


def looks_continuous(numbers: pd.Series) -> bool:
    """Return whether numbers seem to be measurements, such as ages or prices, and not class codes.

    They are if any has a fraction, if they seldom repeat, or if there are very many and each is
    about as common as the next. The size of a class has nothing to do with its code.
    """
    counts = numbers.value_counts().sort_index()
    seldom_repeat = len(counts) > 20 and counts.median() < 5
    are_very_many = len(counts) > MAX_SMOOTH_CLASSES and counts.nunique() > 1
    is_smooth = are_very_many and counts.rank().autocorr() > 3 / np.sqrt(len(counts))
    return bool((numbers % 1 != 0).any() or seldom_repeat or is_smooth)


def read_labels(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Read a column of labels as text, which is empty for a row that has no label.

    Numbers are labels only if they are whole and repeat. Otherwise the task is regression.
    """
    labels = to_text(column)
    is_known = ~labels.str.lower().isin(NUMERIC_NA_VALUES - {"none", "-", "."})
    known = unify_labels(labels[is_known])
    labels = labels.mask(is_known, known)
    if column.dtype == "category" or known.empty or not all(map(looks_numeric, known.unique())):
        return labels
    numbers = pd.Series(to_numbers(known, get_marks(options)), known.index)
    if looks_continuous(numbers):
        raise ValueError(
            f"The target {column.name!r} looks continuous: {format_list(known.unique(), 3)}. Name the "
            "column of classes with --target or, if these are classes, use "
            f"--categorical {shlex.quote(str(column.name))}."
        )
    # 3, +3 and 3.0 are one class, but a code such as 007 keeps its spelling.
    spelled = known.where(known.str.isdecimal(), to_text(numbers))
    return spelled.reindex(labels.index, fill_value="")


def find_usable_rows(labels: pd.Series, notes: Notes) -> Array:
    """Return a mask of the rows that can be cross-validated, and add notes on the others.

    A row needs a label. Among few classes, one of a single row is taken for a slip. Among many, it is
    part of a long tail, and stays to show how often a new row has a class that training lacks.
    """
    name = labels.name
    warn_of_spellings(labels, notes)
    if len(unlabelled := labels.index[labels == ""]):
        rows = format_list(map(str, unlabelled), 5)
        notes.remarks.append(f"Left out {pluralise(len(unlabelled), 'row')} with no label: {rows}.")
    counts = labels[labels != ""].value_counts(sort=False)
    single = counts.index[counts == 1]
    kept = counts.index[counts > 1]
    if 2 * len(single) > counts.sum():
        raise ValueError(f"Most labels in {name!r} occur once. Name the classes with --target.")
    if len(kept) >= MIN_ROUTED_CLASSES:
        single, kept = single[:0], counts.index
    if not 2 <= len(kept) <= MAX_CLASSES:
        raise ValueError(
            f"The target {name!r} has {pluralise(len(kept), 'class')} to learn; this "
            f"command takes 2 to {MAX_CLASSES:,}. Name another column with --target."
        )
    if len(single):
        notes.remarks.append(f"Left out classes with a single row: {format_names(single)}.")
    notes.warnings += [
        f"{label!r} counts as a class. If it means no label, use --missing {label}."
        for label in kept
        if label.lower() in ("na", "n/a", "nan", "null")
    ]
    return labels.isin(kept).to_numpy()


def natural_sort_key(label: str) -> tuple[float, str]:
    """Return a key that sorts numeric labels by value, and the others after them as text."""
    return (float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else np.inf, label)


def find_class(classes: Sequence[str], label: str) -> int:
    """Return the position of the class that --positive names, or raise if there is no such class."""
    position = CategoryIndex(classes).position(str(normalise_cell(label)))
    if position < 0:
        raise ValueError(
            f"--positive: no class is named {label!r}. They are {format_names(classes)}."
        )
    return position


def choose_positive_class(classes: list[str], labels: Array, named: str | None) -> int | None:
    """Return the position of the class of interest: the named one, or else the rarer of two.

    Of two equally common classes it is the later, as `yes` and `1` are. More classes have none.
    """
    if named is not None:
        return find_class(classes, named)
    if len(classes) > 2:
        return None
    n_first, n_second = np.bincount(labels)
    return 0 if n_first < n_second else 1


def read_groups(column: pd.Series, labels: pd.Series, notes: Notes) -> Array:
    """Number the groups in the column that --groups names, and add notes on them."""
    names = to_text(column)
    if (names == "").any():
        row = (names == "").idxmax()
        raise ValueError(f"Row {row} of {column.name!r} is empty, but every row needs a group.")
    groups, distinct = pd.factorize(names)
    count = pluralise(len(distinct), "group")
    notes.remarks.append(f"Kept each of {count} in {column.name!r} in one fold.")
    n_groups = names.groupby(labels).nunique()
    if alone := format_names(n_groups.index[n_groups == 1]):
        notes.warnings.append(f"a class in one group cannot be both learned and tested: {alone}.")
    warn_of_spellings(names, notes)
    return groups


def read_periods(texts: pd.Series) -> list[int]:
    """Number a column of months, weeks or quarters in order of time. For any other, return no numbers.

    A workbook holds 10.2020 as the number 10.202, so such numbers get their four decimals back.
    2023.5 may be a fifth period or half a year, but beside 2023.10 it has lost no zero, and is a period.
    """
    short_decimal = r"^[1-9]\d?\.\d{1,3}$"
    padded = texts.str.replace(short_decimal, lambda cell: f"{float(cell[0]):.4f}", regex=True)
    keeps_zeros = texts.str.fullmatch(r"\d+[.,]\d+0").any()
    forms = [*PERIOD_FORMS, DECIMAL_PERIOD] if keeps_zeros else PERIOD_FORMS
    return max((number_periods(padded.tolist(), form) for form in forms), key=len)


UNSEPARATED_DATES = {"%d%m%Y": 8, "%m%d%Y": 8, "%d%m%y": 6, "%m%d%y": 6, "%m%y": 4}  # their digits
PARTIAL_DATE = r"0\d[.,]\d\d"  # 01.23 or 05.03


def find_other_readings(texts: pd.Series, numbers: Array) -> Iterator[pd.Series]:
    """Yield each way in which all of some numbers also read as times, such as 2023.5 or 190324."""
    if not texts.str.fullmatch(r"\d+[.,]0").any():  # 2023.0 is a number of years
        yield pd.Series(number_periods(texts.tolist(), DECIMAL_PERIOD))
    for form, n_digits in UNSEPARATED_DATES.items():
        if texts.str.fullmatch(rf"\d{{{n_digits - 1},{n_digits}}}").all():
            dates = pd.to_datetime(texts.str.zfill(n_digits), format=form, errors="coerce")
            # Read as dates, a few months' day counts would be scattered over a century.
            if dates.notna().all() and (dates.max() - dates.min()).days < 10 * np.ptp(numbers):
                yield dates


def read_times(column: pd.Series, options: ReadOptions) -> Array:
    """Parse the column that --time names, of dates or numbers, into numbers that grow with time."""
    texts = to_text(column)
    if periods := read_periods(texts):
        return np.array(periods, dtype=float)
    check_files_agree(column.to_frame(), options)
    times = type_column(column, file=options)
    is_invalid = np.isnan(times.numbers) | (np.array(times.texts(), dtype=object) != "")
    is_invalid |= texts.str.fullmatch(PARTIAL_DATE).to_numpy(bool)
    if is_invalid.any():
        row = column.index[is_invalid.argmax()]
        fault = f"holds {texts[row]!r}" if texts[row] else "is empty"
        raise ValueError(
            f"Row {row} of {column.name!r} {fault}, but --time needs a date or a plain number in "
            "every row, such as 2024-03-19, 2024-03 or 12."
        )
    for other in find_other_readings(texts, times.numbers):
        if len(other) and not other.iloc[times.numbers.argsort()].is_monotonic_increasing:
            raise ValueError(
                f"{column.name!r} holds values such as {texts.iloc[0]!r}, which are in one order as "
                "numbers and in another as dates, months or weeks. For --time, write them with the "
                "year first, such as 2024-03-19 or 2024-03, or as a count of days."
            )
    return times.numbers
