"""Parse the batches of a new table as a saved model's columns, and tally what is odd in them."""

# Nothing about a new table's columns is guessed: each is parsed as the type that it had in `fit`.
# That is what lets a single row be read, and a long file be read in batches that cannot disagree.

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from aecoc_nb._base.types import MatrixLike
from aecoc_nb._command.footers import FooterFinder, mark_last_batch
from aecoc_nb._command.spreadsheets import convert_cells
from aecoc_nb._persist.model_file import SavedModel
from aecoc_nb._tables import columns
from aecoc_nb._tables.cells import GRID_FORMATS, Batches, ReadOptions
from aecoc_nb._tables.columns import NUMBER_KINDS, CategoryIndex, ColumnType, TypedColumn
from aecoc_nb._tables.encoding import Encoding
from aecoc_nb._tables.errors import format_as_flag
from aecoc_nb._tables.names import (
    format_counts,
    format_list,
    format_names,
    match_columns,
    pluralise,
    require_columns,
)
from aecoc_nb._tables.numerals import Marks
from aecoc_nb._tables.times import DATE_KINDS
from aecoc_nb._tables.typed import TypedTable, type_column

MAX_EXAMPLES = 5  # of the unseen values in a column: enough to see what kind they are


@dataclass
class UnseenValues:
    """A count of the rows that hold a value which the model never saw, with a few examples."""

    n_rows: int = 0
    examples: Sequence[str] = ()

    def add(self, values: pd.Series) -> None:
        """Count a batch's unseen values, and keep the first few distinct ones as examples."""
        self.n_rows += len(values)
        self.examples = list(dict.fromkeys([*self.examples, *values]))[:MAX_EXAMPLES]

    def __str__(self) -> str:
        return f"{pluralise(self.n_rows, 'row')}, such as {format_names(self.examples)}"


def choose_marks(cells: pd.Series, stated: Marks, fitted: Marks) -> Marks:
    """Choose the decimal and thousands separators, stated or from training, that parse the most.

    A new table may come from the same spreadsheet, or from a program that writes plain numbers.
    Only a number such as `1.234` reads differently in the two, and that is refused.
    """
    if fitted == stated:
        return stated
    as_stated = columns.to_numbers(cells, stated, with_units=True)
    as_fitted = columns.to_numbers(cells, fitted, with_units=True)
    if (differs := np.abs(as_stated - as_fitted) > 0).any():
        row = cells.index[differs.argmax()]
        raise ValueError(
            f"Row {row} of {cells.name!r} holds {cells[row]!r}, which has two readings. Use "
            "--decimal , --thousands . as the model's table did, or else --decimal ."
        )
    return fitted if np.isnan(as_fitted).sum() < np.isnan(as_stated).sum() else stated


class BatchReader:
    """A reader that parses a new table's batches for a saved model, and tallies their problems."""

    def __init__(self, model: SavedModel, names: list[str], options: ReadOptions) -> None:
        if not match_columns(model.layout.features, names):
            raise ValueError(
                f"The table has none of the model's columns: {format_names(model.layout.features)}. "
                f"It has {format_names(names)}. Check --sheet or --sep, or use --no-header."
            )
        self.model, self.options = model, options
        self.spellings = require_columns(model.layout.features, names)  # the table's, of each
        self.marks = columns.get_marks(options)
        # A model that was fitted on a plain array has no encoding.
        self.encoding: Encoding | None = model.reader._encoding  # noqa: SLF001
        self.encoders = self.encoding.by_name if self.encoding else {}
        known = model.reader.categories_
        self.categories = {name: CategoryIndex(known[name]) for name in known}

        self.unseen = {name: UnseenValues() for name in known}
        self.n_missing: Counter[str] = Counter()
        self.n_outliers: Counter[str] = Counter()
        self.n_empty_rows = 0
        self.warnings: dict[str, str] = {}  # the first about each column, and the file's own

    def blank_missing(self, cells: pd.Series) -> pd.Series:
        """Empty the cells that the model or the --missing flag declares to be missing values."""
        markers = [*self.model.reader.missing, *self.options.missing]
        return columns.blank_missing(cells, markers, self.marks)

    def parse(self, name: str, cells: pd.Series) -> TypedColumn:
        """Parse cells as the model's column of that name, in the notation that any flags state."""
        encoder = self.encoders.get(name)
        column_type = encoder.column_type if encoder else ColumnType("numbers")
        cells, marks = self.blank_missing(cells), None
        if column_type.kind in NUMBER_KINDS and (self.options.decimal or self.options.thousands):
            marks = self.marks
        elif column_type.kind == "numbers":
            marks = choose_marks(cells, self.marks, column_type.marks)
        elif column_type.kind in DATE_KINDS and self.options.dates:
            column_type = column_type._replace(kind=f"{self.options.dates} dates")
        column = columns.parse_column(cells, column_type, marks)._replace(name=name)
        return columns.blank_missing_codes(column, self.model.reader.missing)

    def read(self, batches: Batches) -> Iterator[tuple[pd.DataFrame, TypedTable]]:
        """Yield each batch's cells and the model's columns in it, without any rows of totals."""
        footers = FooterFinder(self.encoders)
        is_grid = self.options.format in GRID_FORMATS
        marked = mark_last_batch(batches) if is_grid else ((cells, False) for cells in batches)
        for cells, may_have_footer in marked:
            typed = {name: self.parse(name, cells[own]) for name, own in self.spellings.items()}
            table, notes = TypedTable(typed, cells.index), cells.attrs.get("notes", [])
            if may_have_footer:
                n_records = footers.count_records(cells, table)
                if rows := format_list(map(str, cells.index[n_records:])):
                    notes = [
                        *notes,
                        f"Left out totals, units or remarks below the table: row {rows}.",
                    ]
                    cells, table = cells.iloc[:n_records], table[:n_records]
            footers.add(table)
            self.warnings |= {note: note for note in notes}
            self.tally(table)
            yield cells, table

    def tally(self, table: TypedTable) -> None:
        """Add a batch's missing values, unseen categories and outliers to the tallies."""
        typed = table.columns
        is_empty = np.ones(len(table), dtype=bool)
        for name, column in typed.items():
            is_missing = column.is_missing()
            self.n_missing[name] += int(is_missing.sum())
            is_empty &= is_missing
            if name in self.categories:
                is_unseen = self.categories[name].positions(column.texts()) < 0
                self.unseen[name].add(pd.Series(column.texts())[is_unseen & ~is_missing])
        self.n_empty_rows += int(is_empty.sum())
        for name, encoder in self.encoders.items():
            self.n_outliers[name] += int(np.sum(encoder.is_outlier(typed[name].numbers)))
            if warning := encoder.find_warning(typed[name]):
                self.warnings.setdefault(name, str(warning.use_formatter(format_as_flag)))

    def type_for_workbook(self, cells: pd.Series) -> pd.Series:
        """Convert the numbers and dates in a column to be copied, if the file has them as text."""
        names = {own: name for name, own in self.spellings.items()}
        try:
            encoder = self.encoders.get(names.get(cells.name, ""))
            if encoder and encoder.kind not in columns.WORD_KINDS:
                return convert_cells(cells, self.parse(names[cells.name], cells))
            if self.options.format != "csv":  # its cells have the types that the user gave them
                return cells
            fitted = Marks(self.model.decimal or ".", self.model.thousands or "")
            is_stated = self.options.decimal or self.options.thousands
            marks = self.marks if is_stated else choose_marks(cells, self.marks, fitted)
            options = replace(self.options, decimal=marks.decimal, thousands=marks.thousands)
            return convert_cells(cells, type_column(cells, file=options))
        except ValueError:  # the column has two readings, so it stays as it was written
            return cells

    def make_inputs(self, table: TypedTable) -> MatrixLike:
        """Return the X that the saved classifier takes for a typed table."""
        if self.model.encoder is not None:
            return self.model.encoder.transform(table)
        return table if self.encoding else table.to_frame().to_numpy()

    def get_input_sources(self) -> pd.Index:
        """Name the table column behind each column of the classifier's X. An encoder makes several."""
        names = self.model.reader.columns_.index
        return names if self.model.encoder is None else names[self.model.encoder.feature_columns_]

    def describe_values(self) -> Iterator[str]:
        """Yield lines on the missing values, unseen categories and unusable cells found so far."""
        if missing := format_counts(self.n_missing):
            yield f"Missing values, treated as in fit: {missing}."
        for name, unseen in self.unseen.items():
            if unseen.n_rows:
                yield f"Unseen or rare categories in {name!r}: {unseen}."
        yield from (f"Warning: {warning}" for warning in self.warnings.values())

    def describe_unreliable_rows(self) -> Iterator[str]:
        """Yield warnings about the outliers, and the rows with no value at all, found so far."""
        if outliers := format_counts(self.n_outliers):
            yield f"Warning: values far outside the training rows' range in {outliers}."
            yield "Look for other units, a subtotal, or a code for missing."
        if self.n_empty_rows:
            rows = pluralise(self.n_empty_rows, "row")
            yield f"Warning: every feature is missing in {rows}, so that prediction says little."


class UniformSample:
    """A uniform random sample, of a fixed size, of all the rows in a stream of typed batches.

    Drift is judged once, on such a sample. The first batch alone would mislead if the table is
    sorted, and a test of every batch would multiply the false alarms.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.random = np.random.default_rng(0)  # so that one table always gets one answer
        self.draws = np.zeros(0)
        self.rows: TypedTable | None = None

    def add(self, batch: TypedTable) -> None:
        """Give each row of a batch a random draw, and keep the rows with the lowest draws so far."""
        rows = batch if self.rows is None else self.rows.append(batch)
        draws = np.append(self.draws, self.random.random(len(batch)))
        kept = np.sort(np.argsort(draws)[: self.size])
        self.rows, self.draws = rows[kept], draws[kept]
