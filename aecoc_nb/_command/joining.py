"""Rows from many files, under the columns' names."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from aecoc_nb._tables import columns, files
from aecoc_nb._tables.cells import ReadOptions, check_cells
from aecoc_nb._tables.errors import TableError
from aecoc_nb._tables.kinds import written_as
from aecoc_nb._tables.names import find_columns, match_columns, quoted


def file_names(paths: Sequence[Path]) -> list[str]:
    """Without their folders, unless only those tell them apart."""
    names = [path.name for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]


def read_one(path: Path, options: ReadOptions) -> pd.DataFrame:
    cells = files.read_cells(path, options)
    if cells.shape[1] < 2:
        fixes = {"csv": " Name its separator with --sep.", "excel": " Name the sheet with --sheet."}
        fix = fixes.get(options.format or files.file_format(path), "")
        raise ValueError(f"{path.name} has only one column; it needs features and labels.{fix}")
    return cells


def joined(parts: Mapping[str, pd.DataFrame], drop: Sequence[str]) -> pd.DataFrame:
    """The cells of each file, one under another. A column is spelled as in the first that has it."""
    names: list[str] = []
    renamed, notes = {}, []
    for file, cells in parts.items():
        spellings = {theirs: ours for ours, theirs in match_columns(names, list(cells)).items()}
        names += [name for name in cells if name not in spellings]
        rows = [f"{row} ({file})" for row in cells.index]
        renamed[file] = cells.rename(columns=spellings).set_axis(rows)
        notes += [f"In {file}: {note}" for note in cells.attrs.get("notes", [])]

    dropped = find_columns(names, drop, "--drop")
    for file, cells in renamed.items():
        if lacking := [name for name in names if name not in cells and name not in dropped]:
            raise ValueError(
                f"{file} lacks {quoted(lacking)}, which another table has. Name the columns alike "
                f"in every table, or use --drop {shlex.join(lacking[:8])}."
            )
    declared = {name for cells in renamed.values() for name in cells.select_dtypes("category")}
    # As objects, each cell stays as it is. A common type could round a long id.
    whole = pd.concat([cells.astype(object) for cells in renamed.values()])
    whole = whole.astype(dict.fromkeys(declared, "category"))
    whole.attrs = {"notes": notes}
    return whole


def read_joined(paths: Sequence[Path], options: ReadOptions) -> pd.DataFrame:
    if len(paths) == 1:
        return read_one(paths[0], options)
    parts: dict[str, pd.DataFrame] = {}
    for position, (path, name) in enumerate(zip(paths, file_names(paths), strict=True)):
        if path.resolve() in map(Path.resolve, paths[:position]):
            raise ValueError(f"{path} is given twice. Name each table once.")
        try:
            parts[name] = read_one(path, options)
        except TableError as error:
            where = "" if name in error.cause else f"In {name}: "
            raise TableError(where + error.cause, *error.remedies) from None
        check_cells(sum(map(len, parts.values())), parts[name].shape[1])
    return joined(parts, options.drop)


def places(rows: pd.Index) -> pd.DataFrame:
    """Each row's number in its file and, if there were several, that file."""
    if rows.dtype.kind == "i":
        return pd.DataFrame({"row": rows}, rows)
    return rows.to_series().str.extract(r"(?s)(?P<row>\d+) \((?P<file>.*)\)")[["file", "row"]]


def check_written_alike(cells: pd.DataFrame, options: ReadOptions) -> None:
    if "file" not in (where := places(cells.index)):
        return
    marks = columns.stated_marks(options)
    for name, column in cells.items():
        first_file: dict[str, str] = {}  # that has each kind
        for file, part in column.groupby(where["file"].to_numpy(), sort=False):
            kind = written_as(part, np.ones(len(part)), marks)
            if kind == "numbers":
                columns.read_numbers(part, marks)  # which refuses other marks
            if kind in ("numbers", "dates"):
                first_file.setdefault(kind, file)
        if len(first_file) > 1:
            raise ValueError(
                f"{name!r} has dates in {first_file['dates']}, but numbers in "
                f"{first_file['numbers']}. Write it alike in every table."
            )
