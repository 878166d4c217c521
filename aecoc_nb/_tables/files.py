"""Reading a CSV, Excel, Parquet, ARFF or LIBSVM file into batches of cells."""

# Libraries do the parsing. Where a file is ambiguous, the error names the option that settles it.
# Every reader indexes rows by their numbers in the file, so that a message can point at one.

import csv
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from typing import IO

import arff
import pandas as pd
from sklearn.datasets import load_svmlight_file

from aecoc_nb._persist.model_file import Layout
from aecoc_nb._tables.cells import (
    BATCH_CELLS,
    GRID_FORMATS,
    MAX_CELLS,
    PREVIEW_ROWS,
    Batches,
    Format,
    ReadOptions,
    check_table_size,
    count_matching_names,
)
from aecoc_nb._tables.errors import FileError, Remedy, TableError
from aecoc_nb._tables.headers import apply_header, drop_stray_cells, name_columns
from aecoc_nb._tables.workbooks import make_sheet_size_error, read_excel

MAX_SNIFFED_CHARACTERS = 100_000  # CleverCSV takes about a second for two million
# The module whose `open` reads each kind of file. zstandard is an optional package.
DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstandard"}


def require_one_file(names: list[str]) -> str:
    """Return the name of an archive's only file, and raise ValueError if it has none or several."""
    if len(names) != 1:
        raise ValueError(f"the archive must hold exactly one file, but it holds {names}")
    return names[0]


@contextmanager
def open_decompressed(path: Path) -> Iterator[IO[bytes]]:
    """Open a file's bytes, decompressing it or unpacking its archive as its extension says."""
    name = path.name.lower()
    if name.endswith(".zip"):
        with zipfile.ZipFile(path) as zipped:
            yield zipped.open(require_one_file(zipped.namelist()))
    elif name.endswith((".tar", ".tar.gz", ".tar.bz2", ".tar.xz")):
        with tarfile.open(path) as tar:
            yield tar.extractfile(require_one_file(tar.getnames())) or BytesIO()  # None: a folder
    else:
        module = import_module(DECOMPRESSORS.get(path.suffix.lower(), "io"))
        with module.open(path, "rb") as file:
            yield file


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines of a possibly compressed text file, each ending in a single newline."""
    with open_decompressed(path) as file, TextIOWrapper(file, encoding, newline="") as text:
        for line in text:  # files that were joined may each bring a byte-order mark
            yield line.removeprefix("\ufeff").rstrip("\r\n") + "\n"


def read_sample(lines: Iterator[str]) -> list[str]:
    """Take enough lines from the start of a text to detect its separator."""
    sample, n_characters = [], 0
    while n_characters < MAX_SNIFFED_CHARACTERS and (line := next(lines, "")):
        sample.append(line)
        n_characters += len(line)
    return sample


SEPARATORS = ",\t;|"  # and a space, in a table that is regular enough to show it
NO_SEPARATOR = "\x1f"  # for a file of one column: a control character, which no one types
# A sample may end inside a quoted value.
QUOTED_VALUE = re.compile(rf'(?<![^\n {SEPARATORS}])"(?:[^"]|"")*+(?:"(?=[\n {SEPARATORS}])|\Z)')


def find_header_separator(lines: Sequence[str], features: Sequence[str]) -> str | None:
    """Return the separator under which a line names all of a model's features, or else None."""
    for line in lines[:PREVIEW_ROWS]:
        for sep in NO_SEPARATOR + SEPARATORS:
            names = [name.strip(' "\n') for name in line.split(sep)]
            if count_matching_names(names, features) == len(features):
                return sep
    return None


def sniff_separator(lines: Sequence[str], may_be_space: bool = True) -> str:
    """Detect the separator of delimited text with CleverCSV, defaulting to a comma.

    Quoted values are masked first, since their spaces, commas and line breaks separate nothing.
    """
    import clevercsv  # it takes half a second, which a program that reads no file is spared

    masked = QUOTED_VALUE.sub("text", "".join(lines)[:MAX_SNIFFED_CHARACTERS])
    rows = [row for row in masked.split("\n") if row.strip()][:PREVIEW_ROWS] or [""]
    # Names and texts have spaces too, but not the same number in row after row.
    widths = [len(row.split()) for row in rows]
    is_regular = 2 * widths.count(widths[len(widths) // 2]) > len(widths)
    may_be_space &= is_regular and widths[0] > 1 and max(widths[1:] or widths) > 1
    candidates = SEPARATORS + " " if may_be_space else SEPARATORS
    dialect = clevercsv.Sniffer().sniff("\n".join(rows) + "\n", list(candidates))
    return dialect.delimiter if dialect and dialect.delimiter else ","


def choose_separator(lines: Sequence[str], layout: Layout | None) -> str:
    """Choose a text's separator by the model's column names if it has them, or else by its look."""
    if layout is None:
        return sniff_separator(lines)
    # Without a header, the words of a lone feature could pass for columns.
    may_be_space = len(layout.features) > 1
    return find_header_separator(lines, layout.features) or sniff_separator(lines, may_be_space)


def looks_like_merged_rows(row: list[str], sep: str) -> bool:
    """Return whether each line of a CSV row that spans lines has the separators of a whole row."""
    text = re.sub("[,;] ", "", sep.join(row))  # followed by a space, they are punctuation
    lines = [line for line in text.split("\n") if line]
    # So is the comma of a greeting, at the end of its line.
    has_values = any(re.search(rf"\S{re.escape(sep)}+\S", cell) for cell in row if "\n" in cell)
    return has_values and len(row) > 1 and all(line.count(sep) >= len(row) - 1 for line in lines)


def check_quotes(rows: dict[int, list[str]], sep: str) -> None:
    """Raise TableError if a stray quote seems to have merged several CSV rows into one value.

    A quoted value may span lines. But a stray quote, as in `"wide`, also opens a value, which takes
    in every row up to the next quote. A real value may happen to look the same, so it is believed
    where most values that span lines are plainly texts, or where the user gives `sep`.
    """
    spanning = [number for number, row in rows.items() if "\n" in "".join(row)]
    merged = [number for number in spanning if looks_like_merged_rows(rows[number], sep)]
    if merged and 2 * len(merged) >= len(spanning):
        remedies = [] if sep == "\t" else [Remedy("if that is one value", sep=sep)]
        raise TableError(
            f'The quote (") on row {merged[0]} makes one value of several lines that look like '
            "rows. Remove any stray quotes.",
            *remedies,
        )


def make_grid(rows: dict[int, list[str]]) -> pd.DataFrame:
    """Build a DataFrame of text cells from numbered rows, padding short rows with blanks."""
    width = max(map(len, rows.values()), default=0)
    check_table_size(len(rows), width)
    padded = [row + [""] * (width - len(row)) for row in rows.values()]
    return pd.DataFrame(padded, index=list(rows), dtype=object)


def split_into_batches(
    rows: Iterable[list[str]], first_number: int, batch_cells: int, keep_blank_lines: bool
) -> Iterator[dict[int, list[str]]]:
    """Number the rows of delimited text, which must end in a blank line, and yield them in batches.

    A blank line is no row, except in a file of one column, where it is how an empty cell is saved.
    """
    batch: dict[int, list[str]] = {}
    for number, row in enumerate(rows, first_number):
        if keep_blank_lines or row not in ([], [""]):
            batch[number] = row
        if len(batch) >= PREVIEW_ROWS and len(batch) * len(row) > batch_cells:
            yield batch
            batch = {}
    if row:  # the last blank line fell inside a value
        raise ValueError(f"the quotes on row {number} are never closed")
    yield batch


def read_csv(path: Path, options: ReadOptions) -> Batches:
    """Yield the rows of a delimited text file, header included, as grids of text cells.

    The separator is the user's, or else that of a first line such as `sep=;`, which Excel allows,
    or else is detected.
    """
    lines: Iterator[str] = islice(read_lines(path, options.encoding), options.skip_rows, None)
    top = read_sample(lines)
    if top and "\0" in top[0]:  # as in UTF-16 that is read a byte at a time
        raise UnicodeError
    if stated := re.fullmatch(r'"?sep=(.)"?\W*', "".join(top[:1])):
        top[0] = "\n"
    sep = options.sep or (stated[1] if stated else choose_separator(top, options.layout))
    lines = chain(top, lines, ["\n"])
    if sep == " ":  # a space stands for any run of spaces and tabs
        lines = (line.expandtabs().strip() + "\n" for line in lines)
    rows = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    batch_cells = BATCH_CELLS if options.layout else MAX_CELLS  # training reads it in one batch
    for batch in split_into_batches(rows, options.skip_rows + 1, batch_cells, sep == NO_SEPARATOR):
        if options.sep in (None, "\t"):
            check_quotes(batch, sep)
        yield make_grid(batch)


def read_parquet(path: Path, options: ReadOptions) -> Batches:
    """Yield batches of a Parquet file, or a folder of them, with any named index as a column."""
    from pyarrow.parquet import ParquetDataset  # an optional package

    dataset = ParquetDataset(path)
    batch_rows = max(1, BATCH_CELLS // max(1, len(dataset.schema)))
    n_read = 0
    for fragment in dataset.fragments:
        # pandas stores an evenly spaced index as a range alone, which a batch would lose.
        indexes = (fragment.physical_schema.pandas_metadata or {}).get("index_columns", [])
        ranges = [index for index in indexes if isinstance(index, dict)]
        first_row = n_read
        for batch in fragment.to_batches(dataset.schema, batch_size=batch_rows, batch_readahead=0):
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
    """Yield a LIBSVM file as one dense DataFrame, with the labels in the last column.

    Columns are named by their indexes, so that every file of one data set names them alike.
    """
    X, y = load_svmlight_file(str(path), zero_based=True)
    check_table_size(*X.shape)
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
ARFF_ERROR_MESSAGES = {
    arff.BadDataFormat: "does not have one value for each attribute",
    arff.BadNominalValue: "has a value that its attribute does not list",
    arff.BadNumericalValue: "has a word in place of a number",
    arff.BadAttributeName: "repeats an attribute's name",
}


def normalise_arff_line(line: str) -> str:
    """Rewrite a line of ARFF in the subset of the format that liac-arff parses.

    Weka and KEEL also write trailing comments, tabs, date attributes and numeric ranges.
    """
    line = re.sub(rf"({QUOTED})|\s%.*", r"\1", line).strip()  # drops a trailing comment
    if declared := re.fullmatch(rf"(?i)@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", line):
        name, arff_type = declared.groups()
        arff_type = re.sub(r"(?i)^date.*", "string", arff_type)
        arff_type = re.sub(r"(?i)^(real|integer).*", "numeric", arff_type)  # KEEL adds a range
        return f"@attribute {name} {arff_type.expandtabs(1)}"
    if line.startswith(("@", "{")) or "\t" not in line:
        return line.expandtabs(1)
    return re.sub(rf"({QUOTED})|\s*[,\t]\s*", lambda found: found[1] or ",", line)


def read_arff(path: Path, options: ReadOptions) -> Batches:
    """Yield a dense or sparse ARFF file as one DataFrame, with nominal attributes as categories."""
    lines = [normalise_arff_line(line) for line in read_lines(path, options.encoding)]
    has_weights = any(ROW_WEIGHT.search(line) for line in lines if not line.startswith(("@", "%")))
    lines = [line if line.startswith("@") else ROW_WEIGHT.sub("", line) for line in lines]
    n_attributes = sum(line.startswith("@attribute") for line in lines)
    check_table_size(len(lines) - n_attributes, n_attributes)  # before sparse rows are filled in
    try:
        content = arff.load(lines)
    except arff.ArffException as error:
        problem = ARFF_ERROR_MESSAGES.get(type(error), "is not valid ARFF")
        raise ValueError(f"line {error.line} {problem}: {lines[error.line - 1]!r}") from None
    types = dict(content["attributes"])
    frame = pd.DataFrame(content["data"], range(1, len(content["data"]) + 1), list(types))
    if has_weights:
        frame.attrs["notes"] = ["The file's row weights are not used."]
    yield frame.astype({name: "category" for name in types if isinstance(types[name], list)})


READERS = {
    "csv": read_csv,
    "excel": read_excel,
    "parquet": read_parquet,
    "arff": read_arff,
    "libsvm": read_libsvm,
}
FORMAT_BY_EXTENSION: dict[str, Format] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".libsvm", ".svm", ".svmlight", ".scale"], "libsvm"),
    ".arff": "arff",
}


def infer_format(path: Path) -> Format:
    """Infer a file's format from its extension. A folder is Parquet, and the default is CSV."""
    name = re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())
    return "parquet" if path.is_dir() else FORMAT_BY_EXTENSION.get(Path(name).suffix, "csv")


# The encodings in which spreadsheets commonly save text, and when each is the right one.
ENCODINGS = {
    "utf-8": "",
    "utf-16": "for Excel's Unicode text",
    "cp1252": "for Western European text",
    "cp1250": "for Central European",
    "cp1251": "for Cyrillic",
    "cp932": "for Japanese",
    "gbk": "for Chinese",
    "mac-roman": "from an old Mac",
}


def can_decode(path: Path, encoding: str) -> bool:
    """Return whether a whole file reads as text in an encoding."""
    try:
        return not any("\0" in line for line in read_lines(path, encoding))
    except Exception:  # a decompressor too may fail, further on
        return False


def make_encoding_error(path: Path, failed: str) -> FileError:
    """Return the error for a file in another encoding, which suggests only those that can read it."""
    possible = [encoding for encoding in ENCODINGS if can_decode(path, encoding)]
    if "utf-8" in possible:  # no other text is valid UTF-8 by accident
        possible = ["utf-8"]
    return FileError(
        f"{path.name} is not {failed.removesuffix('-sig')} text. Save it as UTF-8, or name its "
        "encoding.",
        *(Remedy(ENCODINGS[encoding], encoding=encoding) for encoding in possible),
    )


def run_reader(path: Path, format: Format, options: ReadOptions) -> Batches:
    """Yield the batches of one format's reader, turning any failure into a clear ValueError."""
    if not path.exists():
        raise ValueError(f"There is no file at {path}.")
    try:
        yield from READERS[format](path, options)
    except ImportError:
        package = "pyarrow" if format == "parquet" else "zstandard"
        raise ValueError(f"Reading {path.name} needs {package}: pip install {package}") from None
    except UnicodeError:
        raise make_encoding_error(path, options.encoding) from None
    except TableError as error:
        raise FileError(f"Cannot read {path.name}. {error.cause}", *error.remedies) from None
    except Exception as error:  # each parser has its own exceptions for a damaged file
        cause = " ".join(str(error).split()).rstrip(".")[:300] or "it ends too soon"
        if isinstance(error, csv.Error):
            cause += ". Look for quotes that are never closed"
        if cause.startswith("Cell limit exceeded"):  # calamine has no type for this error
            raise make_sheet_size_error() from None
        what = f"{path}, which is no file," if path.is_dir() else path.name
        raise ValueError(f"Cannot read {what} as {format}: {cause}.") from None


def read_batches(path: Path, options: ReadOptions) -> Batches:
    """Yield a file's unparsed cells in non-empty batches, by row number and column name.

    A batch's `attrs["notes"]` lists anything in the file that the reader ignored.
    """
    format = options.format or infer_format(path)
    batches = run_reader(path, format, options)
    if format == "excel":
        batches = (drop_stray_cells(sheet, options) for sheet in batches)
    if format in GRID_FORMATS:
        batches = apply_header(batches, options)
    n_rows = 0
    for batch in filter(len, batches):
        n_rows += len(batch)
        yield name_columns(batch)
    if not n_rows:
        remedies = [Remedy("if the table is on another", sheet=...)] if format == "excel" else []
        raise FileError(f"{path.name} has no rows of data.", *remedies)


def read_cells(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Read a whole file's unparsed cells into one DataFrame, by row number and column name.

    A column that the file declares categorical stays so, even if its values are numbers.
    """
    parts = []
    for batch in read_batches(path, options):
        parts.append(batch)
        check_table_size(sum(map(len, parts)), batch.shape[1])
    cells = pd.concat(parts)
    # Batches whose categories differ are joined as plain text.
    declared = dict.fromkeys(parts[0].select_dtypes("category"), "category")
    return cells.astype(declared) if declared else cells  # astype visits every column
