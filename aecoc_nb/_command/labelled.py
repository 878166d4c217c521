"""From cells to the features, labels and groups that `evaluate` and `fit` work on."""

import re
import shlex
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from aecoc_nb._base.rows import check_labelled_rows
from aecoc_nb._base.scaling import clip_outliers
from aecoc_nb._base.types import Array
from aecoc_nb._command.joining import check_written_alike, file_names, read_joined
from aecoc_nb._tables import columns
from aecoc_nb._tables.cells import NO_NUMBER, ReadOptions, is_numeral, tidy
from aecoc_nb._tables.columns import CategoryIndex, Values, stated_marks, to_text
from aecoc_nb._tables.errors import as_flag
from aecoc_nb._tables.features import CategoryFeatures, learn_features
from aecoc_nb._tables.ids import ID_NAME, hardly_repeat
from aecoc_nb._tables.kinds import UNUSABLE, Examined, examine
from aecoc_nb._tables.names import counted, find_column, find_columns, listing, quoted, with_counts
from aecoc_nb._tables.support import MIN_SUPPORT, Support, row_support
from aecoc_nb.tables import TableEncoder

MAX_CLASSES = 1_000  # a column with more is seldom meant as labels
MAX_ENCODED = 50_000_000  # rows × features; 400 MB, of which each fit makes a few copies
MAX_FEATURES = 2_000  # after encoding; a solve's time grows with their cube


@dataclass
class Notes:
    """What there is to tell the user about a table, as whole sentences."""

    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Table:
    source: str
    columns: list[str]  # all that the file has, in its order
    target: str
    features: pd.DataFrame  # by row number, each read as its kind
    kinds: dict[str, str]
    classes: list[str]
    labels: Array  # (N,) positions in `classes`
    groups: Array | None  # (N,) a number for each subject
    ids: pd.DataFrame  # the columns that identify a row or a subject
    notes: list[str]  # what was imputed, encoded or left out
    kind_notes: list[str]  # those of the notes that list the columns of one kind
    warnings: list[str]  # worst first
    leaks: list[str]  # the columns that alone give the label away
    positive: int | None  # the position in `classes` of the class of interest
    times: Array | None  # (N,) larger for a later row

    def encoder(self) -> TableEncoder:
        """It holds to the whole table's kinds, whichever rows it is fitted on."""
        return TableEncoder("standard", kinds=self.kinds)


def read_labels(column: pd.Series, options: ReadOptions) -> pd.Series:
    """The labels as text, with an empty text for a row that has none."""
    labels = to_text(column)
    no_label = NO_NUMBER - {"none", "-", "."}
    known = labels[~labels.str.lower().isin(no_label)]
    if column.dtype == "category" or known.empty or not all(map(is_numeral, known.unique())):
        return labels
    numbers = pd.Series(columns.to_numbers(known, stated_marks(options)), known.index)
    counts = known.value_counts()
    seldom_repeat = len(counts) > 20 and counts.median() < 5  # as ages or prices do
    if (numbers % 1 != 0).any() or seldom_repeat:
        raise ValueError(
            f"The target {column.name!r} looks continuous: {listing(known.unique(), 3)}. Name the "
            "column of classes with --target or, if these are classes, use "
            f"--categorical {shlex.quote(str(column.name))}."
        )
    # 3, +3 and 3.0 are one class, but a code such as 007 keeps its spelling.
    spelled = known.where(known.str.isdecimal(), to_text(numbers))
    return spelled.reindex(labels.index, fill_value="")


def spelling_warnings(column: pd.Series) -> list[str]:
    first_seen: dict[str, str] = {}
    for value in column.unique():
        key = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        if (other := first_seen.setdefault(key, value)) != value:
            return [
                f"{column.name!r} has both {other!r} and {value!r}, which count as "
                "different. If they are one value, spell them alike."
            ]
    return []


def usable_labels(labels: pd.Series, notes: Notes) -> pd.Series:
    """The labels of the rows that can be cross-validated, and notes on the rest."""
    name = labels.name
    notes.warnings += spelling_warnings(labels)
    if len(unlabelled := labels.index[labels == ""]):
        rows = listing(map(str, unlabelled), 5)
        notes.remarks.append(f"Left out {counted(len(unlabelled), 'row')} with no label: {rows}.")
    counts = labels[labels != ""].value_counts(sort=False)
    single = counts.index[counts == 1]
    kept = counts.index[counts > 1]
    if 2 * len(single) > counts.sum():
        raise ValueError(f"Most labels in {name!r} occur once. Name the classes with --target.")
    if not 2 <= len(kept) <= MAX_CLASSES:
        raise ValueError(
            f"The target {name!r} has {counted(len(kept), 'class')} of two or more rows; this "
            f"command takes 2 to {MAX_CLASSES:,}. Name another column with --target."
        )
    if len(single):
        notes.remarks.append(f"Left out classes with a single row: {quoted(single)}.")
    notes.warnings += [
        f"{label!r} counts as a class. If it means no label, use --missing {label}."
        for label in kept
        if label.lower() in ("na", "n/a", "nan", "null")
    ]
    return labels[labels.isin(kept)]


def natural_order(label: str) -> tuple[float, str]:
    return (float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else np.inf, label)


def find_class(classes: Sequence[str], label: str) -> int:
    """The position of the class that --positive names."""
    position = CategoryIndex(classes).position(str(tidy(label)))
    if position < 0:
        raise ValueError(f"--positive: no class is named {label!r}. They are {quoted(classes)}.")
    return position


def class_of_interest(classes: list[str], labels: Array, named: str | None) -> int | None:
    if named is not None:
        return find_class(classes, named)
    if len(classes) > 2:
        return None
    n_first, n_second = np.bincount(labels)
    return 0 if n_first < n_second else 1


def read_groups(column: pd.Series, labels: pd.Series, notes: Notes) -> Array:
    """A number for each row's group, and notes."""
    names = to_text(column)
    if (names == "").any():
        row = (names == "").idxmax()
        raise ValueError(f"Row {row} of {column.name!r} is empty, but every row needs a group.")
    groups, distinct = pd.factorize(names)
    notes.remarks.append(f"Kept each of {counted(len(distinct), 'group')} in {column.name!r} in one fold.")
    n_groups = names.groupby(labels).nunique()
    if alone := quoted(n_groups.index[n_groups == 1]):
        notes.warnings.append(f"a class in one group cannot be both learned and tested: {alone}.")
    notes.warnings += spelling_warnings(names)
    return groups


def read_times(column: pd.Series, labels: pd.Series, options: ReadOptions) -> Array:
    """From dates, or from numbers that grow with time, such as years."""
    check_written_alike(column.to_frame(), options)
    _, values = examine(column, row_support(column.to_frame(), labels), None, options)
    has_word = np.array(values.texts(), dtype=object) != ""
    if (is_unread := np.isnan(values.numbers) | has_word).any():
        row = column.index[is_unread.argmax()]
        cell = to_text(column)[row]
        fault = f"holds {cell!r}" if cell else "is empty"
        raise ValueError(
            f"Row {row} of {column.name!r} {fault}, but --time needs a date or a number in every "
            "row, such as 2024-03-19, 2024-03 or 12."
        )
    return values.numbers


def check_width(n_rows: int, n_features: int) -> None:
    if n_features > MAX_FEATURES:
        raise ValueError(
            f"The table has {n_features:,} features or more once encoded; this command takes "
            f"{MAX_FEATURES:,}. Leave some out with --drop, or use the library."
        )
    if n_rows * n_features > MAX_ENCODED:
        raise ValueError(
            f"The table has {n_rows * n_features:,} numbers once encoded; this command takes "
            f"{MAX_ENCODED:,}. Fit a sample of it, or leave some columns out with --drop."
        )


def encoding_notes(
    found: dict[str, Examined], support: Support, cells: pd.DataFrame, warnings: list[str]
) -> Iterator[str]:
    """What the folds will encode. Refuses a table that would grow too wide."""
    learned = {
        name: learn_features(values, reading, support) for name, (reading, values) in found.items()
    }
    widths = {name: len(one.suffixes()) for name, one in learned.items()}
    check_width(len(cells), sum(widths.values()))
    sizes = {name: counted(width, "feature") for name, width in widths.items()}
    for name, one in learned.items():
        if isinstance(one, CategoryFeatures) and one.pools_others:  # its width depends on the model
            sizes[name] = counted(len(set(found[name].values.texts()) - {""}), "value")

    for kind in columns.KINDS:
        names = [name for name in found if learned[name].kind == kind]
        if kind == "flags":  # zeros and ones are taken as they stand
            names = [name for name in names if not set(to_text(cells[name])) <= {"0", "1", ""}]
        if kind == "numbers":  # and so are numbers, unless they have words or units
            names = [name for name in names if found[name].values.text is not None]
            kind = "numbers with words"
        if named := listing(f"{name!r} ({sizes[name]})" for name in names):
            yield f"Read as {kind}: {named}."
    for name, (_, values) in found.items():
        if warning := learned[name].warning(values):
            warnings.append(str(warning.worded(as_flag)))


def leaks_target(values: Values, labels: Array) -> bool:
    cells = values.text if np.isnan(values.numbers).all() else values.numbers
    ranks, distinct = pd.factorize(cells, sort=True, use_na_sentinel=False)
    label_of = np.empty(len(distinct), dtype=int)
    label_of[ranks] = labels
    if (label_of[ranks] != labels).any():
        return False
    in_stretches = np.count_nonzero(np.diff(label_of)) == labels.max()
    return in_stretches or MIN_SUPPORT * len(distinct) <= len(labels)


def wild_cells(numbers: pd.DataFrame, labels: Array) -> Iterator[str]:
    X = numbers.fillna(numbers.median()).fillna(0).to_numpy()
    moved = clip_outliers(check_labelled_rows(X, labels)).X
    for i, j in np.argwhere(moved != X):
        yield f"row {numbers.index[i]} of {numbers.columns[j]!r} ({X[i, j]:g})"


def feature_warnings(
    found: dict[str, Examined], labels: Array, leaks: list[str], by_time: bool
) -> Iterator[str]:
    if leaks:
        each, them = ("", "it") if len(leaks) == 1 else ("each of ", "them")
        fix = f"If new rows will not have {them}, use --drop {shlex.join(leaks[:8])}."
        yield f"{each}{quoted(leaks)} alone gives the label away. {fix}"
    if ids := [name for name in found if ID_NAME.search(name)]:
        flag = "--drop" if by_time else "--groups"  # later rows may well be of known subjects
        if len(ids) == 1:
            yield f"if {ids[0]!r} is a subject's id, use {flag} {shlex.quote(ids[0])}."
        else:
            yield f"if one of {quoted(ids)} is a subject's id, name it with {flag}."
    numbers = {
        name: pd.Series(values.numbers, values.rows)
        for name, (reading, values) in found.items()
        if reading.kind in ("numbers", "flags")
    }
    if numbers and (wild := listing(wild_cells(pd.DataFrame(numbers), labels))):
        yield f"far from all others, so moved in for training: {wild}."


def choose_target(names: list[str], kept: list[str], options: ReadOptions) -> str:
    """The column of labels, from those that no other flag has taken."""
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
        raise ValueError(f"The labels could be in {quoted(usual)}. Use --target.")
    return usual[0] if usual else kept[-1]


def identifies_rows(column: pd.Series, options: ReadOptions) -> bool:
    """Whether a column that was dropped is worth copying beside the predictions."""
    numbers = columns.to_numbers(column, stated_marks(options))
    if np.isnan(numbers).any():
        return bool(to_text(column).is_unique)
    return bool((numbers % 1 == 0).all()) and hardly_repeat(len(set(numbers)), len(numbers))


def find_kinds(
    features: pd.DataFrame, support: Support, numeric: list[str], options: ReadOptions
) -> dict[str, Examined]:
    """How each column is read, from the rows that have support."""
    found = {}
    for name, column in features.items():
        stated = "numbers" if name in numeric else None
        found[name] = examine(column, support, stated, options)
    return found


def left_out_note(examined: Examined) -> str:
    reading, values = examined
    are_numbers = reading.kind == "ids" and values.text is None
    fix = f" To keep it, use --numeric {shlex.quote(values.name)}." if are_numbers else ""
    return f"Left out {values.name!r}: {UNUSABLE[reading.kind]}.{fix}"


def is_id(examined: Examined) -> bool:
    reading, values = examined
    is_unique_text = reading.kind == "text" and pd.Index(values.text).is_unique
    return reading.kind == "ids" or is_unique_text or bool(ID_NAME.search(values.name))


def make_table(
    cells: pd.DataFrame,
    source: str,
    options: ReadOptions,
    time: str | None = None,
    positive: str | None = None,
) -> Table:
    names = list(cells.columns)
    dropped = find_columns(names, options.drop, "--drop")
    grouped_by = None
    if options.groups is not None:
        grouped_by = find_column(names, options.groups, "--groups")
    ordered_by = None if time is None else find_column(names, time, "--time")
    kept = [name for name in names if name not in (*dropped, grouped_by, ordered_by)]
    target = choose_target(names, kept, options)
    check_width(len(cells), len(kept) - 1)  # before any slow work on each column

    categorical = find_columns(names, options.categorical, "--categorical")
    declared = columns.declared_columns(cells, options, categorical)
    notes = Notes()
    labels = usable_labels(read_labels(declared[target], options), notes)
    declared = {name: column.loc[labels.index] for name, column in declared.items()}
    ids = [name for name in dropped if identifies_rows(declared[name], options)]
    notes.warnings += cells.attrs.get("notes", [])
    if dropped:
        notes.remarks.append(f"Left out as asked: {quoted(dropped)}.")
    groups = None
    if grouped_by:
        groups = read_groups(declared[grouped_by], labels, notes)
        ids.append(grouped_by)
    times = None
    if ordered_by:
        times = read_times(declared[ordered_by], labels, options)
        notes.remarks.append(f"Ordered the rows by {ordered_by!r}, which is not a feature.")
        ids.append(ordered_by)

    numeric = find_columns(names, options.numeric, "--numeric")
    raw = pd.DataFrame({name: declared[name] for name in kept if name != target})
    check_written_alike(raw, options)
    support = row_support(raw, labels)
    supported = np.flatnonzero(support.counts)
    support = support.take(supported)
    found = find_kinds(raw.iloc[supported], support, numeric, options)
    ids += [name for name in found if is_id(found[name])]
    notes.remarks += [left_out_note(one) for one in found.values() if one.reading.kind in UNUSABLE]
    found = {name: one for name, one in found.items() if one.reading.kind not in UNUSABLE}

    features, gaps = {}, {}
    for name, (reading, values) in found.items():
        if len(supported) < len(raw):  # the copies are still to be read
            values = columns.read_values(raw[name], reading, stated_marks(options))
        features[name] = columns.as_column(values, reading)
        gaps[name] = int(values.gaps().sum())
    frame = pd.DataFrame(features)
    if not any(frame[name].nunique() > 1 for name in frame):
        said = [*notes.remarks, *(f"Warning: {warning}" for warning in notes.warnings)]
        raise ValueError(" ".join(["No feature is left that varies between rows.", *said]))

    classes = sorted(labels.unique(), key=natural_order)
    positions = pd.Index(classes).get_indexer(labels)
    id_cells = cells.loc[labels.index, [name for name in names if name in ids]]
    kinds = {name: one.reading.kind for name, one in found.items()}
    unread: list[str] = []
    kind_notes = list(encoding_notes(found, support, cells, unread))
    how_read = list(kind_notes)
    if where := with_counts(gaps):
        how_read.append(f"Missing values: {where}.")
    leaks = [name for name in found if leaks_target(found[name].values, positions[supported])]
    worst = feature_warnings(found, positions[supported], leaks, by_time=times is not None)
    return Table(
        source=source,
        columns=names,
        target=target,
        features=frame,
        kinds=kinds,
        classes=classes,
        labels=positions,
        groups=groups,
        ids=id_cells,
        notes=[*how_read, *notes.remarks],
        kind_notes=kind_notes,
        warnings=[*worst, *unread, *notes.warnings],
        leaks=leaks,
        positive=class_of_interest(classes, positions, positive),
        times=times,
    )


def read_labelled(
    paths: Sequence[Path],
    options: ReadOptions,
    time: str | None = None,
    positive: str | None = None,
) -> Table:
    """The files' features and labels, with notes on all that was not taken as it stood."""
    source = listing(file_names(paths), 3)
    return make_table(read_joined(paths, options), source, options, time, positive)
