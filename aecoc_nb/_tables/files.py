"""From a CSV, Excel, Parquet, ARFF or LIBSVM file to batches of named cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import arff
import pandas as pd
from pandas.io.common import get_handle
from sklearn.datasets import load_svmlight_file

from aecoc_nb._tables.cells import (
    BATCH_CELLS,
    MAX_CELLS,
    TOP_ROWS,
    Batches,
    Format,
    ReadOptions,
    check_cells,
)
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.headers import column_names, name_grids, without_stray_cells
from aecoc_nb._tables.workbooks import read_excel, too_large

SNIFFED_CHARACTERS = 100_000  # CleverCSV takes about a second for two million


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """A text file's lines. pandas decompresses and decodes them."""
    with get_handle(path, "r", encoding=encoding, compression="infer") as opened:
        for line in opened.handle:  # files that were joined may each bring a byte-order mark
            yield line.removeprefix("\ufeff").rstrip("\r\n") + "\n"


def sniff_separator(lines: Sequence[str]) -> str:
    import clevercsv  # it takes half a second, which a program that reads no file is spared

    # A space in the first line alone is part of a name.
    has_spaces = any(" " in line.strip() for line in lines[1:] or lines)
    sample = "".join(lines)[:SNIFFED_CHARACTERS]
    dialect = clevercsv.Sniffer().sniff(sample, list("\t;|, " if has_spaces else "\t;|,"))
    return dialect.delimiter if dialect and dialect.delimiter else ","


def check_quotes(row: list[str], number: int, sep: str) -> None:
    text = re.sub("[,;] ", "", sep.join(row))  # followed by a space, they are punctuation
    lines = [line for line in text.split("\n") if line]
    if len(lines) < 2 or len(row) < 2:
        return
    if all(line.count(sep) >= len(row) - 1 for line in lines):
        remedies = [] if sep == "\t" else [Remedy("if that is one value", sep=sep)]
        raise TableError(
            f'The quote (") on row {number} makes one value of {len(lines)} lines that look like '
            "rows. Remove any stray quotes.",
            *remedies,
        )


def as_grid(rows: dict[int, list[str]]) -> pd.DataFrame:
    width = max(map(len, rows.values()), default=0)
    check_cells(len(rows), width)
    padded = [row + [""] * (width - len(row)) for row in rows.values()]
    return pd.DataFrame(padded, index=list(rows), dtype=object)


def read_csv(path: Path, options: ReadOptions) -> Batches:
    lines: Iterator[str] = islice(read_lines(path, options.encoding), options.skip_rows, None)
    top = list(islice(lines, TOP_ROWS))
    if stated := re.fullmatch(r'"?sep=(.)"?\W*', "".join(top[:1])):
        top[0] = "\n"
    sep = options.sep or (stated[1] if stated else None)
    sep = sep or sniff_separator([line for line in top if line.strip()])
    lines = chain(top, lines, ["\n"])
    if sep == " ":  # it stands for any run of spaces and tabs
        lines = (line.expandtabs().strip() + "\n" for line in lines)
    batch: dict[int, list[str]] = {}
    batch_cells = BATCH_CELLS if options.layout else MAX_CELLS  # to be fitted, it is seen whole
    rows = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    for number, row in enumerate(rows, options.skip_rows + 1):
        if options.sep in (None, "\t") and "\n" in "".join(row):
            check_quotes(row, number, sep)
        if row not in ([], [""]):
            batch[number] = row
        if len(batch) >= TOP_ROWS and len(batch) * len(row) > batch_cells:
            yield as_grid(batch)
            batch = {}
    if row:  # the blank line that was added at the end fell inside a value
        raise ValueError(f"the quotes on row {number} are never closed")
    yield as_grid(batch)


def read_parquet(path: Path, options: ReadOptions) -> Batches:
    from pyarrow.parquet import ParquetDataset  # an optional package

    dataset = ParquetDataset(path)
    batch_rows = max(1, BATCH_CELLS // max(1, len(dataset.schema)))
    n_read = 0
    for part in dataset.fragments:
        # pandas stores an evenly spaced index as a range alone, which a batch would lose.
        indexes = (part.physical_schema.pandas_metadata or {}).get("index_columns", [])
        ranges = [index for index in indexes if isinstance(index, dict)]
        first_row = n_read
        for batch in part.to_batches(dataset.schema, batch_size=batch_rows, batch_readahead=0):
            frame = batch.to_pandas(integer_object_nulls=True)
            rows = pd.RangeIndex(n_read, n_read + len(frame))
            for index in ranges:
                values = index["start"] + index["step"] * (rows - first_row)
                frame.index = values.rename(index["name"])
            named = [name for name in frame.index.names if name and not str(name).startswith("__")]
            only_in_index = [name for name in named if name not in frame]
            yield frame.reset_index(only_in_index).set_axis(rows + 1)
            n_read += len(frame)


def read_libsvm(path: Path, options: ReadOptions) -> Batches:
    """Columns are named by their indexes, so that every file of one data set names them alike."""
    X, y = load_svmlight_file(str(path), zero_based=True)
    check_cells(*X.shape)
    frame = pd.DataFrame(X.toarray(), index=range(1, len(y) + 1))
    features = options.layout.features if options.layout else []
    indexes = [name.removeprefix("index ") for name in features]
    if indexes and all(map(str.isdecimal, indexes)):  # an index that the file lacks is all zeros
        frame = frame.reindex(columns=map(int, indexes), fill_value=0.0).set_axis(features, axis=1)
    else:
        counts_from_zero = (X.indices == 0).any()
        frame = frame.add_prefix("index ") if counts_from_zero else frame.iloc[:, 1:]
    yield frame.assign(label=y)


QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*["]"""
ROW_WEIGHT = re.compile(r"[,\s]+\{\s*[\d.]+\s*\}$")
ARFF_FAULTS = {
    arff.BadDataFormat: "does not have one value for each attribute",
    arff.BadNominalValue: "has a value that its attribute does not list",
    arff.BadNumericalValue: "has a word in place of a number",
    arff.BadAttributeName: "repeats an attribute's name",
}


def plain_arff(line: str) -> str:
    line = re.sub(rf"({QUOTED})|\s%.*", r"\1", line).strip()  # a comment at its end
    if declared := re.fullmatch(rf"(?i)@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", line):
        name, kind = declared.groups()
        kind = re.sub(r"(?i)^date.*", "string", kind)
        kind = re.sub(r"(?i)^(real|integer).*", "numeric", kind)  # KEEL adds a range
        return f"@attribute {name} {kind.expandtabs(1)}"
    if line.startswith(("@", "{")) or "\t" not in line:
        return line.expandtabs(1)
    return re.sub(rf"({QUOTED})|\s*[,\t]\s*", lambda found: found[1] or ",", line)


def read_arff(path: Path, options: ReadOptions) -> Batches:
    lines = [plain_arff(line) for line in read_lines(path, options.encoding)]
    has_weights = any(ROW_WEIGHT.search(line) for line in lines if not line.startswith(("@", "%")))
    lines = [line if line.startswith("@") else ROW_WEIGHT.sub("", line) for line in lines]
    n_attributes = sum(line.startswith("@attribute") for line in lines)
    check_cells(len(lines) - n_attributes, n_attributes)  # before sparse rows are filled in
    try:
        content = arff.load(lines)
    except arff.ArffException as error:
        fault = ARFF_FAULTS.get(type(error), "is not valid ARFF")
        raise ValueError(f"line {error.line} {fault}: {lines[error.line - 1]!r}") from None
    kinds = dict(content["attributes"])
    frame = pd.DataFrame(content["data"], range(1, len(content["data"]) + 1), list(kinds))
    if has_weights:
        frame.attrs["notes"] = ["The file's row weights are not used."]
    yield frame.astype({name: "category" for name in kinds if isinstance(kinds[name], list)})


READERS = {
    "csv": read_csv,
    "excel": read_excel,
    "parquet": read_parquet,
    "arff": read_arff,
    "libsvm": read_libsvm,
}
FORMATS: dict[str, Format] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".libsvm", ".svm", ".svmlight", ".scale"], "libsvm"),
    ".arff": "arff",
}


def file_format(path: Path) -> Format:
    """A folder can only be one of Parquet files."""
    name = re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())
    return "parquet" if path.is_dir() else FORMATS.get(Path(name).suffix, "csv")


def read_file(path: Path, kind: Format, options: ReadOptions) -> Batches:
    if not path.exists():
        raise ValueError(f"There is no file at {path}.")
    try:
        yield from READERS[kind](path, options)
    except ImportError:
        package = "pyarrow" if kind == "parquet" else "zstandard"
        raise ValueError(f"Reading {path.name} needs {package}: pip install {package}") from None
    except UnicodeError:
        raise TableError(
            f"{path.name} is not {options.encoding.removesuffix('-sig')} text. Name its encoding.",
            Remedy("for Excel's CSV", encoding="cp1252"),
            Remedy("for Excel's Unicode text", encoding="utf-16"),
        ) from None
    except TableError as error:
        raise TableError(f"Cannot read {path.name}. {error.cause}", *error.remedies) from None
    except Exception as error:  # each parser has its own exceptions for a damaged file
        cause = " ".join(str(error).split()).rstrip(".")[:300] or "it ends too soon"
        if isinstance(error, csv.Error):
            cause += ". Look for quotes that are never closed"
        if cause.startswith("Cell limit exceeded"):  # calamine has no type for this error
            raise too_large() from None
        what = f"{path}, which is no file," if path.is_dir() else path.name
        raise ValueError(f"Cannot read {what} as {kind}: {cause}.") from None


def read_batches(path: Path, options: ReadOptions) -> Batches:
    """A file's cells as they stand, by column name and row number. No batch is empty.

    What the reader passed over is told in a batch's `attrs["notes"]`.
    """
    kind = options.format or file_format(path)
    batches = read_file(path, kind, options)
    if kind == "excel":
        batches = (without_stray_cells(sheet, options) for sheet in batches)
    if kind in ("csv", "excel"):
        batches = name_grids(batches, options)
    n_rows = 0
    for batch in filter(len, batches):
        n_rows += len(batch)
        yield batch.set_axis(column_names(batch), axis=1)
    if not n_rows:
        remedies = [Remedy("if the table is on another", sheet=...)] if kind == "excel" else []
        raise TableError(f"{path.name} has no rows of data.", *remedies)


def read_cells(path: Path, options: ReadOptions) -> pd.DataFrame:
    """A whole file's cells."""
    parts = []
    for batch in read_batches(path, options):
        parts.append(batch)
        check_cells(sum(map(len, parts)), batch.shape[1])
    cells = pd.concat(parts)
    # Batches whose categories differ are joined as plain text.
    declared = dict.fromkeys(parts[0].select_dtypes("category"), "category")
    return cells.astype(declared) if declared else cells  # astype visits every column
