"""Read one or several files as a single table, matching their columns by name."""

# Each file is read by itself, so they may differ in format, in separator and in the order of their
# columns.

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from aecoc_nb._tables import columns, files
from aecoc_nb._tables.cells import ReadOptions, check_table_size, looks_numeric
from aecoc_nb._tables.columns import FLAGS, normalise_category
from aecoc_nb._tables.errors import FileError, TableError
from aecoc_nb._tables.kinds import are_flags, infer_kind
from aecoc_nb._tables.names import find_columns, format_names, match_columns


@dataclass(frozen=True)
class RowLabel:
    """The label of a row in a table of several files: its file, and its number in that file."""

    file: str
    row: int

    def __str__(self) -> str:
        return f"{self.row} ({self.file})"


def name_files(paths: Sequence[Path]) -> list[str]:
    """Name each file without its folder, unless only the folders tell the files apart."""
    names = [path.name for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]


def read_labelled_file(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Read the cells of one labelled file, which must have at least two columns."""
    cells = files.read_cells(path, options)
    if cells.shape[1] < 2:
        fixes = {"csv": " Name its separator with --sep.", "excel": " Name the sheet with --sheet."}
        fix = fixes.get(options.format or files.infer_format(path), "")
        raise ValueError(f"{path.name} has only one column; it needs features and labels.{fix}")
    return cells


def concat_files(parts: Mapping[str, pd.DataFrame], drop: Sequence[str]) -> pd.DataFrame:
    """Concatenate several files' cells, spelling each column as the first file that has it does.

    A column that only some files have is refused, unless it is dropped. Filled with missing values,
    it would tell the model which file a row came from.
    """
    names: list[str] = []
    renamed, notes = {}, []
    for file, cells in parts.items():
        spellings = {theirs: ours for ours, theirs in match_columns(names, list(cells)).items()}
        names += [name for name in cells if name not in spellings]
        rows = [RowLabel(file, row) for row in cells.index]
        renamed[file] = cells.rename(columns=spellings).set_axis(rows)
        notes += [f"In {file}: {note}" for note in cells.attrs.get("notes", [])]

    dropped = find_columns(names, drop, "--drop")
    for file, cells in renamed.items():
        if lacking := [name for name in names if name not in cells and name not in dropped]:
            raise ValueError(
                f"{file} lacks {format_names(lacking)}, which another table has. Name the columns alike "
                f"in every table, or use --drop {shlex.join(lacking[:8])}."
            )
    declared = {name for cells in renamed.values() for name in cells.select_dtypes("category")}
    # As objects, each cell stays as it is. A common type could round a long id.
    whole = pd.concat([cells.astype(object) for cells in renamed.values()])
    whole = whole.astype(dict.fromkeys(declared, "category"))
    whole.attrs = {"notes": notes}
    return whole


def read_joined(paths: Sequence[Path], options: ReadOptions) -> pd.DataFrame:
    """Read the cells of one or several labelled files as one DataFrame."""
    if len(paths) == 1:
        return read_labelled_file(paths[0], options)
    parts: dict[str, pd.DataFrame] = {}
    for position, (path, name) in enumerate(zip(paths, name_files(paths), strict=True)):
        if path.resolve() in map(Path.resolve, paths[:position]):
            raise ValueError(f"{path} is given twice. Name each table once.")
        try:
            parts[name] = read_labelled_file(path, options)
        except TableError as error:
            where = "" if isinstance(error, FileError) and name == path.name else f"In {name}: "
            raise TableError(where + error.cause, *error.remedies) from None
        check_table_size(sum(map(len, parts.values())), parts[name].shape[1])
    return concat_files(parts, options.drop)


def locate_rows(rows: pd.Index) -> pd.DataFrame:
    """Tabulate each row's number in its file and, if there were several files, that file."""
    if rows.dtype.kind == "i":
        return pd.DataFrame({"row": rows}, rows)
    return pd.DataFrame(map(vars, rows), rows)


def unify_labels(labels: pd.Series) -> pd.Series:
    """Spell each class as the first file that has it does, as `1` for another file's `True`.

    Spellings are left apart if any one file has both. Classes that are numbers in one file and words
    in another are refused, since nothing says which is which.
    """
    if "file" not in (where := locate_rows(labels.index)):
        return labels
    keys = labels.map({label: normalise_category(label) for label in labels.unique()})
    if are_flags(keys.unique()):
        keys = keys.str.lower().map(FLAGS)
    if (labels.groupby([where["file"], keys]).nunique() == 1).all():
        labels = labels.groupby(keys).transform("first")

    classes = labels.groupby(where["file"], sort=False).unique()
    several = {file: names for file, names in classes.items() if len(names) > 1}
    numbered = [file for file, names in several.items() if all(map(looks_numeric, names))]
    named = [file for file, names in several.items() if not any(map(looks_numeric, names))]
    if numbered and named:
        raise ValueError(
            f"{labels.name!r} has {format_names(classes[numbered[0]], 3)} in {numbered[0]}, but "
            f"{format_names(classes[named[0]], 3)} in {named[0]}. Write it alike in every table."
        )
    return labels


def check_files_agree(cells: pd.DataFrame, options: ReadOptions) -> None:
    """Refuse a table whose files write one column in different ways.

    One file may write `1.5` and another `1,5`, or dates where another has numbers. Read as one
    column, a whole file's cells would become missing values.
    """
    if "file" not in (where := locate_rows(cells.index)):
        return
    marks = columns.get_marks(options)
    for name, column in cells.items():
        first_file: dict[str, str] = {}  # that has each kind
        for file, part in column.groupby(where["file"].to_numpy(), sort=False):
            kind = infer_kind(part, marks)
            if kind == "numbers":
                columns.parse_numbers(part, marks)  # which refuses other marks
            if kind in ("numbers", "dates"):
                first_file.setdefault(kind, file)
        if len(first_file) > 1:
            raise ValueError(
                f"{name!r} has dates in {first_file['dates']}, but numbers in "
                f"{first_file['numbers']}. Write it alike in every table."
            )
